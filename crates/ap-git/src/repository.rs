//! Finding the user's repository and reading facts about it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::blob_reader::BlobReader;
use crate::command::{Call, Git, path, records, side_by_side, text};
use crate::error::{Error, Result};
use crate::memory::Memory;

/// Undoes settings that are meant for the user's own index and files.
const OWN_INDEX: &[&str] = &[
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
];

/// The user's repository, as seen from the project folder. Cheap to clone.
///
/// Whether to sign and where hooks are is read once: discover it again after the user has been
/// asked to change a setting.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(crate) git: Git,
    layout: Arc<Layout>,
    /// The settings as they were at discovery; a key without a value is `true`.
    config: Arc<HashMap<String, String>>,
    pub(crate) memory: Arc<Memory>,
    /// Started when it is first needed.
    pub(crate) blob_reader: Arc<Mutex<Option<BlobReader>>>,
    pub(crate) known_refs: Arc<crate::workspace::KnownRefs>,
}

#[derive(Debug)]
struct Layout {
    top: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    prefix: PathBuf,
    object_format: String,
}

/// Where the user's checkout stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `None` when detached.
    pub branch: Option<String>,
}

impl Repository {
    /// Finds the repository that holds `folder`, which becomes the project folder.
    pub fn discover(git: &Git, folder: &Path) -> Result<Self> {
        let (repo, version) = side_by_side(|| Self::open(git, folder), || git.version());
        version.and(repo)
    }

    /// Makes `folder` a repository, with the user's default branch and no commit.
    pub fn init(git: &Git, folder: &Path) -> Result<Self> {
        git.version()?;
        git.call(folder, &[], &["init", "--quiet"]).run()?;
        Self::open(git, folder)
    }

    pub(crate) fn open(git: &Git, folder: &Path) -> Result<Self> {
        let list = || git.bare_call(folder, &[], &["config", "--list", "-z"]).bytes();
        let (layout, listing) = side_by_side(|| Layout::find(git, folder), list);
        let (layout, listing) = (Arc::new(layout?), listing?);
        let config = records(&listing).map(text).map(|entry| match entry.split_once('\n') {
            Some((key, value)) => (key.to_owned(), value.to_owned()),
            None => (entry, "true".to_owned()),
        });
        let config = Arc::new(config.collect());
        Ok(Self {
            git: git.clone(),
            layout,
            config,
            memory: Arc::default(),
            blob_reader: Arc::default(),
            known_refs: Arc::default(),
        })
    }

    /// The top level of the user's checkout.
    pub fn top(&self) -> &Path {
        &self.layout.top
    }

    /// The project folder relative to the top level; empty unless it is a subfolder.
    pub fn prefix(&self) -> &Path {
        &self.layout.prefix
    }

    /// The git folder of this checkout.
    pub fn git_dir(&self) -> &Path {
        &self.layout.git_dir
    }

    /// The git folder that linked worktrees share. Agents must be able to read it, since their
    /// workspaces borrow its objects.
    pub fn common_dir(&self) -> &Path {
        &self.layout.common_dir
    }

    pub fn head(&self) -> Result<Head> {
        let reference = || self.call(&["symbolic-ref", "--quiet", "HEAD"]).answer();
        let (reference, commit) = side_by_side(reference, || self.resolve("HEAD"));
        let branch = reference?.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Ok(Head { commit: commit?, branch })
    }

    /// The commit that a revision names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.peel(revision, "commit")
    }

    /// Whether the checkout has staged, unstaged or untracked work, other than ap's own settings.
    pub fn is_dirty(&self) -> Result<bool> {
        let status = ["status", "--porcelain", "--untracked-files=normal", "--"];
        Ok(!self.call(&status).args([":(exclude,glob)**/.ap/**"]).bytes()?.is_empty())
    }

    /// This repository, except that new objects go to `folder`, and so vanish with it.
    pub fn writing_objects_to(&self, folder: &Path) -> Self {
        let git = self.git.clone().with("GIT_OBJECT_DIRECTORY", folder);
        // The quotes keep a colon from parting a path in two. `folder` is listed as well, for the
        // commands that name the real objects themselves.
        let quoted = |path: &Path| {
            format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
        };
        let both = [quoted(&self.common_dir().join("objects")), quoted(folder)].join(":");
        let git = git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", both);
        Self { git, memory: Arc::default(), ..self.clone() }
    }

    /// Whether `commit` is `ancestor` or descends from it.
    pub fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool> {
        if self.memory.leads_back(commit, ancestor) {
            return Ok(true);
        }
        if self.memory.leads_back(ancestor, commit) {
            return Ok(false);
        }
        let call = self.call(&["merge-base", "--is-ancestor", "--", ancestor, commit]);
        Ok(call.answer()?.is_some())
    }

    pub(crate) fn peel(&self, revision: &str, kind: &str) -> Result<Option<String>> {
        let peeled = format!("{revision}^{{{kind}}}");
        self.call(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled]).answer()
    }

    pub(crate) fn call(&self, args: &[&str]) -> Call {
        self.call_with(&[], args)
    }

    pub(crate) fn call_with(&self, settings: &[&str], args: &[&str]) -> Call {
        self.call_in(self.top(), settings, args)
    }

    /// A command on this repository with `files` as its working tree.
    pub(crate) fn call_in(&self, files: &Path, settings: &[&str], args: &[&str]) -> Call {
        let call = self.git.call(files, settings, args);
        call.env("GIT_DIR", self.git_dir()).env("GIT_WORK_TREE", files)
    }

    /// A command on an index of ap's own, which covers every file and stands alone.
    pub(crate) fn call_on_index(
        &self,
        files: &Path,
        index: &Path,
        settings: &[&str],
        args: &[&str],
    ) -> Call {
        self.call_in(files, &[OWN_INDEX, settings].concat(), args).env("GIT_INDEX_FILE", index)
    }

    pub(crate) fn is_object_id(&self, name: &str) -> bool {
        let length = if self.layout.object_format == "sha1" { 40 } else { 64 };
        name.len() == length && name.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// A setting, by its key as `git config --list` spells it.
    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.config.get(key).map(String::as_str)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.config.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        let is_off = |value: &str| {
            ["", "0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off))
        };
        self.setting(key).is_some_and(|value| !is_off(value))
    }

    pub(crate) fn is_partial_clone(&self) -> bool {
        self.config.keys().any(|key| key.ends_with(".promisor") || key == "extensions.partialclone")
    }

    /// The start of a `config` file for a repository that can read this one's objects.
    pub(crate) fn format_config(&self) -> String {
        match self.layout.object_format.as_str() {
            "sha1" => "[core]\nrepositoryformatversion = 0\n".to_owned(),
            format => format!(
                "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {format}\n"
            ),
        }
    }
}

impl Layout {
    fn find(git: &Git, folder: &Path) -> Result<Self> {
        let query = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"];
        let more = ["--git-common-dir", "--show-prefix", "--show-object-format"];
        let reply = git.call(folder, &[], &query).args(more).reply()?;
        if reply.stderr.contains("not a git repository (or any") {
            return Err(Error::NotARepository(folder.to_owned()));
        }
        if reply.stderr.contains("must be run in a work tree") {
            return Err(Error::NoCheckout(folder.to_owned()));
        }
        let output = reply.checked()?;
        let lines: Vec<_> = output.split(|&byte| byte == b'\n').collect();
        let [top, git_dir, common_dir, prefix, object_format, _] = lines[..] else {
            return Err(Error::Unreadable("rev-parse"));
        };
        Ok(Self {
            top: path(top).into(),
            git_dir: path(git_dir).into(),
            common_dir: path(common_dir).into(),
            prefix: path(prefix).components().collect(),
            object_format: text(object_format),
        })
    }
}
