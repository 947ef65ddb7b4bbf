//! Skills: instructions that cost one catalogue line until they are needed.

mod body;
mod catalogue;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use serde::Deserialize;

pub use self::store::{Store, Use};
use crate::front_matter::{self, Flag, List};
use crate::{Error, Places, disk, globs, text};

const FILE_NAME: &str = "SKILL.md";
const FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];
const COMMANDS_FOLDER: &str = ".claude/commands";
const DEEPEST_COMMAND: usize = 3;

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`, or its file in `.claude/commands`.
    pub path: PathBuf,
    /// It came with the project, so what it runs or allows needs the user's trust.
    pub(crate) from_project: bool,
    /// The shell commands whose output its body takes in.
    pub(crate) commands: Vec<String>,
    pub(crate) header: Header,
    /// It is offered only once the agent has touched one of these files.
    paths: GlobSet,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Header {
    name: Option<String>,
    description: Option<String>,
    #[serde(rename = "when_to_use", alias = "when-to-use")]
    when_to_use: Option<String>,
    pub allowed_tools: List,
    pub disallowed_tools: List,
    context: Option<String>,
    /// The persona that runs it, if it forks.
    pub agent: Option<String>,
    paths: List,
    disable_model_invocation: Flag,
    user_invocable: Flag,
    /// Hooks are never run, and the user is told so.
    pub hooks: Option<serde::de::IgnoredAny>,
}

impl Skill {
    fn read(path: PathBuf, from_project: bool) -> Result<Self, Error> {
        let text = disk::read_text(&path).map_err(Error::io(&path))?;
        let (mut header, body) =
            front_matter::parse::<Header>(&text).map_err(|cause| Error::bad_file(&path, cause))?;
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        // A name with spaces could not be typed after a slash.
        let is_one_word = |name: &String| name.split_whitespace().count() == 1;
        let name = header.name.take().filter(is_one_word).unwrap_or_else(|| folder.into());
        let first_line = || body.lines().next().unwrap_or_default().trim_matches('#').to_owned();
        Ok(Self {
            name: name.trim().into(),
            description: text::one_line(&header.description.take().unwrap_or_else(first_line)),
            commands: body::commands(body),
            paths: globs::of(&header.paths.0).map_err(|cause| Error::bad_file(&path, cause))?,
            path,
            from_project,
            header,
        })
    }

    pub(crate) fn is_for_user(&self) -> bool {
        self.header.user_invocable.0 != Some(false)
    }

    pub(crate) fn forks(&self) -> bool {
        self.header.context.as_deref() == Some("fork")
    }

    /// A skill that is reached through a link could pass any file off as its text.
    pub(crate) fn is_linked(&self) -> bool {
        // This covers the file and the folders above it, up to `.claude` or `.agents`.
        let depth = if self.path.ends_with(FILE_NAME) { 4 } else { DEEPEST_COMMAND + 2 };
        self.path.ancestors().take(depth).any(Path::is_symlink)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

#[derive(Debug, Default)]
pub struct Skills(BTreeMap<String, Skill>);

impl Skills {
    /// If two skills share a name, the project's wins. A skill that cannot be read becomes a
    /// warning.
    pub fn load(places: &Places, warnings: &mut Vec<String>) -> Self {
        let stored = skills_in(&Store::new(&places.ap_home).folder, false);
        let users = all_below(&places.home, false).chain(stored);
        Self::gather(all_of_project(places).chain(users), warnings)
    }

    /// Those whose files lie in the project itself, without any that cannot be read.
    pub fn of_project(places: &Places) -> Self {
        let mut skills = Self::gather(all_of_project(places), &mut Vec::new());
        skills.retain(|skill| {
            // A link could pass a copied secret or a file of the user's off as a skill.
            let real = ap_process::real_path(&skill.path);
            real.starts_with(&places.project) && real.extension() == Some("md".as_ref())
        });
        skills
    }

    fn gather(
        found: impl Iterator<Item = Result<Skill, Error>>,
        warnings: &mut Vec<String>,
    ) -> Self {
        let mut skills = BTreeMap::new();
        for skill in found {
            match skill {
                Ok(skill) => drop(skills.entry(skill.name.clone()).or_insert(skill)),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        Self(skills)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Skill> {
        self.0.values()
    }

    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.0.get(name)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Skill) -> bool) {
        self.0.retain(|_, skill| keep(skill));
    }

    pub(crate) fn for_model(&self) -> impl Iterator<Item = &Skill> {
        self.iter().filter(|skill| skill.header.disable_model_invocation.0 != Some(true))
    }

    /// Returns the skills whose `paths` match a file, which is given relative to the project.
    pub(crate) fn about(&self, file: &Path) -> impl Iterator<Item = &Skill> {
        self.for_model().filter(move |skill| skill.paths.is_match(file))
    }
}

fn all_of_project(places: &Places) -> impl Iterator<Item = Result<Skill, Error>> {
    let tops = places.project_folders().filter(|top| *top != places.home);
    tops.flat_map(|top| all_below(top, true))
}

fn all_below(top: &Path, from_project: bool) -> impl Iterator<Item = Result<Skill, Error>> {
    let skills = FOLDERS.iter().flat_map(move |it| skills_in(&top.join(it), from_project));
    skills.chain(commands_in(&top.join(COMMANDS_FOLDER), from_project))
}

fn skills_in(folder: &Path, from_project: bool) -> Vec<Result<Skill, Error>> {
    let files = disk::children(folder).into_iter().map(|child| child.join(FILE_NAME));
    files.filter(|path| path.exists()).map(|path| Skill::read(path, from_project)).collect()
}

/// A command is a skill in one file, named by its path: `git/sync.md` is `git:sync`.
fn commands_in(folder: &Path, from_project: bool) -> Vec<Result<Skill, Error>> {
    let commands = disk::markdown_files(folder, DEEPEST_COMMAND).map(|path| {
        let name = path.strip_prefix(folder).unwrap_or(&path).with_extension("");
        let name = name.to_string_lossy().replace('/', ":").replace(char::is_whitespace, "-");
        Ok(Skill { name, ..Skill::read(path, from_project)? })
    });
    commands.collect()
}
