//! The Reviewer's job: one part of one attempt's diff.

use ap_core::{OldCodeResult, Outcome, Run, Snapshot, Task, limits};
use ap_files::text::shortened;
use ap_store::notes;

use super::diff_parts::{self, PART_BYTES};
use super::judge::{changes_since, instructions_at};
use super::{Done, JobBody, SharedResources, Stop, boxed, log};
use crate::prompts;

const SINCE_LAST_REVIEW_BYTES: usize = 30 << 10;
const LOG_BYTES: u64 = 2 << 10;

pub(super) fn body(
    shared: &SharedResources,
    run: &Run,
    task: &Task,
    part: usize,
) -> Option<JobBody> {
    let attempt = task.latest()?;
    let (snapshot, number) = (attempt.snapshot.clone()?, attempt.number);
    let changed = attempt.inspection.files.clone();
    let last_reviewed = task.last_reviewed().and_then(|earlier| earlier.snapshot.clone());
    let only_mend = task.only_mend_is_reviewed();
    let old_code_log = match &attempt.old_code {
        Some(OldCodeResult::Failed { log, .. }) => log::excerpt(&shared.log_path(log), LOG_BYTES),
        _ => String::new(),
    };
    let read_log = |name: &str| log::excerpt(&shared.log_path(name), LOG_BYTES);
    let briefing = prompts::reviewer(run, task, &shared.prefix(), &read_log)?
        .with("old_code_log", old_code_log);
    let reservation = shared.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let shared = cx.shared.clone();
        let since =
            last_reviewed.map(|old| changes_between(&shared, &old, &snapshot)).transpose()?;
        let (parts, since) = match since {
            Some(mend) if only_mend => (vec![mend], None),
            since => (parts_of(&shared, &snapshot)?, since),
        };
        let diff = parts.get(part).filter(|_| parts.len() <= limits::REVIEW_PARTS);
        let diff = diff.ok_or_else(|| {
            Stop::failed(format!(
                "the diff would take {} prompts, and the limit is {}",
                parts.len(),
                limits::REVIEW_PARTS
            ))
        })?;

        let mut lease = cx.check_out(reservation)?;
        let mut instructions = instructions_at(&shared, &lease, &snapshot.commit);
        // Otherwise a change could write the rules by which it is judged.
        if changed.iter().any(|file| notes::bears_on(&instructions, &file.path)) {
            lease.check_out(&snapshot.base, None)?;
            instructions = instructions_at(&shared, &lease, &snapshot.base);
            cx.restore(&mut lease)?;
        }
        let briefing = briefing
            .with("instructions", instructions)
            .with("since_last_review", since.map(|diff| shortened(&diff, SINCE_LAST_REVIEW_BYTES)))
            .with("only_mend", only_mend)
            .with("diff", diff)
            .with("part", part + 1)
            .with("parts", parts.len());
        Ok(Outcome::Reviewed {
            review: cx.judge(&mut lease, briefing, number)?,
            parts: parts.len(),
        })
    })
}

pub(super) fn parts_of(shared: &SharedResources, snapshot: &Snapshot) -> Done<Vec<String>> {
    Ok(diff_parts::split(&shared.repo.diff(&snapshot.base, &snapshot.commit)?, PART_BYTES))
}

/// What the Implementer changed between two attempts, without what landed meanwhile.
pub(super) fn changes_between(
    shared: &SharedResources,
    old: &Snapshot,
    new: &Snapshot,
) -> Done<String> {
    changes_since(shared, &shared.repo.carry(&old.base, &old.commit, &new.base)?.tree, &new.commit)
}
