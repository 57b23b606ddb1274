//! `chrome_grep`.

use serde_json::json;
use tabclaw_engine::line::Line;
use tabclaw_engine::pattern::Pattern;
use tabclaw_engine::search::{excerpt, search, search_loosely};
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::words::counted;
use tabclaw_protocol::Reply;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{Direction, Grep, SearchType};

use super::scroll::{Amount, Scroller};
use crate::action::Action;
use crate::view::Scope;
use crate::{Outcome, Page};

/// A line of the page's text can be made of several elements, which only a whole read puts together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Quick,
    Thorough,
}

#[derive(Default)]
pub(crate) struct Found {
    pub lines: Vec<Line>,
    /// The page is larger than one search covers.
    pub cut: bool,
    pub is_loose: bool,
}

impl Page {
    pub(crate) async fn find(&self, pattern: &Pattern, mode: SearchType, effort: Effort) -> Outcome<Found> {
        let pick =
            |lines: &[Line], places: Vec<usize>| places.into_iter().map(|at| lines[at].clone()).collect::<Vec<_>>();
        if let Some(words) = pattern.words() {
            let view = self.view(&Scope { words: Some(words.into()), ..Scope::whole() }).await?;
            let lines = pick(&view.lines, search(&view.lines, pattern, mode));
            if !lines.is_empty() || effort == Effort::Quick {
                return Ok(Found { lines, cut: view.cut, is_loose: false });
            }
        }
        let view = self.view(&Scope::whole()).await?;
        let places = search(&view.lines, pattern, mode);
        let loose = pattern.words().filter(|_| places.is_empty()).map(|words| search_loosely(&view.lines, words));
        Ok(Found { is_loose: loose.is_some(), lines: pick(&view.lines, loose.unwrap_or(places)), cut: view.cut })
    }
}

pub async fn grep(page: &Page, asked: &Grep) -> Outcome<Reply> {
    let pattern = Pattern::new(&asked.query, asked.is_regex)?;
    let mut found = page.find(&pattern, asked.search_type, Effort::Thorough).await?;
    let mut scrolled = 0;
    if asked.auto_scroll && (found.lines.is_empty() || found.is_loose) {
        let mut action = Action::new(page, None);
        let scroller = Scroller::main(page, Direction::Down).await?;
        for _ in 0..asked.max_steps {
            let Some(moved) = action.scroll_on(scroller.as_ref(), Amount::Step(asked.step_px)).await? else { break };
            scrolled += moved;
            found = page.find(&pattern, asked.search_type, Effort::Quick).await?;
            if !found.lines.is_empty() {
                break;
            }
        }
    }
    let total = found.lines.len();
    let first: Vec<&Line> = found.lines.iter().take(asked.limit as usize).collect();
    let (mut rows, mut matches, mut spent) = (Vec::new(), Vec::new(), 0);
    for line in &first {
        let body = excerpt(line, &pattern, &first);
        spent += body.len() + 10;
        if spent > BUDGET_BYTES {
            break;
        }
        let index = page.show(line);
        rows.push(format!("{index} {body}"));
        matches.push(line.data(Some(index)));
    }
    if total == 0 {
        let hint = if asked.auto_scroll { "" } else { "; autoScroll looks further in lists that load as they scroll" };
        rows.push(format!("no match for {}{hint}", cited(&asked.query)));
    } else if found.is_loose {
        rows.insert(0, "~ no line has the phrase; these have its words".into());
    }
    if total > matches.len() {
        rows.push(format!("~ {}; narrow the query, or raise limit", counted(total - matches.len(), "more match")));
    }
    rows.extend((scrolled > 0).then(|| format!("~ scrolled {scrolled} px")));
    rows.extend(
        found.cut.then(|| "~ the page is too large to search whole; plain, rarer words reach all of it".into()),
    );
    let data = json!({ "query": asked.query, "searchType": asked.search_type, "totalMatches": total, "limit": asked.limit, "matches": matches });
    Ok(Reply::new(rows.join("\n"), data))
}
