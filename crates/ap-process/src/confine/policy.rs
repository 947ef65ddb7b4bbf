//! What a job may read and write, whichever kernel enforces it.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::own_tmp::OwnTmp;
use super::{JobHome, places};
use crate::{Environment, Scratch, real_path, registries};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Paths that are allowed and paths that are denied, each with all that is below it. The longest
/// match decides, and a path in both sets is denied. All are absolute and free of links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Rules {
    pub allowed: BTreeSet<PathBuf>,
    pub denied: BTreeSet<PathBuf>,
}

impl Rules {
    pub fn allows(&self, path: &Path) -> bool {
        self.deciding(path).is_some_and(|rule| !self.denied.contains(rule))
    }

    /// The rule that denies `path`, as opposed to there being none that allows it.
    pub fn denying<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.deciding(path).filter(|rule| self.denied.contains(*rule))
    }

    fn deciding<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|path| self.denied.contains(*path) || self.allowed.contains(*path))
    }
}

/// Everything is readable but credentials; nothing is writable but what was named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(Default))]
pub struct Policy {
    pub(super) read: Rules,
    pub(super) write: Rules,
    /// Unreadable files that are better shown as empty, where the system can.
    pub(super) blank: Vec<PathBuf>,
    /// Those of the unreadable paths that hold the user's own files, and not just a credential.
    pub(super) private: BTreeSet<PathBuf>,
    /// Those of the unreadable paths that no setting opens.
    pub(super) sealed: BTreeSet<PathBuf>,
    /// Those of the writable paths from which no file should be linked into another.
    pub(super) caches: BTreeSet<PathBuf>,
    /// The job's `/tmp`, where the system can give it one.
    pub(super) own_tmp: Option<OwnTmp>,
    /// macOS's temporary folders, which are writable unless `write` says otherwise.
    pub(super) temporary: Rules,
    pub(super) keychain: Keychain,
    /// Sockets of services that run commands outside the confinement.
    pub(super) closed_sockets: Vec<PathBuf>,
}

/// How far macOS's Keychain answers a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Keychain {
    #[default]
    Closed,
    /// Only the login keychain in this folder. The system cannot tell its items apart.
    Login(PathBuf),
    /// The user has made the folder readable.
    Open,
}

impl Policy {
    /// `env` is the job's environment, which says where its home, PATH and caches are.
    pub fn builder(env: &Environment) -> PolicyBuilder {
        PolicyBuilder { env: env.clone(), ..PolicyBuilder::default() }
    }

    /// For tools that work inside this process, and so must keep to the policy by themselves.
    pub fn allows(&self, path: &Path, access: Access) -> bool {
        match access {
            Access::Read => self.read.allows(&real_path(path)),
            Access::Write => self.write.allows(&real_path(path)),
        }
    }
}

/// Paths may start with `~`; relative ones start at the workspace.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PolicyBuilder {
    env: Environment,
    workspace: Option<(PathBuf, Access)>,
    scratch: Option<PathBuf>,
    writable: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    unreadable: Vec<PathBuf>,
    private: Vec<PathBuf>,
    setup: bool,
    /// What is writable through the jobs' home, if the job has one.
    home: Option<Vec<PathBuf>>,
    needs_own_tmp: bool,
    keychain: bool,
}

impl PolicyBuilder {
    pub fn workspace(self, path: impl Into<PathBuf>, access: Access) -> Self {
        Self { workspace: Some((path.into(), access)), ..self }
    }

    pub fn scratch(self, scratch: &Scratch) -> Self {
        Self { scratch: Some(scratch.path().into()), ..self }
    }

    /// `sandbox.writable`, and what an agent needs. Settings and PATH folders within these stay
    /// protected. Linux can grant only what exists when the job starts.
    pub fn writable(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.writable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// `sandbox.readable`, and what an agent needs. Opens a credential that is named, not one that
    /// lies further down.
    pub fn readable(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.readable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Hidden even if named as readable.
    pub fn unreadable(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.unreadable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// The user's own files. They are hidden unless they are named as readable or lie in a folder
    /// that is named as writable. What is named below them is open.
    pub fn private(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.private.extend(paths.into_iter().map(Into::into));
        self
    }

    /// The job works in this home and not in the user's, and gets a `/tmp` of its own where that is
    /// cheap. The policy must be made from the environment as it was before [`JobHome::enter`].
    pub fn home(self, home: Option<&JobHome>) -> Self {
        Self { home: home.map(JobHome::writable), ..self.readable(home.map(JobHome::of_commands)) }
    }

    /// The job gets a `/tmp` of its own even if hidden files lie in the real one.
    pub fn needs_own_tmp(self, needs_own_tmp: bool) -> Self {
        Self { needs_own_tmp, ..self }
    }

    /// For an agent whose login may be in macOS's login keychain, where it also renews it.
    pub fn keychain(self, keychain: bool) -> Self {
        Self { keychain, ..self }
    }

    /// An approved `setup` command may read the package managers' tokens.
    pub fn setup(self, setup: bool) -> Self {
        Self { setup, ..self }
    }

    /// For a job in the user's home, it also creates the missing caches of the package managers on
    /// PATH, which that job could not.
    pub fn build(self) -> Policy {
        let workspace = self.workspace.as_ref().map(|(path, access)| (real_path(path), *access));
        let mut writable = self.resolve(&self.without_planted_links(&self.writable));
        writable.extend(self.scratch.clone());
        writable.extend(
            workspace
                .iter()
                .filter(|(_, access)| *access == Access::Write)
                .map(|(path, _)| path.clone()),
        );
        let mut readable = self.resolve(&self.without_planted_links(&self.readable));
        readable.extend(writable.iter().cloned());

        let mut private = self.resolve(&self.private);
        private.retain(|path| {
            !readable.contains(path) && !path.ancestors().any(|above| writable.contains(above))
        });
        let mut hidden = self.credentials(&readable);
        hidden.extend(private.iter().cloned());
        let sealed = self.resolve(&self.unreadable);
        hidden.extend(sealed.iter().cloned());
        let mut protected = self.settings();
        protected.extend(hidden.iter().cloned());
        // A reading role stays one even if its workspace lies in a writable folder.
        protected.extend(
            workspace
                .iter()
                .filter(|(_, access)| *access == Access::Read)
                .map(|(path, _)| path.clone()),
        );

        let caches = self.caches();
        let is_private = |cache: &&PathBuf| cache.ancestors().any(|above| private.contains(above));
        readable.extend(caches.iter().filter(is_private).cloned());
        writable.extend(caches.iter().cloned());
        let write = Rules { allowed: writable, denied: protected };
        readable.extend(workspace.map(|(path, _)| path));
        readable.insert("/".into());
        let keychains = self.locate(&[places::KEYCHAINS]).next();
        let keychain = match keychains {
            Some(folder) if !hidden.contains(&folder) => Keychain::Open,
            Some(folder) if self.keychain => Keychain::Login(folder),
            _ => Keychain::Closed,
        };
        let mut policy = Policy {
            keychain,
            temporary: super::system::temporary_folders(),
            blank: self
                .locate(&[places::NPMRC])
                .filter(|file| hidden.contains(file) && file.is_file())
                .collect(),
            closed_sockets: self
                .locate(places::COMMAND_SOCKETS)
                .filter(|socket| socket.exists() && !write.allows(socket))
                .collect(),
            read: Rules { allowed: readable, denied: hidden },
            write,
            private,
            sealed,
            caches,
            own_tmp: None,
        };
        if let (Some(scratch), Some(_)) = (&self.scratch, &self.home) {
            policy.own_tmp = OwnTmp::new(scratch, &policy, self.needs_own_tmp);
        }
        policy
    }

    fn resolve(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let absolute = |path: &PathBuf| match (path.strip_prefix("~"), &self.workspace) {
            (Ok(rest), _) => Some(self.env.path("HOME")?.join(rest)),
            (_, Some((workspace, _))) => Some(workspace.join(path)),
            (_, None) => Some(path.clone()),
        };
        paths.iter().filter_map(absolute).map(|path| real_path(&path)).collect()
    }

    /// One job could turn `build` into a link, and so choose what the next is granted.
    fn without_planted_links(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let Some((workspace, _)) = &self.workspace else { return paths.into() };
        let planted = |path: &Path| {
            let names_only = path
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            names_only
                && !path.starts_with("~")
                && !real_path(&workspace.join(path)).starts_with(real_path(workspace))
        };
        paths.iter().filter(|path| !planted(path)).cloned().collect()
    }

    fn users_home(&self) -> Option<PathBuf> {
        self.env.path("HOME").map(|home| real_path(&home))
    }

    fn locate(&self, places: &[&str]) -> impl Iterator<Item = PathBuf> {
        let located = |env| places.iter().filter_map(move |place| places::locate(place, env));
        let distinct: BTreeSet<_> = self.env.lineage().flat_map(located).collect();
        // They share a few folders, and resolving those again for each is most of a policy's cost.
        let mut folders = HashMap::new();
        distinct.into_iter().map(move |path| {
            let Some((parent, name)) = path.parent().zip(path.file_name()) else {
                return real_path(&path);
            };
            let path =
                folders.entry(parent.to_owned()).or_insert_with(|| real_path(parent)).join(name);
            if path.symlink_metadata().is_ok() { real_path(&path) } else { path }
        })
    }

    fn credentials(&self, opened: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut hidden: BTreeSet<_> = self.locate(places::CREDENTIALS).collect();
        if !self.setup {
            hidden.extend(self.locate(places::PACKAGE_TOKENS));
            hidden.extend(
                self.locate(places::PACKAGE_SETTINGS).filter(|file| registries::holds_login(file)),
            );
        }
        hidden.retain(|path| !opened.contains(path) && !path.starts_with("/dev"));
        // Dotfile managers leave links in ~/.ssh and keep the keys elsewhere in the home folder.
        let home = self.users_home();
        let in_home = |target: &PathBuf| {
            home.as_ref().is_some_and(|home| target.starts_with(home) && target != home)
        };
        let entries = hidden.iter().flat_map(fs::read_dir).flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let targets: Vec<_> = links.map(|link| real_path(&link.path())).filter(in_home).collect();
        hidden.extend(targets.into_iter().filter(|target| !opened.contains(target)));
        hidden
    }

    /// Settings and PATH folders, but for the job's own: a workspace's `.venv/bin`, an agent's
    /// throwaway home.
    fn settings(&self) -> BTreeSet<PathBuf> {
        let home = self.users_home();
        let workspace = self.workspace.as_ref().map(|(path, _)| real_path(path));
        let project = workspace
            .filter(|workspace| !home.as_ref().is_some_and(|home| home.starts_with(workspace)));
        let own =
            |path: &PathBuf| project.iter().chain(&self.scratch).any(|own| path.starts_with(own));
        let programs = self.env.path_folders().map(|folder| real_path(&folder));
        self.locate(places::SETTINGS).chain(programs).filter(|path| !own(path)).collect()
    }

    fn caches(&self) -> BTreeSet<PathBuf> {
        let mut caches: BTreeSet<_> =
            self.locate(places::SHARED_CACHES).filter(|path| path.exists()).collect();
        if let Some(home) = &self.home {
            caches.extend(home.iter().cloned());
            return caches;
        }
        for (program, places) in places::CACHES.iter().chain(places::WORKING_FOLDERS) {
            let installed = std::cell::LazyCell::new(|| self.env.find_program(program).is_some());
            for place in *places {
                let Some(path) = places::locate(place.trim_end_matches('!'), &self.env) else {
                    continue;
                };
                if path.exists() || (*installed && create(&path, place.ends_with('!')).is_ok()) {
                    caches.insert(real_path(&path));
                }
            }
        }
        caches
    }
}

pub(super) fn create(path: &Path, is_file: bool) -> std::io::Result<()> {
    if is_file {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::File::options().append(true).create(true).open(path).map(drop)
    } else {
        fs::create_dir_all(path)
    }
}
