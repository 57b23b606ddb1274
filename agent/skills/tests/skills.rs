//! Skills as they lie on disk.

use std::fs;
use std::path::Path;

use tabclaw_link::Home;
use tabclaw_protocol::FaultKind;
use tabclaw_skills::Skills;

fn put(root: &Path, path: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}\n---\n{body}\n")
}

fn load(root: &Path) -> Skills {
    Skills::load(&Home::at(&root.join("home")).unwrap(), Some(&root.join("work")))
}

#[test]
fn the_built_in_skills_load_and_each_stops_at_payment() {
    let scratch = tempfile::tempdir().unwrap();
    put(scratch.path(), "home/skills/tabclaw/SKILL.md", skill("tabclaw", "For MCP clients"));
    let skills = load(scratch.path());
    assert_eq!(skills.problems(), []);
    let names: Vec<_> = skills.list().iter().map(|skill| skill.name.as_str()).collect();
    assert_eq!(names, ["android", "cinema", "media", "research", "shopping", "travel", "web"]);
    for name in names {
        let text = skills.read(name, None).unwrap();
        assert!(text.contains("Stop") && text.contains("pay") && text.len() < 3000, "{name}");
    }
}

#[test]
fn the_nearest_place_wins() {
    let scratch = tempfile::tempdir().unwrap();
    for place in ["home/skills", "work/.agents/skills", "work/skills"] {
        put(scratch.path(), &format!("{place}/web/SKILL.md"), skill("web", place));
        assert_eq!(load(scratch.path()).read(" Web", None).unwrap(), place);
    }
    let home = Home::at(&scratch.path().join("home")).unwrap();
    assert_eq!(Skills::load(&home, Some(home.dir())).problems(), []);
}

#[test]
fn a_broken_skill_is_named_and_hides_no_other() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    put(root, "home/skills/a/SKILL.md", "---\ndescription: d\nname: [\n---");
    put(root, "home/skills/b/skill.md", format!("\u{feff}{}", skill("b", "One\nTwo").replace('\n', "\r\n")));
    put(root, "home/skills/c/SKILL.md", skill("b", "A second b"));
    put(root, "home/skills/d/SKILL.md", b"---\n\xb2\xe8");
    put(root, "home/skills/web/SKILL.md", "x".repeat(300_000));
    put(root, "home/skills/not-a-skill/notes.md", "");
    let skills = load(root);
    let expected = ["a/SKILL.md: line 3: ", "c/SKILL.md: the name b is taken", "saved as UTF-8", "256 KiB"];
    assert_eq!(skills.problems().len(), expected.len());
    for (problem, part) in skills.problems().iter().zip(expected) {
        assert!(problem.cause.replace('\\', "/").contains(part), "{problem}");
    }
    assert_eq!(skills.read("b", None).unwrap(), "One\nTwo");
    assert_eq!(skills.find("web").unwrap().source(), "built-in");
    assert_eq!(skills.read("a", None).unwrap_err(), skills.problems()[0]);
    assert_eq!(skills.read("shoping", None).unwrap_err().next, "The nearest is shopping");
}

#[test]
fn only_the_skill_s_own_files_can_be_read() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    put(root, "work/skills/tea/SKILL.md", skill("tea", "Brew."));
    put(root, "work/skills/tea/references/kinds.md", "Green");
    put(root, "work/skills/tea/prices.txt", "4");
    put(root, "work/skills/tea/.env", "hidden");
    put(root, "work/outside.md", "outside");
    #[cfg(unix)]
    for (link, target) in [("file.md", "../../outside.md"), ("up", "../.."), ("env.md", ".env")] {
        std::os::unix::fs::symlink(target, root.join("work/skills/tea").join(link)).unwrap();
    }
    let skills = load(root);
    assert!(skills.read("tea", None).unwrap().ends_with(": prices.txt, references/kinds.md"));
    for path in ["references/kinds.md", "./References\\KINDS.md"] {
        assert_eq!(skills.read("tea", Some(path)).unwrap(), "Green");
    }
    let outside = root.join("work/outside.md").display().to_string();
    for path in ["../../outside.md", "references/../../../outside.md", "..\\..\\outside.md", &outside, ".env"] {
        assert_eq!(skills.read("tea", Some(path)).unwrap_err().kind, FaultKind::Refused, "{path}");
    }
    for path in ["file.md", "up/outside.md", "env.md", "references", "a\0b", "./"] {
        assert!(skills.read("tea", Some(path)).is_err(), "{path}");
    }
    assert_eq!(skills.read("tea", Some("kinds")).unwrap_err().next, "It has prices.txt, references/kinds.md");
}
