//! `chrome_screenshot` and `chrome_inspect_media`.

use serde::Deserialize;
use serde_json::{Value, json};
use tabclaw_engine::geometry::{Point, Rect};
use tabclaw_engine::line::Line;
use tabclaw_engine::picture::{Picture, TALLEST_CAPTURE_PX};
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::{ImageFormat, InspectMedia, Screenshot, with_defaults};
use tabclaw_protocol::{Blob, Fault, Reply};

use super::blanking::Blanking;
use crate::tab::text_of;
use crate::target::{Target, nothing_named};
use crate::view::Scope;
use crate::{Outcome, Page};

/// Every model API takes this many pixels a side, however many images a request holds.
const SAFE_SIDE: f64 = 2000.0;
const LARGEST_SIDE: f64 = 8000.0;
const SMALLEST_CROP: f64 = 100.0;
const MOST_MARKS: usize = 300;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Framing {
    pub viewport: Point,
    pub scroll: Point,
    page: Point,
    /// The screen's density times the browser's zoom.
    pixel_ratio: f64,
}

impl Page {
    pub(crate) async fn framing(&self) -> Outcome<Framing> {
        self.call(&self.top().await?, "viewFacts", json!({})).await
    }
}

pub(super) fn marks<'a>(page: &Page, lines: impl Iterator<Item = &'a Line>) -> Vec<Value> {
    let marked =
        lines.filter(|line| line.is_interactive() && !line.behind_modal && line.rect.width > 0.0).take(MOST_MARKS);
    marked.map(|line| json!([page.show(line), line.rect.sides()])).collect()
}

pub async fn screenshot(page: &Page, asked: &Screenshot) -> Outcome<Reply> {
    let target = page.target_if_named(asked.index, asked.selector.as_deref()).await?;
    capture(page, asked, target.as_ref(), None).await
}

/// The part of the viewport to show. It may reach beyond it.
async fn area_of(page: &Page, asked: &Screenshot, target: Option<&Target>) -> Outcome<(Rect, Framing)> {
    let mut framing = page.framing().await?;
    let screen = Rect::of_size(framing.viewport);
    let crop = match (target, asked.region) {
        (Some(target), _) => {
            let mut bounds = page.bounds(target).await?;
            if bounds.overlap(screen) != Some(bounds) || !target.line.on_screen {
                page.scroll_to(target, "center").await?;
                (bounds, framing) = (page.bounds(target).await?, page.framing().await?);
            }
            let least = if asked.expand_search_area { SMALLEST_CROP } else { 0.0 };
            let (width, height, centre) = (bounds.width.max(least), bounds.height.max(least), bounds.centre());
            Some(Rect { x: centre.x - width / 2.0, y: centre.y - height / 2.0, width, height })
        }
        (None, region) => {
            region.map(|region| Rect { x: region.x, y: region.y, width: region.width, height: region.height })
        }
    };
    let whole = Rect {
        x: -framing.scroll.x,
        y: -framing.scroll.y,
        width: framing.page.x.max(screen.width),
        height: framing.page.y,
    };
    let area = match crop {
        Some(crop) => crop
            .widened(asked.padding.into())
            .overlap(whole)
            .ok_or_else(|| Fault::bad_arguments("That area is empty or lies outside the page", "Give one inside it"))?,
        None if asked.full_page => Rect { height: whole.height.min(asked.max_height.into()), ..whole },
        None => screen,
    };
    Ok((area, framing))
}

/// `zoom` enlarges a crop beyond the screen's own density.
pub(crate) async fn capture(
    page: &Page,
    asked: &Screenshot,
    target: Option<&Target>,
    zoom: Option<f64>,
) -> Outcome<Reply> {
    let top = page.top().await?;
    let (mut area, framing) = area_of(page, asked, target).await?;
    let screen = Rect::of_size(framing.viewport);
    let is_whole = asked.high_clarity || asked.save_png;
    let most = match is_whole {
        true => Point { x: LARGEST_SIDE, y: if asked.save_png { TALLEST_CAPTURE_PX } else { LARGEST_SIDE } },
        false => Point { x: asked.max_width.into(), y: asked.height.map_or(SAFE_SIDE, f64::from) },
    };
    // A very long page shrunk to fit could not be read, so it is cut off instead.
    let readable_height = most.y * 3.0 * (area.width / most.x).max(1.0);
    area.height = area.height.min(readable_height.min(TALLEST_CAPTURE_PX * 3.0));
    let wanted = zoom.map_or(framing.pixel_ratio, |zoom| zoom.max(framing.pixel_ratio));
    let picture =
        Picture::fitting(Rect { x: area.x + framing.scroll.x, y: area.y + framing.scroll.y, ..area }, wanted, most);

    let margin = (screen.y - area.y).max(area.bottom() - screen.bottom()).max(0.0) as u32;
    let blanking = Blanking::begin(page, &Scope::near(margin)).await?;
    let mut rows = Vec::from_iter(blanking.row());
    if asked.som || asked.grid {
        let lines = if asked.som { page.view(&Scope::near(margin)).await?.lines } else { Vec::new() };
        let lines: Vec<&Line> = lines
            .iter()
            .filter(|line| {
                line.is_interactive()
                    && !line.behind_modal
                    && line.rect.overlap(area).is_some()
                    && (line.on_screen || margin > 0)
            })
            .collect();
        let grid = asked.grid.then(|| json!({ "step": picture.grid_step(), "box": area.sides() }));
        page.call::<()>(
            &top,
            "drawMarks",
            json!({ "marks": marks(page, lines.iter().copied()), "grid": grid, "forMs": 20_000 }),
        )
        .await?;
        rows.extend(lines.iter().take(120).map(|line| format!("{} {}", page.show(line), line.title())));
    }
    let format = asked.format.unwrap_or(if asked.save_png { ImageFormat::Png } else { ImageFormat::Jpeg });
    let mut params = json!({ "format": format, "optimizeForSpeed": true, "captureBeyondViewport": area.overlap(screen) != Some(area) });
    if format != ImageFormat::Png {
        params["quality"] = json!(asked.quality);
    }
    if area != screen || picture.scale != framing.pixel_ratio {
        // The clip is in device-independent pixels, which differ from CSS pixels by the browser's zoom.
        let zoom = page.send(None, "Page.getLayoutMetrics", json!({})).await?["cssVisualViewport"]["zoom"]
            .as_f64()
            .unwrap_or(1.0);
        let [x, y, width, height] = picture.area.sides().map(|side| side * zoom);
        params["clip"] =
            json!({ "x": x, "y": y, "width": width, "height": height, "scale": picture.scale / framing.pixel_ratio });
    }
    let taken = page.send(None, "Page.captureScreenshot", params).await;
    if asked.som || asked.grid {
        page.tell(&top, "clearMarks", json!({}));
    }
    let name = format!("{}.{}", asked.name.as_deref().unwrap_or("screenshot"), format.word());
    let image = Blob { name, mime: format!("image/{}", format.word()), base64: text_of(&taken?["data"]), path: None };
    page.tab.memory().last_picture = Some(picture);

    let size = picture.size();
    let mut said = format!("screenshot of tab {}, {}x{}", page.tab.id, size.x, size.y);
    if area != screen || picture.scale != 1.0 {
        said += &format!(
            ", showing {:.0}x{:.0} from ({:.0}, {:.0}) of the viewport; click its points with coordinateSpace=screenshot",
            area.width, area.height, area.x, area.y
        );
    }
    rows.insert(0, said);
    if asked.full_page && target.is_none() && area.height < framing.page.y {
        rows.push(format!(
            "~ cut off at {:.0} of {:.0} px; scroll and take another, or pass savePng",
            area.height, framing.page.y
        ));
    }
    let mut data = json!({ "tabId": page.tab.id, "width": size.x, "height": size.y, "scale": picture.scale, "area": area, "mimeType": image.mime });
    if asked.store_base64 {
        data["base64Data"] = json!(image.base64);
    }
    let mut reply = Reply::new(rows.join("\n"), data);
    if asked.save_png { &mut reply.files } else { &mut reply.images }.push(image);
    Ok(reply)
}

pub async fn inspect_media(page: &Page, asked: &InspectMedia) -> Outcome<Reply> {
    let target = page
        .target_if_named(asked.index, asked.selector.as_deref())
        .await?
        .ok_or_else(|| nothing_named("chrome_inspect_media"))?;
    let facts: Value = page.call(&target.world, "mediaFacts", json!({ "id": target.id() })).await?;
    let crop =
        Screenshot { expand_search_area: false, format: Some(ImageFormat::Png), ..with_defaults(Screenshot::params()) };
    let mut reply = capture(page, &crop, Some(&target), Some(asked.zoom.clamp(1.0, 8.0))).await?;
    let mut said = target.title();
    said.extend(facts["width"].as_u64().map(|width| format!(" {width}x{}", facts["height"])));
    said.extend(
        facts["source"]
            .as_str()
            .filter(|source| !source.is_empty())
            .map(|source| format!(" source={}", cited(&address(source)))),
    );
    if let Some(paused) = facts["paused"].as_bool() {
        let seconds = |name: &str| facts[name].as_f64().unwrap_or_default();
        said += &format!(
            " {} at {:.1} of {:.1} s",
            if paused { "paused" } else { "playing" },
            seconds("time"),
            seconds("duration")
        );
    }
    reply.text = format!("{said}\n{}", reply.text);
    reply.data["media"] = facts;
    Ok(reply)
}
