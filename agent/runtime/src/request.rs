//! Finds the words of a request that say where to work.

/// Words that say where to work, the longest first.
const LEAD_INS: &[&str] = &[
    "navigate to",
    "browse to",
    "go to",
    "switch to",
    "launch",
    "visit",
    "open",
    "using",
    "from",
    "on",
    "at",
    "in",
    "请打开",
    "打开",
    "访问",
    "启动",
    "在",
    "去",
];
/// Before an address, these would as often lead to something to type.
const APP_LEAD_INS: &[&str] = &["start", "with", "use", "via", "to"];
/// The "on" or "in" after one of these is part of the verb.
const PHRASAL: &[&str] = &["turn", "switch", "tap", "click", "fill", "sign", "log"];
const LEAD_OUTS: &[&str] = &["and then ", "and ", "then ", "然后", "并且", "并", "上", "里", "中"];
const PUNCTUATION: &[char] = &[' ', ',', '.', ':', ';', '，', '。', '：'];
const MAX_NAME_WORDS: usize = 3;
const MAX_NAME_CHARS: usize = 100;
const MAX_CHARS_SEARCHED: usize = 2000;

/// The page that a goal names, if any, and the goal without it. `None` if it names several.
pub fn split(goal: &str) -> Option<(Option<&str>, String)> {
    let mut places = addresses(goal).filter_map(|(start, url)| {
        let (before, after) = (goal[..start].trim_end(), &goal[start + url.len()..]);
        // Any other address is something to type or to look for.
        lead_in(before, &[]).map(|at| (url, &before[..at], after))
    });
    let Some((url, before, after)) = places.next() else { return Some((None, goal.into())) };
    let after = what_follows(before, after);
    let is_one = places.next().is_none() && addresses(after).all(|(start, _)| start > 0 && &after[..start] != "and ");
    is_one.then(|| (Some(url), joined(before, after)))
}

/// Where the words start that make a place of whatever follows `before`. A request's start needs none.
fn lead_in(before: &str, more: &[&str]) -> Option<usize> {
    let is_quoted = before.matches(['"', '“', '”']).count() % 2 == 1;
    let found = LEAD_INS.iter().chain(more).find_map(|words| {
        let at = before.len().checked_sub(words.len())?;
        let is_whole = !before.get(..at)?.ends_with(|letter: char| letter.is_ascii_alphanumeric());
        (is_whole && before[at..].eq_ignore_ascii_case(words)).then_some(at)
    });
    found.or(before.is_empty().then_some(0)).filter(|_| !is_quoted)
}

fn strip<'a>(text: &'a str, starts: &[&str]) -> Option<&'a str> {
    starts.iter().find_map(|words| text.get(..words.len())?.eq_ignore_ascii_case(words).then(|| &text[words.len()..]))
}

/// What comes after a place, without the words that joined it to one at the start.
fn what_follows<'a>(before: &str, after: &'a str) -> &'a str {
    let after = after.trim_start_matches(PUNCTUATION);
    strip(after, LEAD_OUTS).filter(|_| before.trim().is_empty()).unwrap_or(after)
}

fn joined(before: &str, after: &str) -> String {
    format!("{} {after}", before.trim()).trim_matches(PUNCTUATION).into()
}

/// Words that stand where an app's name would.
#[derive(Debug)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// It opens the request, as in "open Notes".
    pub is_first: bool,
    /// The request without it.
    pub rest: String,
}

/// The likeliest first: one that opens the request, then the last. Of those that start at one word, the longest.
pub fn mentions(goal: &str) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    let is_letter = |letter: char| letter.is_ascii_alphanumeric();
    let is_edge = |at: &usize| !(goal[..*at].ends_with(is_letter) && goal[*at..].starts_with(is_letter));
    let edges = |from: usize| goal[from..].char_indices().map(move |(at, _)| from + at).chain([goal.len()]);
    for start in edges(0).take(MAX_CHARS_SEARCHED).filter(is_edge) {
        let Some(at) = lead_in(goal[..start].trim_end(), APP_LEAD_INS)
            .filter(|_| goal[start..].starts_with(char::is_alphanumeric))
        else {
            continue;
        };
        let verb = goal[..at].split_whitespace().next_back().unwrap_or_default();
        if PHRASAL.iter().any(|word| word.eq_ignore_ascii_case(verb)) {
            continue;
        }
        let start = goal.len() - strip(&goal[start..], &["the ", "my "]).unwrap_or(&goal[start..]).len();
        let mut here = Vec::new();
        for end in edges(start).skip(1).take(MAX_NAME_CHARS).filter(is_edge) {
            let (name, after) = (&goal[start..end], &goal[end..]);
            let is_word_end = after.is_empty() || after.starts_with(PUNCTUATION) && !is_inside_name(after);
            let after = strip(after, &[" app", "应用"]).filter(|it| !it.starts_with(is_letter)).unwrap_or(after);
            let next = after.trim_start();
            let ends_clause = next.is_empty()
                || next.starts_with(PUNCTUATION) && !is_inside_name(after)
                || strip(next, LEAD_OUTS).or(strip(next, &["to "])).is_some();
            let meets_next = name.ends_with(' ') && lead_in(name.trim_end(), APP_LEAD_INS).is_some();
            if meets_next || name.split_whitespace().count() > MAX_NAME_WORDS {
                break;
            }
            // "In Notes add a line" has no comma. With no words that lead in, only a colon makes a place.
            let is_place =
                if start == 0 { next.starts_with([':', '：']) } else { ends_clause || at == 0 && is_word_end };
            if is_place && !name.ends_with(' ') {
                let before = &goal[..at];
                let mut after = what_follows(before, after);
                after = strip(after, &["to "]).filter(|_| at == 0).unwrap_or(after);
                here.push(Mention { name, is_first: at == 0, rest: joined(before, after) });
            }
            if ends_clause {
                break;
            }
        }
        found.extend(here);
    }
    found.reverse();
    found.sort_by_key(|mention| !mention.is_first);
    found
}

/// As the dot in a package is.
fn is_inside_name(after: &str) -> bool {
    after
        .strip_prefix(['.', ':'])
        .is_some_and(|next| next.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '/'))
}

/// Each word that looks like an address, with its place.
fn addresses(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|letter: char| !letter.is_ascii_graphic() || letter == '"');
    words
        .map(|word| word.trim_end_matches([',', '.', ':', ';', '!', '?']))
        .filter(|word| is_address(word))
        .map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

fn is_address(word: &str) -> bool {
    let authority = word.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    let is_named = host.rsplit_once('.').is_some_and(|(name, end)| {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter));
        is_plain && !name.is_empty() && end.len() > 1 && end.chars().all(|letter| letter.is_ascii_alphabetic())
    });
    word.contains("://") || host == "localhost" || is_named || host.parse::<std::net::Ipv4Addr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_is_taken_out_of_the_goal() {
        for (goal, url, rest) in [
            ("On shop.test, search for tea", Some("shop.test"), "search for tea"),
            (
                "Go to http://localhost:3000/a?b=1 and then turn off emails.",
                Some("http://localhost:3000/a?b=1"),
                "turn off emails",
            ),
            ("search for tea at shop.test and sort by price", Some("shop.test"), "search for tea and sort by price"),
            ("127.0.0.1:80: set the website to ann.example", Some("127.0.0.1:80"), "set the website to ann.example"),
            ("在jd.com上搜索跑鞋", Some("jd.com"), "搜索跑鞋"),
            ("open a.test", Some("a.test"), ""),
            ("type \"see you at a.test\" into Notes", None, "type \"see you at a.test\" into Notes"),
            ("sign in ann@a.test", None, "sign in ann@a.test"),
        ] {
            assert_eq!(split(goal), Some((url, rest.into())), "{goal}");
        }
        assert_eq!(split("compare the price on a.test and b.test"), None);
        assert_eq!(split("find it on a.test, then on b.test"), None);
    }

    #[test]
    fn an_app_s_name_is_sought_where_a_place_stands() {
        let found = |goal| Vec::from_iter(mentions(goal).iter().map(|it| format!("{}|{}", it.name, it.rest)));
        for (goal, expected) in [
            ("Open Notes and then add a line.", &["Notes|add a line"][..]),
            (
                "launch the Play Store app, search for tea",
                &["Play Store|search for tea", "Play|Store app, search for tea"],
            ),
            ("in Notes add", &["Notes add|", "Notes|add"]),
            ("Notes: add a line", &["Notes|add a line"]),
            ("open com.example.shop to find tea", &["com.example.shop|find tea", "find tea|open com.example.shop"]),
            ("turn on Bluetooth with Settings", &["Settings|turn on Bluetooth"]),
            ("turn on the camera", &[]),
            ("turn on camera access in Settings", &["Settings|turn on camera access"]),
            ("打开设置然后关闭蓝牙", &["设置|关闭蓝牙"]),
            ("type \"see you in Paris, Ann\"", &[]),
            ("compare camera prices", &[]),
        ] {
            assert_eq!(found(goal), expected, "{goal}");
        }
    }

    #[test]
    fn any_request_can_be_taken_apart() {
        let parts = ["open", "in", " ", " ", "the ", "app", ".", ":", "\"", "在", "里", "é", "a.test", "and "];
        let mut seed = 7_usize;
        for _ in 0..3000 {
            let goal = String::from_iter((0..8).map(|_| {
                seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
                parts[(seed >> 16) % parts.len()]
            }));
            assert!(split(&goal).is_none_or(|(_, rest)| rest.len() <= goal.len()), "{goal}");
            assert!(mentions(&goal).iter().all(|it| it.name.len() + it.rest.len() <= goal.len()), "{goal}");
        }
    }
}
