//! What the Reviewer's and the Auditor's jobs have in common.

use ap_core::{Review, Severity, limits};
use ap_import::read_text;
use ap_workspaces::Lease;

use super::commands::{Manner, required};
use super::{Context, Done, SharedResources, Stop, diff_parts};
use crate::answers;
use crate::prompts::{self, Briefing};

impl Context {
    /// Asks for a verdict on the files of the job's starting point, which `lease` must hold, and
    /// tries the checks that come with it. The judge may change those files, as nobody keeps them.
    pub(super) fn judge(
        &mut self,
        lease: &mut Lease,
        briefing: Briefing,
        attempt: u32,
    ) -> Done<Review> {
        let (shared, base) = (self.shared.clone(), self.start.commit.clone());
        self.set_up(lease, &base)?;
        let prompt = briefing.render(&shared.notes, &lease.workspace)?;
        let answer = self.ask(lease, &prompt, attempt);
        lease.pin()?;
        let mut review =
            answers::review(answer?, &prompt, &|text| shared.clean(text)).map_err(Stop::failed)?;

        let blocking = review.findings.iter_mut().filter(|it| it.severity == Severity::Blocking);
        let checked = blocking.filter_map(|it| Some((it.check.clone()?, &mut it.check_result)));
        let manner = Manner { timeout: Some(limits::FINDING_CHECK_TIME), ..Manner::default() };
        for (check, result) in checked.take(limits::FINDING_CHECKS) {
            // A check has to fail on the work itself, and not on what the judge made of it.
            self.restore(lease)?;
            self.set_up(lease, &base)?;
            *result = Some(self.run_command(lease, &required(check), &manner)?);
        }
        Ok(review)
    }
}

/// The project's instructions, without those in ignored files other than the user's copies: an
/// Implementer may have left them there.
pub(super) fn instructions_at(shared: &SharedResources, lease: &Lease, commit: &str) -> String {
    prompts::instructions(&lease.workspace, &|path| {
        shared.config.copy.iter().any(|name| path.starts_with(shared.repo.prefix().join(name)))
            || shared.pool.instructions.iter().any(|copied| copied == path)
            || read_text(&shared.repo, commit, &path.to_string_lossy()).is_some()
    })
}

pub(super) fn changes_since(shared: &SharedResources, judged: &str, now: &str) -> Done<String> {
    Ok(diff_parts::split(&shared.repo.diff(judged, now)?, usize::MAX).concat())
}
