//! The registry: its files, and how a site is chosen.

use std::fs;

use serde_json::{Value, json};
use tabclaw_link::Home;
use tabclaw_skills::{Load, Reason, Site, Sites, Wish, tools};

const PLATFORMS: &str = include_str!("platforms.md");

fn with_files<T>(files: &[(&str, &str)], work: impl FnOnce(&Home) -> T) -> T {
    let scratch = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    work(&Home::at(scratch.path()).unwrap())
}

fn load(files: &[(&str, &str)]) -> Sites {
    with_files(files, |home| Sites::load(home, None))
}

fn site<'a>(sites: &'a Sites, key: &str) -> &'a Site {
    sites.list().iter().find(|site| site.key == key).unwrap()
}

fn keys<'a>(sites: impl IntoIterator<Item = &'a Site>) -> Vec<&'a str> {
    sites.into_iter().map(|site| site.key.as_str()).collect()
}

fn own(sites: &Sites) -> Vec<&Site> {
    sites.list().iter().filter(|site| site.is_own).collect()
}

#[test]
fn the_built_in_registry_is_whole() {
    let sites = load(&[]);
    assert_eq!((sites.list().len(), sites.problems()), (28, &[][..]));
    for site in sites.list() {
        assert!(site.urls.contains_key("home") && !site.capabilities.is_empty(), "{site:?}");
        assert!(site.fallback.iter().all(|key| keys(sites.list()).contains(&key.as_str())), "{site:?}");
        for name in [&site.key, &site.name].into_iter().chain(&site.aliases) {
            assert_eq!(sites.route(Wish { name: Some(name), ..Wish::default() }).unwrap().site, site);
        }
    }
}

#[test]
fn a_name_wins_over_a_capability_and_that_over_a_general_search() {
    let sites = load(&[]);
    let cases = [
        (Some("在微博看热搜"), Some("video"), None, "weibo", Reason::Name),
        (Some("爱奇艺体育"), None, None, "iqiyi_sports", Reason::Name),
        (Some("https://www.GitHub.com/a"), None, None, "github", Reason::Name),
        (Some("jdownloader"), Some("Sports Live"), None, "cctv5", Reason::Capability),
        (None, Some("video"), Some("猫"), "bilibili", Reason::Capability),
        (None, Some("video"), Some("cats"), "youtube", Reason::Capability),
        (None, Some("knitting"), Some("围巾"), "baidu", Reason::GeneralSearch),
        (None, None, Some("scarves"), "google_search", Reason::GeneralSearch),
    ];
    for (name, capability, query, key, reason) in cases {
        let route = sites.route(Wish { name, capability, query }).unwrap();
        assert_eq!((route.site.key.as_str(), route.reason), (key, reason));
    }
}

#[test]
fn platforms_md_is_read_past_its_traps() {
    let sites = load(&[("skills/fallback/platforms.md", PLATFORMS)]);
    assert_eq!(sites.problems(), []);
    assert_eq!(keys(own(&sites)), ["teahouse", "kettle", "last"]);
    let tea = site(&sites, "teahouse");
    assert_eq!((tea.name.as_str(), tea.load, tea.requires_login), ("茶馆", Load::Static, true));
    assert_eq!(tea.fallback, ["kettle", "tea_skill"]);
    assert_eq!(tea.urls["search"], "https://tea.test/s?q={query}");
    assert!(tea.notes.contains("这只是一句备注") && tea.notes.contains("# not a heading"));
    assert_eq!(site(&sites, "kettle").urls.keys().collect::<Vec<_>>(), ["home"]);
    assert!(site(&sites, "weibo").fallback.is_empty() && site(&sites, "weibo").urls.contains_key("hot_search"));

    let route = sites.route(Wish { capability: Some("tea"), ..Wish::default() }).unwrap();
    assert_eq!((route.site, keys(route.fallbacks)), (tea, vec!["kettle"]));
    assert_eq!(route.remarks, ["The fallback \"tea_skill\" is not a site; it may be a skill"]);
}

#[test]
fn sites_toml_changes_only_what_it_states_and_wins() {
    let text = "version = 1\n[[site]]\nkey = 'Teahouse'\nload = 'SPA'\nurls.shop = ''\n\
                [[site]]\nkey = 'douyin'\nremove = true\n\
                [[site]]\nkey = 'bad'\nurls.home = 'file:///a'\n\
                [[site]]\nkey = 'wiki'\ncapabilities = ['general_search']\nurls.search = 'http://wiki.test/{query}'\n";
    let sites = load(&[("platforms.md", PLATFORMS), ("sites.toml", text)]);
    let tea = site(&sites, "teahouse");
    assert_eq!((tea.load, tea.requires_login, tea.urls.len()), (Load::Spa, true, 2));
    assert!(!keys(sites.list()).contains(&"douyin"));
    assert_eq!(sites.route(Wish { query: Some("茶"), ..Wish::default() }).unwrap().site.key, "wiki");
    assert_eq!(sites.problems().len(), 1);
    assert!(sites.problems()[0].cause.contains("sites.toml: line 9: \"file:///a\" is not an http"));
}

#[test]
fn a_damaged_file_is_named_and_leaves_the_rest() {
    let cases = [
        ("sites.toml", "version = 2\nfuture = 1", "it has version 2"),
        ("sites.toml", "[[site]]\nkey = 'a'\nurl = 'b'", "line 3: unknown field `url`"),
        ("sites.toml", "\n[[site]]\nkey = 'a'", "line 2: the site a has no address"),
        ("sites.toml", "[[site]]\nurls.home = 'http://a.test'", "line 1: a site needs a key"),
        ("platforms.md", "\n```\n### a — A", "line 2: this code fence is never closed"),
        ("platforms.md", "### jd\n**URLs**\nhome: www.a.test", "line 3: \"www.a.test\" is not an http"),
        ("platforms.md", "### jd\n**capabilities**: a\n**load_hint**: slow", "line 3: the load hint"),
    ];
    for (file, text, part) in cases {
        let sites = load(&[(file, text)]);
        assert_eq!((sites.list().len(), sites.problems().len()), (28, 1), "{text}");
        assert!(sites.problems()[0].cause.contains(&format!("{file}: {part}")), "{}", sites.problems()[0]);
    }
}

#[test]
fn find_site_fills_in_the_addresses() {
    let find =
        |asked: Value| with_files(&[], |home| tools::find_site(home, None, &serde_json::from_value(asked).unwrap()));
    let values = json!({ "from": "北京", "To": "a/b", "date": 20310309 });
    let reply = find(json!({ "name": "", "capability": "flight_booking", "values": values })).unwrap();
    let flights = "https://flights.ctrip.com/online/list/oneway-%E5%8C%97%E4%BA%AC-a%2Fb?depdate=20310309";
    assert_eq!(reply.data["site"]["urls"]["flight_search"], flights);
    assert!(reply.text.contains("?query={query} (needs query)"), "{}", reply.text);
    assert!(reply.text.contains("\n  fliggy \"飞猪\" https://www.fliggy.com/sale/flightlist.htm?depCity=%E5"));
    assert!(find(json!({ "values": { "to": [1] } })).is_err());
    assert_eq!(find(json!({})).unwrap().text.lines().count(), 28);
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

#[test]
fn any_way_of_writing_platforms_reads_the_same_and_every_chain_ends() {
    const DECOYS: &[&str] = &[
        "",
        "---\n",
        "## 类别\n",
        "### 填写要点\n\n| a | b |\n",
        "```\n### x — X\n**URLs**\n\n```\nhomepage: https://x.test\n```\n### y — Y\n**capabilities**: `y`\n```\n",
        "````md\n### x — X\n**URLs**\n```\nhomepage: https://x.test\n```\n````\n",
        "## 例\n```\n### x — X\n- a\n  ```\n  b\n  ```\n```js\nc\n```\n**capabilities**: `x`\n```\n",
    ];
    let mut dice = Dice(9);
    for _ in 0..100 {
        let (count, mut text, mut expected) = (1 + dice.below(8), String::new(), Vec::new());
        for at in 0..count {
            let chain: Vec<_> = (0..dice.below(3)).map(|_| format!("p{}", dice.below(count + 2))).collect();
            let (login, tick) = (dice.below(2) == 0, dice.pick(&["`", ""]));
            let (colon, remark) =
                (dice.pick(&["**: ", "**：", ":** "]), dice.pick(&["", "（或 `p0`: false）", " (a (b))  "]));
            let written: Vec<_> = chain.iter().map(|key| format!("{tick}{key}{tick}")).collect();
            let written = if chain.is_empty() {
                dice.pick(&["（无）", "none"]).into()
            } else {
                written.join(dice.pick(&[" → ", "->"]))
            };
            text += &format!(
                "{}### p{at}{}名{remark}\n**{}{colon}{tick}a{tick} {tick}b{tick}{remark}\n**fallback{colon}{written}{remark}\n\
                 **URLs**\n```\nhomepage: https://p{at}.test/{remark}\nsearch: （无）\n```\n\
                 **元数据**\n- `requires_login`: {login}{remark}\n",
                dice.pick(DECOYS),
                dice.pick(&[" — ", "—", " - "]),
                dice.pick(&["capabilities", "Capabilities"]),
            );
            expected.push(
                json!([format!("p{at}"), "名", ["a", "b"], chain, { "home": format!("https://p{at}.test/") }, login]),
            );
        }
        let text = dice.pick(&["", "\u{feff}"]).to_owned() + &text.replace('\n', dice.pick(&["\n", "\r\n", "\n\n"]));
        let sites = load(&[("platforms.md", &text)]);
        let read = own(&sites)
            .into_iter()
            .map(|it| json!([it.key, it.name, it.capabilities, it.fallback, it.urls, it.requires_login]));
        assert_eq!((read.collect::<Vec<_>>(), sites.problems()), (expected, &[][..]), "{text}");

        let route = sites.route(Wish { name: Some("p0"), ..Wish::default() }).unwrap();
        let mut tried = keys(route.fallbacks.iter().copied().chain([route.site]));
        tried.sort();
        assert!(tried.windows(2).all(|pair| pair[0] != pair[1]), "{text}");

        let mut letters: Vec<char> = text.chars().collect();
        for _ in 0..20 {
            let (from, to) = (dice.below(letters.len()), dice.below(letters.len()));
            letters[to] = letters[from];
        }
        let mangled = load(&[("platforms.md", &String::from_iter(letters))]);
        assert!(mangled.list().iter().all(|site| !site.urls.is_empty()));
    }
}
