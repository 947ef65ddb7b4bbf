//! The `setup` commands that a job runs, and the search for who is to blame when they fail.
//!
//! Nothing in a failure says whether a change broke `setup` or the network did. A change is
//! therefore blamed only if `setup` passes on a commit without it, and then fails on it again.

use serde::{Deserialize, Serialize};

use crate::{Assignment, Run, Work};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub commands: Vec<String>,
    /// They have to run even in a workspace that seems to be set up already.
    pub afresh: bool,
    /// The job goes on if they fail, because it may be there to mend them, or can judge by reading.
    pub may_fail: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetupInquiry {
    /// The work in which `setup` failed. It waits until `setup` has passed on `earlier`.
    pub suspect: Work,
    /// A commit that lacks the change under suspicion.
    pub earlier: String,
    pub passed_on_earlier: bool,
}

impl Run {
    pub fn setup_for(&self, Assignment { work, start, .. }: &Assignment) -> Setup {
        let files = start.files.as_ref().map_or(&start.commit, |files| &files.commit);
        let has_nothing_to_install =
            self.settings.new_project && *files == self.base && start.unlanded.is_empty();
        Setup {
            commands: if has_nothing_to_install { Vec::new() } else { self.brief.setup.clone() },
            afresh: matches!(work, Work::TrySetup { .. }) || self.setup_inquiry(work).is_some(),
            may_fail: match work {
                Work::Implement { .. } => start.files.is_some() || !start.unlanded.is_empty(),
                Work::Review { .. } | Work::Audit => true,
                _ => false,
            },
        }
    }

    pub(crate) fn setup_inquiry(&self, work: &Work) -> Option<&SetupInquiry> {
        self.setup_inquiries.iter().find(|inquiry| inquiry.suspect == *work)
    }
}
