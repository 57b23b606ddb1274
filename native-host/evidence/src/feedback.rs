//! Notes about the tools, for the person: a Markdown file each, in the home folder's `feedback`.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tabclaw_link::{Home, random_hex, write_private};
use tabclaw_protocol::evidence::Feedback;
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

use crate::json::{each_text, fields, merge, now_iso, pick, text};
use crate::redact::Redactor;
use crate::study::shown_path;
use crate::{Outcome, Study};

const FOLDER: &str = "feedback";
const VERSION: u64 = 1;
const MOST_NOTES: usize = 1000;
/// For the title, the tool and the reporter.
const LONGEST_LINE: usize = 200;
const LONGEST_SECTION: usize = 10_000;
/// More than any note that was written here takes.
const MOST_BYTES: u64 = 512 * 1024;
const HEAD: &str = "version title type tool reporter profile createdAt";
const SECTIONS: [&str; 6] = ["Summary", "Repro", "Expected", "Actual", "Evidence", "Next"];
/// Makes a code block, in which no link, picture or HTML comes alive.
const INDENT: &str = "    ";

pub fn note(study: &Study, asked: &Feedback) -> Outcome<Value> {
    write(study.store.home(), asked, Some(&study.profile.name), |text| {
        study.desk.scrub(text);
        *text = study.redact(|redactor| redactor.text(text));
    })
}

/// A note that belongs to no profile. `scrub` takes the person's stored secrets out.
pub fn add(home: &Home, asked: &Feedback, scrub: impl Fn(&mut String)) -> Outcome<Value> {
    let mut redactor = Redactor::new(random_hex(16));
    write(home, asked, None, |text| {
        scrub(text);
        *text = redactor.text(text);
    })
}

fn write(home: &Home, asked: &Feedback, profile: Option<&str>, mut clean: impl FnMut(&mut String)) -> Outcome<Value> {
    let (mut note, time) = (json!(asked), now_iso());
    check(&note)?;
    each_text(&mut note, &mut clean);
    merge(&mut note, json!({ "version": VERSION, "profile": profile, "createdAt": time }));
    let folder = home.folder(FOLDER)?;
    if files(home).len() >= MOST_NOTES {
        let cause = format!("There are {MOST_NOTES} notes, which is the limit");
        return Err(Fault::new(FaultKind::TooLarge, cause, format!("Delete some in {}", folder.display())));
    }
    let path = folder.join(format!("{}-{}-{}.md", time.replace([':', '.'], ""), asked.r#type.word(), random_hex(3)));
    write_private(&path, markdown(&note).as_bytes())?;
    Ok(json!({ "path": shown_path(&path) }))
}

fn check(note: &Value) -> Outcome<()> {
    if text(&note["title"]).trim().is_empty() {
        return Err(Fault::bad_arguments("The title is empty", "Say in one line what the note is about"));
    }
    for (name, value) in fields(note) {
        let most = if HEAD.split(' ').any(|line| line == name) { LONGEST_LINE } else { LONGEST_SECTION };
        if text(value).chars().count() > most {
            let cause = format!("{name} has more than {most} characters");
            return Err(Fault::bad_arguments(cause, "Shorten it, and name files or request ids in evidence"));
        }
    }
    Ok(())
}

/// The front matter's values are JSON, which YAML readers take too.
fn markdown(note: &Value) -> String {
    let mut out = String::from("---\n");
    for (name, value) in fields(&pick(note, HEAD)) {
        // Some viewers show front matter as Markdown.
        out += &format!("{name}: {}\n", value.to_string().replace('<', "\\u003c").replace('[', "\\u005b"));
    }
    out += "---\n";
    for heading in SECTIONS {
        let words = text(&note[heading.to_lowercase()]).replace("\r\n", "\n");
        if !words.trim().is_empty() {
            out += &format!("\n## {heading}\n\n");
            out.extend(words.trim().split(['\n', '\r']).map(|line| format!("{INDENT}{line}\n")));
        }
    }
    out
}

/// The person may have edited it.
fn parse(markdown: &str) -> Result<Value, String> {
    let (mut lines, mut note) = (markdown.trim_start_matches('\u{feff}').lines(), json!({}));
    lines.next().filter(|first| *first == "---").ok_or("it has no front matter")?;
    for (name, value) in lines.by_ref().take_while(|line| *line != "---").filter_map(|line| line.split_once(':')) {
        note[name] = serde_json::from_str(value).unwrap_or_else(|_| value.trim().into());
    }
    if note["version"] != VERSION {
        let version = clipped(&note["version"].to_string(), 20);
        return Err(format!("it has version {version}, and this Tabclaw reads version {VERSION}"));
    }
    let (mut note, mut sections) = (pick(&note, HEAD), Vec::<(String, String)>::new());
    for line in lines {
        match (line.strip_prefix("## ").filter(|heading| SECTIONS.contains(heading)), sections.last_mut()) {
            (Some(heading), _) => sections.push((heading.to_lowercase(), String::new())),
            (None, Some((_, words))) => words.extend([line.strip_prefix(INDENT).unwrap_or(line), "\n"]),
            (None, None) => {}
        }
    }
    merge(&mut note, sections.iter().map(|(name, words)| (name, words.trim())).collect());
    Ok(note)
}

/// The newest first. No link is followed.
fn files(home: &Home) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(home.dir().join(FOLDER)).into_iter().flatten().flatten();
    let regular = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path());
    let mut paths: Vec<_> = regular.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn read(path: &Path) -> Value {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    let note = read.map_err(|error| error.to_string()).and_then(|_| parse(&String::from_utf8_lossy(&bytes)));
    let mut note = note.unwrap_or_else(|why| json!({ "unreadable": why }));
    merge(&mut note, json!({ "name": path.file_name().map(|name| name.to_string_lossy()), "path": shown_path(path) }));
    note
}

/// The newest notes, and how many there are.
pub fn list(home: &Home, most: usize) -> Value {
    let files = files(home);
    json!({ "total": files.len(), "notes": files.iter().take(most).map(|path| read(path)).collect::<Value>() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_and_none_of_it_is_markup() {
        let pieces = ["\n", "\r", "---", "## Next", "<img>", "![a](b)", "\"", "\\", " ", "第", "version: 2", "```"];
        let mut seed = 7_u64;
        for _ in 0..500 {
            let mut piece = || {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
                pieces[(seed >> 33) as usize % pieces.len()]
            };
            let words = format!("a{}z", (0..8).map(|_| piece()).collect::<String>());
            let written = markdown(&json!({ "version": 1, "title": words, "summary": words, "actual": " " }));
            let summary = words.replace("\r\n", "\n").replace('\r', "\n");
            assert_eq!(parse(&written), Ok(json!({ "version": 1, "title": words, "summary": summary })));
            assert!(written.split(['\n', '\r']).all(|line| line.starts_with(INDENT) || !line.contains(['<', '['])));
        }
    }

    #[test]
    fn an_edited_note_is_read_and_a_foreign_one_says_why_not() {
        let edited = "\u{feff}---\r\nversion: 1\r\ntitle: plain: words\r\n---\r\n## Next\r\nmend it\r\n";
        assert_eq!(parse(edited), Ok(json!({ "version": 1, "title": "plain: words", "next": "mend it" })));
        assert!(parse("---\nversion: 2\n---\n").unwrap_err().contains("version 2"));
        assert!(parse("").is_err());
    }

    #[test]
    fn notes_are_bounded_in_size_and_number() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path()).unwrap();
        let add = |title: &str| add(&home, &Feedback { title: title.into(), ..Feedback::default() }, |_| {});
        assert!(add(" ").is_err() && add(&"x".repeat(LONGEST_LINE + 1)).is_err());
        add("kept").unwrap();
        (1..MOST_NOTES).for_each(|it| std::fs::write(home.dir().join(format!("feedback/0{it}.md")), "").unwrap());
        assert_eq!(add("one more").unwrap_err().kind, FaultKind::TooLarge);
        let listed = list(&home, 2);
        assert_eq!((&listed["total"], &listed["notes"][0]["title"]), (&json!(MOST_NOTES), &json!("kept")));
        assert_eq!(listed["notes"][1]["unreadable"], "it has no front matter");
    }
}
