//! The variables that a job gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Scratch, real_path, registries};

/// Ways into the user's session: key agents, the desktop, the terminal.
#[rustfmt::skip]
const SESSION: &[&str] = &[
    "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "SSH_TTY", "GIT_ASKPASS", "SUDO_ASKPASS", "GPG_AGENT_INFO",
    "GPG_TTY", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "TMUX_PANE", "STY", "VSCODE_IPC_HOOK_CLI", "VSCODE_GIT_IPC_HANDLE",
    "BW_SESSION",
];

/// These would point a job at the user's repository or Python environment in place of its
/// workspace.
#[rustfmt::skip]
const CHECKOUT: &[&str] = &[
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE", "GIT_QUARANTINE_PATH", "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "UV_PROJECT_ENVIRONMENT",
    "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PWD", "OLDPWD",
];

const SEARCH_PATHS: &[&str] = &["PATH", "PYTHONPATH", "NODE_PATH"];

/// Secret as a whole word of a name: `API_KEY`, but not `KEYBOARD`.
const SECRET_WORDS: &[&str] =
    &["KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "WEBHOOK", "CREDS"];

/// Secret at the end of a word too: `PGPASSWORD`, but not `TOKENIZERS_PARALLELISM`.
const SECRET_ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
];

/// Whether a variable's name suggests that its value is a secret.
pub fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let secret = |word: &str| {
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    // Git fails if one of its numbered settings is missing.
    let harmless = ["PWD", "COREPACK_INTEGRITY_KEYS"].contains(&name.as_str())
        || name.starts_with("GIT_CONFIG_KEY_");
    !harmless
        && (name.starts_with("OP_SESSION_")
            || name.split(|c: char| !c.is_ascii_alphabetic()).any(secret))
}

/// Whether a variable's name is among `patterns`, in which `NAME_*` stands for a prefix.
pub fn matches_any(name: &str, patterns: &[impl AsRef<str>]) -> bool {
    patterns.iter().map(AsRef::as_ref).any(|pattern| {
        pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
    })
}

/// What [`Environment::for_job`] needs to know.
#[derive(Clone, Debug, Default)]
pub struct Scrub {
    /// Names that pass whatever they look like: the agent's own, and `sandbox.pass_env`. `NAME_*`
    /// matches a prefix.
    pub keep: Vec<String>,
    /// The user's checkout, which must not be on any search path.
    pub checkout: Option<PathBuf>,
    /// An approved `setup` command, which gets the package managers' tokens.
    pub setup: bool,
}

impl Scrub {
    fn keeps(&self, name: &str) -> bool {
        matches_any(name, &self.keep)
    }

    /// The value that the job gets, if any.
    fn filter(&self, name: &str, value: &OsStr) -> Option<OsString> {
        let for_packages = registries::is_package_variable(name);
        if self.keeps(name) || (self.setup && for_packages) {
            return Some(value.into());
        }
        if SESSION.contains(&name) || CHECKOUT.contains(&name) || looks_secret(name) {
            return None;
        }
        if SEARCH_PATHS.contains(&name) {
            return self.outside_checkout(value);
        }
        let text = value.to_string_lossy();
        // Without its proxy a job has no network at all.
        if name.to_ascii_uppercase().ends_with("_PROXY") {
            Some(value.into())
        } else if for_packages {
            Some(registries::without_logins(&text).into())
        } else {
            (!registries::holds_password(&text)).then(|| value.into())
        }
    }

    fn outside_checkout(&self, search_path: &OsStr) -> Option<OsString> {
        let Some(checkout) = &self.checkout else { return Some(search_path.into()) };
        let real_checkout = real_path(checkout);
        // A relative entry starts at the job's folder, not at ours.
        let inside = |entry: &Path| {
            entry.is_absolute()
                && (entry.starts_with(checkout) || real_path(entry).starts_with(&real_checkout))
        };
        let outside =
            std::env::join_paths(std::env::split_paths(search_path).filter(|entry| !inside(entry)));
        outside.ok().filter(|joined| !joined.is_empty())
    }
}

/// A complete set of variables. Its `Debug` form shows names alone.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    /// What [`for_job`](Self::for_job) made this from. The variables that it dropped or replaced
    /// may name the very files that a policy has to hide.
    unscrubbed: Option<Arc<Self>>,
}

impl Environment {
    /// This process's own.
    pub fn inherited() -> Self {
        std::env::vars_os().collect()
    }

    /// What a job may see of this environment, with its own `TMPDIR` and `PORT`.
    pub fn for_job(&self, scratch: &Scratch, scrub: &Scrub) -> Result<Self, Error> {
        let kept = self.iter().filter_map(|(name, value)| {
            Some((name, scrub.filter(&name.to_string_lossy(), value)?))
        });
        let mut env: Self = kept.collect();
        env.unscrubbed = Some(Arc::new(self.clone()));
        env.extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name, scratch.path())));
        // These two programs ignore TMPDIR: zsh for here-documents, and Chromium for its profile.
        env.set("TMPPREFIX", scratch.path().join("zsh"));
        env.set("CHROME_CONFIG_HOME", scratch.path().join("chromium"));
        env.set("PORT", scratch.port().to_string());
        if !scrub.setup {
            registries::share_npm_settings(&mut env, scratch)
                .map_err(Error::during("copy npm's settings"))?;
        }
        Ok(env)
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.variables.get(name.as_ref()).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().into(), value.as_ref().into());
    }

    #[must_use]
    pub fn with(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.set(name, value);
        self
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        self.variables.remove(name.as_ref());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// For a path that no shell reads: a leading `~/` becomes this HOME.
    pub fn expand_home(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), self.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => path.into(),
        }
    }

    /// Looks a bare name up on this PATH.
    pub fn find_program(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let folders = std::env::join_paths(self.path_folders()).ok()?;
        which::which_in_global(name, Some(folders)).ok()?.next()
    }

    /// Relative entries are left out: they would find whatever an agent has put in its workspace.
    pub(crate) fn path_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.get("PATH").unwrap_or("/usr/bin:/bin".as_ref()))
            .filter(|entry| entry.is_absolute())
    }

    /// This environment, then those that it was made from.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |env| env.unscrubbed.as_deref())
    }

    /// Says where the user's session bus is, which cron and some remote logins leave unsaid.
    pub(crate) fn with_session(self) -> Self {
        let usual = PathBuf::from(format!("/run/user/{}", rustix::process::getuid().as_raw()));
        if self.get("XDG_RUNTIME_DIR").is_none() && usual.is_dir() {
            self.with("XDG_RUNTIME_DIR", usual)
        } else {
            self
        }
    }

    /// A variable that holds an absolute path.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

impl<K: AsRef<OsStr>, V: AsRef<OsStr>> Extend<(K, V)> for Environment {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, variables: I) {
        variables.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl<K: AsRef<OsStr>, V: AsRef<OsStr>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let mut env = Self::default();
        env.extend(variables);
        env
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.variables.keys()).finish()
    }
}
