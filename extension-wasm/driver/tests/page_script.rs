//! What the page script and the Rust code each say for themselves must agree.

use std::collections::BTreeSet;
use std::fs;

use tabclaw_driver::Scripts;
use tabclaw_engine::facts::Flags;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../extension-static/page");

#[test]
fn every_file_of_the_page_script_is_joined() {
    let stored = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let joined = Scripts::PAGE_FILES.iter().map(|name| format!("{name}.js"));
    assert_eq!(stored.collect::<BTreeSet<_>>(), joined.collect());
}

#[test]
fn both_sides_give_each_flag_the_same_bit() {
    let script = fs::read_to_string(format!("{FOLDER}/attributes.js")).unwrap().to_uppercase();
    for (name, flag) in Flags::all().iter_names() {
        let entry = format!(" {}: 1 << {},", name.replace('_', ""), flag.bits().trailing_zeros());
        assert!(script.contains(&entry), "{entry}");
    }
}
