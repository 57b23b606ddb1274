//! The installed apps, and which of them some words name.

use serde_json::json;
use tabclaw_engine::words::{counted, holds_phrase, plain, section};
use tabclaw_protocol::android::ListApps;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind, Reply};

use super::Outcome;
use crate::Phone;
use crate::adb::Command;
use crate::phone::package_in;

const WORDS: &str = include_str!("../../words/apps.txt");
const MOST_SHOWN: usize = 300;

fn is_in(list: &str, word: &str) -> bool {
    section(WORDS, list).any(|entry| entry == word)
}

/// Whether the text uses a name for an app. "Find a shop" names none, and "in the shop" and "Shop: ..." do.
fn names(text: &str, name: &str) -> bool {
    if name.chars().any(|letter| letter >= '\u{2e80}') {
        return holds_phrase(&plain(text), name);
    }
    // An address such as amazon.com is a site's.
    let is_address = |word: &&str| word.trim_end_matches(['.', ',']).contains(['.', '/', '@']);
    let kept = Vec::from_iter(text.split_whitespace().filter(|word| !is_address(word))).join(" ");
    let (words, length) = (plain(&kept), name.split(' ').count());
    let words = Vec::from_iter(words.split(' '));
    let is_label = kept.split_once([':', ',']).is_some_and(|(start, _)| plain(start) == name);
    let is_cued = |at: usize| {
        let cue = words[..at].iter().rev().find(|word| !is_in("articles", word));
        let is_any_one = at > 0 && words[at - 1] == "a";
        words.len() == length
            || cue.is_some_and(|cue| is_in("cues", cue) && !is_any_one)
            || words.get(at + length) == Some(&"app")
    };
    is_label || words.windows(length).enumerate().any(|(at, window)| window.join(" ") == name && is_cued(at))
}

/// The packages that a name or a sentence names, each with how surely, the surest first.
fn named<'a>(installed: &'a [String], text: &str) -> Vec<(usize, &'a str)> {
    let known = Vec::from_iter(section(WORDS, "names").filter_map(|entry| entry.split_once('=')));
    let first_installed =
        |name: &str| known.iter().find(|(own, package)| *own == name && installed.iter().any(|it| it == package));
    let sureness = |package: &String| {
        let is_spelled =
            text.split_whitespace().any(|word| word.trim_matches([',', '.', ':', '"']).eq_ignore_ascii_case(package));
        let aliases = known
            .iter()
            .filter(|entry| entry.1 == package && first_installed(entry.0) == Some(entry) && names(text, entry.0));
        let parts = package.rsplit('.').map(plain).enumerate();
        let mut parts = parts.filter(|(_, part)| part.len() > 2 && !is_in("generic", part) && names(text, part));
        let by_part = parts.next().map(|(from_end, _)| if from_end == 0 { 2 } else { 1 });
        is_spelled.then_some(1000).or(aliases.map(|(name, _)| 10 + name.len()).max()).or(by_part)
    };
    let mut found = Vec::from_iter(installed.iter().filter_map(|package| Some((sureness(package)?, package.as_str()))));
    found.sort_by_key(|(sureness, _)| std::cmp::Reverse(*sureness));
    found
}

impl Phone<'_> {
    /// Those that have an icon; before Android 7, all.
    async fn installed(&self) -> Outcome<Vec<String>> {
        let query =
            "cmd package query-activities --brief -a android.intent.action.MAIN -c android.intent.category.LAUNCHER";
        let said = self.device.read(Command::new(query)).await?.text();
        let mut packages = Vec::from_iter(said.lines().filter_map(package_in).map(String::from));
        if packages.is_empty() {
            packages = self.packages().await?;
        }
        packages.sort();
        packages.dedup();
        Ok(packages)
    }

    async fn packages(&self) -> Outcome<Vec<String>> {
        let said = self.device.read(Command::new("pm list packages")).await?.text();
        Ok(said.lines().filter_map(|row| row.trim().strip_prefix("package:")).map(String::from).collect())
    }

    /// The package that a package's or an app's name stands for.
    pub(super) async fn package(&self, given: &str) -> Outcome<String> {
        let installed = if given.contains('.') { self.packages().await? } else { self.installed().await? };
        let found = named(&installed, given);
        let best =
            Vec::from_iter(found.iter().filter(|(sureness, _)| *sureness == found[0].0).map(|(_, package)| *package));
        match best[..] {
            [package] => Ok(package.into()),
            [] => Err(Fault::new(
                FaultKind::NotFound,
                format!("No installed app is {}", cited(given)),
                "The tool android_apps lists their packages",
            )),
            _ => Err(Fault::new(
                FaultKind::Unusable,
                format!("Several apps fit {}", cited(given)),
                format!("Choose from {}", best.join(", ")),
            )),
        }
    }

    pub(super) async fn list_apps(&mut self, asked: &ListApps) -> Outcome {
        let (installed, query) = (self.installed().await?, asked.query.as_deref().unwrap_or_default());
        if query.len() > 20_000 {
            return Err(Fault::new(FaultKind::TooLarge, "The query has more than 20,000 bytes", "Shorten it"));
        }
        let named = Vec::from_iter(named(&installed, query).into_iter().map(|(_, package)| package));
        let fits = |package: &&String| {
            named.contains(&package.as_str()) || package.to_lowercase().contains(&query.trim().to_lowercase())
        };
        let (apps, front) = (Vec::from_iter(installed.iter().filter(fits)), self.foreground().await.ok());
        let mut rows = vec![format!("in front: {}", front.as_deref().unwrap_or("no app")), counted(apps.len(), "app")];
        rows.extend(apps.iter().take(MOST_SHOWN).map(ToString::to_string));
        rows.extend((apps.len() > MOST_SHOWN).then(|| "~ more; give a query".into()));
        Ok(Reply::new(rows.join("\n"), json!({ "foreground": front, "apps": apps, "named": named })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_names_an_app_only_where_it_uses_the_name_for_one() {
        let installed = "com.whatsapp com.amazon.mShop.android com.example.shop com.google.android.gm com.tencent.mm \
            com.google.android.youtube com.google.android.apps.youtube.music";
        let installed = Vec::from_iter(installed.split(' ').map(String::from));
        for (text, package) in [
            ("WhatsApp", Some("com.whatsapp")),
            ("message Ada on WhatsApp.", Some("com.whatsapp")),
            ("Shop: add tea", Some("com.example.shop")),
            ("check the gmail app", Some("com.google.android.gm")),
            ("play jazz in YouTube Music", Some("com.google.android.apps.youtube.music")),
            ("open youtube", Some("com.google.android.youtube")),
            ("用微信发消息", Some("com.tencent.mm")),
            ("start com.example.shop, then pay", Some("com.example.shop")),
            ("find a shop near me", None),
            ("what is sold in a shop", None),
            ("search for tea on amazon.com", None),
            ("look it up on google", None),
            ("", None),
        ] {
            assert_eq!(named(&installed, text).first().map(|(_, package)| *package), package, "{text}");
        }
    }
}
