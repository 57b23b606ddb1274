//! Who this extension is, for the hub.

use serde_json::{Value, json};
use tabclaw_protocol::wire::{Hello, Holding};

use crate::chrome;

pub async fn hello(holdings: Vec<Holding>) -> Hello {
    let stored = chrome::call("storage.local.get", &[json!("profile")]);
    let build = chrome::own_json("build.json").await;
    let mut profile = stored.await.unwrap_or_default()["profile"].take();
    if !profile["id"].is_string() {
        profile = json!({ "version": 1, "id": chrome::random_id() });
        drop(chrome::call("storage.local.set", &[json!({ "profile": profile })]));
    }
    let text = |value: &Value| value.as_str().map(str::to_owned);
    Hello {
        version: tabclaw_protocol::VERSION.into(),
        build: text(&build["build"]).unwrap_or_default(),
        profile_id: text(&profile["id"]).unwrap_or_default(),
        profile_name: text(&profile["name"]),
        product: product(),
        has_windows: has_windows(),
        holdings,
    }
}

pub fn has_windows() -> bool {
    !chrome::global("navigator.userAgent").as_string().unwrap_or_default().contains("Headless")
}

fn product() -> String {
    let brands: Vec<Value> = chrome::from_js(&chrome::global("navigator.userAgentData.brands")).unwrap_or_default();
    // The list holds a made-up brand, and Chromium beside any brand that is built on it.
    let named = brands.iter().filter_map(|entry| Some((entry["brand"].as_str()?, entry["version"].as_str()?)));
    let brand = named.filter(|(brand, _)| !brand.contains("Brand")).min_by_key(|(brand, _)| *brand == "Chromium");
    brand.map_or_else(|| "Chromium".into(), |(brand, version)| format!("{brand} {version}"))
}
