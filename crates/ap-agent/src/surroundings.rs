//! The date and the state of the repository.
//!
//! These change, so they cannot be in the system prompt, which providers cache. They are told in
//! the history, before the first prompt and again before any prompt that finds them changed.

use std::time::Duration;

use ap_process::Access;
use jiff::ZonedDateTime;

use crate::commands::USUAL_TIMEOUT;
use crate::process::Process;
use crate::session::Session;

/// In a huge repository the first request is not held up for longer than this.
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_STATUS_LINES: usize = 20;
const STATUS: [&str; 6] =
    ["--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--short", "--branch"];
/// Shows new files too. A repository with no commit is compared with the empty tree.
const UNCOMMITTED_DIFF: &str = r#"
cd "$(git rev-parse --show-toplevel)" || exit
base=$(git rev-parse -q --verify HEAD || git hash-object -t tree /dev/null)
git --no-optional-locks diff --no-ext-diff --no-color "$base" -- || exit
git ls-files -z --others --exclude-standard |
  xargs -0 -n 1 sh -c '[ $# = 0 ] || git diff --no-ext-diff --no-color --no-index -- /dev/null "$1"; :' sh
"#;

impl Session {
    pub(crate) fn is_in_repository(&self) -> bool {
        self.shared.places.project.join(".git").exists()
    }

    pub(crate) async fn announce_surroundings(&self) {
        let mut text = format!("Today is {}.", ZonedDateTime::now().strftime("%A, %Y-%m-%d"));
        if !self.is_in_repository() {
            text += " The working folder is not in a git repository.";
        } else if let Some(status) = self.git_status().await {
            text += &describe_status(&status);
        }
        if self.notes.borrow_mut().surroundings.replace(text.clone()).as_ref() != Some(&text) {
            self.remind(text);
        }
    }

    /// Git runs confined, since a repository's own configuration can name programs for it to run.
    async fn git_status(&self) -> Option<String> {
        let git = self.shared.sandbox.spec("git", Access::Read, &[]).args(STATUS);
        let process = Process::start(git.total_timeout(STATUS_TIMEOUT));
        process.wait().await.ok()?.success().then(|| process.printed.take())
    }

    /// Returns what differs from the last commit, as a unified diff.
    pub(crate) async fn uncommitted_diff(&self) -> Result<String, String> {
        let git = self.shared.sandbox.shell(UNCOMMITTED_DIFF, Access::Read, &[]);
        let process = Process::start(git.total_timeout(USUAL_TIMEOUT));
        let succeeded = process.wait().await?.success();
        if succeeded { Ok(process.printed.take()) } else { Err(process.printed.take()) }
    }
}

fn describe_status(status: &str) -> String {
    // Git's warnings come before the line with the branch.
    let mut lines = status.lines().skip_while(|line| !line.starts_with("## "));
    let Some(branch) = lines.next().and_then(|line| line.strip_prefix("## ")) else {
        return String::new();
    };
    let changes: Vec<_> = lines.collect();
    let shown = changes[..changes.len().min(MOST_STATUS_LINES)].join("\n");
    match changes.len() {
        0 => format!("\nGit branch: {branch}\nGit status: clean"),
        1..=MOST_STATUS_LINES => format!("\nGit branch: {branch}\nGit status:\n{shown}"),
        all => format!("\nGit branch: {branch}\nGit status ({all} paths in all):\n{shown}"),
    }
}
