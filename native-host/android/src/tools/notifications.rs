//! `android_notifications`. Each is its app's, and is read only if that is allowed.

use std::collections::BTreeMap;

use serde_json::json;
use tabclaw_protocol::Reply;
use tabclaw_protocol::android::Notifications;
use tabclaw_protocol::text::{clipped, quoted};

use super::Outcome;
use crate::adb::Command;
use crate::screen::masks::masked;
use crate::{Need, Phone};

const MOST_SHOWN: usize = 40;
const LONGEST_TEXT: usize = 300;

/// An extra, written `name=String (text)`. The text may have lines of its own.
fn extra<'a>(record: &'a str, name: &str) -> &'a str {
    let value = record.split_once(&format!(" {name}=")).map_or("", |(_, value)| value);
    let Some((_, text)) = value.split_once(" (").filter(|(kind, _)| !kind.contains(char::is_whitespace)) else {
        return "";
    };
    text.split_once(")\n  ").map_or(text.trim_end().trim_end_matches(')'), |(text, _)| text)
}

/// Each one's app, title and text.
fn parse(said: &str) -> Vec<[&str; 3]> {
    // What follows the list, such as snoozed ones, is not on show.
    let list = said.split_once("Notification List:").map_or("", |(_, list)| list);
    let is_heading = |at: &usize| list[at + 3..].starts_with(|first: char| first.is_ascii_alphabetic());
    let list = &list[..list.match_indices("\n  ").map(|(at, _)| at).find(is_heading).unwrap_or(list.len())];
    let records = list.split("\n    NotificationRecord(").skip(1).filter_map(|record| {
        let app = record.split_once("pkg=")?.1.split_whitespace().next()?;
        Some([app, extra(record, "android.title"), extra(record, "android.text")])
    });
    records.filter(|[_, title, text]| !title.is_empty() || !text.is_empty()).collect()
}

impl Phone<'_> {
    pub(super) async fn notifications(&mut self, asked: &Notifications) -> Outcome {
        let mut only = None;
        if let Some(given) = &asked.app {
            self.admit(only.insert(self.package(given).await?)).await?;
        }
        let said = self.device.read(Command::new("dumpsys notification --noredact")).await?.text();
        let (mut rows, mut shown, mut withheld) = (Vec::new(), Vec::new(), BTreeMap::<&str, u32>::new());
        for [app, title, text] in
            parse(&said).into_iter().filter(|[app, ..]| only.as_ref().is_none_or(|only| only == app))
        {
            if shown.len() == MOST_SHOWN || self.ask(Need::OpenApp(app.into())).await.is_err() {
                *withheld.entry(app).or_default() += 1;
                continue;
            }
            let [title, text] = [masked(title, ""), masked(text, title)].map(|text| clipped(&text, LONGEST_TEXT));
            rows.push(format!("{app} {}: {}", quoted(&title), quoted(&text)));
            shown.push(json!({ "app": app, "title": title, "text": text }));
        }
        rows.extend(
            withheld
                .iter()
                .map(|(app, count)| format!("~ {count} from {}; name it as `app` to ask for them", quoted(app))),
        );
        rows.extend(rows.is_empty().then(|| "no notifications".into()));
        Ok(Reply::new(rows.join("\n"), json!({ "notifications": shown, "withheld": withheld })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_keep_their_brackets_and_lines_and_snoozed_ones_stay_out() {
        let record = |app, extras| {
            format!("    NotificationRecord(0x1: pkg={app} user=0)\n      extras={{\n        {extras}\n      }}\n")
        };
        let said = [
            "  Notification List:\n".into(),
            record("a.b", "android.title=SpannableString (Ada (work))\n        android.text=String (one\ntwo)"),
            record("a.c", "android.title=null\n        android.text=null\n        android.x=Boolean (true)"),
            "  Snoozed notifications:\n".into(),
            record("a.d", "android.title=String (Later)"),
        ];
        assert_eq!(parse(&said.concat()), [["a.b", "Ada (work)", "one\ntwo"]]);
    }
}
