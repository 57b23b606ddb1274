//! The site registry: which site can do what, and at which addresses.

mod platforms_md;
mod routing;
mod sites_toml;
mod template;

use std::collections::BTreeMap;
use std::path::Path;

pub use routing::{Reason, Route, Wish};
use serde::{Deserialize, Serialize};
use tabclaw_link::Home;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, clipped};
pub(crate) use template::fill;

use crate::files::{self, problem};
use crate::skills::{places, read_inside};

const BUILT_IN: &str = include_str!("../../../../skills/sites.toml");
const OWN_FILE: &str = "sites.toml";
const CLAW_FILE: &str = "platforms.md";
const MAX_NOTES_CHARS: usize = 4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Load {
    /// The content comes with the page.
    Static,
    /// Scripts draw it afterwards.
    #[default]
    Spa,
}

impl std::str::FromStr for Load {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "static" => Ok(Self::Static),
            "spa" => Ok(Self::Spa),
            _ => Err(format!("the load hint {} must be static or spa", cited(word))),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    pub key: String,
    pub name: String,
    pub aliases: Vec<String>,
    pub capabilities: Vec<String>,
    /// Templates by purpose, such as `home` and `search`.
    pub urls: BTreeMap<String, String>,
    pub load: Load,
    /// Keys, which need not exist.
    pub fallback: Vec<String>,
    pub requires_login: bool,
    pub is_chinese: bool,
    pub notes: String,
    /// One of the user's files added it.
    pub is_own: bool,
}

/// What one file says of a site. What it leaves out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    key: String,
    name: Option<String>,
    aliases: Option<Vec<String>>,
    capabilities: Option<Vec<String>>,
    urls: BTreeMap<String, String>,
    load: Option<String>,
    fallback: Option<Vec<String>>,
    requires_login: Option<bool>,
    chinese: Option<bool>,
    notes: Option<String>,
    remove: bool,
}

/// Keys, capabilities and the names of addresses are compared in this form.
fn tag(text: &str) -> String {
    text.trim().to_lowercase().replace(|letter: char| letter.is_whitespace() || letter == '-', "_")
}

fn is_tag(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter))
}

fn has_han(text: &str) -> bool {
    text.chars().any(|letter| ('\u{4e00}'..='\u{9fff}').contains(&letter))
}

#[derive(Clone, Debug, Default)]
pub struct Sites {
    sites: Vec<Site>,
    problems: Vec<Fault>,
}

impl Sites {
    /// The built-in sites, then each platforms.md, then sites.toml. A mistake costs only its entry, or its file.
    pub fn load(home: &Home, folder: Option<&Path>) -> Self {
        let mut all = Self::default();
        all.add_toml(Path::new(OWN_FILE), &files::plain(BUILT_IN));
        all.sites.iter_mut().for_each(|site| site.is_own = false);

        let in_home = |name| {
            let file = files::entry_named(home.dir(), name)?;
            Some((files::read_text(&file).map_err(|why| problem(&file, why)), file))
        };
        let skills = places(home, folder).into_iter().flat_map(|place| files::entries(&place));
        let beside_skills = skills.filter_map(|skill| {
            let file = files::entry_named(&skill, CLAW_FILE)?;
            Some((read_inside(&skill, &file), file))
        });
        for (text, file) in beside_skills.chain(in_home(CLAW_FILE)) {
            match text {
                Ok(text) => all.add_markdown(&file, &text),
                Err(fault) => all.problems.push(fault),
            }
        }
        match in_home(OWN_FILE) {
            Some((Ok(text), file)) => all.add_toml(&file, &text),
            Some((Err(fault), _)) => all.problems.push(fault),
            None => {}
        }
        all
    }

    pub fn list(&self) -> &[Site] {
        &self.sites
    }

    pub fn problems(&self) -> &[Fault] {
        &self.problems
    }

    fn add_toml(&mut self, file: &Path, text: &str) {
        match sites_toml::parse(text) {
            Ok(entries) => self.add_all(file, entries),
            Err(why) => self.problems.push(problem(file, why)),
        }
    }

    fn add_markdown(&mut self, file: &Path, text: &str) {
        let (entries, mistakes) = platforms_md::parse(text);
        self.problems.extend(mistakes.iter().map(|mistake| problem(file, mistake)));
        self.add_all(file, entries);
    }

    fn add_all(&mut self, file: &Path, entries: Vec<(usize, Entry)>) {
        for (line, entry) in entries {
            if let Err(cause) = self.add(entry) {
                self.problems.push(problem(file, files::Mistake::at(line, cause)));
            }
        }
    }

    fn add(&mut self, entry: Entry) -> Result<(), String> {
        let key = tag(&entry.key);
        if !is_tag(&key) {
            return Err(format!("a site needs a key of up to 64 letters, digits and _, not {}", cited(&entry.key)));
        }
        let at = self.sites.iter().position(|site| site.key == key);
        if entry.remove {
            self.sites.remove(at.ok_or_else(|| format!("there is no site {key} to remove"))?);
            return Ok(());
        }
        let fresh = || {
            let is_chinese = entry.name.as_deref().is_some_and(has_han);
            Site { name: key.clone(), key: key.clone(), is_chinese, is_own: true, ..Site::default() }
        };
        let site = amended(at.map_or_else(fresh, |at| self.sites[at].clone()), entry)?;
        match at {
            Some(at) => self.sites[at] = site,
            None => self.sites.push(site),
        }
        Ok(())
    }
}

fn amended(mut site: Site, entry: Entry) -> Result<Site, String> {
    let tags = |words: Vec<String>| words.iter().map(|word| tag(word)).filter(|word| !word.is_empty()).collect();
    for (purpose, url) in entry.urls {
        let purpose = Some(tag(&purpose)).filter(|purpose| purpose != "homepage").unwrap_or("home".into());
        match url.trim() {
            "" => site.urls.remove(&purpose),
            url => site.urls.insert(purpose, template::checked(url)?),
        };
    }
    if site.urls.is_empty() {
        return Err(format!("the site {} has no address", site.key));
    }
    site.aliases = entry.aliases.unwrap_or(site.aliases);
    if let Some(name) = entry.name.filter(|name| !name.trim().is_empty()) {
        // It still answers to the name that it had.
        site.aliases.push(std::mem::replace(&mut site.name, name.trim().into()));
    }
    site.capabilities = entry.capabilities.map_or(site.capabilities, tags);
    site.fallback = entry.fallback.map_or(site.fallback, tags);
    site.load = entry.load.map_or(Ok(site.load), |word| word.parse())?;
    site.requires_login = entry.requires_login.unwrap_or(site.requires_login);
    site.is_chinese = entry.chinese.unwrap_or(site.is_chinese);
    site.notes = entry.notes.map_or(site.notes, |notes| clipped(notes.trim(), MAX_NOTES_CHARS));
    Ok(site)
}
