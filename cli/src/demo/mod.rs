//! `tabclaw demo`: the real tools at work in a managed browser, with each step printed and checked.

mod shop;

use std::process::ExitCode;
use std::time::Instant;

use serde_json::{Value, json};
use tabclaw_link::{BrowserKind, Caller, Client, Home, HostPattern};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::output::say;
use shop::Shop;

const MOST_LINES_SHOWN: usize = 14;

pub async fn run(home: Home, mut caller: Caller, url: Option<String>) -> Result<ExitCode, Fault> {
    caller.browser.get_or_insert(BrowserKind::Headless);
    let tour_of = |url: &str| {
        // Naming an address on the command line is the person's consent to its host.
        caller.allow.extend(host_of(url));
        Tour { client: Client::new(home.clone(), caller), home }
    };
    match url {
        Some(url) => tour_of(&url).look_at(&url).await?,
        None => {
            let shop = Shop::open().await?;
            tour_of(&shop.url).shop_for_tea(&shop).await?;
        }
    }
    say("\nNext, let an agent work in your own browser: tabclaw install");
    Ok(ExitCode::SUCCESS)
}

pub fn host_of(url: &str) -> Option<HostPattern> {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split(['/', '?', '#']).next()?;
    authority.parse().ok().filter(|_| !authority.contains('*'))
}

struct Tour {
    client: Client,
    home: Home,
}

impl Tour {
    /// Reads someone else's page, and presses nothing on it.
    async fn look_at(&self, url: &str) -> Result<(), Fault> {
        self.step("Open the page", "chrome_navigate", json!({ "url": url })).await?;
        self.step("Read it as an agent does", "chrome_read_dom", json!({})).await?;
        self.step("Read its main text", "chrome_get_markdown", json!({ "fit": true })).await?;
        for image in self.step("Take a picture", "chrome_screenshot", json!({})).await?.images {
            say(format_args!("    saved {}", self.home.save(&image)?.display()));
        }
        Ok(())
    }

    async fn shop_for_tea(&self, shop: &Shop) -> Result<(), Fault> {
        self.step("Open a small shop, served from this process", "chrome_navigate", json!({ "url": shop.url })).await?;
        let page = self.step("Read it as an agent does: a line an element", "chrome_read_dom", json!({})).await?;

        let search = json!({ "index": index_of(&page, "Search teas")?, "text": "oolong" });
        let found = self.step("Search. The reply waits for the results", "chrome_fill_index", search).await?;
        let choose = json!({ "index": index_of(&found, "Choose Mountain oolong")?, "includeDelta": true });
        let form = self.step("Click a result, with no need to read again", "chrome_interact_index", choose).await?;

        let add = json!({ "index": index_of(&form, "Add to basket")? });
        let early = self.show("Click too early. It is refused, with the reason", "chrome_interact_index", &add).await;
        expect(
            early.fault.is_some_and(|fault| fault.kind == FaultKind::Disabled),
            "the disabled button was not refused",
        )?;

        let fill = |name, text| Ok(json!({ "type": "fill", "index": index_of(&form, name)?, "text": text }));
        let answers = [fill("Deliver to", "Café 茶屋"), fill("Tin", "250 g"), fill("Gift wrap", "true")];
        let actions = answers.into_iter().collect::<Result<Vec<_>, Fault>>()?;
        self.step("Fill the form in one call", "chrome_batch_actions", json!({ "actions": actions })).await?;
        let basket = self.step("Add it to the basket", "chrome_interact_index", add).await?;
        let summary = self.step("Read the basket as Markdown", "chrome_get_markdown", json!({})).await?;
        expect(summary.text.contains("Café 茶屋"), "the basket lacks the address")?;
        // A browser with a window puts the question to whoever is watching.
        let pay = json!({ "index": index_of(&basket, "Pay $12.50")? });
        let paid = self.show("Try to pay. That takes a person's approval", "chrome_interact_index", &pay).await;
        expect(paid.fault.as_ref().is_none_or(|fault| fault.kind == FaultKind::Refused), "the payment failed")?;

        self.step("Go back to the shelf", "chrome_navigate", json!({ "url": shop.url })).await?;
        let goal =
            "Search for smoked, choose Smoked black, set Deliver to \"Ada\", pick 500 g, then add it to the basket";
        let run = self
            .step("Or say it all in a sentence, with no model", "chrome_act_toward_goal", json!({ "goal": goal }))
            .await?;
        expect(run.text.starts_with("status: done"), "the goal was handed back")?;

        let line =
            json!({ "tea": "Mountain oolong", "to": "Café 茶屋", "tin": "250 g", "wrap": "on", "trusted": true });
        let second = json!({ "tea": "Smoked black", "to": "Ada", "tin": "500 g", "trusted": true });
        let wanted: Vec<Value> =
            [line].into_iter().chain(paid.fault.is_none().then(|| json!("paid"))).chain([second]).collect();
        let received = shop.received();
        expect(received == wanted, &format!("the shop's server received {}", json!(received)))?;
        let payment = if paid.fault.is_some() { "no payment" } else { "the payment that you approved" };
        say(format_args!("\nThe shop's server confirms both baskets, and {payment}: {}", received[0]));
        Ok(())
    }

    async fn step(&self, title: &str, tool: &str, arguments: Value) -> Result<Reply, Fault> {
        let mut reply = self.show(title, tool, &arguments).await;
        reply.fault.take().map_or(Ok(reply), Err)
    }

    async fn show(&self, title: &str, tool: &str, arguments: &Value) -> Reply {
        say(format_args!("\n{title}\n  > {tool} {arguments}"));
        let began = Instant::now();
        let reply = self.client.call(tool, arguments.clone()).await;
        let lines: Vec<_> = reply.text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.iter().take(MOST_LINES_SHOWN).for_each(|line| say(format_args!("    {line}")));
        if lines.len() > MOST_LINES_SHOWN {
            say(format_args!("    ... and {} more lines", lines.len() - MOST_LINES_SHOWN));
        }
        say(format_args!("    ({} ms)", began.elapsed().as_millis()));
        reply
    }
}

/// The index of the last line with this name. It is taken from the text, as a model would take it.
fn index_of(reply: &Reply, name: &str) -> Result<u32, Fault> {
    let quoted = format!("\"{name}\"");
    let index = |line: &str| line.split_once('[')?.1.split_once(']')?.0.parse().ok();
    let found = reply.text.lines().rev().filter(|line| line.contains(&quoted)).find_map(index);
    found.ok_or_else(|| went_wrong(&format!("the reply has no line for {quoted}")))
}

fn expect(holds: bool, otherwise: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(went_wrong(otherwise)) }
}

fn went_wrong(how: &str) -> Fault {
    let next = "This is a fault in Tabclaw; please report it with the output above and your browser's version";
    Fault::new(FaultKind::Browser, format!("The demo went wrong: {how}"), next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_allows_its_own_host_and_no_more() {
        assert_eq!(host_of("http://localhost:3000/a?b"), "localhost:3000".parse().ok());
        assert_eq!(host_of("example.com/path"), "example.com".parse().ok());
        assert_eq!(host_of("https://*.example.com"), None);
        assert_eq!(host_of("file:///tmp/page.html"), None);
    }
}
