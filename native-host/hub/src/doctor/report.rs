//! The doctor's findings, as text and as data.

use serde::Serialize;
use serde_json::json;
use tabclaw_protocol::{Fault, Reply};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    /// Calls work, or it is not known to be why they do not.
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Verdict,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

#[derive(Default)]
pub struct Report(Vec<Check>);

impl Report {
    pub fn pass(&mut self, name: &'static str, detail: impl ToString) {
        self.0.push(Check { name, status: Verdict::Ok, detail: detail.to_string(), remedy: None });
    }

    pub fn warn(&mut self, name: &'static str, detail: impl ToString, remedy: impl Into<String>) {
        self.0.push(Check { name, status: Verdict::Warning, detail: detail.to_string(), remedy: Some(remedy.into()) });
    }

    pub fn fail(&mut self, name: &'static str, detail: impl ToString, remedy: impl Into<String>) {
        self.0.push(Check { name, status: Verdict::Failed, detail: detail.to_string(), remedy: Some(remedy.into()) });
    }

    pub fn note(&mut self, name: &'static str, outcome: Result<String, Fault>) {
        match outcome {
            Ok(detail) => self.pass(name, detail),
            Err(fault) => self.fail(name, fault.cause, fault.next),
        }
    }

    /// Unless `verbose`, the text only names the checks that passed.
    pub fn into_reply(self, verbose: bool) -> Reply {
        let (mut lines, mut passed) = (Vec::new(), Vec::new());
        for Check { name, status, detail, remedy } in &self.0 {
            let mark = match status {
                Verdict::Ok if !verbose => {
                    passed.push(*name);
                    continue;
                }
                Verdict::Ok => "ok",
                Verdict::Warning => "warning",
                Verdict::Failed => "FAILED",
            };
            lines.push(format!("{mark:<8}{name:<10}{detail}"));
            lines.extend(remedy.iter().map(|remedy| format!("{:<18}{remedy}.", "")));
        }
        passed.dedup();
        if !passed.is_empty() {
            lines.push(format!("Passed: {}.", passed.join(", ")));
        }
        let failures = self.0.iter().filter(|check| check.status == Verdict::Failed).count();
        lines.push(match failures {
            0 => "Tabclaw works.".into(),
            1 => "1 check failed.".into(),
            count => format!("{count} checks failed. Begin with the first."),
        });
        Reply::new(lines.join("\n"), json!({ "healthy": failures == 0, "checks": self.0 }))
    }
}
