//! The system message.

use tabclaw_link::Home;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::clipped;

use crate::history::as_data;
use crate::{Settings, memory};

const RULES: &str = include_str!("prompt.txt");
const MORE_RULES: &str = "- Hand captchas, logins and codes to the person with chrome_request_human_intervention. \
    If a choice is theirs to make, use ask_person.\n\
    - If a way fails twice, take another: chrome_grep, another address, or another site from find_site.\n";

/// `skills` are names and descriptions. A small context gets less, since its model has fewer tools too.
pub fn system(home: &Home, settings: &Settings, skills: &[(&str, &str)], is_small: bool) -> Result<String, Fault> {
    let mut text = RULES.to_owned();
    if !is_small {
        text += MORE_RULES;
        text += "\nSkills. Before a task that one of them fits, read it with load_skill:\n";
        for (name, description) in skills {
            let words = description.split_whitespace().collect::<Vec<_>>().join(" ");
            text += &format!("- {name}: {}\n", clipped(&words, 1024));
        }
    }
    text += &format!("\nToday is {}.\n", jiff::Zoned::now().strftime("%A, %Y-%m-%d"));
    for instructions in memory::instructions(home, settings.folder.as_deref())? {
        text += &format!("\nThe person's standing instructions:\n{}\n", instructions.trim());
    }
    // A page may have worded a note, so notes are data too.
    let notes = memory::notes(home)?;
    if !notes.is_empty() {
        text += &format!("\nYour notes from earlier tasks:\n{}\n", as_data(&notes.join("\n")));
    }
    Ok(text)
}
