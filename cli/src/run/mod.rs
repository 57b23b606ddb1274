//! `tabclaw run`: one task, or a conversation of them.

pub mod console;
pub mod device;
mod keyboard;
pub mod records;
pub mod report;

use std::io::{IsTerminal, Read};
use std::process::ExitCode;
use std::rc::Rc;

use clap::Args;
use console::{Console, Detail};
use keyboard::Typed;
use tabclaw_agent::{Agent, Outcome, Session, Settings, Status};
use tabclaw_link::{Caller, Home};
use tabclaw_protocol::{Fault, FaultKind};

use crate::arguments::BrowserOptions;
use crate::output::{exit_code, say};

const MAX_INPUT_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct RunOptions {
    /// What to do. With none: the session's unfinished task, a conversation in a terminal, else standard input
    pub goal: Vec<String>,
    /// Keep the history under this name, or go on with it
    #[arg(short, long, value_name = "NAME")]
    session: Option<String>,
    /// Show each call and reply whole, and the model's words as they come
    #[arg(short, long)]
    debug: bool,
    /// Print the outcome as JSON, and no steps
    #[arg(long)]
    json: bool,
    /// The most tool calls for one task; MAX_STEPS, or 30, otherwise
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=1000))]
    max_steps: Option<u32>,
    /// Start in the tab that you are looking at
    #[arg(long)]
    current_tab: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

struct Run {
    agent: Agent,
    console: Rc<Console>,
    session: Session,
    max_steps: u32,
}

pub async fn run(home: Home, options: RunOptions) -> Result<ExitCode, Fault> {
    let is_json = options.json;
    start(home, options).await.or_else(|fault| {
        if !is_json {
            return Err(fault);
        }
        say(report::json(&fault.clone().into(), None, None));
        Ok(exit_code(&fault))
    })
}

async fn start(home: Home, options: RunOptions) -> Result<ExitCode, Fault> {
    let settings = Settings::load(&home, std::env::current_dir().ok().as_deref())?;
    let session = Session::open(&home, options.session.as_deref())?;
    let converses =
        options.goal.is_empty() && !options.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let goal = match options.goal.join(" ") {
        goal if !goal.is_empty() => Some(goal),
        _ if converses || session.unfinished().is_some() => None,
        _ => Some(standard_input()?),
    };
    let detail = Detail::of(options.debug, options.json);
    let console = Rc::new(if converses { Console::with_editor(&home, detail)? } else { Console::plain(detail) });
    if session.damaged > 0 {
        console
            .note(&format!("Lines of the session that were cut off or damaged, and passed over: {}", session.damaged));
    }
    let caller = Caller { at_terminal: console.can_ask(), ..options.browser.caller() };
    let caller = device::with_variables(&home, caller, false)?;
    // A named session keeps its tabs from one run to the next.
    let caller = if options.session.is_some() { caller.sharing(&format!("run:{}", session.name)) } else { caller };
    let is_tidy = caller.unattended && !caller.lasting;
    let has_device = caller.device.is_some();
    let max_steps = options.max_steps.unwrap_or(settings.max_steps);
    let mut run = Run { agent: Agent::new(home, caller, settings, console.clone()), console, session, max_steps };
    if options.current_tab {
        run.agent.attach().await?;
    }
    if converses {
        if has_device {
            run.agent.find_device().await?;
        }
        run.converse().await;
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = run.task(goal.as_deref(), options.json).await;
    if is_tidy && outcome.status.is_success() && !outcome.steps.is_empty() {
        run.agent.close_tabs().await;
    }
    Ok(match outcome.status {
        status if status.is_success() => ExitCode::SUCCESS,
        Status::Interrupted => ExitCode::from(130),
        _ => outcome.error.as_ref().map_or(ExitCode::FAILURE, exit_code),
    })
}

impl Run {
    async fn task(&mut self, goal: Option<&str>, is_json: bool) -> Outcome {
        let began = std::time::Instant::now();
        if let Some(task) = self.session.unfinished().filter(|_| goal.is_none()) {
            self.console.note(&format!("Going on with: {task}"));
        }
        let outcome = self.agent.run(&mut self.session, goal, self.max_steps, self.console.interrupted()).await;
        if is_json {
            say(report::json(&outcome, Some(&self.session.name), self.agent.model()));
        } else {
            let can_go_on = self.session.unfinished().is_some() && !self.agent.settings.models.is_empty();
            report::show(&self.console, &outcome, began.elapsed(), can_go_on.then_some(&self.session.name));
        }
        outcome
    }

    async fn converse(&mut self) {
        let model = self.agent.settings.models.first().map_or("no model, so one page at a time", |model| &model.id);
        self.console.show(&format!(
            "Session {}, with {model}. Give a task; type while it runs to steer it.",
            self.session.name
        ));
        self.console.show("Ctrl-C interrupts, /resume goes on, and /exit or Ctrl-D leaves.");
        if self.session.unfinished().is_some() {
            self.task(None, false).await;
        }
        loop {
            match self.console.next().await {
                Typed::Line(line) if line.eq_ignore_ascii_case("/resume") => drop(self.task(None, false).await),
                Typed::Line(line) => drop(self.task(Some(&line), false).await),
                Typed::Interrupt => self.console.show("/exit or Ctrl-D leaves."),
                Typed::End => return,
            }
        }
    }
}

fn standard_input() -> Result<String, Fault> {
    let mut goal = String::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().take(MAX_INPUT_BYTES).read_to_string(&mut goal).map_err(|error| {
            Fault::new(FaultKind::Io, format!("Cannot read standard input: {error}"), "Pass the goal as an argument")
        })?;
    }
    let goal = goal.trim_start_matches('\u{feff}').trim();
    let none =
        || Fault::bad_arguments("No goal was given", "Say what to do: tabclaw run \"on example.com, search for tea\"");
    (!goal.is_empty()).then(|| goal.into()).ok_or_else(none)
}
