//! A goal with no model: the page that it names is opened, and the rest goes to the built-in loop.

use std::time::Instant;

use serde_json::{Value, json};
use tabclaw_link::toolset::Tools;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use crate::tools::Hand;
use crate::{Agent, Outcome, Status, Step};

/// Words that say where to work, the longest first.
const LEAD_INS: &[&str] = &[
    "navigate to",
    "browse to",
    "go to",
    "visit",
    "open",
    "using",
    "from",
    "on",
    "at",
    "in",
    "请打开",
    "打开",
    "访问",
    "在",
    "去",
];
const LEAD_OUTS: &[&str] = &["and then ", "and ", "then ", "然后", "并且", "并", "上", "里", "中"];
const PUNCTUATION: &[char] = &[' ', ',', '.', ':', ';', '，', '。', '：'];
const NO_PAGE: &str = "With no model, a goal must name its page, like \"on example.com, search for tea\"";

pub fn no_model(cause: &str) -> Fault {
    let next = "To set a model, give LLM_PROVIDER (such as ollama or openai) and its key, or LLM_API_BASE, LLM_API_KEY \
        and LLM_MODEL_ID, in the environment, .env or agent.toml";
    Fault::new(FaultKind::NotFound, cause, next)
}

pub async fn pursue(agent: &Agent, hand: &Hand<'_>, goal: &str, max_steps: u32) -> Outcome {
    let mut number = 0;
    let mut step = async |tool: &str, arguments: Value| -> Reply {
        let began = Instant::now();
        let reply = hand.call(tool, arguments.clone()).await;
        number += 1;
        let (ok, tool_ms) = (reply.fault.is_none(), began.elapsed().as_millis() as u64);
        let text = reply.text.clone();
        agent.note_step(Step {
            number,
            subagent: None,
            tool: tool.into(),
            arguments,
            ok,
            reply: text,
            model_ms: 0,
            tool_ms,
        });
        reply
    };
    let Some((url, rest)) = split(goal) else {
        return no_model("The goal names several sites, and with no model only one page can be worked").into();
    };
    if let Some(url) = url {
        let opened = step("chrome_navigate", json!({ "url": url })).await;
        match opened.fault {
            Some(fault) => return fault.into(),
            None if opened.data["status"].as_u64() >= Some(400) => return Outcome::new(Status::Failed, opened.text),
            None if rest.is_empty() => return Outcome::new(Status::Done, opened.text),
            None => {}
        }
    } else if !agent.has_tab.get() {
        return no_model(NO_PAGE).into();
    }
    let reply = step("chrome_act_toward_goal", json!({ "goal": rest, "maxSteps": max_steps })).await;
    let reason = reply.data["reason"].as_str().unwrap_or_default().trim_end_matches('.');
    let status = match (reply.fault, reply.data["status"].as_str()) {
        (Some(fault), _) if fault.kind == FaultKind::NoTab => return no_model(NO_PAGE).into(),
        (Some(fault), _) => return fault.into(),
        (_, Some("done")) => return Outcome::new(Status::Done, reply.text),
        (_, Some("paused" | "blocked")) => return Outcome::new(Status::NeedsPerson, reply.text),
        _ if reply.data["steps"][0].is_null() => Status::Failed,
        _ => Status::Partial,
    };
    Outcome {
        answer: reply.text.clone(),
        ..Outcome::stopped(status, no_model(&format!("The built-in loop could not finish: {reason}")))
    }
}

/// The page that a goal names, if any, and the goal without it. `None` if it names several.
fn split(goal: &str) -> Option<(Option<&str>, String)> {
    let mut places = addresses(goal).filter_map(|(start, url)| {
        let (before, after) = (goal[..start].trim_end(), &goal[start + url.len()..]);
        let is_quoted = before.matches(['"', '“', '”']).count() % 2 == 1;
        let lead_in = LEAD_INS.iter().find_map(|words| {
            let at = before.len().checked_sub(words.len())?;
            let is_whole = !before.get(..at)?.ends_with(|letter: char| letter.is_ascii_alphanumeric());
            (is_whole && before[at..].eq_ignore_ascii_case(words)).then_some(at)
        });
        // Any other address is something to type or to look for.
        lead_in.or(before.is_empty().then_some(0)).filter(|_| !is_quoted).map(|at| (url, &before[..at], after))
    });
    let Some((url, before, after)) = places.next() else { return Some((None, goal.into())) };
    let after = after.trim_start_matches(PUNCTUATION);
    let bare = LEAD_OUTS
        .iter()
        .find_map(|words| after.get(..words.len())?.eq_ignore_ascii_case(words).then(|| &after[words.len()..]));
    let after = bare.filter(|_| before.trim().is_empty()).unwrap_or(after);
    let is_one = places.next().is_none() && addresses(after).all(|(start, _)| start > 0 && &after[..start] != "and ");
    is_one.then(|| (Some(url), format!("{} {after}", before.trim()).trim_matches(PUNCTUATION).into()))
}

/// Each word that looks like an address, with its place.
fn addresses(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|letter: char| !letter.is_ascii_graphic() || letter == '"');
    words
        .map(|word| word.trim_end_matches([',', '.', ':', ';', '!', '?']))
        .filter(|word| is_address(word))
        .map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

fn is_address(word: &str) -> bool {
    let authority = word.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    let is_named = host.rsplit_once('.').is_some_and(|(name, end)| {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter));
        is_plain && !name.is_empty() && end.len() > 1 && end.chars().all(|letter| letter.is_ascii_alphabetic())
    });
    word.contains("://") || host == "localhost" || is_named || host.parse::<std::net::Ipv4Addr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_is_taken_out_of_the_goal() {
        for (goal, url, rest) in [
            ("On shop.test, search for tea", Some("shop.test"), "search for tea"),
            (
                "Go to http://localhost:3000/a?b=1 and then turn off emails.",
                Some("http://localhost:3000/a?b=1"),
                "turn off emails",
            ),
            ("search for tea at shop.test and sort by price", Some("shop.test"), "search for tea and sort by price"),
            ("127.0.0.1:80: set the website to ann.example", Some("127.0.0.1:80"), "set the website to ann.example"),
            ("在jd.com上搜索跑鞋", Some("jd.com"), "搜索跑鞋"),
            ("open a.test", Some("a.test"), ""),
            ("type \"see you at a.test\" into Notes", None, "type \"see you at a.test\" into Notes"),
            ("sign in ann@a.test", None, "sign in ann@a.test"),
        ] {
            assert_eq!(split(goal), Some((url, rest.into())), "{goal}");
        }
        assert_eq!(split("compare the price on a.test and b.test"), None);
        assert_eq!(split("find it on a.test, then on b.test"), None);
    }
}
