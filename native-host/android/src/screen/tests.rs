use tabclaw_engine::geometry::Point;
use tabclaw_engine::line::Style;
use tabclaw_engine::registry::Registry;
use tabclaw_engine::stakes::stake_of;

use super::*;

/// `more` is further attributes, and `inside` its children.
fn node(class: &str, [left, top, right, bottom]: [u32; 4], more: &str, inside: &str) -> String {
    format!(r#"<node class="a.{class}" package="a.b" bounds="[{left},{top}][{right},{bottom}]" {more}>{inside}</node>"#)
}

fn text(words: &str, top: u32) -> String {
    node("TextView", [0, top, 500, top + 40], &format!("text='{words}'"), "")
}

fn button(words: &str, top: u32) -> String {
    node("Button", [600, top, 900, top + 80], &format!("text='{words}' clickable='true'"), "")
}

fn xml(inside: &[String]) -> String {
    format!("<hierarchy>{}</hierarchy>", node("FrameLayout", [0, 0, 1000, 2000], "", &inside.concat()))
}

fn screen(inside: &[String]) -> Screen {
    Screen::parse(&xml(inside)).unwrap()
}

fn read(screen: &Screen) -> Vec<String> {
    screen.lines().iter().map(|line| line.body(Style::default())).collect()
}

#[test]
fn rows_take_their_children_s_words_and_lines_go_from_the_top_down() {
    let row = |top, inside: String| node("LinearLayout", [0, top, 1000, top + 100], "clickable='true'", &inside);
    let switch = node("Switch", [900, 410, 990, 490], "checkable='true' checked='true' text='ON'", "");
    let rows = row(200, text("Ada", 200) + &text("See you", 250))
        + &row(400, text("Wi-Fi", 400) + &text("Home", 450) + &switch);
    let bar = node("Toolbar", [0, 0, 1000, 100], "", &text("Inbox", 0));
    let hidden = node("TextView", [0, 0, 0, 0], "text='Unseen'", "");
    assert_eq!(
        read(&screen(&[node("RecyclerView", [0, 0, 1000, 2000], "", &rows), bar, hidden])),
        [r#"heading "Inbox""#, r#"row "Ada | See you""#, r#"switch "Wi-Fi" checked text="Home""#]
    );
}

#[test]
fn secrets_are_masked_and_a_hint_is_no_value() {
    let field = |top, more: &str| node("EditText", [0, top, 900, top + 80], more, "");
    let fields = [
        field(0, "password='true' text='hunter2'"),
        field(100, "password='true' text='Password'"),
        field(200, "hint='Town' text='Town'"),
        field(300, "resource-id='a:id/cardNumber' text='4000'"),
        text("Note", 400),
        field(450, "text='a &quot;b&quot;&#10;&#55356;&#57137; &x'"),
    ];
    let expected = [
        r#"textbox "" value="••••""#,
        r#"textbox "Password""#,
        r#"textbox "Town""#,
        r#"textbox "" value="••••" hint="card number""#,
        r#"text "Note""#,
        r#"textbox "Note" value="a \"b\"\n🌱 &x""#,
    ];
    assert_eq!(read(&screen(&fields)), expected);
}

#[test]
fn an_index_follows_its_row_with_or_without_a_box_and_ends_with_it() {
    for layout in ["flat", "boxed", "two like buttons"] {
        let list = |names: &[&str]| {
            let rows = names.iter().zip((0..).step_by(100)).map(|(name, top)| {
                let icon = |words: &str, left| {
                    let bounds = [left, top, left + 90, top + 90];
                    let parts =
                        node("View", bounds, &format!("content-desc='{words}'"), "") + &node("Button", bounds, "", "");
                    node("View", bounds, "clickable='true'", &parts)
                };
                let boxed = |inside: String| node("View", [0, top, 1000, top + 100], "", &inside);
                match layout {
                    "flat" => text(name, top) + &button("Remove", top),
                    "boxed" => boxed(text(name, top) + &button("Remove", top)),
                    _ => boxed(text(name, top) + &icon("Edit", 700) + &icon("Remove", 800)),
                }
            });
            screen(&[node("View", [0, 0, 1000, 2000], "scrollable='true'", &String::from_iter(rows))])
        };
        let (mut registry, before, after) =
            (Registry::starting_at(1), list(&["Ash", "Elm", "Oak"]), list(&["Elm", "Oak"]));
        let indices = Vec::from_iter(before.fitting("Remove").iter().map(|entry| registry.show(&entry.line)));
        let place =
            |index| after.entries.iter().find(|it| registry.get(index).unwrap().is(&it.line)).map(|it| it.line.rect.y);
        assert_eq!(Vec::from_iter(indices.into_iter().map(place)), [None, Some(0.0), Some(100.0)], "{layout}");
    }
}

#[test]
fn a_press_keeps_off_what_lies_over_its_target_and_a_point_counts_all_that_is_there() {
    let row = node("View", [0, 1800, 1000, 1900], "clickable='true'", &text("Tea", 1800));
    let pay = |top| node("Button", [0, top, 1000, 2000], "text='Pay $5' clickable='true'", "");
    let half = screen(&[row.clone(), pay(1840)]);
    assert!(half.press_point(half.fitting("Tea")[0]).unwrap().y < 1840.0);
    let whole = screen(&[row, pay(1700)]);
    let under = whole.under(Point { x: 500.0, y: 1850.0 });
    assert!(under.iter().any(|entry| stake_of(&whole.control_of(entry)).is_some()));
}

#[test]
fn twins_that_nothing_tells_apart_lose_their_indices_when_one_goes() {
    let (mut registry, two) = (Registry::default(), screen(&[button("Remove", 500), button("Remove", 600)]));
    let index = registry.show(&two.entries[0].line);
    assert!(!registry.get(index).unwrap().is(&screen(&[button("Remove", 500)]).entries[0].line));
}

#[test]
fn what_lies_under_a_later_sheet_is_covered_unless_the_drawing_order_says_otherwise() {
    let sheet =
        |more: &str| node("View", [0, 0, 1000, 2000], &format!("clickable='true' content-desc='Close' {more}"), "");
    let details =
        |more: &str| node("Button", [0, 500, 300, 600], &format!("text='Details' clickable='true' {more}"), "");
    let is_free = |screen: Screen| screen.press_point(screen.fitting("Details")[0]).is_ok();
    assert!(!is_free(screen(&[details(""), sheet("")])) && is_free(screen(&[sheet(""), details("")])));
    assert!(!is_free(screen(&[sheet("drawing-order='2'"), details("drawing-order='1'")])));
}

#[test]
fn a_subtitle_or_a_description_does_not_hide_a_payment() {
    let long = "Pay $12.00 with the Visa card that ends in 4242";
    for (first, second) in
        [("Pay now", "Visa 4242"), (long, "It arrives tomorrow by noon"), ("Delete account", "It is final")]
    {
        let more = format!("clickable='true' content-desc='{first}, {second}'");
        let control = node("View", [0, 500, 1000, 600], &more, &(text(first, 500) + &text(second, 550)));
        let screen = screen(&[node("View", [0, 0, 1000, 2000], "scrollable='true'", &(text("Total", 400) + &control))]);
        let entry = screen.fitting(first)[0];
        assert_eq!(entry.line.body(Style::default()), format!("row \"{first} | {second}\""));
        assert!(screen.readings(entry).iter().any(|reading| stake_of(reading).is_some()), "{first}");
    }
}

#[test]
fn an_open_tab_and_a_greyed_button_are_controls_though_they_take_no_taps() {
    let tab = |words, left, more: &str| node("View", [left, 500, left + 500, 600], more, &text(words, 500));
    let tabs = node(
        "View",
        [0, 500, 1000, 600],
        "",
        &(tab("New", 0, "selected='true' content-desc='New'") + &tab("Old", 500, "clickable='true'")),
    );
    let greyed = node("View", [0, 700, 900, 800], "enabled='false'", &text("Next", 700));
    assert_eq!(
        read(&screen(&[tabs, greyed])),
        [r#"tab "New" selected"#, r#"button "Old""#, r#"button "Next" disabled"#]
    );
}

#[test]
fn no_dump_panics_and_a_cut_one_is_never_a_screen() {
    let mut random = fastrand::Rng::with_seed(5);
    let whole = xml(&[text("a&amp;é", 0), node("ListView", [0, 50, 900, 900], "clickable='true'", &button("Go", 60))]);
    assert!(whole.char_indices().all(|(cut, _)| Screen::parse(&whole[..cut]).is_err()));
    assert!(Screen::parse(&format!("<hierarchy>{}", "<node>".repeat(5000))).unwrap_err().contains("levels"));
    for _ in 0..2000 {
        let mut letters = Vec::from_iter(whole.chars());
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..letters.len());
            letters[at] = random.choice(['<', '>', '/', '"', '&', '9', '-', '[', 'é', ' ']).unwrap();
        }
        if let Ok(screen) = Screen::parse(&String::from_iter(letters)) {
            let survey = screen.survey(&[], &mut Registry::starting_at(1));
            assert!(survey.elements.iter().all(|element| element.node < survey.nodes.len()));
            screen.entries.iter().for_each(|entry| drop((screen.press_point(entry), screen.control_of(entry))));
        }
    }
}
