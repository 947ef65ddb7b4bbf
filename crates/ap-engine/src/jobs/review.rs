//! The jobs of the Reviewer and the Auditor, who each judge a diff.

use ap_core::{OldCodeResult, Outcome, Review, Run, Snapshot, Task};
use ap_files::text::shortened;
use ap_import::read_text;
use ap_store::notes;
use ap_workspaces::Lease;

use super::{Context, Done, JobBody, SharedResources, Stop, boxed, diff_parts, log};
use crate::answers;
use crate::prompts::{self, Briefing};

/// About 40,000 tokens, which leaves most models room to read files as well.
const PART_BYTES: usize = 150 << 10;
const MOST_PARTS: usize = 30;
const SINCE_LAST_REVIEW_BYTES: usize = 30 << 10;
const OLD_CODE_LOG_BYTES: u64 = 2 << 10;

pub(super) fn review(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let attempt = task.latest()?;
    let (snapshot, number) = (attempt.snapshot.clone()?, attempt.number);
    let changed = attempt.inspection.files.clone();
    let last_reviewed = task.earlier().find(|earlier| earlier.review.is_some());
    let last_reviewed = last_reviewed.and_then(|earlier| earlier.snapshot.clone());
    let old_code_log = match &attempt.old_code {
        Some(OldCodeResult::Failed { log, .. }) => {
            log::excerpt(&shared.log_path(log), OLD_CODE_LOG_BYTES)
        }
        _ => String::new(),
    };
    let briefing =
        prompts::reviewer(run, task, &shared.prefix())?.with("old_code_log", old_code_log);
    let reservation = shared.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let mut lease = cx.check_out(reservation)?;
        let mut instructions = instructions_at(&cx.shared, &lease, &snapshot.commit);
        // Or a change could write the rules by which it is judged.
        if changed.iter().any(|file| notes::bears_on(&instructions, &file.path)) {
            lease.check_out(&snapshot.base, None)?;
            instructions = instructions_at(&cx.shared, &lease, &snapshot.base);
            lease.check_out(&snapshot.base, Some(&snapshot.commit))?;
        }
        let since =
            last_reviewed.map(|old| changes_since(&cx.shared, &old, &snapshot)).transpose()?;
        let briefing = briefing.with("instructions", instructions).with("since_last_review", since);
        judge(cx, &lease, briefing, [&snapshot.base, &snapshot.commit], number)
            .map(Outcome::Reviewed)
    })
}

pub(super) fn audit(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (base, round) = (run.base.clone(), run.ending.audits.len() as u32 + 1);
    let briefing = prompts::auditor(run);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let (lease, tip) = (cx.check_out(reservation)?, cx.start.commit.clone());
        let briefing = briefing.with("instructions", instructions_at(&cx.shared, &lease, &tip));
        judge(cx, &lease, briefing, [&base, &tip], round).map(Outcome::Audited)
    })
}

/// Without ignored files other than the user's copies: an Implementer may have left them there.
fn instructions_at(shared: &SharedResources, lease: &Lease, commit: &str) -> String {
    prompts::instructions(&lease.workspace, &|path| {
        shared.config.copy.iter().any(|name| path.starts_with(shared.repo.prefix().join(name)))
            || read_text(&shared.repo, commit, &path.to_string_lossy()).is_some()
    })
}

/// Asks once for each part. The last part also rules on the whole, knowing what the others found.
fn judge(
    cx: &mut Context,
    lease: &Lease,
    briefing: Briefing,
    [from, to]: [&str; 2],
    attempt: u32,
) -> Done<Vec<Review>> {
    let shared = cx.shared.clone();
    let parts = diff_parts::split(&shared.repo.diff(from, to)?, PART_BYTES);
    if parts.len() > MOST_PARTS {
        let (parts, most) = (parts.len(), MOST_PARTS);
        return Err(Stop::failed(format!(
            "the diff would take {parts} prompts, and the limit is {most}"
        )));
    }
    let mut reviews: Vec<Review> = Vec::new();
    for (index, diff) in parts.iter().enumerate() {
        let found = reviews.iter().flat_map(|review| &review.findings).map(ToString::to_string);
        let prompt = briefing
            .clone()
            .with("diff", diff)
            .with("part", index + 1)
            .with("parts", parts.len())
            .with("found_in_other_parts", found.collect::<Vec<_>>())
            .render(&shared.notes, &lease.workspace)?;
        let mut review =
            answers::review(cx.ask(lease, &prompt, attempt)?, &prompt, &|text| shared.clean(text))
                .map_err(Stop::failed)?;
        if index + 1 < parts.len() {
            // It was not asked about these, and could not know.
            review.criteria.clear();
            review.flags.clear();
        }
        reviews.push(review);
    }
    Ok(reviews)
}

/// What the Implementer changed between two attempts, without what landed meanwhile.
fn changes_since(shared: &SharedResources, old: &Snapshot, new: &Snapshot) -> Done<String> {
    let rebased = shared.repo.carry(&old.base, &old.commit, &new.base)?;
    let diff =
        diff_parts::split(&shared.repo.diff(&rebased.tree, &new.commit)?, usize::MAX).concat();
    Ok(shortened(&diff, SINCE_LAST_REVIEW_BYTES))
}
