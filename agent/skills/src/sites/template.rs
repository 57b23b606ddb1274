//! Addresses with `{name}` holes.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tabclaw_protocol::text::cited;

/// Everything but the unreserved characters, so that a value is one piece of a host, path or query.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The address, and the names of the holes that have no value and so are still in it. `values` has lower-case names.
pub(crate) fn fill(template: &str, values: &BTreeMap<String, String>) -> (String, Vec<String>) {
    let mut missing = Vec::new();
    let address = replace_holes(template, |name| match values.get(&name.to_lowercase()) {
        Some(value) => utf8_percent_encode(value, ESCAPED).to_string(),
        None => {
            missing.push(name.to_owned());
            format!("{{{name}}}")
        }
    });
    (address, missing)
}

fn replace_holes(template: &str, mut value: impl FnMut(&str) -> String) -> String {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    let mut pieces = template.split('{');
    let mut address = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => address += &(value(name) + rest),
            None => address += &format!("{{{piece}"),
        }
    }
    address
}

pub(super) fn checked(template: &str) -> Result<String, String> {
    let is_web = host(template).is_some() && !template.contains(|it: char| it.is_whitespace() || it.is_control());
    let refusal = || format!("{} is not an http:// or https:// address without spaces", cited(template));
    is_web.then(|| template.to_owned()).ok_or_else(refusal)
}

/// Without `www.`.
pub(super) fn host(template: &str) -> Option<String> {
    let url = url::Url::parse(&replace_holes(template, |_| "x".into())).ok()?;
    let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"))?;
    Some(host.trim_start_matches("www.").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_piece_of_the_address() {
        let values = [("query".into(), "茶 a&b=c/#{to}%".into()), ("itemid".into(), "7".into())].into();
        assert_eq!(
            fill("https://a.test/{itemId}?q={query}&to={to}&json={\"a\":1}", &values),
            (
                "https://a.test/7?q=%E8%8C%B6%20a%26b%3Dc%2F%23%7Bto%7D%25&to={to}&json={\"a\":1}".into(),
                vec!["to".into()]
            )
        );
    }

    #[test]
    fn only_web_addresses_are_taken() {
        assert!(checked("https://{city}.a.test/{query}").is_ok());
        for wrong in ["javascript:alert(1)", "file:///a", "a.test", "https://", "https://a.test/a b", "{url}"] {
            assert!(checked(wrong).is_err(), "{wrong}");
        }
    }
}
