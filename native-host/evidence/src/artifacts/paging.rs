//! Pages through a file, by bytes or by lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::evidence::ReadArtifact;

use crate::json::merge;
use crate::store::folder::unreadable;
use crate::study::shown_path;
use crate::{Outcome, Study};

/// A file is text if so many of its first bytes are UTF-8 without a NUL.
const SAMPLE_BYTES: u64 = 8192;

pub fn is_binary(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(SAMPLE_BYTES).read_to_end(&mut start)?;
    Ok(start.contains(&0) || std::str::from_utf8(&start).is_err_and(|error| error.error_len().is_some()))
}

pub fn read(study: &Study, asked: &ReadArtifact) -> Outcome<Value> {
    study.desk.drain()?;
    let path = study.profile.folder.find(&asked.path)?;
    let is_binary = is_binary(&path).map_err(|error| unreadable(&path, error))?;
    match asked.start_line {
        Some(_) if is_binary => Err(Fault::bad_arguments("The file is binary, so it has no lines", "Use startByte")),
        Some(_) if asked.start_byte > 0 => Err(Fault::bad_arguments("startByte and startLine were given", "Give one")),
        _ => {
            let mut answer = json!({ "path": shown_path(&path) });
            let page = page(study.profile.folder.open(&path)?, is_binary, asked);
            merge(&mut answer, page.map_err(|error| unreadable(&path, error))?);
            Ok(answer)
        }
    }
}

fn is_within_letter(byte: &u8) -> bool {
    byte & 0xc0 == 0x80
}

fn page(file: impl Read + Seek, is_binary: bool, asked: &ReadArtifact) -> io::Result<Value> {
    let mut file = BufReader::new(file);
    let size = file.seek(SeekFrom::End(0))?;
    let mut start = file.seek(SeekFrom::Start(size.min(asked.start_byte.into())))?;
    for _ in 1..asked.start_line.unwrap_or_default() {
        match file.skip_until(b'\n')? {
            0 => break,
            length => start += length as u64,
        }
    }
    // A page of text holds whole letters, so it may reach a little further.
    let (most, mut bytes) = (asked.max_bytes as usize, Vec::new());
    file.take(most as u64 + 6).read_to_end(&mut bytes)?;
    let next_letter = |at: usize| match is_binary {
        true => at,
        false => at + bytes[at..].iter().take(3).take_while(|byte| is_within_letter(byte)).count(),
    };
    let first = next_letter(0);
    let mut end = next_letter((first + most).min(bytes.len()));
    let mut next_line = None;
    if let Some(line) = asked.start_line {
        let ends = || (first..end).filter(|at| bytes[*at] == b'\n').take(asked.line_count as usize);
        let (count, is_all) = (ends().count() as u32, start + end as u64 >= size);
        if let Some(last) = ends().last().filter(|_| !is_all || count == asked.line_count) {
            (end, next_line) = (last + 1, Some(line + count));
        }
    }
    let (shown, next) = (&bytes[first..end], Some(start + end as u64).filter(|next| *next < size));
    let mut limits = Vec::from_iter(is_binary.then(|| "the file is binary, so this is base64".to_owned()));
    limits.extend(match (next, next_line) {
        (Some(next), Some(line)) => Some(format!("{} more bytes; go on with startLine {line}", size - next)),
        (Some(next), None) => Some(format!("{} more bytes; go on with startByte {next}", size - next)),
        (None, _) => (shown.is_empty() && size > 0).then(|| "the file ends before that place".into()),
    });
    let mut answer = json!({
        "bytes": size, "binary": is_binary, "startByte": start + first as u64, "startLine": asked.start_line,
        "nextByte": next, "nextLine": next.and(next_line),
    });
    if is_binary {
        answer["base64"] = BASE64_STANDARD.encode(shown).into();
    } else {
        answer["text"] = String::from_utf8_lossy(shown).into();
        limits.extend(std::str::from_utf8(shown).is_err().then(|| "bytes that are not UTF-8 were replaced".into()));
    }
    answer["limits"] = limits.into();
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::text;

    #[test]
    fn pages_of_any_size_add_up_to_the_file() {
        let whole = "一\n\ntwo 🙂🙂 é\r\na longer line than the others\nlast";
        for (max_bytes, line_count) in (1..60).flat_map(|bytes| (0..4).map(move |lines| (bytes, lines))) {
            let start_line = (line_count > 0).then_some(1);
            let mut asked = ReadArtifact { max_bytes, line_count, start_line, ..Default::default() };
            let mut joined = String::new();
            loop {
                let page = page(io::Cursor::new(whole), false, &asked).unwrap();
                assert!(asked.start_line.is_none() || text(&page["text"]).lines().count() <= line_count as usize);
                joined += text(&page["text"]);
                let Some(next) = page["nextByte"].as_u64() else { break };
                asked.start_line = page["nextLine"].as_u64().map(|line| line as u32);
                asked.start_byte = if asked.start_line.is_some() { 0 } else { next as u32 };
            }
            assert_eq!(joined, whole, "{max_bytes} bytes, {line_count} lines");
        }
    }
}
