//! What can go wrong, each with its cause and, where there is one, the next step.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git could not be started ({0}); install git 2.39 or later and put it on PATH")]
    NoGit(io::Error),
    #[error("git {0} is too old; install git 2.39 or later")]
    OldGit(String),
    #[error("{} is not in a git repository; run `git init` there and commit your files, or start in an empty folder", .0.display())]
    NotARepository(PathBuf),
    #[error("{} has no checked-out files; start from a clone that has them", .0.display())]
    NoCheckout(PathBuf),
    #[error(
        "git does not know who you are; run `git config --global user.name \"Your Name\"` and \
         `git config --global user.email you@example.com`"
    )]
    NoIdentity,
    #[error(
        "commit.gpgsign is on, but git could not sign without asking: {0}\nUnlock the key in \
         gpg-agent or ssh-agent, or run `git config commit.gpgsign false`"
    )]
    Signing(String),
    #[error(
        "a git filter failed on the workspace's files: {0}\nMend the filter (for LFS: install \
         git-lfs and run `git lfs fetch`)"
    )]
    Filter(String),
    #[error(
        "your clone of the submodule {path} lacks commit {commit}; run \
         `git submodule update --init --recursive`"
    )]
    SubmoduleCommitMissing { path: String, commit: String },
    #[error("{} is not a workspace of ap, so it was left alone; move it away", .0.display())]
    NotAWorkspace(PathBuf),
    #[error("the workspace {} would be inside the project; set AP_HOME to a folder outside it", .0.display())]
    WorkspaceInsideProject(PathBuf),
    #[error("{reference} already holds other work ({commit}); choose another name")]
    PinTaken { reference: String, commit: String },
    #[error("{0} does not exist in this repository")]
    Missing(String),
    /// The branch is no longer where the caller saw it: adopt, stack again and land again.
    #[error("the branch {branch} has moved to {now}")]
    Moved { branch: String, now: String },
    #[error(
        "your commits on {branch} conflict with the run's work in {}; on that branch, run \
         `git merge {tip}` and resolve the conflict", .paths.join(", ")
    )]
    AdoptConflict { branch: String, tip: String, paths: Vec<String> },
    #[error(
        "you have rewritten {branch}, and work that landed meanwhile conflicts with it in {}; on that \
         branch, run `git cherry-pick {commits}` and resolve the conflict", .paths.join(", ")
    )]
    ReplayConflict { branch: String, commits: String, paths: Vec<String> },
    #[error("there is already a branch {0}")]
    BranchTaken(String),
    #[error(
        "your checkout moved while the merge was being tested, so nothing was changed; merge again"
    )]
    CheckoutMoved,
    #[error(
        "{branch} conflicts with your commits in {}, so nothing was changed; have an agent \
         resolve it with `ap sync`, or run `git merge {tip}` and do so yourself", .paths.join(", ")
    )]
    MergeConflict { branch: String, tip: String, paths: Vec<String> },
    #[error(
        "merging would overwrite your uncommitted work in {}, so nothing was changed; commit it \
         or move it away, then merge again", .paths.join(", ")
    )]
    LocalChanges { paths: Vec<String> },
    #[error("a {0} is in progress in your checkout; finish or abort it, then try again")]
    CheckoutBusy(&'static str),
    #[error(
        "there is no clear remote to push to; run `git remote add origin URL`, or name one with \
         `git config remote.pushDefault NAME`"
    )]
    NoRemote,
    #[error(
        "{branch} on {remote} has commits that ap did not push, so it was left as it is. Fetch \
         them and add those that you want to your {branch}, for example with `git cherry-pick`. If \
         the branch has been rewritten, push it once yourself with `git push --force-with-lease \
         {remote} {branch}`"
    )]
    RemoteHasOtherWork { remote: String, branch: String },
    #[error(
        "`git {command}` was stopped after {seconds} s; see whether a filter, a signing program \
         or a remote is waiting for an answer"
    )]
    TimedOut { command: String, seconds: u64 },
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("`git {0}` printed something that ap cannot read")]
    Unreadable(&'static str),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
