//! Finding the skills, and reading one.

use std::path::{Path, PathBuf};

use tabclaw_link::Home;
use tabclaw_protocol::text::{cited, nearest};
use tabclaw_protocol::{Fault, FaultKind};

use crate::files::{self, problem};
use crate::front_matter::{self, Parsed};

const MAIN_FILE: &str = "SKILL.md";
/// The installer's skill for MCP clients. It says what the runtime's own prompt says.
const FOR_CLIENTS: &str = "tabclaw";
const MAX_SKILLS_IN_FOLDER: usize = 200;

/// Each file's path in the skill's folder, and its text.
type Embedded = &'static [(&'static str, &'static str)];
const BUILT_IN: &[(&str, Embedded)] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

#[derive(Clone, Debug)]
enum Source {
    BuiltIn(Embedded),
    Folder(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: String,
    /// One line.
    pub description: String,
    /// Whether a person may pick it from a menu. A model may load any skill.
    pub is_user_invocable: bool,
    body: String,
    source: Source,
}

impl Skill {
    fn new(Parsed { name, description, is_user_invocable, body }: Parsed, source: Source) -> Self {
        Self { name, description, is_user_invocable, body, source }
    }

    /// `None` for a built-in skill.
    pub fn folder(&self) -> Option<&Path> {
        match &self.source {
            Source::BuiltIn(_) => None,
            Source::Folder(folder) => Some(folder),
        }
    }

    pub fn source(&self) -> String {
        self.folder().map_or("built-in".into(), |folder| folder.display().to_string())
    }

    /// The files beside SKILL.md.
    pub fn files(&self) -> Vec<String> {
        let all = match &self.source {
            Source::BuiltIn(files) => files.iter().map(|(path, _)| path.to_string()).collect(),
            Source::Folder(folder) => files::files_under(folder),
        };
        all.into_iter().filter(|path| !path.eq_ignore_ascii_case(MAIN_FILE)).collect()
    }

    fn text(&self) -> String {
        match self.files() {
            files if files.is_empty() => self.body.clone(),
            files => {
                format!("{}\n\nFiles of this skill, which load_skill reads by `file`: {}", self.body, files.join(", "))
            }
        }
    }

    /// A file as it is written, SKILL.md with its front matter.
    pub fn file(&self, asked: &str) -> Result<String, Fault> {
        let path = asked.trim().replace('\\', "/");
        let path = path.trim_start_matches("./");
        let missing = |kind, cause| {
            let files = self.files().join(", ");
            Fault::new(kind, cause, if files.is_empty() { "Leave out file".into() } else { format!("It has {files}") })
        };
        if !files::is_plain_path(Path::new(path)) {
            let cause = format!("{} is not a path inside the skill {}", cited(asked), self.name);
            return Err(missing(FaultKind::Refused, cause));
        }
        let absent = || missing(FaultKind::NotFound, format!("The skill {} has no file {}", self.name, cited(asked)));
        match &self.source {
            Source::BuiltIn(files) => {
                let found = files.iter().find(|(own, _)| own.eq_ignore_ascii_case(path));
                found.map(|(_, text)| files::plain(text)).ok_or_else(absent)
            }
            Source::Folder(folder) => {
                let file = path.split('/').try_fold(folder.clone(), |parent, name| files::entry_named(&parent, name));
                read_inside(folder, &file.filter(|file| !file.is_dir()).ok_or_else(absent)?)
            }
        }
    }
}

pub(crate) fn read_inside(folder: &Path, file: &Path) -> Result<String, Fault> {
    files::within(folder, file).and_then(|real| files::read_text(&real)).map_err(|why| problem(file, why))
}

#[derive(Clone, Debug, Default)]
pub struct Skills {
    /// In order of name.
    skills: Vec<Skill>,
    problems: Vec<Fault>,
    /// The folder's name of each skill that could not be read, and why.
    broken: Vec<(String, Fault)>,
}

impl Skills {
    /// `folder` is the working folder. Of two skills with one name, that from the later place wins.
    pub fn load(home: &Home, folder: Option<&Path>) -> Self {
        let mut all = Self::default();
        for (name, files) in BUILT_IN {
            let text = files.iter().find(|(path, _)| *path == MAIN_FILE).map_or("", |(_, text)| text);
            match front_matter::parse(&files::plain(text), name) {
                Ok(parsed) => all.add(Skill::new(parsed, Source::BuiltIn(files))),
                Err(mistake) => all.problems.push(problem(Path::new(name), mistake)),
            }
        }
        for place in places(home, folder) {
            all.add_from(&place);
        }
        all.skills.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    fn add(&mut self, skill: Skill) {
        self.skills.retain(|known| known.name != skill.name);
        if skill.name != FOR_CLIENTS {
            self.skills.push(skill);
        }
    }

    fn add_from(&mut self, place: &Path) {
        if let Some(error) = place.read_dir().err().filter(|_| place.is_dir()) {
            self.problems.push(problem(place, error));
        }
        let with_file = |folder: PathBuf| Some((files::entry_named(&folder, MAIN_FILE)?, folder));
        let mut found = files::entries(place).into_iter().filter_map(with_file);
        for (file, folder) in found.by_ref().take(MAX_SKILLS_IN_FOLDER) {
            let folder_name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let parsed = read_inside(&folder, &file)
                .and_then(|text| front_matter::parse(&text, &folder_name).map_err(|mistake| problem(&file, mistake)));
            match parsed {
                Ok(parsed) => match self.folder_in(place, &parsed.name) {
                    Some(first) => {
                        let cause = format!("the name {} is taken by {}", parsed.name, first.display());
                        self.problems.push(problem(&file, cause));
                    }
                    None => self.add(Skill::new(parsed, Source::Folder(folder))),
                },
                Err(fault) => {
                    self.problems.push(fault.clone());
                    self.broken.push((folder_name, fault));
                }
            }
        }
        if let Some((_, folder)) = found.next() {
            let cause =
                format!("this skill and those after it are past the limit of {MAX_SKILLS_IN_FOLDER} in a folder");
            self.problems.push(problem(&folder, cause));
        }
    }

    fn folder_in(&self, place: &Path, name: &str) -> Option<&Path> {
        let known = self.skills.iter().find(|skill| skill.name == name)?;
        known.folder().filter(|folder| folder.parent() == Some(place))
    }

    pub fn list(&self) -> &[Skill] {
        &self.skills
    }

    pub fn problems(&self) -> &[Fault] {
        &self.problems
    }

    pub fn find(&self, name: &str) -> Result<&Skill, Fault> {
        let wanted = name.trim().to_lowercase();
        self.skills.iter().find(|skill| skill.name == wanted).ok_or_else(|| {
            if let Some((_, fault)) = self.broken.iter().rfind(|(folder, _)| *folder == wanted) {
                return fault.clone();
            }
            let names = || self.skills.iter().map(|skill| skill.name.as_str());
            let next = match nearest(&wanted, names()) {
                Some(meant) => format!("The nearest is {meant}"),
                None => format!("The skills are {}", names().collect::<Vec<_>>().join(", ")),
            };
            Fault::new(FaultKind::NotFound, format!("There is no skill {}", cited(name)), next)
        })
    }

    /// A skill's body, with a last line that names its other files; or one of those files.
    pub fn read(&self, name: &str, file: Option<&str>) -> Result<String, Fault> {
        let skill = self.find(name)?;
        file.filter(|file| !file.trim().is_empty()).map_or_else(|| Ok(skill.text()), |file| skill.file(file))
    }
}

/// In rising order of precedence. The working folder may be the home folder.
pub(crate) fn places(home: &Home, folder: Option<&Path>) -> Vec<PathBuf> {
    let own = folder.into_iter().flat_map(|folder| [folder.join(".agents").join("skills"), folder.join("skills")]);
    let mut places: Vec<PathBuf> = Vec::new();
    for place in [home.dir().join("skills")].into_iter().chain(own) {
        places.retain(|earlier| earlier.canonicalize().ok() != place.canonicalize().ok());
        places.push(place);
    }
    places
}
