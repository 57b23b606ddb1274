//! What models have been asked for and what it cost, by run and by month, and the caps on both.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabclaw_link::Home;
use tabclaw_link::typed_file::{Format, TypedFile, check_version};
use tabclaw_protocol::{Fault, FaultKind};

use crate::settings::{Caps, Model, Price, Provider};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: f64,
    /// Requests whose cost is not known, and so is not in `usd`.
    pub unpriced: u64,
    /// Requests whose tokens the server did not count, so that they are a guess.
    pub estimated: u64,
}

impl Usage {
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// One request. The server's own word on the cost wins over the price.
    pub fn of(input_tokens: u64, output_tokens: u64, reported_usd: Option<f64>, price: Option<Price>) -> Self {
        let priced = price.map(|it| (input_tokens as f64 * it.input + output_tokens as f64 * it.output) / 1e6);
        let usd = reported_usd.filter(|usd| (0.0..1e6).contains(usd)).or(priced);
        Self {
            requests: 1,
            input_tokens,
            output_tokens,
            usd: usd.unwrap_or(0.0),
            unpriced: usd.is_none().into(),
            estimated: 0,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            requests: self.requests.saturating_add(other.requests),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            usd: self.usd + other.usd,
            unpriced: self.unpriced.saturating_add(other.unpriced),
            estimated: self.estimated.saturating_add(other.estimated),
        }
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let about = if self.estimated > 0 { "about " } else { "" };
        write!(out, "{about}{} tokens in, {} out, ", self.input_tokens, self.output_tokens)?;
        match self.unpriced {
            0 => write!(out, "${:.4}", self.usd),
            all if all == self.requests => write!(out, "cost unknown"),
            _ => write!(out, "at least ${:.4}", self.usd),
        }
    }
}

/// usage.json: for each month, in the local time zone, the usage of each model.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Months {
    version: Option<u32>,
    pub months: BTreeMap<String, BTreeMap<String, Usage>>,
}

impl Format for Months {
    const FILE: &str = "usage.json";
    const REMEDY: &str = "Correct it, or remove it to count the month from 0";

    fn parse(text: &str) -> Result<Self, String> {
        let all: Self = serde_json::from_str(if text.is_empty() { "{}" } else { text }).map_err(|it| it.to_string())?;
        check_version(all.version, VERSION).map(|()| all)
    }
}

pub(crate) struct Ledger {
    file: TypedFile<Months>,
    caps: Caps,
    pub run: Cell<Usage>,
    /// The inputs of requests that are under way, as those of sub-agents are together.
    promised: Cell<(u64, f64)>,
}

/// Room under the caps for one request's input.
pub(crate) struct Promise<'a>(&'a Ledger, Usage);

impl Drop for Promise<'_> {
    fn drop(&mut self) {
        self.0.promised.update(|(tokens, usd)| (tokens - self.1.input_tokens, usd - self.1.usd));
    }
}

impl Ledger {
    pub fn new(home: &Home, caps: Caps) -> Self {
        Self { file: TypedFile::new(home), caps, run: Cell::default(), promised: Cell::default() }
    }

    /// A cap in dollars means nothing for a model whose cost cannot be known.
    pub fn check_priced(&self, model: &Model) -> Result<(), Fault> {
        let is_known = model.price.is_some() || model.provider == Provider::OpenRouter && self.run.get().unpriced == 0;
        if is_known || self.caps.run_usd.or(self.caps.month_usd).is_none() {
            return Ok(());
        }
        let next = format!("Add [prices.{:?}] with input and output to agent.toml, or cap tokens instead", model.id);
        Err(Fault::bad_arguments(
            format!("There is a cap in dollars, and the price of {} is not known", model.id),
            next,
        ))
    }

    /// The inner error tells of a cap that the request's input would pass.
    pub fn promise(&self, input_tokens: u64, price: Option<Price>) -> Result<Result<Promise<'_>, Fault>, Fault> {
        let (next, (tokens, usd)) = (Usage::of(input_tokens, 0, None, price), self.promised.get());
        let months = self.file.current()?;
        let month = months.months.get(&this_month()).into_iter().flat_map(BTreeMap::values).copied();
        let spans = [
            ("run", self.run.get(), self.caps.run_tokens, self.caps.run_usd),
            ("month", month.fold(Usage::default(), Usage::plus), self.caps.month_tokens, self.caps.month_usd),
        ];
        for (span, spent, most_tokens, most_usd) in spans {
            let by_tokens = most_tokens.filter(|most| spent.tokens().saturating_add(tokens + input_tokens) > *most);
            let by_usd = most_usd.filter(|most| spent.usd + usd + next.usd > *most);
            let (cap, key) = match (by_tokens, by_usd) {
                (Some(most), _) => (format!("{most} tokens"), "tokens"),
                (_, Some(most)) => (format!("${most}"), "usd"),
                _ => continue,
            };
            let cause = format!("The next request would pass the {span}'s cap of {cap} ({spent} so far)");
            return Ok(Err(Fault::new(
                FaultKind::TooLarge,
                cause,
                format!("Raise {span}_{key} under [caps] in agent.toml"),
            )));
        }
        self.promised.set((tokens + input_tokens, usd + next.usd));
        Ok(Ok(Promise(self, next)))
    }

    pub fn add(&self, model: &str, usage: Usage) -> Result<(), Fault> {
        self.run.update(|run| run.plus(usage));
        self.file.change(|text| {
            let mut all = Months { version: Some(VERSION), ..Months::parse(text)? };
            let sum = all.months.entry(this_month()).or_default().entry(model.into()).or_default();
            *sum = sum.plus(usage);
            Ok(format!("{:#}\n", json!(all)))
        })
    }
}

fn this_month() -> String {
    jiff::Zoned::now().strftime("%Y-%m").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_counts_other_runs_and_a_run_counts_requests_under_way() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, price) = (Home::at(scratch.path()).unwrap(), Some(Price { input: 1000.0, output: 2000.0 }));
        let caps = Caps { run_tokens: Some(1000), month_usd: Some(2.0), ..Caps::default() };
        let first = Ledger::new(&home, caps);
        let held = first.promise(600, price).unwrap().ok().unwrap();
        assert!(
            first.promise(600, price).unwrap().is_err_and(|fault| fault.cause.contains("run's cap of 1000 tokens"))
        );
        drop(held);
        first.add("m", Usage::of(600, 400, None, price)).unwrap();
        assert_eq!(first.run.get().to_string(), "600 tokens in, 400 out, $1.4000");

        let second = Ledger::new(&home, caps);
        assert!(second.promise(500, price).unwrap().is_ok());
        assert!(second.promise(700, price).unwrap().is_err_and(|fault| fault.next.contains("month_usd")));
    }
}
