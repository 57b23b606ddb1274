//! SKILL.md playbooks and the site registry: the built-in ones, and the user's on top.

mod files;
mod front_matter;
mod sites;
mod skills;
pub mod tools;

pub use sites::{Load, Reason, Route, Site, Sites, Wish};
pub use skills::{Skill, Skills};
