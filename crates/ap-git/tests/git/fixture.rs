//! A scratch project with a repository handle and one workspace.

use std::ops::Deref;
use std::path::PathBuf;

use ap_git::{Commit, Git, Repository, RunBranch, Snapshot, Stacked, Workspace};
use ap_testkit::Scratch;

pub const NOTHING: &[&str] = &[];

pub struct Fixture {
    pub scratch: Scratch,
    pub repo: Repository,
    pub workspace: Workspace,
    /// The commit that a run would start from.
    pub start: String,
}

impl Deref for Fixture {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

pub fn discover(scratch: &Scratch, folder: &str) -> ap_git::Result<Repository> {
    Repository::discover(&Git::new(scratch.env()), &scratch.path(folder))
}

impl Fixture {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::of(Scratch::repo_with(files), "")
    }

    pub fn new() -> Self {
        Self::with(&[("a.txt", "one\n"), ("src/b.txt", "two\n"), (".gitignore", "target/\n.env\n")])
    }

    /// Takes `folder` of a prepared scratch as the project.
    pub fn of(scratch: Scratch, folder: &str) -> Self {
        let repo = discover(&scratch, folder).unwrap();
        let workspace = Workspace::open(&repo, &scratch.home().join("work space")).unwrap();
        let start = repo.starting_commit().unwrap();
        Self { scratch, repo, workspace, start }
    }

    /// Runs a script in the workspace, as an agent would.
    #[track_caller]
    pub fn agent(&self, script: &str) -> String {
        self.sh_in(self.workspace.project_dir(), script)
    }

    pub fn file(&self, path: &str) -> PathBuf {
        self.workspace.files().join(path)
    }

    /// Resets the workspace to `base`, runs a script there and takes a snapshot.
    #[track_caller]
    pub fn attempt(&self, base: &str, script: &str) -> Snapshot {
        self.workspace.reset(base, None).unwrap();
        self.agent(script);
        self.workspace.snapshot(base, NOTHING).unwrap()
    }

    /// The paths that a script changes, starting from the first commit.
    #[track_caller]
    pub fn changed_by(&self, script: &str) -> Vec<String> {
        self.changed(&self.attempt(&self.start, script))
    }

    pub fn changed(&self, snapshot: &Snapshot) -> Vec<String> {
        self.repo.changed_paths(&snapshot.base, &snapshot.commit).unwrap()
    }

    /// A commit on `tip` with what a script changes, ready to land.
    #[track_caller]
    pub fn task(&self, tip: &str, script: &str) -> String {
        let stacked =
            self.repo.stack(tip, &[(&self.attempt(tip, script), "A task", None)]).unwrap();
        committed(&stacked[0]).id.clone()
    }

    /// The branch `ap/work` of the run `r1`, started.
    pub fn branch(&self) -> RunBranch {
        let branch = self.repo.run_branch("r1", "ap/work");
        branch.create(&self.start).unwrap();
        branch
    }

    #[track_caller]
    pub fn id(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision])
    }

    #[track_caller]
    pub fn show(&self, commit: &str, path: &str) -> String {
        String::from_utf8(self.repo.read_file(commit, path).unwrap().unwrap()).unwrap()
    }

    /// Checksums of everything of the user's: all but objects, ap's refs and the run's branch.
    pub fn users_state(&self) -> String {
        self.sh("find . -type f ! -path './.git/objects/*' ! -path './.git/ap-view/*' \
             ! -path '*/refs/ap/*' ! -path '*/refs/heads/ap/*' -exec cksum {} + | sort")
    }
}

#[track_caller]
pub fn committed(stacked: &Stacked) -> &Commit {
    match stacked {
        Stacked::Committed(commit) => commit,
        other => panic!("not committed: {other:?}"),
    }
}
