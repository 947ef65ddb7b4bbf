//! A repository's files, whether they are in a folder or in a commit.

use std::path::Path;

use ap_files::user_file;
use globset::Glob;

use super::{CACHE_FOLDERS, quoted};

const MAX_FILE_BYTES: usize = 64 << 20;
/// How many folders down a `**` in a list of workspace members reaches.
const MAX_GLOB_DEPTH: usize = 3;

/// Paths are relative to the repository's root, which is `""`.
pub trait Files {
    fn read(&self, path: &str) -> Option<String>;
    /// The names of the files and folders directly in `folder`; none if it is not a folder.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// The files under a folder on disk.
pub struct Folder<'a>(pub &'a Path);

impl Files for Folder<'_> {
    fn read(&self, path: &str) -> Option<String> {
        user_file::read_lossy(&self.0.join(path), MAX_FILE_BYTES)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.0.join(folder).read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }
}

/// One folder of a repository.
#[derive(Clone)]
pub(super) struct Place<'a> {
    files: &'a dyn Files,
    pub path: String,
    /// Sorted.
    pub names: Vec<String>,
}

impl<'a> Place<'a> {
    /// A `..` in `path` stops at the repository's root.
    pub fn new(files: &'a dyn Files, path: &str) -> Self {
        let mut parts = Vec::new();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let path = parts.join("/");
        let mut names = files.list(&path);
        names.sort();
        Self { files, path, names }
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|other| other == name)
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.names.iter().any(|name| name.starts_with(prefix))
    }

    /// Empty if the file is not there.
    pub fn text(&self, name: &str) -> String {
        let path = format!("{}/{name}", self.path);
        let text = self.has(name).then(|| self.files.read(path.trim_start_matches('/')));
        text.flatten().unwrap_or_default()
    }

    /// A JSON or TOML manifest. One that cannot be read is null, and so has no keys.
    pub fn manifest(&self, name: &str) -> serde_json::Value {
        let text = self.text(name);
        let text = text.trim_start_matches('\u{feff}');
        if name.ends_with(".json") {
            return serde_json::from_str(text).unwrap_or_default();
        }
        toml::from_str(text).unwrap_or_default()
    }

    pub fn join(&self, path: &str) -> Self {
        Self::new(self.files, &format!("{}/{path}", self.path))
    }

    /// This folder, then each one above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        let parent = |place: &Self| (!place.path.is_empty()).then(|| place.join(".."));
        std::iter::successors(Some(self.clone()), parent)
    }

    /// The folders inside, less hidden ones and caches.
    pub fn children(&self) -> Vec<Self> {
        let own = |name: &&String| !name.starts_with('.') && !CACHE_FOLDERS.contains(&&name[..]);
        let children = self.names.iter().filter(own).map(|name| self.join(name));
        children.filter(|child| !child.names.is_empty()).collect()
    }

    /// The folders that a pattern such as `packages/*` stands for.
    pub fn expand(&self, pattern: &str) -> Vec<Self> {
        pattern.split('/').fold(vec![self.clone()], |places, part| {
            places.iter().flat_map(|place| place.step(part)).collect()
        })
    }

    fn step(&self, part: &str) -> Vec<Self> {
        if part == "**" {
            return self.descendants(MAX_GLOB_DEPTH);
        }
        match part.contains(['*', '?', '[', '{']).then(|| Glob::new(part)) {
            Some(Ok(glob)) => {
                let glob = glob.compile_matcher();
                self.children().into_iter().filter(|child| glob.is_match(child.name())).collect()
            }
            _ => vec![self.join(part)],
        }
    }

    fn descendants(&self, depth: usize) -> Vec<Self> {
        let children = if depth == 0 { Vec::new() } else { self.children() };
        let below = children.iter().flat_map(|child| child.descendants(depth - 1));
        std::iter::once(self.clone()).chain(below).collect()
    }

    /// What a command that starts in `outer` begins with, to run here.
    pub fn cd_from(&self, outer: &Place) -> String {
        let inner = self.path.strip_prefix(&outer.path).unwrap_or(&self.path);
        match inner.trim_start_matches('/') {
            "" => String::new(),
            inner if inner.starts_with('-') => format!("cd ./{} && ", quoted(inner)),
            inner => format!("cd {} && ", quoted(inner)),
        }
    }

    /// The lines of the repository's CI workflows, which show what its authors hold it to.
    pub fn ci_lines(&self) -> Vec<String> {
        let workflows = Self::new(self.files, ".github/workflows");
        let mut texts: Vec<_> = workflows.names.iter().map(|name| workflows.text(name)).collect();
        texts.extend(self.files.read(".gitlab-ci.yml"));
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        lines.filter(|line| !line.starts_with('#')).map(String::from).collect()
    }
}
