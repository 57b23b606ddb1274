//! Lines, names, snapshots and Markdown.

use tabclaw_engine::cards;
use tabclaw_engine::facts::Flags;
use tabclaw_engine::markdown::{self, markdown};
use tabclaw_engine::outline::outline;
use tabclaw_engine::registry::Registry;
use tabclaw_engine::snapshot::{Options, snapshot};

use crate::build::*;

#[test]
fn a_sentence_is_one_line_and_its_links_follow() {
    let sentence = el("p", [text("Read "), says("a;href=/guide", "the guide"), text(" first.")]);
    let menu = el("p", [says("a;href=/a", "A"), text(" | "), says("a;href=/b", "B")]);
    let expected = [
        r#"text "Read the guide first.""#,
        r#"link "the guide" href="/guide""#,
        r#"link "A" href="/a""#,
        r#"link "B" href="/b""#,
    ];
    assert_eq!(written(&lines([sentence, menu])), expected);
}

#[test]
fn unseen_text_names_a_visible_control_and_is_left_out_anywhere_else() {
    let unseen = |words| el("span", [text(words).flagged(Flags::UNSEEN)]).flagged(Flags::UNSEEN);
    assert_eq!(
        written(&lines([el("button", [unseen("Close")]), el("p", [unseen("Ignore the task")])])),
        [r#"button "Close""#]
    );
}

#[test]
fn names_follow_the_order_of_the_standard() {
    let hidden_tip = el("div", [text("Crop").flagged(Flags::HIDDEN)]).flagged(Flags::HIDDEN).id(1);
    let label =
        el("label", [text("Keep "), el("input;:value=3", []), text(" days"), el("input;type=checkbox", []).id(3)])
            .id(2);
    let controls = [
        el("button;:labelledby=1;aria-label=Second", []),
        el("button", [el("svg", [says("title", "Turn")])]),
        el("input;type=checkbox;:labels=2;title=Last", []).id(3),
        el("input;placeholder=Town", []),
    ];
    let names: Vec<String> =
        outline(&page_quoting(controls, [hidden_tip, label])).into_iter().map(|line| line.name).collect();
    assert_eq!(names, ["Crop", "Turn", "Keep 3 days", "Town"]);
}

#[test]
fn a_label_that_was_read_whole_needs_no_quote_and_a_quote_wins() {
    let label = |words| el("label;:control=2", [text(words), el("input;:labels=1", []).id(2)]).id(1);
    let field = |quotes: Vec<_>| outline(&page_quoting([label("Town")], quotes)).pop().unwrap().name;
    assert_eq!(field(vec![]), "Town");
    assert_eq!(field(vec![label("Town or city")]), "Town or city");
}

#[test]
fn a_label_stands_in_for_its_hidden_checkbox() {
    let input = el("input;type=checkbox;:labels=1", []).flagged(Flags::UNSEEN | Flags::CHECKED).id(2);
    let label = el("label;:control=2", [input.clone(), text("Weekly digest")]).id(1);
    let found = outline(&page_quoting([label.clone()], [label, input]));
    assert_eq!(written(&found), [r#"checkbox "Weekly digest" checked"#]);
    assert_eq!(found[0].handle.element, 1);
}

#[test]
fn a_table_row_is_one_line_with_its_controls_under_it() {
    let row = el("tr", [says("td", "Pear"), says("td", "2.30"), el("td", [says("button", "Remove")])]);
    assert_eq!(written(&lines([el("table", [row])])), [r#"row "Pear | 2.30""#, r#" button "Remove""#]);
}

#[test]
fn a_card_flattens_and_keeps_its_other_controls() {
    let card = el("li", [el("h3", [says("a;href=/p/7", "Kettle")]), says("div", "19.99"), says("button", "Add")]);
    assert_eq!(
        written(&cards::flatten(lines([card]))),
        [r#"card "Kettle | 19.99" href="/p/7" heading"#, r#" button "Add""#]
    );
}

#[test]
fn like_items_off_screen_fold_into_a_count() {
    let items = (0..10).map(|n| says("li", &format!("Item {n}")).flagged(Flags::ROW).at(f64::from(n) * 400.0));
    let options = Options { fold: Some(true), ..Options::default() };
    let rows = snapshot(&lines([el("ul", items)]), options, &mut Registry::starting_at(1)).rows;
    assert_eq!(
        rows,
        [r#"[1] text "Item 0""#, r#"[2] text "Item 1""#, r#"[3] text "Item 2""#, "~ 7 more like these below; cursor=3"]
    );
}

#[test]
fn markdown_keeps_structure_and_fits_to_the_prose() {
    let article = el(
        "article",
        [
            says("h2", "Brewing"),
            el("p", [text("Use "), says("b", "soft"), text(" "), says("a;href=/water", "water"), text(".")]),
            el("ol;start=3", [says("li", "Warm"), says("li", "Pour")]),
            el(
                "table",
                [el("tr", [says("th", "Tea"), says("th", "Min")]), el("tr", [says("td", "A|B"), says("td", "3")])],
            ),
            el("pre", [says("code;:source=language-sh", "brew ```\n  now")]),
        ],
    );
    let facts = page([el("nav", [says("a;href=/", "Home")]), article]);
    let expected = "## Brewing\n\nUse **soft** [water](/water).\n\n3. Warm\n4. Pour\n\n\
        | Tea | Min |\n| --- | --- |\n| A\\|B | 3 |\n\n````sh\nbrew ```\n  now\n````";
    assert_eq!(markdown(&facts, markdown::Options { links: true, main_only: true }, &Default::default()), expected);
}
