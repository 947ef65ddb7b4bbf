//! What follows from a failed `setup` command.

use super::Step;
use crate::{CommandResult, Job, OldCodeResult, Outcome, SetupInquiry, Work};

impl Step<'_> {
    pub(super) fn setup_failed(&mut self, job: &Job, failure: CommandResult, output: &str) {
        let (work, start) = (job.work(), &job.assignment.start);
        let (earlier, verdict) = match (work, &self.run.batch) {
            (Work::Check { .. }, _) => (&start.commit, Outcome::Checked(vec![failure])),
            (Work::Gate { .. }, Some(batch)) => (&batch.base, Outcome::Gated(vec![failure])),
            (Work::Verify, _) => {
                let commit = start.commit.clone();
                (&self.run.base, Outcome::Verified { commit, tree: None, results: vec![failure] })
            }
            (Work::TestOldCode { .. }, _) => {
                let result = OldCodeResult::not_shown("`setup` failed on the old code");
                return self.conclude(job, Outcome::TestedOldCode(result), None);
            }
            // These files have passed before, so the failure can only be the machine's.
            _ => {
                let cause = format!(
                    "the setup command `{}` failed ({}); `ap plan edit` can change it.\n{output}",
                    failure.command,
                    failure.failure.unwrap_or_default(),
                );
                return self.set_back(job, crate::Setback::Broken { cause }, None);
            }
        };
        if self.run.setup_inquiry(work).is_some() {
            self.conclude(job, verdict, None);
        } else {
            let (suspect, earlier) = (work.clone(), earlier.clone());
            self.run.setup_inquiries.push(SetupInquiry {
                suspect,
                earlier,
                passed_on_earlier: false,
            });
        }
    }

    pub(super) fn setup_passed_on(&mut self, commit: &str) {
        for inquiry in &mut self.run.setup_inquiries {
            inquiry.passed_on_earlier |= inquiry.earlier == commit;
        }
    }
}
