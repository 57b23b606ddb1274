//! Text that may be too long for a reply.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tabclaw_engine::listing::{ROOM_BYTES, one_line};
use tabclaw_protocol::{Blob, Reply};

pub(super) fn file(name: &str, mime: &str, text: &str) -> Blob {
    Blob { name: name.into(), mime: mime.into(), base64: BASE64_STANDARD.encode(text), path: None }
}

/// Adds outside text to a reply as one line. If it does not fit, all of it goes to a file named after `stem`.
pub(super) fn append(reply: &mut Reply, stem: &str, text: &str) {
    let (line, is_whole) = one_line(text, ROOM_BYTES.saturating_sub(reply.text.len()).max(100));
    reply.text.extend((!reply.text.is_empty()).then_some('\n'));
    reply.text += &line;
    if !is_whole {
        reply.text += &format!("\n~ cut; the file holds all {} bytes", text.len());
        let (ending, mime) = if line.starts_with('"') { ("txt", "text/plain") } else { ("json", "application/json") };
        reply.files.push(file(&format!("{stem}.{ending}"), mime, text));
    }
}
