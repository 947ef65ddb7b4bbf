//! What the guard is told about a change. Every path is from the root of the repository.

use std::collections::BTreeMap;

use ap_core::Flag;

use crate::{Secrets, paths};

/// A larger file may not be added, so its content need not be read.
pub const MAX_FILE_BYTES: u64 = 10 << 20;

pub struct Change<'a> {
    pub files: &'a [FileChange],
    /// The gates and the task's checks, as shell commands that run in the project's folder.
    pub commands: &'a [String],
    /// The project's folder in a monorepo; empty when the project is the whole repository.
    pub prefix: &'a str,
    pub secrets: &'a Secrets,
    pub base: &'a dyn Base,
}

impl<'a> Change<'a> {
    /// The changed file that is at `path`, or was.
    pub(crate) fn file(&self, path: &str) -> Option<&'a FileChange> {
        self.files.iter().find(|file| file.path == path || file.former_path() == path)
    }

    /// The text that `path` had before the change.
    pub(crate) fn before(&self, path: &str) -> Option<String> {
        match self.file(path) {
            Some(file) => file.old_text().filter(|_| file.former_path() == path).map(str::to_owned),
            None => Some(self.base.read(path)?.trim_start_matches('\u{feff}').to_owned()),
        }
    }

    /// `path` from the project's folder, or whole if it lies outside.
    pub(crate) fn local<'p>(&self, path: &'p str) -> &'p str {
        let inside = path.strip_prefix(self.prefix.trim_end_matches('/'));
        inside.and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }

    /// The changed files, less those of installed dependencies.
    pub(crate) fn own_files(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| paths::dependency_folder(&file.path).is_none())
    }

    /// The full path of a file in the project's folder.
    pub(crate) fn in_project(&self, path: &str) -> String {
        paths::join(self.prefix, path)
    }
}

/// The tree that the change starts from. The guard asks it a few questions at most.
pub trait Base {
    /// The text of a file that the change left alone, such as the `package.json` behind a gate.
    fn read(&self, path: &str) -> Option<String>;

    /// Whether any file holds this one line of text. It is asked only about a secret that was found.
    fn holds(&self, text: &str) -> bool;

    /// Every link, with its target. It is asked only of a change that adds or changes one.
    fn links(&self) -> Vec<(String, String)>;

    /// Whether any file below `folder` is tracked.
    fn tracks(&self, folder: &str) -> bool;
}

/// A tree held in memory, as text by path. The text of a link is `-> TARGET`.
impl Base for BTreeMap<String, String> {
    fn read(&self, path: &str) -> Option<String> {
        self.get(path).cloned()
    }

    fn holds(&self, text: &str) -> bool {
        self.values().any(|file| file.contains(text))
    }

    fn links(&self) -> Vec<(String, String)> {
        let link = |(path, text): (&String, &String)| {
            Some((path.clone(), text.strip_prefix("-> ")?.to_owned()))
        };
        self.iter().filter_map(link).collect()
    }

    fn tracks(&self, folder: &str) -> bool {
        self.keys().any(|path| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct FileChange {
    pub path: String,
    /// Where a renamed file was. A rename may also be given as a deletion and an addition.
    pub old_path: Option<String>,
    /// `None` for an added file.
    pub old: Option<Content>,
    /// `None` for a deleted file.
    pub new: Option<Content>,
}

impl FileChange {
    pub(crate) fn former_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }

    pub(crate) fn old_text(&self) -> Option<&str> {
        self.old.as_ref()?.text()
    }

    pub(crate) fn new_text(&self) -> Option<&str> {
        self.new.as_ref()?.text()
    }

    pub(crate) fn flag(&self, line: Option<u32>, problem: impl Into<String>) -> Flag {
        Flag { file: self.path.clone(), line, problem: problem.into() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// `text` is `None` for a file that was not read: a huge one, or one in a dependency folder.
    File {
        size: u64,
        text: Option<String>,
    },
    Link {
        target: String,
    },
}

impl Content {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::File {
            size: bytes.len() as u64,
            text: Some(String::from_utf8_lossy(bytes).into_owned()),
        }
    }

    pub fn unread(size: u64) -> Self {
        Self::File { size, text: None }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::File { text, .. } => Some(text.as_ref()?.trim_start_matches('\u{feff}')),
            Self::Link { .. } => None,
        }
    }
}
