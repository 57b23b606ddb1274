//! Arguments of the tools for skills and the site registry.

use serde_json::{Map, Value};

arguments! {
    pub struct LoadSkill {
        /// The skill. Without it, a line for each skill.
        name: Option<String> [everyday],
        /// One of the skill's other files, by its path in the skill's folder.
        file: Option<String> [everyday],
    }

    pub struct FindSite {
        /// A site that the person named: its key, name or host.
        name: Option<String> [everyday],
        /// What the site must offer, such as video, music, shopping, news or flight_booking.
        capability: Option<String> [everyday],
        /// Words to search for.
        query: Option<String> [everyday],
        /// Values for the other holes in its addresses, such as from, to and date.
        values: Map<String, Value> [everyday],
    }
}
