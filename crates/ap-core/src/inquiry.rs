//! Finding out who is to blame for a failed command, before a task is charged.
//!
//! Nothing in a failure says whether the change caused it, or a flaky test, another job's server, a
//! registry that is down or the user's own commit. So the command is tried again with no other gate
//! running, and is tried on a commit that lacks the change.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, Run, Work};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    /// The work in which a command failed.
    pub suspect: Work,
    /// A commit that lacks the change under suspicion.
    pub earlier: String,
    pub next: InquiryStep,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InquiryStep {
    SetUpEarlier,
    /// `setup` has passed without the change, so a second failure is the change's.
    SetUpAgain,
    /// `crowded` says that other gates were running when it failed.
    RunAlone {
        crowded: bool,
    },
    /// The work has failed twice with these `results`, and `gates` are now tried without the change.
    RunEarlier {
        gates: Vec<String>,
        results: Vec<CommandResult>,
    },
}

impl Inquiry {
    /// The job that has to end before the suspect is run again or judged.
    pub(crate) fn trial(&self) -> Option<Work> {
        let commit = self.earlier.clone();
        match &self.next {
            InquiryStep::SetUpEarlier => Some(Work::TrySetup { commit }),
            InquiryStep::RunEarlier { gates, .. } => {
                Some(Work::TryGates { commit, gates: gates.clone() })
            }
            InquiryStep::SetUpAgain | InquiryStep::RunAlone { .. } => None,
        }
    }

    fn needs_quiet(&self) -> bool {
        matches!(self.next, InquiryStep::RunAlone { .. } | InquiryStep::RunEarlier { .. })
    }
}

impl Run {
    pub fn inquiry(&self, work: &Work) -> Option<&Inquiry> {
        self.inquiries.iter().find(|inquiry| inquiry.suspect == *work)
    }

    /// Whether `work` has to wait, because gates must run one at a time. `starting` are the jobs
    /// that are about to start.
    pub(crate) fn waits_for_other_gates<'a>(
        &'a self,
        work: &Work,
        starting: impl Iterator<Item = &'a Work>,
    ) -> bool {
        let is_inquiring = self.inquiries.iter().any(Inquiry::needs_quiet);
        if !work.runs_gates() || !(is_inquiring || self.gates_take_turns) {
            return false;
        }
        // An inquiry goes first, or it would never find a moment of quiet.
        let has_priority = matches!(work, Work::TryGates { .. } | Work::Replay)
            || self.inquiry(work).is_some_and(Inquiry::needs_quiet);
        let mut running = self.live_jobs().map(|job| job.work()).chain(starting);
        (is_inquiring && !has_priority) || running.any(Work::runs_gates)
    }
}
