//! The skill that teaches an agent the tools. A copy that the person has edited is never lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files;

const TEXT: &str = include_str!("../../skills/tabclaw/SKILL.md");

pub fn file_in(skills_dir: &Path) -> PathBuf {
    skills_dir.join("tabclaw").join("SKILL.md")
}

/// Tabclaw's own copy. It shows what the last install wrote, which an older binary may have done.
pub fn own_copy(home: &Path) -> PathBuf {
    file_in(&home.join("skills"))
}

fn is_edited(text: &str, home: &Path) -> bool {
    text != TEXT && !fs::read_to_string(own_copy(home)).is_ok_and(|written| written == text)
}

/// Says what it did.
pub fn install(file: &Path, home: &Path) -> io::Result<String> {
    let mut said = format!("skill: {}", file.display());
    if let Some(edited) = files::read(file)?.filter(|text| is_edited(text, home)) {
        let backup = files::backup_of(file);
        files::write(&backup, &edited)?;
        said += &format!(" (your edited copy is now {})", backup.display());
    }
    files::write(file, TEXT).map(|()| said)
}

/// Says what it did, if anything.
pub fn uninstall(file: &Path, home: &Path) -> io::Result<Option<String>> {
    let Some(text) = files::read(file)? else { return Ok(None) };
    if is_edited(&text, home) {
        return Ok(Some(format!("Kept {}, which you have edited", file.display())));
    }
    files::remove(file)?;
    // The folder stays if anything else is in it.
    let _ = file.parent().map(fs::remove_dir);
    Ok(Some(format!("Removed {}", file.display())))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use tabclaw_protocol::tools;

    use super::*;

    #[test]
    fn it_has_the_front_matter_that_clients_need_and_stays_short() {
        let lines: Vec<_> = TEXT.lines().collect();
        assert_eq!([lines[0], lines[1], lines[3]], ["---", "name: tabclaw", "---"]);
        let description = lines[2].strip_prefix("description: ").unwrap();
        assert!(description.len() <= 1024 && !description.contains(": "));
        assert!(TEXT.len() < 6000);
    }

    #[test]
    fn it_names_only_real_tools_and_every_listed_one() {
        let words = TEXT.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let named: Vec<_> = words.filter(|word| word.contains('_')).collect();
        for word in &named {
            assert!(tools::all().any(|tool| tool.name == *word), "{word} is not a tool");
        }
        for tool in tools::ToolList::Core.tools() {
            assert!(named.contains(&tool.name), "{} is not taught", tool.name);
        }
    }

    #[test]
    fn its_example_calls_are_valid() {
        let calls: Vec<_> = TEXT.split('`').filter_map(|code| code.split_once(" {")).collect();
        assert!(calls.len() >= 5);
        for (tool, rest) in calls {
            let arguments: Value = serde_json::from_str(&format!("{{{rest}")).unwrap();
            tools::parse(tool, arguments).unwrap();
        }
    }
}
