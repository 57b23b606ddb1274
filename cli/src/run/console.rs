//! The person at the terminal of a run.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tabclaw_agent::{Event, Person, Replying, Step};
use tabclaw_link::{Asking, Attendant, Home, locked};
use tabclaw_protocol::consent::Prompt;
use tabclaw_protocol::text::clipped;
use tabclaw_protocol::{Fault, FaultKind};

use super::keyboard::{Keyboard, Printer, Typed};
use crate::output::{complain, say};
use crate::terminal::{choice_in, offers};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Notes,
    Steps,
    All,
}

impl Detail {
    pub fn of(is_debug: bool, is_json: bool) -> Self {
        match (is_debug, is_json) {
            (true, _) => Self::All,
            (_, true) => Self::Notes,
            _ => Self::Steps,
        }
    }
}

#[derive(Clone)]
pub struct Console {
    detail: Detail,
    keyboard: Arc<Keyboard>,
    can_ask: bool,
    printer: Option<Arc<Mutex<Printer>>>,
}

impl Console {
    /// Steering and answers are taken only from a terminal, so that no pipe can approve anything.
    pub fn plain(detail: Detail) -> Self {
        let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && is_in_foreground();
        let keyboard = Arc::<Keyboard>::default();
        can_ask.then(|| keyboard.clone().read_lines());
        Self { detail, keyboard, can_ask, printer: None }
    }

    pub fn with_editor(home: &Home, detail: Detail) -> Result<Self, Fault> {
        let keyboard = Arc::<Keyboard>::default();
        let printer = keyboard.clone().edit_lines(home.folder("sessions")?.join("history.txt")).map_err(|error| {
            Fault::new(FaultKind::Io, format!("Cannot use this terminal: {error}"), "Give the goal as an argument")
        })?;
        Ok(Self { detail, keyboard, can_ask: true, printer: printer.map(|printer| Arc::new(printer.into())) })
    }

    pub fn can_ask(&self) -> bool {
        self.can_ask
    }

    fn write(&self, text: &str, plainly: fn(String)) {
        // A page's or a model's words must not steer the terminal.
        let text = text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), " ");
        if self.printer.as_ref().is_none_or(|printer| locked(printer).print(format!("{text}\n")).is_err()) {
            plainly(text);
        }
    }

    pub fn show(&self, text: &str) {
        self.write(text, complain);
    }

    /// A result, for standard output.
    pub fn answer(&self, text: &str) {
        self.write(text, say);
    }

    pub fn note(&self, text: &str) {
        self.show(&format!("  ! {}", text.replace('\n', " ")));
    }

    pub async fn next(&self) -> Typed {
        self.keyboard.next().await
    }

    pub async fn interrupted(&self) {
        tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => {}
            () = self.keyboard.interrupted() => {}
        }
    }

    async fn approve(self, prompt: Prompt) -> Option<tabclaw_protocol::consent::Choice> {
        let typed = self.keyboard.ask(|| self.show(&format!("{}\n{}", prompt.question(), offers(&prompt)))).await?;
        let choice = choice_in(&prompt, &typed);
        // Anything else leaves it unapproved, and tells the agent what the person wants instead.
        choice.is_none().then(|| self.keyboard.put_back(typed));
        choice
    }
}

impl Person for Console {
    fn tell(&self, helper: Option<usize>, event: Event) {
        let whose = helper.map(|number| format!("task {number}: ")).unwrap_or_default();
        match event {
            Event::Note(text) => self.note(&format!("{whose}{text}")),
            Event::Streamed(line) if self.detail == Detail::All => self.show(&format!("  ~ {whose}{line}")),
            Event::Step(step) if self.detail == Detail::All => {
                let reply = String::from_iter(step.reply.lines().map(|line| format!("\n      {line}")));
                self.show(&format!(
                    "{} {whose}{} {} (model {} ms){reply}",
                    lead(step),
                    step.tool,
                    step.arguments,
                    step.model_ms
                ));
            }
            Event::Step(step) if self.detail == Detail::Steps => {
                self.show(&format!("{} {whose}{}", lead(step), brief(step)))
            }
            Event::Step(_) | Event::Streamed(_) => {}
        }
    }

    fn steering(&self) -> Vec<String> {
        self.keyboard.lines()
    }

    fn ask<'a>(&'a self, question: &'a str) -> Replying<'a> {
        // Indented, so that a model's words cannot pass for the gate's question.
        let show = move || self.show(&format!("The agent asks:\n  {}", question.replace('\n', "\n  ")));
        Box::pin(async move { if self.can_ask { self.keyboard.ask(show).await } else { None } })
    }

    fn attendant(&self) -> Attendant {
        let (asked, told) = (self.clone(), self.clone());
        let asker = move |prompt| -> Asking { Box::pin(asked.clone().approve(prompt)) };
        let progress = move |message: String| {
            if told.detail == Detail::All {
                told.show(&format!("  ~ {message}"));
            }
        };
        Attendant { progress: Arc::new(progress), asker: self.can_ask.then(|| Arc::new(asker) as _), waited_ms: None }
    }
}

fn lead(step: &Step) -> String {
    format!(
        "{:>3} {:>5.1} s {}",
        step.number,
        (step.model_ms + step.tool_ms) as f64 / 1000.0,
        if step.ok { ' ' } else { 'x' }
    )
}

/// The tool, what it was given, and the start of its reply.
fn brief(step: &Step) -> String {
    let given = step.arguments.as_object().into_iter().flatten().filter(|(name, _)| *name != "index");
    let texts = given.map(|(_, value)| value).filter(|value| value.is_string());
    let asked = String::from_iter(texts.map(Value::to_string).map(|text| format!(" {text}")));
    let start = step.reply.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    format!(
        "{}{} -> {}",
        step.tool.trim_start_matches("chrome_"),
        clipped(&asked, 50),
        clipped(start, if step.ok { 70 } else { 200 })
    )
}

/// A job in the background would be stopped for reading its terminal.
fn is_in_foreground() -> bool {
    // SAFETY: both only ask about this process.
    #[cfg(unix)]
    return unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() };
    #[cfg(not(unix))]
    true
}
