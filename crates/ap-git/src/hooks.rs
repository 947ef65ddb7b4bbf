//! Finding the user's commit hooks and preparing a workspace for them. The caller runs them.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Access, access};

use crate::command::{path, records, text};
use crate::commit::storable_message;
use crate::error::{At, Result};
use crate::files;
use crate::repository::Repository;
use crate::workspace::{Snapshot, Workspace};

const PRE_COMMIT: &str = "pre-commit";
const COMMIT_MSG: &str = "commit-msg";
const MESSAGE_FILE: &str = ".git/COMMIT_EDITMSG";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// `pre-commit` or `commit-msg`.
    pub name: &'static str,
    /// The user's own copy.
    pub path: PathBuf,
    /// Its place within any checkout, if `core.hooksPath` is relative.
    in_checkout: Option<PathBuf>,
}

/// How to run a hook as `git commit` would. Any exit code but 0 rejects the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookCommand {
    pub name: &'static str,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The workspace's top level, also when the project is a subfolder.
    pub folder: PathBuf,
    /// To be added to a gate's environment.
    pub env: Vec<(String, String)>,
}

impl Repository {
    /// The executable `pre-commit` and `commit-msg` hooks, in the order in which git runs them.
    pub fn hooks(&self) -> Result<Vec<Hook>> {
        let folder = self.hooks_folder()?;
        let stays_inside = folder.components().all(|part| {
            part == Component::CurDir || matches!(part, Component::Normal(name) if name != ".git")
        });
        let hooks = [PRE_COMMIT, COMMIT_MSG].map(|name| Hook {
            name,
            path: self.top().join(&folder).join(name),
            in_checkout: stays_inside.then(|| folder.join(name)),
        });
        Ok(hooks.into_iter().filter(|hook| is_executable(&hook.path)).collect())
    }

    fn hooks_folder(&self) -> Result<PathBuf> {
        match self.setting("core.hookspath") {
            None => Ok(self.common_dir().join("hooks")),
            Some("") => Ok("/dev/null".into()),
            // Git expands `~`.
            Some(_) => {
                let query = ["config", "--type=path", "core.hooksPath"];
                self.git.bare_call(self.top(), &[], &query).line().map(PathBuf::from)
            }
        }
    }
}

impl Workspace {
    /// Puts the workspace where a user is on typing `git commit`: the snapshot's files, its change
    /// staged in the private `.git`, and the message written. Returns the commands to run in turn,
    /// confined, with the workspace writable. Without hooks it does nothing.
    pub fn prepare_hooks(&self, snapshot: &Snapshot, message: &str) -> Result<Vec<HookCommand>> {
        let hooks = self.repo.hooks()?;
        if let Some(first) = hooks.first() {
            self.stage(snapshot)?;
            files::write(&self.files().join(MESSAGE_FILE), storable_message(message))?;
            if let Some(folder) = first.in_checkout.as_deref().and_then(Path::parent) {
                self.copy_ignored_files(folder)?;
            }
        }
        Ok(hooks.iter().map(|hook| self.hook_command(hook)).collect())
    }

    /// The message as the hooks left it: a `commit-msg` hook may add to it, as Gerrit's does.
    pub fn message_after_hooks(&self) -> Result<Option<String>> {
        let file = self.files().join(MESSAGE_FILE);
        if !file.is_file() || !file.canonicalize().is_ok_and(|real| real == file) {
            return Ok(None);
        }
        Ok(Some(text(&fs::read(&file).at(&file)?)))
    }

    /// Hook managers such as husky generate their entry points, so no commit has them. They are
    /// copied afresh each time, since no diff would show that an agent had changed them.
    fn copy_ignored_files(&self, folder: &Path) -> Result<()> {
        if folder.components().all(|part| part == Component::CurDir) {
            return Ok(());
        }
        let query = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
        let call = self.repo.call(&query).env("GIT_LITERAL_PATHSPECS", "1");
        let listing = call.args([folder]).bytes()?;
        for file in records(&listing).map(path) {
            let (source, copy) = (self.repo.top().join(file), self.files().join(file));
            if source.is_file() {
                files::make_real_folder(self.files(), file.parent().unwrap_or(folder))?;
                files::remove(&copy)?;
                fs::copy(&source, &copy).at(&source)?;
            }
        }
        Ok(())
    }

    fn hook_command(&self, hook: &Hook) -> HookCommand {
        // The workspace's copy finds the workspace's files beside it. If the change deleted or
        // disabled that copy, the user's own still runs.
        let local = hook.in_checkout.as_ref().map(|path| self.files().join(path));
        let local = local.filter(|path| is_executable(path));
        // Through a shell, which like git also runs a script that lacks a `#!` line.
        let mut args: Vec<OsString> = vec!["-c".into(), r#""$0" "$@""#.into()];
        args.push(local.unwrap_or_else(|| hook.path.clone()).into());
        args.extend((hook.name == COMMIT_MSG).then(|| MESSAGE_FILE.into()));
        let env = [("GIT_EDITOR", ":"), ("GIT_INDEX_FILE", ".git/index")];
        HookCommand {
            name: hook.name,
            program: "/bin/sh".into(),
            args,
            folder: self.files().to_owned(),
            env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        }
    }
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}
