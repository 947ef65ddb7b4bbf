//! The commands that make sense next. Each is given as the arguments to `ap`.

use ap_core::{Pause, Phase, Task, TaskStatus};
use ap_files::text::shortened;

use crate::{RunView, Standing};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NextStep {
    pub arguments: String,
    pub purpose: &'static str,
}

fn step(arguments: impl Into<String>, purpose: &'static str) -> NextStep {
    NextStep { arguments: arguments.into(), purpose }
}

impl RunView<'_> {
    /// The one command that the run calls for, where there is no room for more. It is `None` if
    /// the run has completed or goes on by itself.
    pub fn pressing_step(self) -> Option<&'static str> {
        match (self.standing(), self.run.pause) {
            (Standing::Completed, _) => None,
            (Standing::EndedUndone | Standing::EndedByUser, _) => Some("report"),
            (_, Some(pause)) => Some(way_on(pause)),
            (Standing::AwaitingApproval | Standing::NeedsUser, _) => Some("interact"),
            _ if !self.runner_is_alive => Some("resume"),
            _ => (!self.run.questions.is_empty()).then_some("interact"),
        }
    }

    /// How to answer the first open question, with each answer that it takes.
    pub fn answering_step(self) -> Option<String> {
        let (question, others) = self.run.questions.split_first()?;
        let which = if others.is_empty() { String::new() } else { format!(" -q {}", question.id) };
        let flags: Vec<_> = question.actions.iter().map(|it| format!("--{}", it.name())).collect();
        Some(format!("interact{which} [{}] [TEXT]", flags.join("|")))
    }

    /// Every useful command other than [`Self::answering_step`].
    pub fn next_steps(self) -> Vec<NextStep> {
        let mut steps = match self.run.phase {
            Phase::Ended => return self.steps_after_the_end(),
            Phase::Approval => vec![
                step("interact --approve", "start building"),
                step("interact \"COMMENT\"", "have the plan revised"),
                step("plan show", "read it in full; `ap plan edit` changes it"),
            ],
            _ => Vec::new(),
        };
        if let Some(task) = self.run.questions.first().and_then(|question| question.task()) {
            steps.push(step(
                format!("open {task}"),
                "work on its files yourself, then answer --done",
            ));
        }
        if self.run.phase == Phase::Approval && self.run.open_revision.is_some() {
            steps.push(step("interact --skip", "take the revision back"));
        }
        steps.extend(self.syncing_step());
        steps.extend(match (self.standing(), self.run.pause) {
            (_, Some(pause)) => Some(step(way_on(pause), "go on")),
            (Standing::AwaitingApproval | Standing::NeedsUser, _) => None,
            _ if self.runner_is_alive => Some(step("resume", "watch it; `ap kill` pauses it")),
            _ => Some(step("resume", "go on; nothing is running it")),
        });
        steps
    }

    /// For a run that has ended, where the next goal of the queue becomes the current run.
    pub fn steps_once_replaced(self) -> Vec<NextStep> {
        let mut steps = self.steps_after_the_end();
        steps.retain(|step| ["report", "diff", "merge"].contains(&step.arguments.as_str()));
        steps.iter_mut().for_each(|step| step.arguments += &format!(" --run {}", self.run.id));
        steps
    }

    fn steps_after_the_end(self) -> Vec<NextStep> {
        let run = self.run;
        if run.tasks.is_empty() || run.ending.aborted && run.tip == run.base {
            return vec![step("setup \"GOAL\"", "start a new run")];
        }
        let mut steps = vec![step("report", "see what was done, and where to look first")];
        if run.tip != run.base {
            steps.push(step("diff", "see what changed"));
        }
        let stuck = |task: &&Task| matches!(task.status, TaskStatus::Failed | TaskStatus::Skipped);
        if let Some(task) = run.tasks.iter().find(stuck).filter(|_| !run.ending.aborted) {
            steps.push(step(format!("interact --task {} --retry", task.id()), "try it again"));
        }
        steps.push(step("revise \"TEXT\"", "have something changed or added"));
        steps.extend(self.syncing_step().filter(|_| run.tip != run.base));
        if self.awaits_merging() {
            steps.push(step("merge", "bring it into your branch; or `ap pr`"));
        } else if self.branch.is_merged {
            steps.push(step("setup \"GOAL\"", "start a new run"));
        }
        steps
    }

    fn syncing_step(self) -> Option<NextStep> {
        self.starting_branch_news().map(|_| step("sync", "rebase it onto the newer commits"))
    }

    pub fn awaits_merging(self) -> bool {
        self.standing() == Standing::Completed
            && !self.branch.is_merged
            && self.run.tip != self.run.base
    }
}

/// For the user who starts a new run while this one is not merged.
pub fn unmerged_text(run: &ap_core::Run) -> String {
    let (title, branch) = (shortened(run.title(), 80), run.branch.as_deref().unwrap_or_default());
    format!(
        "The last run, \"{title}\" on {branch}, is not merged, so a new run begins without its work"
    )
}

/// The command that ends the pause.
pub(crate) fn way_on(pause: Pause) -> &'static str {
    match pause {
        Pause::CostCap => "resume --max-cost USD",
        Pause::TimeCap => "resume --max-time DURATION",
        Pause::User | Pause::LowDisk => "resume",
    }
}
