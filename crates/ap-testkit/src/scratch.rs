//! A throwaway project with its own home, git configuration, `PATH` and environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const GIT_CONFIG: &str = "\
[user]
\tname = Test User
\temail = test@example.com
[init]
\tdefaultBranch = main
[maintenance]
\tauto = false
";

/// A temporary folder holding `home/`, `bin/`, `tmp/` and `project/`, removed on drop.
///
/// Commands made here inherit nothing from the process that runs the tests. Every method panics
/// on failure, and relative paths are relative to the project.
pub struct Scratch {
    root: PathBuf,
    project: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _folder: TempDir,
}

impl Scratch {
    /// A project folder that is empty and not a repository.
    pub fn empty() -> Self {
        Self::named("project")
    }

    /// Like [`Scratch::empty`], with a chosen name for the project folder.
    pub fn named(name: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("ap-test-").tempdir().expect("a temp folder");
        let root = folder.path().canonicalize().expect("the temp folder exists");
        for child in ["home", "bin", "tmp", name] {
            fs::create_dir_all(root.join(child)).expect("the temp folder is writable");
        }
        let mut scratch =
            Self { project: root.join(name), root, env: BTreeMap::new(), _folder: folder };
        scratch.set_env("HOME", scratch.home());
        scratch.set_env("TMPDIR", scratch.root.join("tmp"));
        scratch.set_env("PATH", format!("{}:/usr/bin:/bin", scratch.bin().display()));
        scratch.set_env("LANG", "C.UTF-8");
        scratch.set_env("TZ", "UTC");
        scratch.set_env("GIT_CONFIG_NOSYSTEM", "1");
        scratch.write(scratch.home().join(".gitconfig"), GIT_CONFIG);
        scratch.link_program("git");
        scratch
    }

    /// A repository on `main` with one commit, which holds `README.md`.
    pub fn repo() -> Self {
        Self::repo_with(&[("README.md", "# Project\n")])
    }

    /// A repository on `main` with one commit, which holds these files.
    pub fn repo_with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::empty();
        scratch.git(&["init", "--quiet", "--template="]);
        for (path, text) in files {
            scratch.write(path, text);
        }
        scratch.commit("Start");
        scratch
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The user's checkout, where commands start.
    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The first folder on `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    /// The whole environment of this scratch's commands.
    pub fn env(&self) -> &BTreeMap<OsString, OsString> {
        &self.env
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.into(), value.as_ref().into());
    }

    pub fn remove_env(&mut self, name: &str) {
        self.env.remove(OsStr::new(name));
    }

    /// Puts one of the machine's programs on this scratch's `PATH`.
    pub fn link_program(&self, name: &str) {
        let found = which::which(name).unwrap_or_else(|_| panic!("the tests need `{name}`"));
        symlink(found, self.bin().join(name)).expect("the program is linked once");
    }

    /// A command that starts in the project, with this scratch's environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs git in the project and returns its output without the final line break.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.git_in(&self.project, args)
    }

    #[track_caller]
    pub fn git_in(&self, folder: impl AsRef<Path>, args: &[&str]) -> String {
        let mut command = self.command(self.bin().join("git"));
        stdout_of(command.current_dir(self.path(folder)).args(args))
    }

    /// Runs a shell script that must succeed and returns its output without the final line break.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.sh_in(&self.project, script)
    }

    #[track_caller]
    pub fn sh_in(&self, folder: impl AsRef<Path>, script: &str) -> String {
        stdout_of(self.command("/bin/sh").current_dir(self.path(folder)).args(["-ec", script]))
    }

    /// Commits everything in the project and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Writes a file, making the folders above it.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("a new folder");
        fs::write(path, contents).expect("the file is writable");
    }

    /// Writes an executable `sh` script and returns its full path.
    #[track_caller]
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.path(path);
        self.write(&path, "");
        // A child writes it: a descriptor opened here would leak into other threads' forks for a
        // moment, and running the script would then fail with "text file busy".
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#;
        stdout_of(self.command("/bin/sh").args(["-c", write]).arg(&path).arg(body));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).expect("our own file");
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{:?} failed:\n{stdout}{stderr}", command.get_args());
    stdout.trim_end_matches('\n').to_owned()
}
