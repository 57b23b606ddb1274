//! The text of a SKILL.md: YAML between two `---` lines, then Markdown.

use saphyr::{LoadableYamlNode, MarkedYaml, ScanError};
use tabclaw_protocol::text::{cited, clipped};

use crate::files::Mistake;

const MAX_YAML_BYTES: usize = 16 * 1024;
/// The YAML loader recurses once for each level, and a level needs a column.
const MAX_NESTING_COLUMNS: usize = 100;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug, PartialEq)]
pub struct Parsed {
    pub name: String,
    pub description: String,
    pub is_user_invocable: bool,
    pub body: String,
}

/// A skill that states no name takes that of its folder.
pub fn parse(text: &str, folder_name: &str) -> Result<Parsed, Mistake> {
    let lines: Vec<&str> = text.lines().collect();
    let is_rule = |line: &&str| line.trim_end() == "---";
    let opening = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
    let first_line = opening + 1;
    if !lines.get(opening).is_some_and(is_rule) {
        return Err(Mistake::at(first_line, "a skill starts with a line of ---, then name: and description:"));
    }
    let rest = &lines[opening + 1..];
    let closing = rest.iter().position(is_rule);
    let closing = closing.ok_or_else(|| Mistake::at(first_line, "no second line of --- ends the front matter"))?;
    let yaml = load(&rest[..closing], first_line)?;

    let fields = yaml.data.as_mapping().into_iter().flatten();
    let field = |name: &str| {
        let is_named = |key: &str| key.replace('_', "-").eq_ignore_ascii_case(name);
        let (key, value) = fields.clone().find(|(key, _)| key.data.as_str().is_some_and(is_named))?;
        Some((first_line + key.span.start.line(), &value.data)).filter(|_| !value.data.is_null())
    };
    let words = |name: &str| {
        let Some((line, value)) = field(name) else { return Ok(None) };
        let text = value.as_str().map(String::from).or(value.as_integer().map(|number| number.to_string()));
        let text = text.ok_or_else(|| Mistake::at(line, format!("{name} must be text; put it in quotes")))?;
        let words: Vec<_> =
            text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty()).collect();
        Ok(Some((line, words.join(" "))).filter(|_| !words.is_empty()))
    };

    let (line, name) = words("name")?.unwrap_or((first_line, folder_name.into()));
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    if !is_plain || name.chars().count() > MAX_NAME_CHARS {
        let cause = format!("the name {} must be up to {MAX_NAME_CHARS} letters, digits and hyphens", cited(&name));
        return Err(Mistake::at(line, cause));
    }
    let missing = || Mistake::at(first_line, "the front matter needs a description: that says when to use the skill");
    let (_, description) = words("description")?.ok_or_else(missing)?;
    let is_for_models_only = field("user-invocable").is_some_and(|(_, value)| {
        value.as_bool() == Some(false)
            || value.as_str().is_some_and(|word| matches!(&*word.to_lowercase(), "false" | "no" | "off"))
    });
    Ok(Parsed {
        name: name.to_lowercase(),
        description: clipped(&description, MAX_DESCRIPTION_CHARS),
        is_user_invocable: !is_for_models_only,
        body: rest[closing + 1..].join("\n").trim().into(),
    })
}

/// `lines` follow the file's line `offset`.
fn load<'a>(lines: &[&str], offset: usize) -> Result<MarkedYaml<'a>, Mistake> {
    let yaml = lines.join("\n");
    if yaml.len() > MAX_YAML_BYTES {
        return Err(Mistake::at(offset, format!("the front matter is over {} KiB", MAX_YAML_BYTES >> 10)));
    }
    let is_deep = |line: &&str| {
        line.trim().len() > 1
            && line.len() - line.trim_start_matches([' ', '\t', '-', '?', ':']).len() > MAX_NESTING_COLUMNS
    };
    if let Some(at) = lines.iter().position(|line| is_deep(line) && line.contains([' ', '\t'])) {
        return Err(Mistake::at(offset + at + 1, "the front matter is nested too deeply"));
    }
    let explain = |error: ScanError| {
        let line = offset + error.marker().line().min(lines.len());
        Mistake::at(line, format!("the front matter is not YAML: {}", error.info()))
    };
    let mended = || MarkedYaml::load_from_str(&lines.iter().map(|it| quote_prose(it)).collect::<Vec<_>>().join("\n"));
    let documents = MarkedYaml::load_from_str(&yaml).or_else(|error| mended().map_err(|_| explain(error)))?;
    let mapping = documents.into_iter().next().filter(|document| document.data.is_mapping());
    mapping.ok_or_else(|| Mistake::at(offset + 1, "the front matter needs lines such as name: x and description: y"))
}

/// People write `description: Use when: …`, which other agents accept and YAML does not.
fn quote_prose(line: &str) -> String {
    match line.split_once(": ") {
        Some((key, prose))
            if key.eq_ignore_ascii_case("description") && !prose.trim_start().starts_with(['"', '\'', '>', '|']) =>
        {
            format!("{key}: '{}'", prose.trim().replace('\'', "''"))
        }
        _ => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_description_and_unknown_fields_are_read() {
        let text = "---\nname: Tea-Shop\ndescription: >\n  买茶时使用。\n  触发：\"买茶\"\nuser-invocable: false\nmetadata:\n  a: [1]\n---\n\n# Tea\n---\nEnd\n";
        let expected = Parsed {
            name: "tea-shop".into(),
            description: "买茶时使用。 触发：\"买茶\"".into(),
            is_user_invocable: false,
            body: "# Tea\n---\nEnd".into(),
        };
        assert_eq!(parse(text, "other"), Ok(expected));
    }

    #[test]
    fn loose_writing_is_understood() {
        let parsed = parse("\n--- \nDescription: Use when: it's tea\n---", "tea").unwrap();
        assert_eq!((&*parsed.name, &*parsed.description), ("tea", "Use when: it's tea"));
        assert!(parsed.is_user_invocable);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let deep = format!("---\ndescription: d\nx:\n{}a\n---", "- ".repeat(5000));
        let flow = format!("---\ndescription: d\nx: {}\n---", "[".repeat(9000));
        let cases = [
            ("", "line 1: a skill starts with"),
            ("\n# Tea", "line 2: a skill starts with"),
            ("---\nname: a", "line 1: no second line"),
            ("---\n---", "line 2: the front matter needs lines"),
            ("---\nname: a\n---", "line 1: the front matter needs a description"),
            ("---\ndescription: d\nname: ../a\n---", "line 3: the name \"../a\""),
            ("\n---\nname: a\ndescription: [a, b]\n---", "line 4: description must be text"),
            ("---\nname: a\ndescription: d\nname: b\n---", "line 4: the front matter is not YAML: duplicated key"),
            ("---\ndescription: d\nname: a: b\n---", "line 3: the front matter is not YAML"),
            (&deep, "line 4: the front matter is nested too deeply"),
            (&flow, "line 3: the front matter is not YAML"),
        ];
        for (text, start) in cases {
            let said = parse(text, "tea").unwrap_err().to_string();
            assert!(said.starts_with(start), "{said}");
        }
    }
}
