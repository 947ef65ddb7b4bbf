//! The home folders that a project's jobs get in place of the user's.
//!
//! Such a home holds a link to each thing in the user's, so tools find their settings and cannot
//! change them. Whatever a tool adds, such as a cache, is the home's own and lasts between runs.
//! It takes no mounts, so it works alike on every system.

mod layout;
mod links;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use self::layout::{Entry, Layout, MOVED_VARIABLES};
use self::links::Renewal;
use super::places::locate;
use crate::{Environment, Error, Policy, Scratch, Spec, real_path};

/// Each has a home of its own, so that what an Implementer does to a cache reaches neither the
/// gates nor its judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Occupant {
    /// `setup` commands, gates, checks and hooks.
    Commands,
    Implementers,
    OtherAgents,
}

impl Occupant {
    fn folder_name(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Implementers => "implementers",
            Self::OtherAgents => "other-agents",
        }
    }
}

/// The homes of one project. Keep it between jobs: it remembers which homes are up to date.
pub struct JobHomes {
    folder: PathBuf,
    user: Environment,
    named: Vec<PathBuf>,
    renewed: Mutex<HashMap<Occupant, (Changes, Arc<JobHome>)>>,
}

/// When an entry last came or went in the user's home, and in the jobs'.
type Changes = [Option<SystemTime>; 2];

pub struct JobHome {
    path: PathBuf,
    layout: Layout,
    variables: Vec<(&'static str, PathBuf)>,
    java_options: Vec<String>,
}

impl JobHomes {
    /// `named` are the paths that the user has made writable or readable.
    pub fn new(folder: &Path, user: &Environment, named: Vec<PathBuf>) -> Self {
        Self { folder: real_path(folder), user: user.clone(), named, renewed: Mutex::default() }
    }

    /// `None` if the user has no home for it to stand in for.
    pub fn of(&self, occupant: Occupant) -> Result<Option<Arc<JobHome>>, Error> {
        let Some(users_home) = self.user.path("HOME") else { return Ok(None) };
        let path = self.folder.join(occupant.folder_name());
        let changes = || [&users_home, &path].map(|it| it.metadata().ok()?.modified().ok());
        let mut renewed = self.renewed.lock().unwrap_or_else(PoisonError::into_inner);
        let known = renewed.get(&occupant);
        if let Some((_, home)) = known.filter(|(seen, _)| *seen == changes()) {
            return Ok(Some(home.clone()));
        }
        let layout = Layout::of(&path, occupant, &self.user, &self.named);
        // Later on, a job that is still running may be using such a folder.
        Renewal { home: &path, replaces_folders: known.is_none() }
            .apply(&layout.root)
            .map_err(Error::during(format!("prepare the jobs' home {}", path.display())))?;
        let home = Arc::new(JobHome::new(path.clone(), layout, occupant, &self.user));
        renewed.insert(occupant, (changes(), home.clone()));
        Ok(Some(home))
    }

    /// Call it when `setup` has run, so that agents get what it has installed in the commands' home.
    pub fn note_setup(&self) {
        for occupant in [Occupant::Implementers, Occupant::OtherAgents] {
            let _ = fs::write(self.lag_marker(occupant), "");
        }
    }

    /// Copies into an agent's home what it lacks of the commands', if `setup` has run since the
    /// last time. An agent can install what is still missing, so a failure is no error.
    pub fn catch_up(&self, occupant: Occupant) -> Result<(), Error> {
        const COPY: &str =
            r#"while [ $# -gt 0 ]; do mkdir -p "$2"; cp -RPpn "$1" "$2"; shift 2; done"#;
        if !self.lag_marker(occupant).exists() {
            return Ok(());
        }
        if let (Some(commands), Some(home)) = (self.of(Occupant::Commands)?, self.of(occupant)?) {
            let mut args = Vec::new();
            for added in additions(&commands.path, &commands.layout.root) {
                let inner = added.parent().and_then(|it| it.strip_prefix(&commands.path).ok());
                args.extend([added.clone(), home.path.join(inner.unwrap_or("".as_ref()))]);
            }
            if !args.is_empty() {
                // Confined, since either home may hold a link that leads anywhere.
                let policy = Policy::builder(&self.user).writable([&home.path]).build();
                let env = Environment::default().with("PATH", "/usr/bin:/bin");
                Spec::shell(COPY).arg("sh").args(args).env(env).confine(policy).capture(1)?;
            }
        }
        let _ = fs::remove_file(self.lag_marker(occupant));
        Ok(())
    }

    /// Whether jobs are to get a `/tmp` of their own even though it holds hidden files, which makes
    /// each start slower. It is so from the first time that one of them has needed it.
    pub fn needs_own_tmp(&self) -> bool {
        self.folder.join("needs-own-tmp").exists()
    }

    /// Says whether that is news.
    pub fn note_need_of_own_tmp(&self) -> bool {
        fs::File::create_new(self.folder.join("needs-own-tmp")).is_ok()
    }

    fn lag_marker(&self, occupant: Occupant) -> PathBuf {
        self.folder.join(occupant.folder_name()).with_extension("lags")
    }
}

/// The folders that jobs have made, other than package caches, which fill themselves.
fn additions(folder: &Path, planned: &Entry) -> Vec<PathBuf> {
    let Entry::Folder(planned) = planned else { return Vec::new() };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let added = |entry: fs::DirEntry| match planned.get(&entry.file_name()) {
        Some(inner) => additions(&entry.path(), inner),
        None => vec![entry.path()],
    };
    folders.flat_map(added).collect()
}

impl JobHome {
    fn new(path: PathBuf, layout: Layout, occupant: Occupant, user: &Environment) -> Self {
        let defaults = Environment::default().with("HOME", &path);
        let moved = MOVED_VARIABLES.iter().filter(|name| user.get(name).is_some());
        let moved = moved.filter_map(|name| Some((*name, locate(&format!("${name}"), &defaults)?)));
        let mut variables = Vec::from_iter(moved.chain([("HOME", path.clone())]));
        let mut java_options = vec![java_option("user.home", &path)];
        // These three can read the user's packages behind a cache of their own.
        if occupant != Occupant::Commands {
            let users = |place| locate(place, user).filter(|path| path.is_dir());
            let gradle = users("$GRADLE_USER_HOME/caches").map(|it| ("GRADLE_RO_DEP_CACHE", it));
            let nuget = users("~/.nuget/packages").map(|it| ("NUGET_FALLBACK_PACKAGES", it));
            variables.extend(gradle.into_iter().chain(nuget));
            let maven = users("~/.m2/repository");
            java_options.extend(maven.map(|it| java_option("maven.repo.local.tail", &it)));
        }
        // Many programs take it for granted.
        let _ = fs::create_dir(path.join(".cache"));
        Self { path, layout, variables, java_options }
    }

    /// The home itself, and the user's package caches that it shares.
    pub(super) fn writable(&self) -> Vec<PathBuf> {
        [&self.path].into_iter().chain(&self.layout.shared).cloned().collect()
    }

    /// A workspace may lead there, as a virtual environment does to the Python that `setup` fetched.
    pub(super) fn of_commands(&self) -> PathBuf {
        self.path.with_file_name(Occupant::Commands.folder_name())
    }

    /// Makes this the home of a job in `workspace`, which no other job may be using.
    ///
    /// Cargo and pnpm start afresh when the path of their cache changes. They get it by way of a
    /// link beside the workspace, which leads to the home of whoever is working there.
    pub fn enter(
        &self,
        env: &mut Environment,
        scratch: &Scratch,
        workspace: &Path,
    ) -> Result<(), Error> {
        let link = workspace.with_file_name(".ap-home");
        if !link.read_link().is_ok_and(|target| target == self.path) {
            let _ = fs::remove_file(&link);
            symlink(&self.path, &link).map_err(Error::during("link the jobs' home"))?;
        }
        env.extend(self.variables.iter().cloned());
        let linked = Environment::default().with("HOME", link);
        let variables = [
            ("CARGO_HOME", "$CARGO_HOME"),
            ("PNPM_HOME", "$PNPM_HOME"),
            // Unless it is told, pnpm spurns a store from which it cannot link files.
            ("pnpm_config_store_dir", "$PNPM_HOME/store"),
        ];
        // npm warns of the name that pnpm 10 reads, so only its own projects get that.
        let for_pnpm_10 =
            uses_pnpm(workspace).then_some(("npm_config_store_dir", "$PNPM_HOME/store"));
        for (name, place) in variables.into_iter().chain(for_pnpm_10) {
            env.extend(locate(place, &linked).map(|path| (name, path)));
        }
        // Java heeds neither HOME nor TMPDIR. The user's own options come last, and so prevail.
        let ours = [self.java_options.join(" "), java_option("java.io.tmpdir", scratch.path())];
        let mut options = OsString::from(ours.join(" "));
        env.get(JAVA_OPTIONS).into_iter().for_each(|theirs| options.extend([" ".as_ref(), theirs]));
        env.set(JAVA_OPTIONS, options);
        Ok(())
    }
}

fn uses_pnpm(workspace: &Path) -> bool {
    let entries = fs::read_dir(workspace).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders = [workspace.into()].into_iter().chain(folders.map(|entry| entry.path()));
    folders.any(|folder| folder.join("pnpm-lock.yaml").exists())
}

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

fn java_option(name: &str, path: &Path) -> String {
    format!("-D{name}=\"{}\"", path.display())
}
