//! Opening apps, links and pages of the settings. The app that would come up is put to the gate first.

use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tabclaw_protocol::android::{ComposeEmail, Open, SettingsPage};
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::{Fault, FaultKind, Reply};
use url::Url;

use super::Outcome;
use crate::adb::Command;
use crate::phone::package_in;
use crate::report::{After, BETWEEN_LOOKS};
use crate::{Need, Phone};

const STARTING: Duration = Duration::from_secs(10);
const VIEW: &str = "android.intent.action.VIEW";
const LAUNCH: [&str; 4] = ["-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"];
/// The system's own list of apps to choose from.
const CHOOSERS: [&str; 2] = ["android", "com.android.intentresolver"];

fn settings_action(page: SettingsPage) -> String {
    let name = match page {
        SettingsPage::Main => return "android.settings.SETTINGS".into(),
        SettingsPage::Battery => "battery_saver",
        SettingsPage::Location => "location_source",
        SettingsPage::Apps => "application",
        SettingsPage::Developer => "application_development",
        other => other.word(),
    };
    format!("android.settings.{}_SETTINGS", name.to_uppercase())
}

fn extra((name, value): (&String, &Value)) -> Outcome<[String; 3]> {
    let (flag, text) = match value {
        Value::String(text) => ("--es", text.clone()),
        Value::Bool(_) => ("--ez", value.to_string()),
        _ if value.as_i64().is_some_and(|number| i32::try_from(number).is_ok()) => ("--ei", value.to_string()),
        _ if value.is_i64() => ("--el", value.to_string()),
        _ => {
            return Err(Fault::bad_arguments(
                format!("The extra {} is of another type", cited(name)),
                "Give a string, whole number or boolean",
            ));
        }
    };
    Ok([flag.into(), name.clone(), text])
}

impl Phone<'_> {
    pub(super) async fn open(&mut self, asked: &Open) -> Outcome {
        let wrong = |cause| Err(Fault::bad_arguments(cause, "Give `app`, `url` or both, or else `settings`"));
        let extras = asked.extras.iter().map(extra).collect::<Outcome<Vec<_>>>()?.concat();
        let app = match &asked.app {
            Some(given) => Some(self.package(given).await?),
            None if asked.activity.is_some() => return wrong("An activity needs its app"),
            None => None,
        };
        let (intent, what) = match (&asked.url, asked.settings, &app) {
            (Some(url), None, _) => {
                let url = self.link(url).await?;
                (vec!["-a".into(), VIEW.into(), "-d".into(), url.clone()], address(&url))
            }
            (None, Some(page), None) => {
                (vec!["-a".into(), settings_action(page)], format!("the settings for {}", page.word()))
            }
            (None, None, Some(app)) if asked.activity.is_some() => (Vec::new(), app.clone()),
            (None, None, Some(app)) => (LAUNCH.map(String::from).into(), app.clone()),
            (None, None, None) => return wrong("Nothing to open is named"),
            _ => return wrong("The settings cannot be opened with something else"),
        };
        let named = app
            .as_ref()
            .zip(asked.activity.as_ref())
            .map(|(app, activity)| format!("{app}/{}", activity.rsplit('/').next().unwrap_or_default()));
        self.start(intent, extras, app, named, &what).await
    }

    pub(super) async fn compose_email(&mut self, asked: &ComposeEmail) -> Outcome {
        if !asked.to.contains('@') || asked.to.contains(char::is_control) {
            return Err(Fault::bad_arguments(
                format!("{} is not an email address", cited(&asked.to)),
                "Give one like ada@example.com",
            ));
        }
        let body = match &asked.text {
            Some(text) => text.clone(),
            None => self.clipboard_text().await?.unwrap_or_default(),
        };
        let [to, subject, body] =
            [asked.to.trim(), &asked.subject, &body].map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC).to_string());
        let link = format!("mailto:{}?subject={subject}&body={body}", to.replace("%40", "@").replace("%2E", "."));
        let intent = ["-a", "android.intent.action.SENDTO", "-d", &link].map(String::from);
        self.start(intent.into(), Vec::new(), None, None, &format!("an email to {}", cited(&asked.to))).await
    }

    /// A link that may be opened, in full.
    async fn link(&mut self, given: &str) -> Outcome<String> {
        let parsed = Url::parse(given.trim()).ok().filter(|url| {
            !url.path().starts_with(|it: char| it.is_ascii_digit())
                || !url.scheme().contains('.') && url.scheme() != "localhost"
        });
        match parsed.as_ref().map(Url::scheme) {
            None | Some("http" | "https") => return self.ask(Need::Site(given.into())).await,
            Some("file" | "content") => drop(self.ask(Need::Grant(Grant::DeviceFiles)).await?),
            // These carry another address, or code, past the gate.
            Some(
                scheme @ ("intent" | "android-app" | "javascript" | "data" | "googlechrome" | "view-source" | "chrome"
                | "about"),
            ) => {
                let cause = format!("{scheme}: addresses are closed to agents");
                return Err(Fault::new(
                    FaultKind::Refused,
                    cause,
                    "Give the plain link, with `app` and `extras` if need be",
                ));
            }
            Some(_) => {}
        }
        Ok(given.trim().into())
    }

    /// `app` confines the intent to one app, and `named` to one activity.
    async fn start(
        &mut self,
        intent: Vec<String>,
        extras: Vec<String>,
        app: Option<String>,
        named: Option<String>,
        what: &str,
    ) -> Outcome {
        let is_launch = intent == LAUNCH;
        let activity = match named {
            Some(named) => Some(named),
            None => self.resolve(&intent, app.as_deref(), what).await?,
        };
        let is_settings = intent.get(1).is_some_and(|action| action.starts_with("android.settings."));
        let handler = activity
            .as_deref()
            .and_then(package_in)
            .or(app.as_deref())
            .or(is_settings.then_some("com.android.settings"));
        let unknown = || {
            Fault::new(
                FaultKind::Unusable,
                format!("This device does not say which app takes {what}"),
                "Name it with `app` in android_open",
            )
        };
        let handler = handler.ok_or_else(unknown)?.to_owned();
        let is_chooser = CHOOSERS.contains(&&*handler);
        if !is_chooser {
            self.admit(&handler).await?;
        }
        let start = Command::new("am start").args(intent).args(extras);
        let command = match activity {
            _ if is_chooser => start,
            Some(activity) => start.then("-n").arg(activity),
            None if is_launch => Command::new("monkey -c android.intent.category.LAUNCHER -p").arg(&handler).arg(1),
            None => start.arg(&handler),
        };
        let left = self.foreground().await.ok();
        self.device.send(command).await?;
        self.await_app(&handler, left, what).await
    }

    /// The activity that takes an intent. `None` before Android 7, which cannot be asked.
    async fn resolve(&self, intent: &[String], app: Option<&str>, what: &str) -> Outcome<Option<String>> {
        let said =
            self.device.read(Command::new("cmd package resolve-activity --brief").args(intent).args(app)).await?.text();
        if said.contains("No activity found") {
            let who = app.map_or("No installed app".into(), |app| format!("No activity of {app}"));
            return Err(Fault::new(
                FaultKind::NotFound,
                format!("{who} opens {what}"),
                "Check it against android_apps",
            ));
        }
        Ok(said.lines().map(str::trim).rfind(|row| !row.contains(' ') && package_in(row).is_some()).map(Into::into))
    }

    /// An app may open with another's window, such as a question about permissions.
    async fn await_app(&mut self, app: &str, left: Option<String>, what: &str) -> Outcome<Reply> {
        let began = Instant::now();
        self.memory.is_at_end = false;
        loop {
            let after = self.glance().await;
            let front = match &after {
                After::Seen(screen) => screen.app.clone(),
                After::Closed(app) => app.clone(),
                After::Unread(_) => self.foreground().await?,
            };
            if front == app || Some(&front) != left.as_ref() {
                return Ok(self.report(format!("opened {what}"), None, &after, None));
            }
            if began.elapsed() > STARTING {
                let cause = format!("{app} was started, and after {} s {front} is still in front", STARTING.as_secs());
                return Err(Fault::new(FaultKind::Timeout, cause, "Unlock the device, or check that the app runs"));
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
    }
}
