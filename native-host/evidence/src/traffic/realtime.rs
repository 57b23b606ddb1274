//! WebSocket and event-stream messages.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::RealtimeLog;
use tabclaw_protocol::text::clipped;

use super::{brief, number_of};
use crate::json::{Needle, passes, pick, text};
use crate::store::journal::newest;
use crate::{Outcome, Study};

pub fn log(study: &Study, asked: &RealtimeLog) -> Outcome<Value> {
    let (mut limits, most) = (study.journals()?, asked.limit as usize);
    let (url, payload) = (Needle::given(&asked.url_contains)?, Needle::given(&asked.payload_contains)?);
    let wanted = asked.request_id.as_deref().map(|id| study.profile.row(id)).transpose()?;
    let wanted = wanted.and_then(|row| number_of(text(&row["requestId"])));
    let keep = |line: &Value| {
        wanted.is_none_or(|number| number_of(text(&line["requestId"])) == Some(number))
            && asked.direction.is_none_or(|way| line["direction"] == way.word())
            && passes(&url, text(&line["url"]))
            && passes(&payload, text(&line["payload"]))
    };
    let state = study.profile.state();
    let paths = [state.sockets.path().to_owned(), state.streams.path().to_owned()];
    drop(state);
    let [(mut lines, frames), (events, others)] = paths.map(|path| newest(&path, most, keep));
    lines.extend(events);
    lines.sort_by(|a, b| text(&a["timestamp"]).cmp(text(&b["timestamp"])));
    let message = |line: &Value| {
        let mut message = pick(line, "requestId timestamp direction eventName eventId binary error payloadBytes");
        let shown = clipped(text(&line["payload"]), asked.max_payload_chars as usize);
        message["truncated"] = (line["truncated"] == true || shown != text(&line["payload"])).into();
        message["payload"] = shown.into();
        message
    };
    let messages: Vec<Value> = lines[lines.len().saturating_sub(most)..].iter().map(message).collect();
    let total = frames + others;
    limits.extend(
        (total > messages.len())
            .then(|| format!("{} earlier messages; raise limit, or filter", total - messages.len())),
    );
    let channels = study.profile.summaries(|it| {
        (&*it.kind == "WebSocket" || &*it.mime == "text/event-stream")
            && passes(&url, &it.url)
            && wanted.is_none_or(|number| it.number == number)
    });
    let channels = study.profile.rows_of(&channels[channels.len().saturating_sub(most)..]);
    let channels: Value =
        channels.map(|row| pick(&brief(&row), "requestId url status resourceType pending failed withheld")).collect();
    let mut answer = json!({ "total": total, "channels": channels, "messages": messages, "limits": limits });
    if asked.save || asked.path.is_some() {
        answer["reportPath"] = study.save(asked.path.as_deref(), "realtime", "realtime-log", &answer)?.into();
    }
    Ok(answer)
}
