//! What differs between two commits or trees.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use crate::command::{records, split_once, text};
use crate::error::{At, Error, Result};
use crate::files;
use crate::repository::Repository;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    pub(crate) fn parse(octal: &[u8]) -> Option<Self> {
        match octal {
            b"100644" => Some(Self::File),
            b"100755" => Some(Self::Executable),
            b"120000" => Some(Self::Symlink),
            b"160000" => Some(Self::Submodule),
            _ => None,
        }
    }
}

/// One side of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub mode: Mode,
    /// A blob, or the commit that a submodule points to.
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` for a new file.
    pub old: Option<Version>,
    /// `None` for a deleted file.
    pub new: Option<Version>,
    pub added_lines: u64,
    pub removed_lines: u64,
    /// Judged by content alone, never by attributes.
    pub binary: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub change: Change,
    /// The file's unified diff, from its `diff --git` line on.
    pub patch: String,
}

impl Repository {
    /// The paths that differ; a rename gives both of its paths.
    pub fn changed_paths(&self, from: &str, to: &str) -> Result<Vec<String>> {
        Ok(records(&self.diff_tree(&["--name-only"], from, to)?).map(text).collect())
    }

    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let output = self.diff_contents(&[], from, to)?;
        let parsed = Parser { rest: &output }.changes().ok_or(Error::Unreadable("diff-tree"))?;
        Ok(parsed.into_iter().map(|(change, _)| change).collect())
    }

    /// The changes with their patches, at the cost of one git command.
    pub fn diff(&self, from: &str, to: &str) -> Result<Vec<FileDiff>> {
        let output = self.diff_contents(&["--patch"], from, to)?;
        Parser { rest: &output }.diffs().ok_or(Error::Unreadable("diff-tree"))
    }

    /// A patch that `git apply` takes, byte for byte and with binary files.
    pub fn patch(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        self.fetch_blobs(from, to)?;
        self.diff_tree(&["--patch", "--binary", "--find-renames"], from, to)
    }

    /// The tree of `base` with `paths` as they are in `source`, be that changed, added or deleted.
    pub fn overlay(&self, base: &str, source: &str, paths: &[impl AsRef<str>]) -> Result<String> {
        let wanted: HashSet<_> = paths.iter().map(AsRef::as_ref).collect();
        let raw = self.diff_tree(&["--raw"], base, source)?;
        let mut updates = Vec::new();
        for pair in records(&raw).collect::<Vec<_>>().chunks_exact(2) {
            let [_, mode, _, id, _] = raw_fields(pair[0]).ok_or(Error::Unreadable("diff-tree"))?;
            if wanted.contains(text(pair[1]).as_str()) {
                updates.extend([mode, b" ", id, b"\t", pair[1], b"\0"].concat());
            }
        }
        let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
        let index = folder.path().join("index");
        let call = |args: &[&str]| self.call_on_index(self.top(), &index, &[], args);
        call(&["read-tree", "--end-of-options", base]).run()?;
        call(&["update-index", "-z", "--index-info"]).input(updates).run()?;
        call(&["write-tree"]).line()
    }

    fn diff_contents(&self, extra: &[&str], from: &str, to: &str) -> Result<Vec<u8>> {
        self.fetch_blobs(from, to)?;
        self.diff_tree(&[&["--raw", "--numstat", "--find-renames"], extra].concat(), from, to)
    }

    fn fetch_blobs(&self, from: &str, to: &str) -> Result<()> {
        if self.is_partial_clone() {
            // Only the real repository knows where to fetch the blobs that it lacks.
            self.call(&["diff-tree", "-r", "--shortstat", "--end-of-options", from, to]).run()?;
        }
        Ok(())
    }

    /// Compares in a repository that has the user's objects and nothing else: no settings, no
    /// files and no attributes, any of which could hide a change from the Reviewer.
    fn diff_tree(&self, options: &[&str], from: &str, to: &str) -> Result<Vec<u8>> {
        let (from, to) = (self.object_id(from)?, self.object_id(to)?);
        let view = self.plain_view()?;
        let settings = ["core.attributesFile=/dev/null", "core.quotePath=false"];
        let call = self.git.call(&view, &settings, &["diff-tree", "-r", "-z"]);
        call.env("GIT_DIR", &view)
            .env("GIT_OBJECT_DIRECTORY", self.common_dir().join("objects"))
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(options)
            .args([&from, &to, "--"])
            .bytes()
    }

    /// The view has no refs, so names are looked up beforehand.
    fn object_id(&self, revision: &str) -> Result<String> {
        if self.is_object_id(revision) { Ok(revision.to_owned()) } else { self.tree_of(revision) }
    }

    fn plain_view(&self) -> Result<PathBuf> {
        let view = self.common_dir().join("ap-view");
        let config = format!("{}[core]\nbare = true\n", self.format_config());
        // Checked every time, since a power cut may leave the files empty.
        for (name, contents) in [("config", config.as_str()), ("HEAD", "ref: refs/heads/none\n")] {
            let path = view.join(name);
            if !fs::read(&path).is_ok_and(|found| found == contents.as_bytes()) {
                fs::create_dir_all(view.join("refs")).at(&view)?;
                files::replace(&path, contents)?;
            }
        }
        Ok(view)
    }
}

/// The old mode, new mode, old id, new id and status of a `--raw` record.
fn raw_fields(record: &[u8]) -> Option<[&[u8]; 5]> {
    record.strip_prefix(b":")?.split(|&byte| byte == b' ').collect::<Vec<_>>().try_into().ok()
}

/// Reads `diff-tree -z --raw --numstat [--patch]`, which prints those three parts in turn.
struct Parser<'a> {
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    fn record(&mut self) -> Option<&'a [u8]> {
        let (record, rest) = split_once(self.rest, 0)?;
        self.rest = rest;
        Some(record)
    }

    /// Each change, with the number of `diff --git` sections in its patch.
    fn changes(&mut self) -> Option<Vec<(Change, usize)>> {
        let mut changes = Vec::new();
        while self.rest.starts_with(b":") {
            changes.push(self.raw_change()?);
        }
        for (change, _) in &mut changes {
            self.count_lines(change)?;
        }
        Some(changes)
    }

    fn raw_change(&mut self) -> Option<(Change, usize)> {
        let [old_mode, new_mode, old_id, new_id, status] = raw_fields(self.record()?)?;
        let version = |mode, id| Some(Version { mode: Mode::parse(mode)?, id: text(id) });
        let renamed_from = if status.starts_with(b"R") { Some(text(self.record()?)) } else { None };
        let change = Change {
            path: text(self.record()?),
            renamed_from,
            old: version(old_mode, old_id),
            new: version(new_mode, new_id),
            added_lines: 0,
            removed_lines: 0,
            binary: false,
        };
        // A change of type, such as from file to link, is shown as a deletion and a creation.
        Some((change, if status == b"T" { 2 } else { 1 }))
    }

    fn count_lines(&mut self, change: &mut Change) -> Option<()> {
        let (added, rest) = split_once(self.record()?, b'\t')?;
        let (removed, path) = split_once(rest, b'\t')?;
        if path.is_empty() {
            // The two paths of a rename.
            self.record().and(self.record())?;
        }
        change.binary = added == b"-";
        if !change.binary {
            change.added_lines = text(added).parse().ok()?;
            change.removed_lines = text(removed).parse().ok()?;
        }
        Some(())
    }

    fn diffs(mut self) -> Option<Vec<FileDiff>> {
        let changes = self.changes()?;
        let mut sections: Vec<String> = Vec::new();
        for line in text(self.rest.get(1..).unwrap_or_default()).split_inclusive('\n') {
            if line.starts_with("diff --git ") {
                sections.push(String::new());
            }
            sections.last_mut()?.push_str(line);
        }
        if sections.len() != changes.iter().map(|(_, count)| count).sum() {
            return None;
        }
        let mut sections = sections.into_iter();
        let pair =
            |(change, count)| FileDiff { change, patch: sections.by_ref().take(count).collect() };
        Some(changes.into_iter().map(pair).collect())
    }
}
