//! Notes each input for the session's trail, from the lines that the action has read anyway.

use tabclaw_engine::line::Line;
use tabclaw_engine::naming::name;
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::trail::{Input, Move, Named, bare_address};

use crate::action::Action;
use crate::view::View;
use crate::{Happening, Outcome, Page};

/// Where a tab stood before an input.
pub(crate) struct Outset {
    url: String,
    tick: u64,
}

/// An input that is under way.
pub(crate) struct Noting {
    outset: Outset,
    /// It is how another input is made, as a click is for ticking a box.
    is_part: bool,
    undo_steps: usize,
    line: Option<Line>,
    named: Option<Named>,
}

fn shows(view: &View, line: &Line) -> bool {
    view.lines.iter().any(|other| other.handle == line.handle)
}

/// What a click on this line stands for.
pub(crate) fn tap_on(line: &Line) -> Input {
    match line.role {
        "radio" => Input::Check,
        "checkbox" | "switch" if line.has_state("checked") => Input::Uncheck,
        "checkbox" | "switch" if !line.has_state("mixed") => Input::Check,
        _ => Input::Tap,
    }
}

impl Page {
    pub(crate) fn outset(&self) -> Outset {
        Outset { url: self.tab.url(), tick: self.tab.memory().tick() }
    }

    pub(crate) fn note_move(&self, outset: &Outset, made: Move) {
        let opened =
            self.tab.memory().happenings_since(outset.tick).into_iter().find_map(|happening| match happening {
                Happening::NewTab { tab, .. } => Some(tab),
                _ => None,
            });
        let url = self.tab.url();
        self.caller.note_move(Move {
            tab: self.tab.id,
            from: bare_address(&outset.url),
            to: bare_address(&url),
            has_navigated: url != outset.url,
            opened,
            ..made
        });
    }
}

impl Action<'_> {
    pub async fn begin_move(&mut self, line: Option<&Line>) -> Noting {
        let (page, is_part) = (self.page, std::mem::replace(&mut self.is_in_move, true));
        let line = line.filter(|_| !is_part).cloned();
        let mut named = None;
        page.is_held.set(false);
        // An earlier step of the same call has brought the control up, and this one may take it away.
        if let Some((line, before)) = line.as_ref().zip(self.record.before.as_ref())
            && line.role != "generic"
            && !shows(before, line)
        {
            named = page.view(&Self::scope()).await.ok().map(|view| name(line, &view.lines));
        }
        Noting { outset: page.outset(), is_part, undo_steps: self.record.undo.len(), line, named }
    }

    /// An input that failed before it was sent leaves no trace, unless the gate held it.
    pub async fn end_move<T>(&mut self, noting: Noting, made: Move, outcome: &Outcome<T>) {
        if noting.is_part {
            return;
        }
        self.is_in_move = false;
        let page = self.page;
        let is_held = outcome.is_err() && page.is_held.get();
        let is_setting =
            matches!(made.input, Input::Fill | Input::Select | Input::Check | Input::Uncheck | Input::Upload);
        let was_sent = self.record.undo.len() > noting.undo_steps && !is_setting;
        match outcome {
            Err(fault) if fault.kind == FaultKind::OutcomeUnknown => {
                return page.note_move(&noting.outset, Move::of(Input::Other, "an input whose outcome is unknown"));
            }
            Err(_) if !is_held && !was_sent => return,
            _ => {}
        }
        let control = match (noting.named, &noting.line, &self.record.before) {
            (None, Some(line), Some(before)) => Some(name(line, &before.lines)),
            // Nothing was sent, so the page is as it was.
            (None, Some(line), None) => Some(name(line, &page.view(&Self::scope()).await.unwrap_or_default().lines)),
            (named, ..) => named,
        };
        page.note_move(&noting.outset, Move { control, is_held, is_undo: self.is_undo, ..made });
    }
}
