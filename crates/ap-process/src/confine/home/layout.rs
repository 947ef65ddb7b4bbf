//! What a jobs' home holds: which of its entries lead to the user's, and which are its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::Occupant;
use crate::confine::places::{self, locate};
use crate::{Environment, real_path};

/// Folders in which any tool may add something, beside what the user has there.
#[rustfmt::skip]
const EXTENDED: &[&str] = &[
    "~", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "~/.local/bin", "~/Library/Application Support",
    "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools", "$CARGO_HOME/bin", "$GOPATH/bin",
];

/// Folders that start empty, whatever the user has there.
#[rustfmt::skip]
const OWN: &[&str] = &[
    "$XDG_CACHE_HOME", "$PLATFORM_CACHE", "$XDG_STATE_HOME", "~/Library/Logs", "$PRE_COMMIT_HOME", "$PNPM_HOME",
    "$CARGO_HOME", "$GOPATH", "$GRADLE_USER_HOME", "~/.m2", "$XDG_CONFIG_HOME/configstore",
    "$XDG_DATA_HOME/virtualenv", "$XDG_DATA_HOME/virtualenvs", "$XDG_DATA_HOME/hatch", "~/.bundle/cache",
    "~/.gem/specs", "~/.composer/cache",
];

/// The user's settings and programs within [`OWN`].
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "$CARGO_HOME/bin", "$CARGO_HOME/env", "$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml",
    "$GOPATH/bin", "$GOPATH/src", "$GRADLE_USER_HOME/gradle.properties", "$GRADLE_USER_HOME/init.d",
    "$GRADLE_USER_HOME/init.gradle", "~/.m2/settings.xml", "~/.m2/settings-security.xml", "~/.m2/toolchains.xml",
    "$XDG_STATE_HOME/nix", "$XDG_STATE_HOME/mise",
];

/// Cargo also finds these by looking above the workspace, and would then apply them twice.
const CARGO_SETTINGS: &[&str] = &["$CARGO_HOME/config", "$CARGO_HOME/config.toml"];

/// Browsers and models that a user installs into a cache, and that no tool fetches again unasked.
#[rustfmt::skip]
const INSTALLED_IN_CACHES: &[&str] = &[
    "$PLATFORM_CACHE/ms-playwright", "$PLATFORM_CACHE/Cypress", "$XDG_CACHE_HOME/puppeteer",
    "$XDG_CACHE_HOME/huggingface/hub", "$XDG_CACHE_HOME/torch/hub/checkpoints",
];

/// The variables that would lead a tool out of its home folder. Each comes after those that its
/// default depends on.
#[rustfmt::skip]
pub(super) const MOVED_VARIABLES: &[&str] = &[
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "BUN_INSTALL", "BUN_INSTALL_CACHE_DIR",
    "CARGO_HOME", "COREPACK_HOME", "DENO_DIR", "GOCACHE", "GOPATH", "GOMODCACHE", "GRADLE_USER_HOME",
    "NPM_CONFIG_CACHE", "npm_config_cache", "PIP_CACHE_DIR", "PNPM_HOME", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME",
    "UV_CACHE_DIR", "YARN_CACHE_FOLDER",
];

#[derive(Debug)]
pub(super) enum Entry {
    /// Leads to this path of the user's. The kernel judges a write by where it leads.
    Link(PathBuf),
    /// Jobs can add to it.
    Folder(BTreeMap<OsString, Entry>),
    /// A package cache, which its tool makes and fills.
    Cache,
}

pub(super) struct Layout {
    pub root: Entry,
    /// The user's caches that are linked and writable.
    pub shared: Vec<PathBuf>,
}

impl Layout {
    /// `named` are the paths that the user has opened to jobs, which jobs must find as they are.
    pub fn of(home: &Path, occupant: Occupant, user: &Environment, named: &[PathBuf]) -> Self {
        let defaults = Environment::default().with("HOME", "/");
        let within = |place: &str| locate(place, &defaults).unwrap_or_default();
        let existing = |place: &str| locate(place, user).filter(|path| path.exists());
        let users_home = user.path("HOME").unwrap_or_default();
        let mut root = Entry::Link(users_home.clone());

        for name in MOVED_VARIABLES {
            if let Some(path) = user.path(name) {
                root.put(&within(&format!("${name}")), Entry::Link(path));
            }
        }
        OWN.iter().for_each(|place| root.put(&within(place), Entry::Folder(BTreeMap::new())));
        let caches = places::CACHES.iter().flat_map(|(_, places)| *places);
        let caches: Vec<&str> = caches.map(|place| place.trim_end_matches('!')).collect();
        caches.iter().for_each(|place| root.put(&within(place), Entry::Cache));

        let finds_cargos_settings = existing("$CARGO_HOME").is_some_and(|cargo| {
            cargo.ends_with(".cargo") && cargo.parent().is_some_and(|it| home.starts_with(it))
        });
        let cargos_settings = if finds_cargos_settings { &[] } else { CARGO_SETTINGS };
        let shared = if occupant == Occupant::Commands { &caches } else { places::ARCHIVES };
        for place in [KEPT, cargos_settings, INSTALLED_IN_CACHES, shared].concat() {
            existing(place)
                .into_iter()
                .for_each(|path| root.put(&within(place), Entry::Link(path)));
        }
        for place in [EXTENDED, INSTALLED_IN_CACHES].concat() {
            root.folder_at(&within(place));
        }
        for path in named.iter().filter(|path| path.exists()) {
            if let Ok(inner) = path.strip_prefix(&users_home) {
                root.put(inner, Entry::Link(path.clone()));
            }
        }
        let shared = shared.iter().filter_map(|place| existing(place)).chain(pnpms_locks(user));
        Self { root, shared: shared.map(|path| real_path(&path)).collect() }
    }
}

/// pnpm 12 locks its store in a folder of `/tmp`, which a job without mounts could not make.
fn pnpms_locks(user: &Environment) -> Option<PathBuf> {
    let id = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/tmp/pnpm-store-operation-locks-{id}"));
    if ["pnpm", "corepack"].iter().any(|name| user.find_program(name).is_some()) {
        let _ = fs::DirBuilder::new().mode(0o700).create(&folder);
    }
    folder.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == id).then_some(folder)
}

impl Entry {
    pub fn holds_a_link(&self) -> bool {
        match self {
            Self::Link(_) => true,
            Self::Folder(entries) => entries.values().any(Self::holds_a_link),
            Self::Cache => false,
        }
    }

    fn put(&mut self, path: &Path, entry: Self) {
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            self.folder_at(folder).insert(name.into(), entry);
        }
    }

    /// Each link on the way becomes a folder of links, so that one entry can differ from the user's.
    fn folder_at(&mut self, path: &Path) -> &mut BTreeMap<OsString, Self> {
        let names = path.iter().filter(|name| *name != "/");
        names.fold(self.as_folder(), |entries, name| {
            entries.entry(name.into()).or_insert(Self::Cache).as_folder()
        })
    }

    fn as_folder(&mut self) -> &mut BTreeMap<OsString, Self> {
        match self {
            Self::Folder(entries) => return entries,
            Self::Cache => *self = Self::Folder(BTreeMap::new()),
            Self::Link(folder) => {
                let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                let links = entries.map(|entry| (entry.file_name(), Self::Link(entry.path())));
                *self = Self::Folder(links.filter(|(name, _)| !is_bookkeeping(name)).collect());
            }
        }
        self.as_folder()
    }
}

/// A tool that adds to a folder has to write these too.
fn is_bookkeeping(name: &OsStr) -> bool {
    [".lock", ".locks", ".links", ".temp", ".tmp"].iter().any(|it| name == *it)
}
