//! A run at one moment.

use ap_core::{Job, Run, TaskStatus};
use jiff::Timestamp;

use crate::report::Spent;
use crate::words::{counted, dollars};

/// A run, with the facts that its stored state cannot hold.
#[derive(Clone, Copy)]
pub struct RunView<'a> {
    pub run: &'a Run,
    pub runner_is_alive: bool,
    pub now: Timestamp,
    pub branch: BranchFacts,
}

/// How the run stands to the user's own branch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct BranchFacts {
    /// The user's branch has all that has landed.
    pub is_merged: bool,
    /// Set if the starting branch has moved, to the number of its commits that the run lacks.
    pub new_commits: Option<usize>,
}

impl BranchFacts {
    /// As far as the state tells, without asking git.
    pub fn stored(run: &Run) -> Self {
        Self {
            is_merged: run.ending.delivery == Some(ap_core::Delivery::Merged),
            new_commits: None,
        }
    }
}

/// What sort of news something is. Each surface picks its own colour and shape for a tone.
///
/// The tones are in the order in which they deserve the user's eye.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tone {
    Asks,
    Bad,
    Busy,
    Idle,
    Off,
    /// Completed, but on no Reviewer's word.
    Unreviewed,
    Good,
}

impl<'a> RunView<'a> {
    /// The jobs that a dead runner left in the state are not running.
    pub fn running_jobs(self) -> impl Iterator<Item = &'a Job> {
        self.run.jobs.iter().filter(move |job| self.runner_is_alive && !job.stale)
    }

    /// Such as `1 of 3 tasks completed`. It is `None` while there is no plan.
    pub fn progress(self) -> Option<String> {
        (!self.run.tasks.is_empty()).then(|| progress(self.run))
    }

    /// Says that the starting branch has moved, if it has and nothing is being done about it.
    pub fn starting_branch_news(self) -> Option<String> {
        let is_syncing = self.run.rewrite.as_ref().is_some_and(|rewrite| rewrite.onto.is_some());
        let name = self.run.starting_branch().filter(|_| !is_syncing && !self.branch.is_merged)?;
        Some(match self.branch.new_commits? {
            0 => {
                format!("the branch {name} has moved: it has lost commits that the run is built on")
            }
            count => {
                format!(
                    "the branch {name} has moved: it has {} that the run lacks",
                    counted(count, "commit")
                )
            }
        })
    }

    /// What the jobs that have ended have spent.
    pub fn spent(self) -> Spent {
        self.run.ledger.iter().collect()
    }

    /// Such as `$1.42 of $50.00`. It is `None` while no agent has reported a cost.
    pub fn cost_against_cap(self, spent: &Spent) -> Option<String> {
        let cap = self.run.settings.max_cost_usd.map(|cap| format!(" of {}", dollars(cap)));
        Some(spent.known_cost()? + &cap.unwrap_or_default())
    }
}

pub(crate) fn progress(run: &Run) -> String {
    let (done, all) = (run.count(TaskStatus::Completed), counted(run.tasks.len(), "task"));
    format!("{done} of {all} completed")
}
