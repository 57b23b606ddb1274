//! `chrome_save_pdf`.

use serde_json::json;
use tabclaw_protocol::text::address;
use tabclaw_protocol::tools::{Paper, SavePdf};
use tabclaw_protocol::{Blob, Fault, Reply};

use super::blanking::Blanking;
use crate::tab::text_of;
use crate::view::Scope;
use crate::{Outcome, Page};

fn inches(paper: Paper) -> (f64, f64) {
    match paper {
        Paper::A3 => (11.69, 16.54),
        Paper::A4 => (8.27, 11.69),
        Paper::A5 => (5.83, 8.27),
        Paper::Letter => (8.5, 11.0),
        Paper::Legal => (8.5, 14.0),
        Paper::Tabloid => (11.0, 17.0),
    }
}

pub async fn save_pdf(page: &Page, asked: &SavePdf) -> Outcome<Reply> {
    if !(0.1..=2.0).contains(&asked.scale) {
        return Err(Fault::bad_arguments("scale must be from 0.1 to 2", "Correct it and call again"));
    }
    page.top().await?;
    let blanking = Blanking::begin(page, &Scope::whole()).await?;
    let history = page.send(None, "Page.getNavigationHistory", json!({})).await?;
    let title = &history["entries"][history["currentIndex"].as_u64().unwrap_or_default() as usize]["title"];
    let (width, height) = inches(asked.paper.unwrap_or_default());
    let options = json!({
        "paperWidth": width, "paperHeight": height, "preferCSSPageSize": asked.paper.is_none(), "scale": asked.scale,
        "landscape": asked.landscape, "printBackground": asked.print_background, "pageRanges": asked.page_ranges,
    });
    // A long page prints for longer than a hung one is given.
    let printed = page.guarded(page.tab.debugger.send(None, "Page.printToPDF", options)).await?;
    let printed = printed.map_err(|fault| Fault { next: "Check pageRanges, or print fewer pages".into(), ..fault })?;
    let base64 = text_of(&printed["data"]);
    let (size, url) = (base64.trim_end_matches('=').len() * 3 / 4, page.tab.url());
    let name = asked.name.clone().unwrap_or_else(|| text_of(title).replace(['/', '\\'], "-"));
    let name = format!("{}.pdf", name.trim_end_matches(".pdf"));
    let rows: Vec<_> = [format!("printed {}, {size} bytes", address(&url))].into_iter().chain(blanking.row()).collect();
    Ok(Reply {
        files: vec![Blob { name, mime: "application/pdf".into(), base64, path: None }],
        ..Reply::new(rows.join("\n"), json!({ "url": url, "size": size }))
    })
}
