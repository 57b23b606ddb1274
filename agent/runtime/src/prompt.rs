//! The system message.

use tabclaw_protocol::Fault;
use tabclaw_protocol::text::clipped;
use tabclaw_skills::Skill;

use crate::history::as_data;
use crate::tools::Listing;
use crate::{Agent, memory};

const RULES: &str = include_str!("prompt.txt");
const MORE_RULES: &str = "- Hand captchas, logins and codes to the person with chrome_request_human_intervention. \
    If a choice is theirs to make, use ask_person.\n\
    - If a way fails twice, take another: chrome_grep, another address, or another site from find_site.\n";
const DEVICE_RULES: &str = "- You also have the person's Android device, through the android_ tools. Its screen is read \
    and acted on as a page is, with indices of its own. The rules above hold for apps too.\n";
/// It is of no use without a device.
const DEVICE_SKILL: &str = "android";

/// A small context gets less, since its model has fewer tools too.
pub fn system(Agent { home, settings, skills, .. }: &Agent, listing: &Listing) -> Result<String, Fault> {
    let mut text = RULES.to_owned();
    if listing.has_device {
        text += DEVICE_RULES;
    }
    if !listing.is_small {
        text += MORE_RULES;
        text += "\nSkills. Before a task that one of them fits, read it with load_skill:\n";
        for Skill { name, description, .. } in
            skills.list().iter().filter(|skill| listing.has_device || skill.name != DEVICE_SKILL)
        {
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
