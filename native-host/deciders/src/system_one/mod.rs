//! TypeSafe's System One, and the servers that share its API.

mod answers;
mod questions;

use serde_json::Value;
use tabclaw_goal::advice::{Advice, Situation};

use crate::{Account, Memory, endpoint::Endpoint, escalate, excerpt::Excerpt, fault::Fault, transport};

/// The state and the longest question may take 32k tokens, and a question repeats the lines that it offers.
const ROOM: usize = 17_000;
const MOST_OPTIONS: usize = 255;
/// The lowest limit of any known server, for one that complains without naming its own.
const LOWEST_KNOWN_LIMIT: usize = 26;
const USD_PER_TOKEN: f64 = 0.042 / 1e6;
const PAID_HOSTS: &[&str] = &["api.typesafe.ai", "openrouter.ai"];

pub struct SystemOne {
    client: Option<reqwest::Client>,
    room: usize,
}

impl SystemOne {
    pub fn new() -> Self {
        Self { client: None, room: ROOM }
    }

    pub async fn advise(
        &mut self,
        endpoint: &Endpoint,
        situation: &Situation,
        memory: &Memory,
        account: &mut Account,
    ) -> Result<Advice, Fault> {
        let client = transport::client(&mut self.client, endpoint)?;
        let mut most_options = memory.most_options(endpoint).unwrap_or(MOST_OPTIONS);
        let mut lowerings = 0;
        loop {
            let excerpt = Excerpt::new(situation, self.room, most_options - 1);
            let body = questions::request(&endpoint.model, situation, &excerpt, most_options);
            let request = client.post(endpoint.url.clone()).headers(endpoint.headers()).json(&body).build();
            match transport::send(&client, request.map_err(|_| Fault::BadAddress)?, endpoint.patience).await {
                Ok(reply) => {
                    // Only now is it known that the complaint was read rightly.
                    if lowerings > 0 {
                        memory.note_most_options(endpoint, most_options);
                    }
                    let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
                    let tokens = reply["usage"]["input_tokens"].as_u64().unwrap_or(0);
                    account.add_call(tokens, cost(endpoint, tokens));
                    return Ok(answers::read(&body["questions"], &reply["answers"], situation, &excerpt)
                        .unwrap_or_else(escalate));
                }
                Err(Fault::Overflow) => self.room = excerpt.less_room(self.room).ok_or(Fault::Overflow)?,
                Err(fault @ Fault::TooManyOptions(named)) if lowerings < 2 => {
                    let widest = questions::widest(&body);
                    most_options =
                        named.into_iter().chain([LOWEST_KNOWN_LIMIT]).find(|&most| most < widest).ok_or(fault)?;
                    lowerings += 1;
                }
                Err(fault) => return Err(fault),
            }
        }
    }
}

pub fn cost(endpoint: &Endpoint, input_tokens: u64) -> f64 {
    let is_paid = endpoint.url.host_str().is_some_and(|host| PAID_HOSTS.contains(&host));
    if is_paid { input_tokens as f64 * USD_PER_TOKEN } else { 0.0 }
}
