//! Reading the screen, and waiting for it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use jiff::Zoned;
use serde_json::json;
use tabclaw_engine::diff::Change;
use tabclaw_engine::line::{Kind, Line, Style};
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::words::counted;
use tabclaw_protocol::android::{Picture, ReadScreen, WaitForScreen, Way};
use tabclaw_protocol::text::{cited, quoted};
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::Outcome;
use crate::Phone;
use crate::report::{After, BETWEEN_LOOKS, changes};

const MOST_WORDS: usize = 200;

fn holds(line: &Line, query: Option<&str>) -> bool {
    query.is_none_or(|query| line.body(Style::default()).to_lowercase().contains(&query.trim().to_lowercase()))
}

impl Phone<'_> {
    pub(super) async fn read(&mut self, asked: &ReadScreen) -> Outcome {
        if asked.scrolls > 0 || asked.copy {
            return self.gather(asked).await;
        }
        let screen = self.look().await?;
        let mut lines = screen.lines();
        if let Some(cursor) = asked.cursor {
            let shown = self.memory.registry.get(cursor);
            let gone =
                || Fault::new(FaultKind::Stale, format!("{cursor} is not on the screen"), "Read it from the start");
            lines.drain(..=lines.iter().position(|line| shown.is_some_and(|it| it.is(line))).ok_or_else(gone)?);
        }
        lines.retain(|line| holds(line, asked.query.as_deref()));
        let mut reply = self.show(&screen, &lines, asked.max_elements.map(|most| most.max(1)));
        if screen.entries.is_empty() && self.settings.falls_back_to_picture {
            let picture = self.screenshot(&Picture::default()).await.unwrap_or_else(Reply::from);
            (reply.text, reply.images) = (format!("{}\n{}", reply.text, picture.text), picture.images);
        } else if let Some(query) = asked.query.as_ref().filter(|_| lines.is_empty()) {
            reply.text += &format!("\nno line holds {}; android_scroll with `until` looks further", cited(query));
        }
        Ok(reply)
    }

    /// The texts of the screen and of those below it, each once.
    async fn gather(&mut self, asked: &ReadScreen) -> Outcome {
        let (mut screen, mut seen, mut texts) = (self.look().await?, HashSet::new(), Vec::new());
        let mut scrolls = 0;
        let ending = loop {
            let tells = |line: &Line| line.kind != Kind::Container && !matches!(line.role, "button" | "tab");
            for line in screen.lines().iter().filter(|line| tells(line) && holds(line, asked.query.as_deref())) {
                let text = line.value.as_ref().unwrap_or(&line.name);
                let is_new = !text.is_empty() && seen.insert((text.clone(), line.row.as_ref().map(|row| row.element)));
                texts.extend(is_new.then(|| text.clone()));
            }
            if scrolls == asked.scrolls {
                break screen.scroller(None, false).map(|_| "~ there may be more below");
            }
            if texts.iter().map(String::len).sum::<usize>() > BUDGET_BYTES {
                break Some("~ that fills a reply; read again to go on from here");
            }
            match self.scroll_once(&screen, Way::Down, None).await? {
                Some(next) => (screen, scrolls) = (next, scrolls + 1),
                None => break None,
            }
        };
        let mut rows = vec![format!(
            "{}: {}, after {}",
            screen.heading(),
            counted(texts.len(), "text"),
            counted(scrolls as usize, "scroll")
        )];
        rows.extend(texts.iter().map(|text| quoted(text)).chain(ending.map(Into::into)));
        if asked.copy && !texts.is_empty() {
            rows.push(self.set_clipboard(&texts.join("\n")).await?.into());
        }
        Ok(Reply::new(rows.join("\n"), json!({ "app": screen.app, "texts": texts })))
    }

    pub(super) async fn survey(&mut self, words: &[String], acted: Option<Instant>) -> Outcome {
        let screen = self.look_unless_fresh(acted).await?;
        self.memory.surveyed = Some(Instant::now());
        let (mut survey, today) =
            (screen.survey(&words[..words.len().min(MOST_WORDS)], &mut self.memory.registry), Zoned::now().date());
        survey.today = (today.year().into(), today.month() as u32, today.day() as u32);
        survey.has_more &= !self.memory.is_at_end;
        let count = counted(survey.elements.len(), "element");
        let text = format!(
            "{}\n{count}, which the JSON doors give as data; android_read_screen gives them as text",
            screen.heading()
        );
        Ok(Reply::new(text, json!(survey)))
    }

    pub(super) async fn wait(&mut self, asked: &WaitForScreen) -> Outcome {
        if asked.gone && asked.text.is_none() {
            return Err(Fault::bad_arguments("`gone` needs `text`", "Say what should go"));
        }
        let (began, mut before) = (Instant::now(), self.memory.last.clone());
        let what = asked.text.as_ref().map_or("new text".into(), |text| cited(text));
        loop {
            let miss = match self.look().await {
                Ok(now) => {
                    let before = before.get_or_insert(now.clone()).clone();
                    let is_news = |change: &Change| change.is_visible() && !matches!(change, Change::Removed(_));
                    let is_there = match &asked.text {
                        Some(text) => !now.fitting(text).is_empty(),
                        None => changes(&before, &now).iter().any(is_news),
                    };
                    if is_there != asked.gone {
                        let did = format!("{what} is {}", if asked.gone { "gone" } else { "there" });
                        return Ok(self.report(did, Some(&before), &After::Seen(now), None));
                    }
                    format!("{what} did not {}", if asked.gone { "go" } else { "appear" })
                }
                // A screen that is loading often cannot be dumped.
                Err(fault) if fault.kind == FaultKind::Device => fault.cause,
                Err(fault) => return Err(fault),
            };
            if began.elapsed() >= Duration::from_millis(asked.timeout_ms.into()) {
                let cause = format!("After {} ms: {miss}", asked.timeout_ms);
                return Err(Fault::new(FaultKind::Timeout, cause, "Read the screen"));
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
    }
}
