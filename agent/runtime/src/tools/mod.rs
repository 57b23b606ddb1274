//! The tools that a model is offered, and the way from its name for one to the tool.

mod hand;
mod hooks;
pub mod own;
mod reach;
mod servers;

pub use hand::Hand;
pub use hooks::around;
use serde_json::{Value, json};
pub use servers::Servers;
use tabclaw_link::toolset::{Offer, Toolset};
use tabclaw_protocol::declare::{Detail, Tool};
use tabclaw_protocol::tools::{self, Category, ToolList};

use crate::settings::Vision;

/// Claw Agent's model knew its tools by this.
const CLAW_PREFIX: &str = "mcp_browser_";
const FOR_SMALL_CONTEXTS: &[&str] =
    &["chrome_navigate", "chrome_read_dom", "chrome_interact_index", "chrome_fill_index", "chrome_act_toward_goal"];
const FOR_SMALL_CONTEXTS_ON_DEVICE: &[&str] = &[
    "android_open",
    "android_read_screen",
    "android_tap",
    "android_type",
    "android_key",
    "android_scroll",
    "android_act_toward_goal",
];
const FOR_PICTURES: &[&str] = &["chrome_screenshot", "chrome_inspect_media", "take_screenshot", "android_screenshot"];
/// Providers refuse a longer list.
const MAX_LISTED: usize = 120;

#[derive(Default)]
pub struct Toolbox {
    /// Each offer, with the place of its set.
    offers: Vec<(Offer, usize)>,
    sets: Vec<Box<dyn Toolset>>,
}

pub struct Listing<'a> {
    pub is_small: bool,
    pub is_subagent: bool,
    pub has_device: bool,
    pub is_on_device: bool,
    pub vision: Vision,
    /// The unlisted tools that skills have named.
    pub named: &'a [String],
    pub servers: &'a Servers,
}

impl Toolbox {
    pub fn new(sets: Vec<Box<dyn Toolset>>) -> Self {
        let offers = sets.iter().enumerate().flat_map(|(at, set)| set.offers().into_iter().map(move |it| (it, at)));
        Self { offers: offers.collect(), sets }
    }

    pub fn set_of(&self, name: &str) -> Option<&dyn Toolset> {
        self.offers.iter().find(|(offer, _)| offer.name == name).map(|(_, at)| &*self.sets[*at])
    }

    /// The tools that a skill's text names. A plain word such as `click` counts only where it is written as a call.
    pub fn named_in(&self, text: &str) -> Vec<String> {
        let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let is_named = |name: &&str| {
            text.match_indices(name).any(|(at, _)| {
                let (before, after) = (text[..at].trim_end_matches(CLAW_PREFIX), &text[at + name.len()..]);
                !before.ends_with(is_word)
                    && !after.starts_with(is_word)
                    && (name.contains('_') || after.starts_with(['(', '`']))
            })
        };
        let names = self.offers.iter().map(|(offer, _)| &*offer.name).chain(tools::all().map(|tool| tool.name));
        names.filter(is_named).map(Into::into).collect()
    }

    /// In the form that chat requests take.
    pub fn list(&self, listing: &Listing) -> Vec<Value> {
        let android = ToolList::Android.tools().into_iter().filter(|tool| tool.category == Category::Android);
        let usual = ToolList::Core.tools().into_iter().chain(android);
        // A small context has room for one place's tools, and for the one that leads to the other place.
        let (few, way_out) = match listing.is_on_device {
            true => (FOR_SMALL_CONTEXTS_ON_DEVICE, "chrome_navigate"),
            false => (FOR_SMALL_CONTEXTS, "android_open"),
        };
        let fits = |tool: &&Tool| !listing.is_small || few.contains(&tool.name) || tool.name == way_out;
        let mut offers = Vec::from_iter(usual.filter(fits).map(offer_of));
        offers.extend(own::offers(listing.is_small, listing.is_subagent));
        offers.extend(listing.servers.offers());
        let more =
            (!listing.is_small).then_some("find_site").into_iter().chain(listing.named.iter().map(String::as_str));
        for name in more {
            let own = self.offers.iter().find(|(offer, _)| offer.name == name).map(|(offer, _)| offer.clone());
            let is_new = offers.iter().all(|offer| offer.name != name);
            offers.extend(own.or_else(|| tools::find(name).ok().map(offer_of)).filter(|_| is_new));
        }
        offers.retain(|offer| listing.vision != Vision::Off || !FOR_PICTURES.contains(&&*offer.name));
        let is_android = |name: &str| tools::find(name).is_ok_and(|tool| tool.category == Category::Android);
        offers.retain(|offer| listing.has_device || !is_android(&offer.name));
        let wire = |Offer { name, description, schema }| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": schema } });
        offers.into_iter().take(MAX_LISTED).map(wire).collect()
    }
}

fn offer_of(tool: &Tool) -> Offer {
    Offer { name: tool.name.into(), description: tool.summary.into(), schema: tool.schema(Detail::Everyday).into() }
}

/// The tool that a call means, and its arguments. `browser_raw` is opened here, so that it reaches the runtime's tools
/// too, and gets past no hook.
pub fn resolve(name: &str, arguments: &Value) -> (String, Value) {
    let name = name.strip_prefix(CLAW_PREFIX).unwrap_or(name);
    let name = tools::find(&name.to_lowercase())
        .ok()
        .filter(|tool| tool.category != Category::Evidence)
        .map_or(name, |tool| tool.name);
    let inner = arguments["tool"].as_str().filter(|inner| name == "browser_raw" && *inner != name);
    let (Some(inner), Some(outer)) = (inner, arguments.as_object()) else { return (name.into(), arguments.clone()) };
    let input = match &arguments["input"] {
        Value::String(text) => serde_json::from_str(text).ok(),
        given => given.as_object().cloned(),
    };
    // Models often put the arguments beside `tool`.
    let mut merged = outer.clone();
    merged.retain(|name, _| name != "tool" && name != "input");
    merged.extend(input.unwrap_or_default());
    resolve(inner, &merged.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_a_tool_comes_to_the_one_that_hooks_know() {
        let asked = json!({ "url": "a.test" });
        for (name, arguments) in [
            ("Chrome_Navigate", asked.clone()),
            ("browserclaw_navigate", asked.clone()),
            ("browser_raw", json!({ "tool": "browserclaw_navigate", "input": asked })),
            ("browser_raw", json!({ "tool": "chrome_navigate", "url": "a.test" })),
        ] {
            assert_eq!(resolve(name, &arguments), ("chrome_navigate".into(), asked.clone()));
        }
        assert_eq!(resolve("mcp_browser_click", &asked).0, "click");
    }

    #[test]
    fn a_skill_names_whole_tools() {
        assert_eq!(Toolbox::default().named_in("Use `chrome_wait_for`, not my_chrome_history."), ["chrome_wait_for"]);
    }
}
