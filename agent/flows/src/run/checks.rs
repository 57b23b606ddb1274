//! The steps that only look: assertions and extraction.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tabclaw_protocol::structure::Structure;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind};

use super::Run;
use crate::find::{Found, Need, find, holds, plain};
use crate::{Extraction, Source, Target, extract};

fn untrue(cause: String) -> Fault {
    Fault::new(FaultKind::NotFound, cause, "Compare it with the page's lines")
}

impl Run<'_> {
    pub(super) async fn assert_shown(&mut self, target: &Target, is_wanted: bool) -> Result<(), Fault> {
        let mut may_travel = is_wanted || !self.hands.is_on_device();
        loop {
            let page = self.look().await?;
            let is_shown = find(&page, target, Need::Anything, false) != Found::Nothing;
            if !is_shown && std::mem::take(&mut may_travel) && self.bring_near(&page, target).await {
                continue;
            }
            if is_shown == is_wanted {
                return Ok(());
            }
            self.linger(untrue(format!("{target} is {} on the page", if is_shown { "still" } else { "not" }))).await?;
        }
    }

    pub(super) async fn assert_value(&mut self, target: &Target, wanted: &str) -> Result<(), Fault> {
        let is_switch = ["true", "false"].contains(&&*plain(wanted));
        loop {
            let page = self.look().await?;
            let is_toggle = is_switch && find(&page, target, Need::Toggle, self.is_exact) != Found::Nothing;
            let (field, _) = self.seek(target, if is_toggle { Need::Toggle } else { Need::Field }).await?;
            let value = if is_toggle { field.is("checked").to_string() } else { field.value.unwrap_or_default() };
            if value.trim() == wanted.trim() || is_toggle && value == plain(wanted) {
                return Ok(());
            }
            self.linger(untrue(format!("{target} holds {}, and not {}", cited(&value), cited(wanted)))).await?;
        }
    }

    pub(super) async fn assert_page(&mut self, wanted: &str, is_address: bool) -> Result<(), Fault> {
        loop {
            let page = self.look().await?;
            let (is_true, what) = match is_address {
                true => {
                    let decoded = percent_decode_str(&page.url).decode_utf8_lossy();
                    (page.url.contains(wanted) || decoded.contains(wanted), format!("address {}", address(&page.url)))
                }
                false => (holds(&plain(&page.title), &plain(wanted)), format!("title {}", cited(&page.title))),
            };
            if is_true {
                return Ok(());
            }
            self.linger(untrue(format!("The {what} does not hold {}", cited(wanted)))).await?;
        }
    }

    async fn structure(&mut self, selectors: Vec<&str>) -> Result<Structure, Fault> {
        let page: Structure = self.read("chrome_structure", json!({ "selectors": selectors })).await?;
        let cut = || {
            Fault::new(
                FaultKind::TooLarge,
                "The page is too large to read whole, so rows would be missing",
                "Open a part of it",
            )
        };
        if page.is_cut { Err(cut()) } else { Ok(page) }
    }

    pub(super) async fn extract(&mut self, Extraction { name, source, .. }: &Extraction) -> Result<(), Fault> {
        let mut may_travel = true;
        let value = loop {
            let taken = match source {
                Source::Label(label) => {
                    let page = self.look().await?;
                    let (values, target) =
                        (extract::beside(&page, label), Target { text: label.clone(), ..Target::default() });
                    if values.is_empty() && std::mem::take(&mut may_travel) && self.bring_near(&page, &target).await {
                        continue;
                    }
                    extract::only(values, format!("value with the label {}", cited(label))).map(Value::from)
                }
                Source::Table(column) => extract::table(&self.structure(Vec::new()).await?, column),
                Source::Each(each, fields) => {
                    let mut selectors = vec![each.as_str()];
                    selectors.extend(fields.iter().map(|(_, field)| extract::selector_of(field).0));
                    extract::each(&self.structure(selectors).await?, each, fields)
                }
            };
            match taken {
                Ok(value) => break value,
                Err(why) => self.linger(untrue(why)).await?,
            }
        };
        // A page's words must not name a secret for a later step to type.
        self.values.extend(value.as_str().map(|text| (name.clone(), text.replace("{{", "{ { "))));
        match (self.report.data.get_mut(name), value) {
            (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend(more),
            (_, value) => drop(self.report.data.insert(name.clone(), value)),
        }
        Ok(())
    }
}
