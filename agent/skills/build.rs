//! Embeds each folder of the repository's skills/ that holds a SKILL.md.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=../../skills");
    let root = Path::new("../../skills");
    let mut table = String::from("&[\n");
    for folder in sorted(root).into_iter().filter(|folder| folder.join("SKILL.md").is_file()) {
        let name = folder.file_name().unwrap().to_string_lossy();
        table += &format!("({name:?}, &[\n");
        for file in files_in(&folder) {
            let inner = file.strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
            let path = format!("/../../skills/{name}/{inner}");
            table += &format!("({inner:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n");
        }
        table += "]),\n";
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("built_in.rs"), table + "]").unwrap();
}

fn sorted(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    sorted(folder).into_iter().flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}
