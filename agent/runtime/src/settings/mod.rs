//! What the agent runs with, from the environment, `.env`, agent.toml and config.toml.

mod device;
mod file;
mod providers;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use device::add_device_variables;
pub use file::{Caps, Hook, Moment, Price, Server};
pub use providers::{Model, Provider};
use tabclaw_link::Home;
use tabclaw_link::typed_file::TypedFile;
use tabclaw_protocol::Fault;
pub use variables::Variables;

const CONTEXT_TOKENS: u32 = 64_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vision {
    Off,
    Fallback,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    Off,
    Low,
    Medium,
    High,
}

pub struct Settings {
    /// The first is asked first. It is empty if none is set.
    pub models: Vec<Model>,
    /// `None` leaves it to the provider.
    pub thinking: Option<Thinking>,
    pub vision: Vision,
    pub streams: bool,
    pub max_steps: u32,
    pub stuck_threshold: u32,
    pub retries: u32,
    pub caps: Caps,
    pub hooks: Vec<Hook>,
    pub servers: BTreeMap<String, Server>,
    pub variables: Variables,
    /// The working folder.
    pub folder: Option<PathBuf>,
}

impl Settings {
    pub fn load(home: &Home, folder: Option<&Path>) -> Result<Self, Fault> {
        let file = TypedFile::<file::AgentFile>::new(home).current()?;
        let variables = Variables::load(home, folder, file.variables())?;
        let levels =
            [("off", Thinking::Off), ("low", Thinking::Low), ("medium", Thinking::Medium), ("high", Thinking::High)];
        let modes = [("off", Vision::Off), ("fallback", Vision::Fallback), ("always", Vision::Always)];
        let switch = [("true", true), ("false", false), ("1", true), ("0", false)];
        Ok(Self {
            models: providers::chain(&variables, &file.prices)?,
            thinking: variables.choice("LLM_THINKING_LEVEL", &levels)?,
            vision: variables.choice("VISION_MODE", &modes)?.unwrap_or(Vision::Fallback),
            streams: variables.choice("STREAMING_ENABLED", &switch)?.unwrap_or(true),
            max_steps: variables.count("MAX_STEPS", 1..=1000)?.unwrap_or(30),
            stuck_threshold: variables.count("STUCK_THRESHOLD", 2..=100)?.unwrap_or(3),
            retries: variables.count("MAX_RETRIES", 0..=10)?.unwrap_or(3),
            caps: file.caps,
            hooks: file.hooks.clone(),
            servers: file.servers.clone(),
            variables,
            folder: folder.map(Path::to_owned),
        })
    }

    /// The smallest context in the chain, so that any model of it can take over.
    pub fn context_tokens(&self) -> usize {
        self.models.iter().map(|model| model.context_tokens).min().unwrap_or(CONTEXT_TOKENS) as usize
    }
}
