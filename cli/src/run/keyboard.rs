//! What the person types, whenever they do. A line answers the open question; else it waits for the agent.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor, ExternalPrinter};
use tabclaw_link::locked;
use tokio::sync::{Notify, oneshot};

use crate::output::complain;

const MAX_HISTORY_LINES: usize = 1000;

pub type Printer = Box<dyn ExternalPrinter + Send>;

pub enum Typed {
    Line(String),
    Interrupt,
    End,
}

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    question: Option<oneshot::Sender<String>>,
    is_interrupted: bool,
    has_ended: bool,
}

#[derive(Default)]
pub struct Keyboard {
    state: Mutex<State>,
    changed: Notify,
    /// Sub-agents may ask together.
    turn: tokio::sync::Mutex<()>,
}

impl Keyboard {
    /// Reads plain lines. The end of input ends nothing but the chance to answer.
    pub fn read_lines(self: Arc<Self>) {
        std::thread::spawn(move || {
            let for_agent = std::io::stdin().lines().map_while(Result::ok).filter(|line| self.take(line));
            for_agent.for_each(|_| complain("  ! Noted; the agent gets it before its next step"));
            self.change(|state| (state.has_ended, state.question) = (true, None));
        });
    }

    /// Reads lines with editing and history. The printer writes above the line that is being typed.
    pub fn edit_lines(self: Arc<Self>, history: PathBuf) -> Result<Option<Printer>, ReadlineError> {
        let mut editor = DefaultEditor::with_config(Config::builder().max_history_size(MAX_HISTORY_LINES)?.build())?;
        let _ = editor.load_history(&history);
        let printer = editor.create_external_printer().ok().map(|printer| Box::new(printer) as Printer);
        std::thread::spawn(move || {
            loop {
                match editor.readline("> ") {
                    Ok(line) if ["/exit", "/quit", "exit", "quit"].contains(&&*line.trim().to_lowercase()) => break,
                    Ok(line) if self.take(&line) => {
                        let _ = editor.add_history_entry(line).and_then(|_| editor.append_history(&history));
                    }
                    Ok(_) => {}
                    Err(ReadlineError::Interrupted) => self.change(|state| state.is_interrupted = true),
                    Err(_) => break,
                }
            }
            drop(editor);
            self.change(|state| (state.has_ended, state.is_interrupted, state.question) = (true, true, None));
        });
        Ok(printer)
    }

    /// Whether the line was for the agent, and not an answer or blank.
    fn take(&self, line: &str) -> bool {
        let mut unclaimed = Some(line.trim().to_owned()).filter(|line| !line.is_empty());
        self.change(|state| {
            unclaimed = unclaimed.take().and_then(|line| match state.question.take() {
                Some(question) => question.send(line).err(),
                None => Some(line),
            });
            state.lines.extend(unclaimed.clone());
        });
        unclaimed.is_some()
    }

    fn change(&self, edit: impl FnOnce(&mut State)) {
        edit(&mut locked(&self.state));
        self.changed.notify_waiters();
    }

    async fn until<T>(&self, probe: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = probe(&mut locked(&self.state)) {
                return found;
            }
            changed.await;
        }
    }

    /// Only a line that is entered after `show` has run can be the answer.
    pub async fn ask(&self, show: impl FnOnce()) -> Option<String> {
        let (_turn, (sender, answer)) = (self.turn.lock().await, oneshot::channel());
        self.change(|state| state.question = (!state.has_ended).then_some(sender));
        show();
        answer.await.ok()
    }

    pub fn put_back(&self, line: String) {
        self.change(|state| state.lines.push_back(line));
    }

    pub fn lines(&self) -> Vec<String> {
        locked(&self.state).lines.drain(..).collect()
    }

    /// What was typed for the interrupted task goes with it.
    pub async fn interrupted(&self) {
        self.until(|state| std::mem::take(&mut state.is_interrupted).then(|| state.lines.clear())).await;
    }

    pub async fn next(&self) -> Typed {
        self.until(|state| match state.has_ended {
            true => Some(Typed::End),
            false => std::mem::take(&mut state.is_interrupted)
                .then_some(Typed::Interrupt)
                .or_else(|| state.lines.pop_front().map(Typed::Line)),
        })
        .await
    }
}
