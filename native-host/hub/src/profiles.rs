//! profiles.json: what the hub remembers of each personal profile, and the commands that list and name them.

use std::collections::BTreeMap;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabclaw_link::{Home, ProfileName, locked, write_private};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::wire::Hello;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::Hub;
use crate::browser::Identity;

const FILE: &str = "profiles.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Profiles {
    version: u32,
    /// By the id that the extension made for its profile.
    pub profiles: BTreeMap<String, Remembered>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    name: Option<ProfileName>,
    /// The build that it was last found to have, or told to load.
    pub build: Option<String>,
}

impl Profiles {
    pub fn read(home: &Home) -> Result<Self, Fault> {
        let path = home.dir().join(FILE);
        let why = match fs::read_to_string(&path) {
            Ok(text) => match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
                Ok(found) if found.version == VERSION => return Ok(found),
                Ok(found) => format!("it has version {}, and this Tabclaw reads version {VERSION}", found.version),
                Err(error) => error.to_string(),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, profiles: BTreeMap::new() });
            }
            Err(error) => error.to_string(),
        };
        let next = "Correct it, or remove it and name the profiles again";
        Err(Fault::new(FaultKind::Io, format!("Cannot use {}: {why}", path.display()), next))
    }

    pub fn write(&self, home: &Home) -> Result<(), Fault> {
        write_private(&home.dir().join(FILE), format!("{:#}\n", json!(self)).as_bytes())
    }
}

/// The name from `tabclaw profiles rename`, else the one set in the extension, else one made from the brand and the id.
pub fn name_of(home: &Home, hello: &Hello) -> String {
    let stored = Profiles::read(home).ok().and_then(|mut all| all.profiles.remove(&hello.profile_id)?.name);
    let given = stored.or_else(|| hello.profile_name.as_deref()?.parse().ok());
    given.map(|name| name.as_str().into()).unwrap_or_else(|| {
        let id: String = hello.profile_id.chars().filter(char::is_ascii_alphanumeric).take(4).collect();
        let brand = hello.product.split_whitespace().rfind(|word| word.chars().all(char::is_alphabetic));
        format!("{}-{id}", clipped(brand.unwrap_or("browser"), 30)).to_lowercase()
    })
}

impl Hub {
    pub async fn list_profiles(&self) -> Result<Reply, Fault> {
        let connected: Vec<_> = self.browsers.gathered().await.iter().map(|browser| browser.name()).collect();
        let named = Profiles::read(&self.home)?.profiles.into_values().filter_map(|profile| profile.name);
        let closed = named.map(|name| name.as_str().to_owned()).filter(|name| !connected.contains(name));
        let mut rows: Vec<_> = closed.map(|name| ("personal", name, false)).collect();
        rows.extend(connected.into_iter().map(|name| ("personal", name, true)));
        let running = self.browsers.all();
        for name in crate::managed::kept_profiles(&self.home) {
            let is_running = running.iter().any(|browser| browser.identity == Identity::Kept(name.clone()));
            rows.push(("managed", name.as_str().into(), is_running));
        }
        rows.sort();
        let line = |(kind, name, is_connected): &(&str, String, bool)| {
            format!("{name:<20} {kind:<9} {}", if *is_connected { "connected" } else { "not connected" })
        };
        let mut text = rows.iter().map(line).collect::<Vec<_>>().join("\n");
        if rows.is_empty() {
            text = "No profile is connected. `tabclaw doctor` says why.".into();
        }
        let rows = rows.iter().map(|(kind, name, is_on)| json!({ "name": name, "kind": kind, "connected": is_on }));
        Ok(Reply::new(text, json!({ "profiles": rows.collect::<Value>() })))
    }

    pub async fn rename_profile(&self, from: &ProfileName, to: ProfileName) -> Result<Reply, Fault> {
        let connected = self.browsers.gathered().await;
        let browser = self.browsers.personal(Some(from), "").await?;
        if connected.iter().any(|other| other.id != browser.id && other.name() == to.as_str()) {
            let cause = format!("Another profile is named {}", cited(to.as_str()));
            return Err(Fault::new(FaultKind::Refused, cause, "Rename that one first, or choose another name"));
        }
        let Identity::Personal { profile_id } = &browser.identity else { unreachable!("it was chosen as personal") };
        let mut text = format!("Profile {} is now {}.", cited(from.as_str()), cited(to.as_str()));
        let mut all = Profiles::read(&self.home)?;
        // Removing the extension and loading it again gives a profile a new id, which must be able to take the old name.
        for (_, other) in all.profiles.iter_mut().filter(|(id, _)| *id != profile_id) {
            if other.name.take_if(|name| *name == to).is_some() {
                text += " A profile that is not connected had that name, and has lost it.";
            }
        }
        all.profiles.entry(profile_id.clone()).or_default().name = Some(to.clone());
        all.write(&self.home)?;
        self.browsers.all().iter().filter(|it| !it.is_managed() && it.name() == to.as_str()).for_each(|closed| {
            self.browsers.remove_unless_linked(closed);
        });
        locked(&browser.status).name = to.as_str().into();
        Ok(Reply::new(text, Value::Null))
    }
}
