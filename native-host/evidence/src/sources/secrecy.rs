//! Credentials in code and in console text, where names are not quoted as they are in JSON.
//!
//! Code is full of `key: "render"` and `credentials: "include"`, so here a value must also look like a credential.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tabclaw_engine::traffic::is_secret;

use crate::redact::{Redactor, looks_random, marks};

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `name: "value"`, `name = 'value'`, `name: string = "value"` and `set("name", "value")`.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"([A-Za-z0-9_$-]+)(?:\\?["']\]?[ \t\r\n]*[:=,]|(?:: string)?[ \t]*[:=])[ \t\r\n]*\\?["'`](?:(?:Bearer|Basic) )?([!#-&(-\[\]-_a-~]+)\\?["'`]"#,
    )
});
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[?&]([A-Za-z0-9_-]+)=([A-Za-z0-9_.~%+/-]{8,})"));
/// A property in the console's view of an object.
static PROPERTY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\{|, )([A-Za-z0-9_$-]+): ([^,}\n]+)"));
static OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{[A-Za-z0-9_$-]+: [^}\n]*"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^\s"'`,;:={}()\[\]]+"#));
/// It holds the original files, with their credentials, where nothing would find them.
static INLINE_MAP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(sourceMappingURL=data:application/json[A-Za-z0-9;=-]*,)[!#-&(-\[\]-_a-~]+"));

/// What stands in place of something that is not shown.
pub static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\(withheld(?::[0-9a-f]{8})?\)|\(inline map\)|\{\{secret:[A-Za-z0-9_.-]+\}\}"));

fn is_credential(name: &str, value: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let is_chosen_by_people = ["password", "passwd", "passphrase", "secret"].iter().any(|it| lower.ends_with(it));
    let is_reference = value.starts_with(['/', '#', '.']) || value.starts_with("http") || value.contains("${");
    marks(name, value) && !is_reference && (looks_random(value) || (is_chosen_by_people && !is_secret(value)))
}

/// Replaces the second group of each match whose two groups pass `test`.
fn hide(redactor: &mut Redactor, text: &str, pattern: &Regex, test: fn(&str, &str) -> bool) -> String {
    let hidden = |found: &Captures| match (found.get(0), found.get(2)) {
        (Some(whole), Some(value)) if test(&found[1], value.as_str()) => {
            let stand_in = redactor.withhold(value.as_str());
            [&text[whole.start()..value.start()], &stand_in, &text[value.end()..whole.end()]].concat()
        }
        _ => found[0].into(),
    };
    pattern.replace_all(text, hidden).into()
}

pub fn in_code(redactor: &mut Redactor, code: &str) -> String {
    let code = INLINE_MAP.replace_all(code, "${1}(inline map)");
    let code = hide(redactor, &code, &LITERAL, is_credential);
    let code = hide(redactor, &code, &PARAMETER, |name, value| marks(name, value) && looks_random(value));
    redactor.plain(&code)
}

/// For a response's body, by Chrome's name for its kind. A page may hold code, and a source map does.
pub fn in_body(redactor: &mut Redactor, kind: &str, url: &str, body: &str) -> String {
    match kind {
        "Script" | "Stylesheet" => in_code(redactor, body),
        _ if url.ends_with(".map") => in_code(redactor, body),
        "Document" => {
            let markup = redactor.text(body);
            in_code(redactor, &markup)
        }
        _ => redactor.text(body),
    }
}

pub fn in_message(redactor: &mut Redactor, text: &str) -> String {
    let is_held = |name: &str, value: &str| {
        marks(name, value) && !matches!(value, "undefined" | "null" | "true" | "false" | "Object")
    };
    let text = redactor.text(text);
    let text = OBJECT.replace_all(&text, |object: &Captures| hide(redactor, &object[0], &PROPERTY, is_held));
    let (mut out, mut copied, mut name) = (String::new(), 0, None::<regex::Match>);
    for word in WORD.find_iter(&text).filter(|word| !matches!(word.as_str(), "Bearer" | "Basic" | "is")) {
        let is_value = name.is_some_and(|name| {
            let between = &text[name.end()..word.start()];
            let is_marked = between.contains("Bearer") && looks_random(word.as_str());
            let is_assigned = between.contains([':', '=']) || looks_random(word.as_str());
            let is_apart = between.contains(['(', ')', '{', ',', '\n']) || name.as_str().contains('/');
            is_marked || (is_assigned && !is_apart && is_credential(name.as_str(), word.as_str()))
        });
        if is_value && !text[..word.start()].ends_with("{{secret:") {
            out.extend([&text[copied..word.start()], &redactor.withhold(word.as_str())]);
            copied = word.end();
        }
        name = Some(word);
    }
    redactor.plain(&(out + &text[copied..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(clean: fn(&mut Redactor, &str) -> String, text: &str) -> String {
        STAND_IN.replace_all(&clean(&mut Redactor::new("key".into()), text), "_").into()
    }

    #[test]
    fn code_loses_its_credentials_and_keeps_its_words() {
        let cases = [
            ("const apiKey =\n  'sk_live_51Hx9aB2cD3';f('sk_live_51Hx9aB2cD3')", "const apiKey =\n  '_';f('_')"),
            (r#"{password:"tea","Authorization":`Bearer a1b2c3d4`}"#, r#"{password:"_","Authorization":`Bearer _`}"#),
            ("set('x-csrf', 'a1b2c3d4');get('/a?token=a1b2c3d4&b=1')", "set('x-csrf', '_');get('/a?token=_&b=1')"),
            (
                "//# sourceMappingURL=data:application/json;base64,e30=",
                "//# sourceMappingURL=data:application/json;base64,_",
            ),
        ];
        cases.iter().for_each(|(given, left)| assert_eq!(shown(in_code, given), *left));
        let plain =
            r#"a&&key==1?{key:"render",credentials:"include",password:"Password",authUrl:"/oauth2/token"}:`?key=${b}`"#;
        assert_eq!(shown(in_code, plain), plain);
    }

    #[test]
    fn a_stored_body_loses_what_its_source_would() {
        let body = "<script>init({apiKey:'a1b2c3d4e5f6g7'})</script>";
        for (kind, url) in [("Document", "/"), ("Script", "/a.js"), ("Fetch", "/a.js.map")] {
            let stored = in_body(&mut Redactor::new("key".into()), kind, url, body);
            assert_eq!(STAND_IN.replace_all(&stored, "_"), "<script>init({apiKey:'_'})</script>");
        }
    }

    #[test]
    fn a_message_loses_its_credentials_and_keeps_its_words() {
        let cases = [
            ("sent {user: ada, password: two words, token: null}", "sent {user: ada, password: _, token: null}"),
            ("my token a1b2c3d4e5, and password: tea", "my token _, and password: _"),
            ("with Bearer a1b2c3d4e5f6g7 {\"pin\":\"1\"}", "with Bearer _ {\"pin\":\"_\"}"),
        ];
        cases.iter().for_each(|(given, left)| assert_eq!(shown(in_message, given), *left));
        let plain =
            "Unexpected token '<', invalid password given; session: ended\n at getToken (http://a.test/auth.js:1:2)";
        assert_eq!(shown(in_message, plain), plain);
        assert_eq!(in_message(&mut Redactor::new("key".into()), "a {{secret:Bank}}"), "a {{secret:Bank}}");
    }
}
