//! Finds the recipe files, and lays each over those that it builds on.

use std::path::Path;
use std::{fs, io};

use tabclaw_link::typed_file;
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;

use crate::file::{File, advice, broken};
use crate::recipe::Recipe;

const LARGEST_FILE: u64 = 64 * 1024;
const MOST_FILES: usize = 500;
const LONGEST_CHAIN: usize = 8;

macro_rules! built_in {
    ($($name:ident)*) => {
        &[$((
            concat!(stringify!($name), ".toml"),
            include_str!(concat!("../../../skills/recipes/", stringify!($name), ".toml")),
        )),*]
    };
}

const BUILT_IN: &[(&str, &str)] = built_in! {
    list_variants pick_variant find_checkout list_venues list_showtimes open_showtime read_seats pick_seats close_notice
    jd_get_sizes jd_select_size jd_find_pay_button
    maoyan_get_cinemas maoyan_get_shows maoyan_click_show maoyan_query_seats maoyan_select_seat maoyan_dismiss_modal
};

fn read(path: &Path) -> Result<File, Fault> {
    let shown = path.display().to_string();
    let text = typed_file::read_text(path, LARGEST_FILE).map_err(|why| broken(&shown, why, "Correct or remove it"))?;
    File::parse(&shown, &text.ok_or_else(|| broken(&shown, "it links to a file that does not exist", "Remove it"))?)
}

fn own_files(folder: &Path, problems: &mut Vec<Fault>) -> Vec<File> {
    let of_folder = |cause: String, next| broken(&format!("folder {}", folder.display()), cause, next);
    let mut paths: Vec<_> = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => {
            problems.push(of_folder(error.to_string(), "Make it a folder that you can read"));
            Vec::new()
        }
    };
    // Editors and macOS leave hidden files beside those that they touch.
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    paths.retain(|path| name_of(path).ends_with(".toml") && !name_of(path).starts_with('.'));
    paths.sort();
    problems.extend(
        (paths.len() > MOST_FILES)
            .then(|| of_folder(format!("only its first {MOST_FILES} files are read"), "Remove some")),
    );
    let mut files: Vec<File> = Vec::new();
    for path in paths.iter().take(MOST_FILES) {
        match read(path) {
            Ok(file) => match files.iter().find(|other| other.name() == file.name()) {
                Some(other) => problems.push(file.fault(
                    file.line_of("name"),
                    format!("{} has the same name", other.path),
                    "Rename one",
                )),
                None if tabclaw_protocol::tools::find(&file.name()).is_ok() => problems.push(file.fault(
                    file.line_of("name"),
                    "one of Tabclaw's own tools has that name",
                    "Rename it",
                )),
                None => files.push(file),
            },
            Err(fault) => problems.push(fault),
        }
    }
    files
}

/// The files of one name, the built-in one first, over what they are `like`, else over the general recipe.
fn resolve(files: &[File], name: &str, depth: usize) -> Result<Recipe, Box<(String, Fault)>> {
    let layers: Vec<&File> = files.iter().filter(|file| file.name() == name).collect();
    let top = layers[layers.len() - 1];
    // A built-in file fails only through a file of the user's that it builds on.
    let blame = |fault| Box::new((top.path.clone(), fault));
    let mut operation = None;
    for file in &layers {
        let named = file.operation().map_err(blame)?;
        if operation.is_some() && named.is_some() && named != operation {
            let cause = format!("the built-in {name} has another operation");
            return Err(blame(top.fault(top.line_of("operation"), cause, "Give this recipe another name")));
        }
        operation = named.or(operation);
    }
    let like = layers.iter().rev().find_map(|file| file.text("like")).map(str::to_lowercase);
    let at_like = |cause: String, next: String| blame(top.fault(top.line_of("like"), cause, next));
    let base = match like.or(operation.map(|it| it.name().into()).filter(|general| general != name)) {
        Some(_) if depth >= LONGEST_CHAIN => {
            return Err(at_like(
                format!("like goes in a circle, or through more than {LONGEST_CHAIN} recipes"),
                "Remove one like".into(),
            ));
        }
        Some(base) if files.iter().any(|file| file.name() == base) => Some(resolve(files, &base, depth + 1)?),
        Some(base) => {
            let others = files.iter().filter_map(|file| file.text("name")).filter(|other| *other != name);
            return Err(at_like(format!("{} is no usable recipe", cited(&base)), advice(&base, others)));
        }
        None => None,
    };
    let Some(operation) = operation.or(base.as_ref().map(|base| base.operation)) else {
        return Err(blame(top.fault(
            top.line_of("name"),
            "it names no operation",
            "Add operation = \"list_variants\", or another",
        )));
    };
    if let Some(other) = base.as_ref().filter(|base| !base.operation.settings().eq(operation.settings())) {
        let cause = format!("{} reads another kind of page than {} does", other.name, operation.name());
        return Err(at_like(cause, "Remove like, or name another recipe".into()));
    }
    let mut recipe = Recipe::over(base, name, operation);
    for file in layers {
        file.check_tables(operation).and_then(|()| recipe.take(file)).map_err(blame)?;
    }
    Ok(recipe)
}

pub fn load(folder: &Path) -> (Vec<Recipe>, Vec<Fault>) {
    let mut problems = Vec::new();
    let parsed = BUILT_IN.iter().map(|(path, text)| File::parse(path, text));
    let mut files: Vec<File> = parsed.filter_map(|file| file.map_err(|fault| problems.push(fault)).ok()).collect();
    let built_in = files.len();
    files.extend(own_files(folder, &mut problems));
    // Leaving a broken file out may mend or break others, so all are laid again.
    loop {
        let mut names: Vec<String> = files.iter().map(File::name).collect();
        names.sort();
        names.dedup();
        let (recipes, failures): (Vec<_>, Vec<_>) =
            names.iter().map(|name| resolve(&files, name, 0)).partition(Result::is_ok);
        let failures: Vec<_> = failures.into_iter().filter_map(Result::err).map(|failure| *failure).collect();
        let is_own = |path: &String| files[built_in..].iter().any(|file| file.path == *path);
        let Some((path, fault)) = failures.iter().find(|(path, _)| is_own(path)).cloned() else {
            problems.extend(failures.into_iter().map(|(_, fault)| fault));
            return (recipes.into_iter().flatten().collect(), problems);
        };
        files.retain(|file| file.path != path);
        problems.push(fault);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(files: &[&str]) -> (Vec<Recipe>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        for (at, text) in files.iter().enumerate() {
            fs::write(folder.path().join(format!("{at}.TOML")), text).unwrap();
        }
        let (recipes, problems) = load(folder.path());
        (recipes, problems.iter().map(Fault::to_string).collect())
    }

    fn named<'a>(recipes: &'a [Recipe], name: &str) -> &'a Recipe {
        recipes.iter().find(|recipe| recipe.name == name).unwrap()
    }

    const HEAD: &str = "version = 1\nname = 'mine'\noperation = 'pick_variant'\n";

    #[test]
    fn every_stored_recipe_is_built_in_and_sound() {
        let (recipes, problems) = with(&[]);
        assert_eq!(problems, [""; 0]);
        assert_eq!(
            recipes.len(),
            fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../skills/recipes")).unwrap().count()
        );
        assert_eq!(named(&recipes, "jd_select_size").offer().schema["required"], serde_json::json!(["size"]));
    }

    #[test]
    fn an_override_changes_only_what_it_gives_and_reaches_the_recipes_built_on_it() {
        let (recipes, problems) =
            with(&["\u{feff}Version = 1\r\n\r\nNAME = 'JD_get_sizes'\r\n[Selectors]\r\nChoice = '.new'\r\n"]);
        assert_eq!(problems, [""; 0]);
        assert_eq!(named(&recipes, "jd_select_size").list("selectors.choice"), [".new"]);
        assert!(named(&recipes, "jd_get_sizes").list("words.sold_out").contains(&"无货".into()));
    }

    #[test]
    fn a_broken_recipe_names_its_file_its_line_and_the_nearest_word() {
        let cases = [
            ("[selectors]\nchoise = 'a'", "line 5", "The nearest is choice"),
            ("[selector]\nchoice = 'a'", "line 4", "The nearest is selectors"),
            ("\nlike = 'jd_get_size'", "line 5", "The nearest is jd_get_sizes"),
            ("like = 'mine'", "line 4", "circle"),
            ("like = 'read_seats'", "line 4", "another kind of page"),
            ("[patterns]\nchoice = '('", "line 5", "no regular expression"),
            ("[words]\ngroup = true", "line 5", "must be text"),
            ("[words]\ngroup = [\"a\" \"b\"]", "line 5", "Correct the TOML"),
            ("[words]\nwait_ms = 5", "line 5", "above the first table"),
            ("[arguments]\nvariant = 'group'", "line 5", "two arguments"),
            ("wait_ms = -1", "line 4", "from 0 to"),
        ];
        for (rest, line, words) in cases {
            let (recipes, problems) = with(&[&format!("{HEAD}{rest}")]);
            assert_eq!((recipes.len(), problems.len()), (BUILT_IN.len(), 1), "{rest}");
            assert!(
                problems[0].contains(&format!("0.TOML: {line}:")) && problems[0].contains(words),
                "{}",
                problems[0]
            );
        }
        assert!(with(&[&HEAD.replace("pick_v", "pik_v")]).1[0].ends_with("The nearest is pick_variant."));
        assert!(with(&[&HEAD.replace('1', "2")]).1[0].contains("reads version 1"));
        assert!(with(&[HEAD, HEAD]).1[0].contains("has the same name"));
        assert!(with(&[&HEAD.replace("mine", "chrome_grep")]).1[0].contains("own tools"));
    }

    #[test]
    fn no_damage_to_an_override_panics_or_takes_a_built_in_recipe_away() {
        let mut seed = 7_usize;
        for (_, text) in BUILT_IN {
            for _ in 0..4 {
                let mut letters: Vec<char> = text.chars().collect();
                seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
                let at = (seed >> 8) % letters.len();
                letters[at] = ['"', '[', '\n', '=', 'é', '\\'][(seed >> 4) % 6];
                assert!(with(&[&String::from_iter(letters)]).0.len() >= BUILT_IN.len());
            }
        }
        assert_eq!(with(&["version = 1\nname = 'list_variants'\nlike = 'jd_select_size'"]).0.len(), BUILT_IN.len());
    }
}
