//! The `setup` commands that a job runs.

use crate::{Assignment, InquiryStep, Run, Work};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub commands: Vec<String>,
    /// They have to run even in a workspace that seems to be set up already.
    pub afresh: bool,
    /// The job goes on if they fail, because it may be there to mend them, or can judge by reading.
    pub may_fail: bool,
}

impl Run {
    pub fn setup_for(&self, Assignment { work, start, .. }: &Assignment) -> Setup {
        let files = start.files.as_ref().map_or(&start.commit, |files| &files.commit);
        let has_nothing_to_install =
            self.settings.new_project && *files == self.base && start.unlanded.is_empty();
        Setup {
            commands: if has_nothing_to_install { Vec::new() } else { self.brief.setup.clone() },
            afresh: matches!(work, Work::TrySetup { .. })
                || (*work == Work::Prepare && self.learning.best.is_some())
                || self.inquiry(work).is_some_and(|it| it.next == InquiryStep::SetUpAgain),
            may_fail: match work {
                Work::Implement { .. } => start.files.is_some() || !start.unlanded.is_empty(),
                Work::Review { .. } | Work::Audit => true,
                _ => false,
            },
        }
    }
}
