//! `chrome_history`.

use js_sys::Date;
use serde_json::{Value, json};
use tabclaw_driver::Outcome;
use tabclaw_engine::listing::{ROOM_BYTES, listed};
use tabclaw_engine::moments::{self, DAY_MS, Moment};
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::tools::History;
use tabclaw_protocol::{Fault, Reply};

use crate::jobs::Running;
use crate::{chrome, strip, tabs};

/// Milliseconds since 1970.
fn time_of(given: &str) -> Outcome<f64> {
    let now = Date::new_0();
    let (year, month, day) = (now.get_full_year(), now.get_month() as i32, now.get_date() as i32);
    let time = match moments::parse(given)? {
        Moment::MsAgo(ms) => now.get_time() - ms,
        Moment::MonthsAgo(months) => now.set_full_year_with_month(year, month - months),
        Moment::Midnight(days) => Date::new_with_year_month_day(year, month, day - days).get_time(),
        Moment::Iso(text) => Date::parse(&text),
    };
    if time.is_nan() { Err(moments::not_a_time(given)) } else { Ok(time.max(0.0)) }
}

/// To the minute, in the browser's time zone.
fn written(time: f64) -> String {
    let at = Date::new(&time.into());
    let (year, month, day) = (at.get_full_year(), at.get_month() + 1, at.get_date());
    format!("{year}-{month:02}-{day:02}T{:02}:{:02}", at.get_hours(), at.get_minutes())
}

pub async fn search(running: &Running, asked: &History) -> Outcome<Reply> {
    let end = time_of(asked.end_time.as_deref().unwrap_or("now"))?;
    let start = asked.start_time.as_deref().map_or(Ok((end - DAY_MS).max(0.0)), time_of)?;
    if start > end {
        return Err(Fault::bad_arguments("startTime is after endTime", "Swap them"));
    }
    let open = if asked.exclude_current_tabs { strip::query(json!({})).await? } else { Vec::new() };
    let most = asked.max_results as usize;
    // Chrome takes a time of 0 for none, and the end is exclusive.
    let query =
        json!({ "text": asked.text, "startTime": start, "endTime": end + 1.0, "maxResults": most + open.len() + 1 });
    let items = chrome::list("history.search", query).await?;
    let mut items = running.without_denied(items, tabs::address_of).await?;
    items.retain(|item| !tabs::is_own(item));
    items.retain(|item| open.iter().all(|tab| item["url"] != tabs::address_of(tab)));
    let has_more = items.len() > most;
    items.truncate(most);
    let row = |item: &Value| {
        let text = |name: &str| item[name].as_str().unwrap_or_default();
        let when = written(item["lastVisitTime"].as_f64().unwrap_or_default());
        format!("{when} {} {} visits={}", cited(text("title")), address(text("url")), item["visitCount"])
    };
    let mut rows = vec![format!("{} from {} to {}", counted(items.len(), "page"), written(start), written(end))];
    let narrow = "narrow with text or an earlier endTime";
    rows.extend((!items.is_empty()).then(|| listed(items.iter().map(row), items.len(), ROOM_BYTES, narrow)));
    rows.extend(has_more.then(|| format!("~ there are older ones; raise maxResults, or {narrow}")));
    let range = json!({ "startTime": start, "endTime": end });
    Ok(Reply::new(
        rows.join("\n"),
        json!({ "totalCount": items.len(), "items": items, "hasMore": has_more, "timeRange": range }),
    ))
}
