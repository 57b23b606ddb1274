//! The list of devices, and the two tools with grants of their own: the shell and file transfer.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabclaw_engine::snapshot::BUDGET_BYTES;
use tabclaw_engine::words::counted;
use tabclaw_protocol::android::{Shell, Transfer, TransferAction};
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::{cited, quoted};
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use super::Outcome;
use crate::adb::{Command, HOW_TO_ATTACH};
use crate::{Need, Phone, Server};

const MOST_OUTPUT_BYTES: usize = 1 << 20;
const LONGEST_PATH: usize = 1000;

pub async fn list_devices(server: &Server) -> Outcome {
    let (mut rows, mut devices) = (Vec::new(), Vec::new());
    for device in server.devices().await? {
        let state = device
            .trouble()
            .map_or(format!("{} ready", cited(&device.model)), |fault| format!("{}: {}", device.state, fault.next));
        rows.push(format!("{} {state}", device.serial));
        devices.push(json!({ "serial": device.serial, "state": device.state, "model": device.model }));
    }
    rows.extend(rows.is_empty().then(|| format!("No Android device is attached. {HOW_TO_ATTACH}.")));
    Ok(Reply::new(rows.join("\n"), json!({ "devices": Value::from(devices) })))
}

impl Phone<'_> {
    pub(super) async fn shell(&mut self, asked: &Shell) -> Outcome {
        self.ask(Need::Grant(Grant::DeviceShell)).await?;
        let (command, limit) =
            (Command::new("sh -c").arg(&asked.command), Duration::from_millis(asked.timeout_ms.into()));
        let output = self.device.run(command, limit, MOST_OUTPUT_BYTES).await?;
        let (text, mut spent) = (output.text(), 0);
        let fits = |row: &String| {
            spent += row.len();
            spent <= BUDGET_BYTES
        };
        let mut rows = Vec::from_iter(text.lines().map(quoted).take_while(fits));
        let left_out = text.lines().count() - rows.len();
        rows.extend((left_out > 0).then(|| format!("~ {}; filter the output", counted(left_out, "more line"))));
        let fault = (output.status != 0).then(|| {
            Fault::new(FaultKind::Script, format!("The command ended with status {}", output.status), "See its output")
        });
        rows.insert(0, fault.as_ref().map_or("status 0".into(), ToString::to_string));
        Ok(Reply { fault, ..Reply::new(rows.join("\n"), json!({ "status": output.status, "output": text })) })
    }

    pub(super) async fn transfer(&mut self, asked: &Transfer, attachments: &[Blob]) -> Outcome {
        if !asked.path.starts_with('/') || asked.path.contains('\0') || asked.path.len() > LONGEST_PATH {
            let cause = format!("{} is not a whole path of up to {LONGEST_PATH} bytes", cited(&asked.path));
            return Err(Fault::bad_arguments(cause, "Give one like /sdcard/Download/notes.txt"));
        }
        let source = attachments.first().filter(|_| asked.action == TransferAction::Push);
        if asked.action == TransferAction::Push && source.is_none() {
            return Err(Fault::bad_arguments("There is no file to push", "Give `source`"));
        }
        self.ask(Need::Grant(Grant::DeviceFiles)).await?;
        self.targets.push(asked.path.clone());
        let Some(source) = source else {
            let (bytes, name) =
                (self.device.pull(&asked.path).await?, asked.path.rsplit('/').next().unwrap_or_default());
            let reply = Reply::new(format!("pulled {}", counted(bytes.len(), "byte")), json!({ "bytes": bytes.len() }));
            let file = Blob {
                name: name.into(),
                mime: "application/octet-stream".into(),
                base64: BASE64_STANDARD.encode(bytes),
                path: None,
            };
            return Ok(Reply { files: vec![file], ..reply });
        };
        let path =
            if asked.path.ends_with('/') { format!("{}{}", asked.path, source.name) } else { asked.path.clone() };
        let bytes = BASE64_STANDARD
            .decode(&source.base64)
            .map_err(|error| Fault::new(FaultKind::Io, error.to_string(), "Try again"))?;
        self.device.push(&path, &bytes).await?;
        Ok(Reply::new(
            format!("pushed {} to {}", counted(bytes.len(), "byte"), cited(&path)),
            json!({ "bytes": bytes.len(), "dest": path }),
        ))
    }
}
