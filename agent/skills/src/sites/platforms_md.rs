//! Claw Agent's platforms.md. It is prose that was written for a model, so what is not understood is passed over.

use super::{Entry, Load, is_tag, tag, template};
use crate::files::Mistake;

/// The `**label**` that the following lines belong to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    Urls,
    Notes,
    #[default]
    Other,
}

#[derive(Clone, Copy)]
struct Fence {
    mark: char,
    length: usize,
    indent: usize,
    line: usize,
}

/// A `###` section, which is a platform only if it turns out to have capabilities or addresses.
#[derive(Default)]
struct Section {
    line: usize,
    entry: Entry,
    part: Part,
    is_platform: bool,
    notes: Vec<String>,
    mistakes: Vec<Mistake>,
}

/// Each platform with its line, and the mistakes.
pub(super) fn parse(text: &str) -> (Vec<(usize, Entry)>, Vec<Mistake>) {
    let (mut sections, mut fences) = (vec![Section::default()], Vec::new());
    let mut follows_urls_label = false;
    for (number, line) in (1..).zip(text.lines()) {
        let is_fence = track_fences(&mut fences, line, number, follows_urls_label);
        if !line.trim().is_empty() {
            follows_urls_label = label(line).is_some_and(|(name, _)| is_urls_label(&name));
        }
        match heading(line).filter(|_| fences.is_empty()) {
            Some((level, title)) if level <= 3 => sections.push(Section::new(number, (level == 3).then_some(title))),
            _ => sections.last_mut().into_iter().for_each(|it| it.read(number, line, is_fence || !fences.is_empty())),
        }
    }
    let unclosed =
        |fence: &Fence| Mistake::at(fence.line, "this code fence is never closed, so no platform after it is read");
    let (mut entries, mut mistakes) = (Vec::new(), Vec::from_iter(fences.first().map(unclosed)));
    for mut section in sections.into_iter().filter(|section| section.is_platform && section.line > 0) {
        section.entry.notes = Some(section.notes.join("\n")).filter(|notes| !notes.is_empty());
        mistakes.append(&mut section.mistakes);
        entries.push((section.line, section.entry));
    }
    (entries, mistakes)
}

/// Says whether `line` opens or closes a fence.
///
/// The file nests fences of one length, which Markdown cannot. So inside one, a fence opens another if it names a
/// language, is indented further, or follows `**URLs**`.
fn track_fences(open: &mut Vec<Fence>, line: &str, number: usize, follows_urls_label: bool) -> bool {
    let bare = line.trim();
    let Some(mark) = bare.chars().next().filter(|mark| "`~".contains(*mark)) else { return false };
    let language = bare.trim_start_matches(mark);
    let indent = line.len() - line.trim_start().len();
    let fence = Fence { mark, length: bare.len() - language.len(), indent, line: number };
    if fence.length < 3 || language.contains(mark) {
        return false;
    }
    match open.last() {
        Some(outer) if outer.mark != mark || outer.length > fence.length => return false,
        Some(outer) if language.is_empty() && !follows_urls_label && indent < outer.indent + 2 => drop(open.pop()),
        _ => open.push(fence),
    }
    true
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && (level == 3 || title.starts_with(char::is_whitespace))).then(|| (level, title.trim()))
}

/// `**name**: value`, with the colon on either side of the stars, or in full width.
fn label(line: &str) -> Option<(String, &str)> {
    let line = line.trim();
    let (name, value) = line.strip_prefix("- ").unwrap_or(line).strip_prefix("**")?.split_once("**")?;
    Some((tag(name.trim_end_matches([':', '：'])), value.trim_start_matches([':', '：', ' ', '\t'])))
}

fn is_urls_label(name: &str) -> bool {
    matches!(name, "urls" | "url")
}

/// Takes out remarks in brackets of either width.
fn without_remarks(text: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |letter: &char| {
        let was = depth;
        match letter {
            '(' | '（' => depth += 1,
            ')' | '）' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was == 0 && depth == 0
    };
    text.chars().filter(is_outside).collect::<String>().trim().into()
}

/// The words in backticks, or all the words if there are no backticks.
fn words(value: &str) -> Vec<String> {
    let value = without_remarks(value).replace("->", " ");
    let words: Vec<&str> = match value.contains('`') {
        true => value.split('`').skip(1).step_by(2).collect(),
        false => value.split(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter)).collect(),
    };
    let is_nothing = |word: &str| matches!(word, "none" | "无" | "_");
    words.into_iter().map(tag).filter(|word| is_tag(word) && !is_nothing(word)).collect()
}

impl Section {
    /// A section with no `title` is a category, and never a platform.
    fn new(line: usize, title: Option<&str>) -> Self {
        let Some(title) = title else { return Self::default() };
        let (key, name) = title.split_once(['—', '–']).or(title.split_once(" - ")).unwrap_or((title, ""));
        let name = Some(without_remarks(name.trim_start_matches('—'))).filter(|name| !name.is_empty());
        let entry = Entry { key: without_remarks(key).replace('`', ""), name, ..Entry::default() };
        Self { line, entry, ..Self::default() }
    }

    fn read(&mut self, number: usize, line: &str, is_fenced: bool) {
        let is_bullet_of_notes = self.part == Part::Notes && line.trim_start().starts_with('-');
        let labelled = label(line).filter(|_| !is_fenced && !is_bullet_of_notes);
        if labelled.is_some_and(|(name, value)| self.read_label(number, &name, value)) {
            return;
        }
        match self.part {
            Part::Urls => self.read_url(number, line),
            Part::Notes if !matches!(line.trim(), "" | "---") => self.notes.push(line.trim_end().into()),
            Part::Other if !is_fenced => self.read_flag(number, line),
            _ => {}
        }
    }

    /// Says whether the label is one of the format's.
    fn read_label(&mut self, number: usize, name: &str, value: &str) -> bool {
        let mut part = Part::Other;
        match name {
            "capabilities" => (self.entry.capabilities, self.is_platform) = (Some(words(value)), true),
            "fallback" => self.entry.fallback = Some(words(value)),
            "load_hint" => match words(value).into_iter().next().map(|word| word.parse::<Load>().map(|_| word)) {
                Some(Err(cause)) => self.mistakes.push(Mistake::at(number, cause)),
                word => self.entry.load = word.and_then(Result::ok),
            },
            "元数据" | "metadata" => {}
            "备注" | "notes" => {
                part = Part::Notes;
                self.notes.extend(Some(value.to_owned()).filter(|value| !value.is_empty()));
            }
            _ if is_urls_label(name) => (part, self.is_platform) = (Part::Urls, true),
            _ => return false,
        }
        self.part = part;
        true
    }

    /// `purpose: address`. Words in place of the address say that there is none.
    fn read_url(&mut self, number: usize, line: &str) {
        let Some((purpose, value)) = line.split_once([':', '：']) else { return };
        let purpose = tag(purpose.trim_matches(['-', '*', '`', ' ', '\t']));
        if purpose == "requires_login" {
            return self.read_flag(number, line);
        }
        let value = value.trim_start_matches(|letter: char| !letter.is_alphanumeric() && !"(（".contains(letter));
        let address = value.split(|it: char| it.is_whitespace() || "（`>".contains(it)).next().unwrap_or_default();
        if !is_tag(&purpose)
            || !address.starts_with(|it: char| it.is_ascii_alphanumeric())
            || !address.contains(['.', ':'])
        {
            return;
        }
        match template::checked(address) {
            Ok(address) => drop(self.entry.urls.insert(purpose, address)),
            Err(cause) => self.mistakes.push(Mistake::at(number, cause)),
        }
    }

    fn read_flag(&mut self, number: usize, line: &str) {
        let Some((name, value)) = line.split_once([':', '：']) else { return };
        if tag(name.trim_matches(['-', '*', '`', ' ', '\t'])) != "requires_login" {
            return;
        }
        match words(value).first().map(String::as_str) {
            Some("true" | "yes" | "是") => self.entry.requires_login = Some(true),
            Some("false" | "no" | "否") => self.entry.requires_login = Some(false),
            _ => self.mistakes.push(Mistake::at(number, "requires_login must be true or false")),
        }
    }
}
