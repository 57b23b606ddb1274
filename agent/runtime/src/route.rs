//! Whether a task is for the Android device or for the browser.

use std::cell::{Cell, RefCell};

use serde_json::json;
use tabclaw_link::app_url;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::{cited, clipped};

use crate::Agent;
use crate::request::{Mention, mentions, split};
use crate::tools::Hand;

const MAX_QUERY_CHARS: usize = 2000;
/// Each costs a call to the device.
const MAX_MENTIONS: usize = 6;
const MAX_APPS_TOLD: usize = 3;

/// Where a workflow has its next steps done, whatever their words name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Browser,
    /// The device's screen as it is.
    Device,
    /// The device, where this app has been opened.
    App(String),
}

#[derive(Default)]
pub struct Device {
    /// The caller has `--device`.
    pub is_named: bool,
    pub place: RefCell<Option<Place>>,
    /// The agent last worked there, and not in a tab.
    pub is_in_use: Cell<bool>,
    /// The session's `chrome_` tools go to a WebView.
    pub has_webview: Cell<bool>,
}

impl Device {
    /// Without one, no call may reach adb.
    pub fn is_given(&self) -> bool {
        self.is_named || self.place.borrow().as_ref().is_some_and(|place| *place != Place::Browser)
    }
}

pub struct Route {
    pub start: Start,
    /// The installed apps that the request names, the likeliest first.
    apps: Vec<String>,
}

pub enum Start {
    Browser,
    /// The device's screen as it is.
    Screen,
    App {
        package: String,
        /// The request, less the words that named the app if they stand apart.
        rest: String,
    },
}

impl Route {
    /// It fails if there should be a device and there is none.
    pub async fn of(agent: &Agent, hand: &Hand<'_>, goal: &str) -> Result<Self, Fault> {
        let place = agent.device.place.borrow().clone();
        if !agent.device.is_given() || place == Some(Place::Browser) {
            return Ok(Self { start: Start::Browser, apps: Vec::new() });
        }
        let apps = named(hand, goal).await?;
        if let Some(Place::App(_)) = place {
            return Ok(Self { start: Start::Screen, apps: Vec::new() });
        }
        let has_page = |words: &str| split(words).is_none_or(|(url, _)| url.is_some());
        let names_page = has_page(goal);
        // "On shop.example" is a site, though a package looks the same.
        let is_site = |name: &str| has_page(name) && !apps.iter().any(|app| app.eq_ignore_ascii_case(name));
        let mut candidates = if apps.is_empty() { Vec::new() } else { mentions(goal) };
        let is_package = |name: &str| has_page(name) && !is_site(name);
        candidates.retain(|it| !is_site(it.name) && (it.is_first || !names_page || is_package(it.name)));
        // Without a model, "press Save" can only go on where the last request ended.
        let goes_on = agent.settings.models.is_empty() && agent.device.is_in_use.get() && !names_page;
        let start = match (first_app(hand, candidates).await?, apps.first()) {
            (Some((package, rest)), _) => Start::App { package, rest },
            _ if place.is_some() || goes_on => Start::Screen,
            (None, Some(package)) if !names_page => Start::App { package: package.clone(), rest: goal.into() },
            _ => Start::Browser,
        };
        Ok(Self { start, apps })
    }

    /// What the model is told after the request.
    pub fn advice(&self, device: &Device) -> Option<String> {
        let mut others = self.apps.clone();
        let mut text = match (&self.start, &*device.place.borrow()) {
            _ if !device.is_given() => return None,
            (Start::App { package, .. }, _) => {
                others.retain(|app| app != package);
                format!("The request names the app {package}, so work there: android_open it.")
            }
            (Start::Screen, Some(Place::App(app))) => {
                format!("This task is for the Android device, where {} was opened. Read its screen first.", cited(app))
            }
            (Start::Screen, _) => "This task is for the Android device. Read its screen first.".into(),
            (Start::Browser, Some(_)) => "This task is for the browser.".into(),
            (Start::Browser, None) if !others.is_empty() => {
                "The request names a site, which is for the browser.".into()
            }
            (Start::Browser, None) => "The request names no installed app, so work in the browser, unless it is \
                plainly about the device itself or goes on with your work there."
                .into(),
        };
        if !others.is_empty() {
            text += &format!(" Apps that it may name as well: {}.", others.join(", "));
        }
        Some(text)
    }
}

/// The app of the likeliest mention that names one, and the request without the fewest words that name it.
async fn first_app(hand: &Hand<'_>, mentions: Vec<Mention<'_>>) -> Result<Option<(String, String)>, Fault> {
    let mut found: Option<(String, Mention)> = None;
    for mention in mentions.into_iter().take(MAX_MENTIONS) {
        if found.as_ref().is_some_and(|(_, longer)| longer.name.as_ptr() != mention.name.as_ptr()) {
            break;
        }
        match (named(hand, mention.name).await?.into_iter().next(), &found) {
            (app, Some((known, _))) if app.as_ref() != Some(known) => break,
            (app, _) => found = app.map(|app| (app, mention)),
        }
    }
    Ok(found.map(|(app, mention)| (app, mention.rest)))
}

/// The installed apps that the words name. They reach the model as the runtime's words, so only true packages count.
pub async fn named(hand: &Hand<'_>, words: &str) -> Result<Vec<String>, Fault> {
    let reply = hand.send("android_apps", json!({ "query": clipped(words, MAX_QUERY_CHARS) })).await;
    let packages = reply.data["named"].as_array().into_iter().flatten().filter_map(|package| package.as_str());
    let packages = packages.filter(|package| app_url(package).is_some()).take(MAX_APPS_TOLD).map(Into::into).collect();
    reply.fault.map_or(Ok(packages), Err)
}
