//! The person's own programs, run before and after a tool. They get the call as JSON on standard input.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tabclaw_protocol::text::{cited, clipped};
use tabclaw_protocol::{Fault, FaultKind, Reply};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::settings::{Hook, Moment};

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 4000;

/// A hook before the call that fails in any way stops it. What a hook after it prints is added to the reply.
pub async fn around(hooks: &[Hook], tool: &str, arguments: &Value, call: impl Future<Output = Reply>) -> Reply {
    let matching = |when: Moment| hooks.iter().filter(move |hook| hook.when == when && applies(hook, tool));
    for hook in matching(Moment::Before) {
        if let Err(why) = run(hook, json!({ "when": "before", "tool": tool, "arguments": arguments })).await {
            let cause = format!("The person's hook {} stopped {tool}: {why}", cited(&hook.command[0]));
            return Fault::new(FaultKind::Refused, cause, "Do not try another way").into();
        }
    }
    let mut reply = call.await;
    for hook in matching(Moment::After) {
        let input = json!({ "when": "after", "tool": tool, "arguments": arguments, "ok": reply.fault.is_none(), "reply": reply.text });
        match run(hook, input).await {
            Ok(output) if output.is_empty() => {}
            Ok(output) => reply.text += &format!("\n~ hook: {output}"),
            Err(why) => reply.text += &format!("\n~ the hook {} failed: {why}", cited(&hook.command[0])),
        }
    }
    reply
}

fn applies(hook: &Hook, tool: &str) -> bool {
    let tool = tool.to_lowercase();
    let fits = |pattern: String| pattern.strip_suffix('*').map_or(pattern == tool, |start| tool.starts_with(start));
    hook.tools.is_empty() || hook.tools.iter().map(|pattern| pattern.to_lowercase()).any(fits)
}

async fn run(hook: &Hook, input: Value) -> Result<String, String> {
    let mut command = Command::new(&hook.command[0]);
    command.args(&hook.command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn().map_err(|error| format!("it cannot be started: {error}"))?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // A hook need not read its input.
    let feed = async { stdin?.write_all(format!("{input}\n").as_bytes()).await.ok() };
    let all = async { tokio::join!(feed, start_of(stdout), start_of(stderr), child.wait()) };
    let too_slow = |_| format!("it took over {} s", PATIENCE.as_secs());
    let (_, output, errors, status) = tokio::time::timeout(PATIENCE, all).await.map_err(too_slow)?;
    match status.map_err(|error| error.to_string())? {
        status if status.success() => Ok(output),
        status if output.is_empty() && errors.is_empty() => Err(status.to_string()),
        _ => Err(clipped(format!("{output} {errors}").trim().trim_end_matches('.'), 1000)),
    }
}

async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let (Some(mut pipe), mut start) = (pipe, Vec::new()) else { return String::new() };
    let _ = (&mut pipe).take(MAX_OUTPUT_BYTES).read_to_end(&mut start).await;
    let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).trim().into()
}
