//! The Implementer's job: from the tip and the files of earlier attempts to a pinned snapshot.

use ap_core::{Flag, Job, JobId, JobResult, Outcome, Run, Setback, Snapshot, Task, Work};
use ap_store::{Result, crash};
use ap_workspaces::{IGNORED_PIN, STASH_PIN, SUBMODULE_PIN};
use serde::Serialize;

use super::{JobBody, SharedResources, boxed, inspect, log};
use crate::{answers, prompts};

/// The most of one failed command's output that goes into a prompt.
pub(super) const LOG_EXCERPT_BYTES: u64 = 8 << 10;

pub(super) fn body(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let (id, branch) = (task.spec.id.clone(), shared.branch(run)?);
    let attempt = task.attempts;
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    let read_log = |name: &str| log::excerpt(&shared.log_path(name), LOG_EXCERPT_BYTES);
    let briefing = prompts::implementer(run, task, &read_log);
    let last_reviewed = task.last_reviewed().and_then(|attempt| attempt.snapshot.clone());
    let last_pin = task
        .earlier()
        .next()
        .filter(|_| task.carry.is_some())
        .map(|last| pin_name(shared, task.id(), last.job));
    let stranded = stranded_pin(shared, task);
    let reservation = shared.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let shared = cx.shared.clone();
        let (tip, carry) = (branch.with_additions(&cx.start.commit)?, cx.start.files.clone());
        let Some(tip) = cx.with_unlanded(&tip)? else { return Ok(Outcome::CannotStart) };
        let mut lease = cx.open(reservation)?;
        let carry = match stranded {
            Some(pin) => {
                lease.pin()?;
                pinned(&shared, &pin)?.or(carry)
            }
            None => carry,
        };
        let carried =
            carry.map(|old| shared.repo.carry(&old.base, &old.commit, &tip)).transpose()?;
        lease.check_out(&tip, carried.as_ref().map(|carried| &*carried.tree))?;
        cx.set_up(&mut lease, &tip)?;
        let conflicts = carried.map(|carried| carried.conflicts).unwrap_or_default();
        let prompt = briefing
            .with("conflicts", conflicts)
            .with("skills", cx.skills(&lease))
            .with("set_aside", last_pin.map(|pin| set_aside(&shared, &pin)).transpose()?)
            .render(&shared.notes, &lease.workspace)?;

        let pin = pin_name(&shared, &id, cx.job.id);
        lease.promise_pin(pin.clone(), &tip)?;
        crash::point("before-agent");
        let answer = cx.ask(&lease, &prompt, attempt);
        crash::point("after-agent");
        cx.snapshot = lease.pin()?;
        let report = answers::report(answer?, &prompt, &|text| shared.clean(text));
        let inspection = cx
            .snapshot
            .as_ref()
            .map(|files| inspect::snapshot(&shared, files, last_reviewed.as_ref(), &commands));
        let mut inspection = inspection.transpose()?.unwrap_or_default();
        if lease.workspace.files().join(".gitmodules").exists() {
            let edits = pinned_files(&shared, &format!("{pin}{SUBMODULE_PIN}"))?;
            let problem = format!(
                "it is inside a submodule, where no change can land; the edit is kept in refs/ap/{pin}{SUBMODULE_PIN}"
            );
            let flag = |file| Flag { file, line: None, problem: problem.clone() };
            inspection.violations.extend(edits.into_iter().flat_map(|(_, files)| files).map(flag));
        }
        Ok(Outcome::Implemented { report, inspection })
    })
}

/// The result of a job whose runner died: interrupted, with whatever files were pinned for it.
pub(crate) fn salvage(shared: &SharedResources, job: &Job) -> Result<JobResult> {
    let mut result = JobResult::from(Err(Setback::Interrupted));
    if let Work::Implement { task } = job.work() {
        result.snapshot = pinned(shared, &pin_name(shared, task, job.id))?;
    }
    Ok(result)
}

/// Where the last attempt's files are, if it ended before they could be pinned: on a full disk, say.
fn stranded_pin(shared: &SharedResources, task: &Task) -> Option<String> {
    let last = task.history.iter().skip(task.fresh_start.history).nth_back(1)?;
    last.snapshot.is_none().then(|| pin_name(shared, task.id(), last.job))
}

/// What the attempt with this pin left outside its snapshot: its ignored files with the commit
/// that holds them, and its stash.
fn set_aside(shared: &SharedResources, pin: &str) -> Result<impl Serialize + use<>> {
    let ignored = pinned_files(shared, &format!("{pin}{IGNORED_PIN}"))?;
    Ok((ignored, shared.repo.pinned(&format!("{pin}{STASH_PIN}"))?))
}

/// A pinned commit, and the first of its files.
fn pinned_files(shared: &SharedResources, name: &str) -> Result<Option<(String, Vec<String>)>> {
    const NAMED: usize = 20;
    let Some(commit) = shared.repo.pinned(name)? else { return Ok(None) };
    let files = shared.repo.list_files(&commit)?.into_iter().take(NAMED);
    Ok(Some((commit, files.map(|file| shared.clean(&file.path)).collect())))
}

fn pinned(shared: &SharedResources, name: &str) -> Result<Option<Snapshot>> {
    let Some(commit) = shared.repo.pinned(name)? else { return Ok(None) };
    let Some(base) = shared.repo.resolve(&format!("{commit}^"))? else { return Ok(None) };
    Ok(Some(Snapshot { base, tree: shared.repo.tree_of(&commit)?, commit }))
}

pub(super) fn pin_name(shared: &SharedResources, task: &str, job: JobId) -> String {
    format!("{}/attempts/{task}-{job}", shared.run_id)
}
