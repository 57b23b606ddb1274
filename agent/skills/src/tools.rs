//! The tools `load_skill` and `find_site`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use tabclaw_link::Home;
use tabclaw_protocol::text::{cited, quoted};
use tabclaw_protocol::tools::{FindSite, LoadSkill};
use tabclaw_protocol::{Fault, Reply};

use crate::sites::fill;
use crate::{Load, Reason, Site, Sites, Skill, Skills, Wish};

const MAX_VALUE_BYTES: usize = 2000;

pub fn load_skill(home: &Home, folder: Option<&Path>, asked: &LoadSkill) -> Result<Reply, Fault> {
    let skills = Skills::load(home, folder);
    let Some(name) = given(&asked.name) else {
        if given(&asked.file).is_some() {
            return Err(Fault::bad_arguments("load_skill has a file and no name", "Name the skill that holds it"));
        }
        let lines = skills.list().iter().map(|skill| format!("{}: {}", skill.name, skill.description));
        let data = json!({ "skills": skills.list().iter().map(describe_skill).collect::<Vec<_>>() });
        return Ok(with_problems(lines.collect(), data, skills.problems()));
    };
    let (text, skill) = (skills.read(name, given(&asked.file))?, skills.find(name)?);
    Ok(Reply::new(&text, json!({ "name": skill.name, "text": text, "files": skill.files() })))
}

pub fn describe_skill(skill: &Skill) -> Value {
    json!({ "name": skill.name, "description": skill.description, "source": skill.source() })
}

pub fn find_site(home: &Home, folder: Option<&Path>, asked: &FindSite) -> Result<Reply, Fault> {
    let sites = Sites::load(home, folder);
    let values = values(asked)?;
    let query = values.get("query").map(String::as_str);
    let wish = Wish { name: given(&asked.name), capability: given(&asked.capability), query };
    if wish.name.or(wish.capability).or(wish.query).is_none() {
        let lines =
            sites.list().iter().map(|it| format!("{} {}: {}", it.key, quoted(&it.name), it.capabilities.join(" ")));
        let data = json!({ "sites": sites.list().iter().map(|site| describe_site(site, &values)).collect::<Vec<_>>() });
        return Ok(with_problems(lines.collect(), data, sites.problems()));
    }

    let route = sites.route(wish)?;
    let mut lines: Vec<String> = route.remarks.iter().map(|remark| format!("{remark}.")).collect();
    let chosen = match route.reason {
        Reason::Name => "by name",
        Reason::Capability => "by capability",
        Reason::GeneralSearch => "as a general search",
    };
    lines.push(format!("{}, chosen {chosen}", heading(route.site)));
    lines.extend(route.site.urls.iter().map(|(purpose, url)| match fill(url, &values) {
        (url, missing) if missing.is_empty() => format!("  {purpose} {url}"),
        (url, missing) => format!("  {purpose} {url} (needs {})", missing.join(", ")),
    }));
    if route.site.load == Load::Spa {
        lines.push("Scripts draw its pages: if one looks empty, chrome_wait_for what you expect.".into());
    }
    lines.extend(Some(format!("Notes: {}", route.site.notes)).filter(|_| !route.site.notes.is_empty()));
    lines.extend(Some("If it fails, try in order:".to_owned()).filter(|_| !route.fallbacks.is_empty()));
    lines.extend(route.fallbacks.iter().map(|site| format!("  {} {}", heading(site), best_url(site, &values))));
    let data = json!({
        "site": describe_site(route.site, &values),
        "reason": route.reason,
        "fallbacks": route.fallbacks.iter().map(|site| describe_site(site, &values)).collect::<Vec<_>>(),
        "remarks": route.remarks,
    });
    Ok(with_problems(lines, data, sites.problems()))
}

/// Models send an empty string for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn values(asked: &FindSite) -> Result<BTreeMap<String, String>, Fault> {
    let query = given(&asked.query).map(|query| ("query".to_owned(), json!(query)));
    let mut values = BTreeMap::new();
    for (name, value) in asked.values.clone().into_iter().chain(query) {
        let text = match value {
            Value::Null => continue,
            Value::String(text) if text.len() <= MAX_VALUE_BYTES => text,
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => {
                let cause =
                    format!("The value {} is not a number or text of up to {MAX_VALUE_BYTES} bytes", cited(&name));
                return Err(Fault::bad_arguments(cause, "Correct it and call again"));
            }
        };
        values.insert(name.to_lowercase(), text);
    }
    Ok(values)
}

fn heading(site: &Site) -> String {
    format!("{} {}{}", site.key, quoted(&site.name), if site.requires_login { " (needs a login)" } else { "" })
}

/// The address that uses the most values and lacks none; `search` and `home` before others.
fn best_url(site: &Site, values: &BTreeMap<String, String>) -> String {
    let ranked = site.urls.iter().map(|(purpose, template)| {
        let ((url, missing), (_, holes)) = (fill(template, values), fill(template, &BTreeMap::new()));
        ((missing.is_empty(), holes.len(), matches!(purpose.as_str(), "search" | "home")), url)
    });
    ranked.max().map(|(_, url)| url).unwrap_or_default()
}

fn describe_site(site: &Site, values: &BTreeMap<String, String>) -> Value {
    let urls: Map<_, _> =
        site.urls.iter().map(|(purpose, url)| (purpose.clone(), fill(url, values).0.into())).collect();
    json!({
        "key": site.key,
        "name": site.name,
        "url": best_url(site, values),
        "urls": urls,
        "capabilities": site.capabilities,
        "load": site.load,
        "requiresLogin": site.requires_login,
        "fallback": site.fallback,
        "notes": site.notes,
    })
}

fn with_problems(mut lines: Vec<String>, mut data: Value, problems: &[Fault]) -> Reply {
    const SHOWN: usize = 3;
    lines.extend(problems.iter().take(SHOWN).map(|problem| format!("Left out: {problem}")));
    if problems.len() > SHOWN {
        lines.push(format!("`tabclaw skills` lists all {} problems.", problems.len()));
    }
    data["problems"] = problems.iter().map(Fault::to_string).collect();
    Reply::new(lines.join("\n"), data)
}
