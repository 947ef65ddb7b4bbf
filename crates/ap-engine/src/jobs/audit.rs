//! The Auditor's job: the whole result, held against the goal.

use ap_core::{Outcome, Run};
use ap_files::text::shortened;

use super::judge::{changes_since, instructions_at};
use super::{JobBody, SharedResources, boxed};
use crate::prompts;

const SINCE_LAST_AUDIT_BYTES: usize = 30 << 10;

pub(super) fn body(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (base, round) = (run.base.clone(), run.ending.audits.len() as u32 + 1);
    let (briefing, last_audited) = (prompts::auditor(run), run.ending.audited_tree.clone());
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let shared = cx.shared.clone();
        let Some(result) = cx.with_unlanded(&cx.start.commit)? else {
            return Ok(Outcome::CannotStart);
        };
        cx.start.commit.clone_from(&result);
        let mut lease = cx.check_out(reservation)?;
        let line = |change: &ap_git::Change| {
            format!("{} +{} -{}", change.path, change.added_lines, change.removed_lines)
        };
        let changed: Vec<String> = shared.repo.changes(&base, &result)?.iter().map(line).collect();
        // No ref keeps that tree, so git may have pruned it. The whole is then looked at afresh.
        let since = last_audited.and_then(|tree| changes_since(&shared, &tree, &result).ok());
        let briefing = briefing
            .with("instructions", instructions_at(&shared, &lease, &result))
            .with("base", &base)
            .with("files", prompts::listing(changed.iter().map(String::as_str)))
            .with("since_last_audit", since.map(|diff| shortened(&diff, SINCE_LAST_AUDIT_BYTES)));
        let review = cx.judge(&mut lease, briefing, round)?;
        let (tree, evidence) = (shared.repo.tree_of(&result)?, std::mem::take(&mut cx.evidence));
        Ok(Outcome::Audited { review, tree, evidence })
    })
}
