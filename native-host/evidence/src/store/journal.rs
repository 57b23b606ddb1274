//! A file of JSON lines that is only ever added to, and opens whatever a crash or a full disk left of its last line.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::folder::Folder;

/// Where a line lies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub at: u64,
    pub length: u32,
}

pub struct Journal {
    path: PathBuf,
    /// The open file and its length. It is opened anew after a failed write, which may have left half a line.
    end: Option<(File, u64)>,
}

impl Journal {
    pub fn new(folder: &Folder, name: &str) -> Self {
        Self { path: folder.dir().join(name), end: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&mut self, folder: &Folder, line: &Value) -> io::Result<Span> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        folder.claim(bytes.len())?;
        let (mut file, at) = self.end.take().map_or_else(|| self.open_at_end(), Ok)?;
        file.write_all(&bytes)?;
        self.end = Some((file, at + bytes.len() as u64));
        Ok(Span { at, length: bytes.len() as u32 })
    }

    fn open_at_end(&self) -> io::Result<(File, u64)> {
        tabclaw_link::create_private(self.path.parent().unwrap_or(&self.path))?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(&self.path)?;
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
        let length = file.metadata()?.len();
        Ok((file, length))
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.end = None;
        std::fs::remove_file(&self.path).or_else(|error| if self.path.exists() { Err(error) } else { Ok(()) })
    }
}

pub fn read_at(file: &mut File, span: Span) -> Option<Value> {
    let mut bytes = vec![0; span.length as usize];
    file.seek(SeekFrom::Start(span.at)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    serde_json::from_slice(&bytes).ok().filter(Value::is_object)
}

pub fn each_line(path: &Path, mut each: impl FnMut(&[u8], Span)) {
    let Ok(file) = File::open(path) else { return };
    let (mut file, mut line, mut at) = (BufReader::with_capacity(64 << 10, file), Vec::new(), 0);
    while let Ok(length @ 1..) = file.read_until(b'\n', &mut line) {
        each(&line, Span { at, length: length as u32 });
        at += length as u64;
        line.clear();
    }
}

/// Hands over each whole line in turn, and gives the number of damaged ones.
pub fn scan<T: DeserializeOwned>(path: &Path, mut each: impl FnMut(T, Span)) -> usize {
    let mut damaged = 0;
    each_line(path, |line, span| match serde_json::from_slice(line).ok().filter(|_| line.starts_with(b"{")) {
        Some(value) => each(value, span),
        None => damaged += usize::from(!line.trim_ascii().is_empty()),
    });
    damaged
}

/// The last `most` lines that `keep` takes, and how many it took.
pub fn newest(path: &Path, most: usize, mut keep: impl FnMut(&Value) -> bool) -> (Vec<Value>, usize) {
    let (mut kept, mut total) = (std::collections::VecDeque::new(), 0);
    scan(path, |line: Value, _| {
        if keep(&line) {
            total += 1;
            kept.push_back(line);
            kept.drain(..kept.len().saturating_sub(most));
        }
    });
    (kept.into(), total)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_journal_cut_off_anywhere_opens_and_goes_on() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path().into());
        let whole = "{\"n\":1,\"text\":\"第一\"}\n{\"n\":2}\n";
        for cut in 0..=whole.len() {
            let mut journal = Journal::new(&folder, "a.jsonl");
            std::fs::write(journal.path(), &whole.as_bytes()[..cut]).unwrap();
            let span = journal.append(&folder, &json!({ "n": 3 })).unwrap();
            let mut numbers = Vec::new();
            let damaged = scan(journal.path(), |line: Value, _| numbers.extend(line["n"].as_u64()));
            let closed = whole.as_bytes()[..cut].iter().filter(|byte| **byte == b'}').count();
            assert_eq!(numbers, [&[1, 2][..closed], &[3]].concat(), "{cut}");
            assert_eq!(damaged, usize::from(cut > 0 && !b"}\n".contains(&whole.as_bytes()[cut - 1])), "{cut}");
            assert_eq!(read_at(&mut File::open(journal.path()).unwrap(), span), Some(json!({ "n": 3 })));
        }
    }
}
