//! `tabclaw skills`: the skills, where each comes from, and what is wrong with the user's files.

use std::process::ExitCode;

use serde_json::json;
use tabclaw_link::Home;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::clipped;
use tabclaw_skills::tools::describe_skill;
use tabclaw_skills::{Sites, Skills};

use crate::output::{complain, say};

pub fn run(home: &Home, name: Option<String>, as_json: bool) -> Result<ExitCode, Fault> {
    let folder = std::env::current_dir().ok();
    let skills = Skills::load(home, folder.as_deref());
    if let Some(name) = name {
        say(skills.read(&name, None)?);
        return Ok(ExitCode::SUCCESS);
    }
    let sites = Sites::load(home, folder.as_deref());
    let problems: Vec<_> = skills.problems().iter().chain(sites.problems()).map(Fault::to_string).collect();
    if as_json {
        let listed: Vec<_> = skills.list().iter().map(describe_skill).collect();
        let keys: Vec<_> = sites.list().iter().map(|site| &site.key).collect();
        say(json!({ "skills": listed, "sites": keys, "problems": problems }));
    } else {
        for skill in skills.list() {
            say(format!("{} ({})\n  {}", skill.name, skill.source(), clipped(&skill.description, 200)));
        }
        say(format!("\n{} sites; `tabclaw call find_site` lists them.", sites.list().len()));
        problems.iter().for_each(complain);
    }
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
