//! The Implementer's job: from the tip and the files of earlier attempts to a pinned snapshot.

use ap_core::{Job, JobId, JobResult, Outcome, Run, Setback, Snapshot, Task, Work};
use ap_store::{Result, crash};

use super::{Errand, Shop, answer, boxed, inspect, log, setup};
use crate::prompts;

/// The most of one failed command's output that goes into a prompt.
pub(super) const LOG_EXCERPT_BYTES: u64 = 8 << 10;

pub(super) fn errand(shop: &Shop, run: &Run, task: &Task) -> Option<Errand> {
    let (id, branch) = (task.spec.id.clone(), shop.branch(run)?);
    let (tip, carry, attempt) = (run.tip.clone(), task.carry.clone(), task.attempts);
    let setup = setup::commands_at(run, carry.as_ref().map_or(&tip, |carry| &carry.commit));
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    let read_log = |name: &str| log::excerpt(&shop.log_path(name), LOG_EXCERPT_BYTES);
    let briefing = prompts::implementer(run, task, &read_log);
    let stranded = stranded_pin(shop, task);
    let reservation = shop.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let shop = cx.shop.clone();
        let tip = branch.with_additions(&tip)?;
        let mut lease = cx.open(reservation)?;
        let carry = match stranded {
            Some(pin) => {
                lease.pin()?;
                pinned(&shop, &pin)?.or(carry)
            }
            None => carry,
        };
        let carried = carry.map(|old| shop.repo.carry(&old.base, &old.commit, &tip)).transpose()?;
        lease.check_out(&tip, carried.as_ref().map(|carried| &*carried.tree))?;
        if carried.is_some() {
            // If the earlier attempt broke it, this one is here to mend that.
            cx.set_up(&mut lease, &tip, &setup)?;
        } else {
            cx.require_setup(&mut lease, &tip, &setup)?;
        }
        let conflicts = carried.map(|carried| carried.conflicts).unwrap_or_default();
        let prompt = briefing.with("conflicts", conflicts).render(&shop.notes, &lease.workspace)?;

        lease.promise_pin(pin_name(&shop, &id, cx.job.id), &tip)?;
        crash::point("before-agent");
        let answer = cx.ask(&lease, &prompt, attempt);
        crash::point("after-agent");
        cx.snapshot = lease.pin()?;
        let report = answer::report(&shop, answer?, &prompt);
        let inspection =
            cx.snapshot.as_ref().map(|files| inspect::snapshot(&shop, files, &commands));
        Ok(Outcome::Implemented { report, inspection: inspection.transpose()?.unwrap_or_default() })
    })
}

/// The result of a job whose runner died: interrupted, with whatever files were pinned for it.
pub(crate) fn salvage(shop: &Shop, job: &Job) -> Result<JobResult> {
    let mut result = JobResult::from(Err(Setback::Interrupted));
    if let Work::Implement { task } = job.work() {
        result.snapshot = pinned(shop, &pin_name(shop, task, job.id))?;
    }
    Ok(result)
}

/// Where the last attempt's files are, if it ended before they could be pinned: on a full disk, say.
fn stranded_pin(shop: &Shop, task: &Task) -> Option<String> {
    let last = task.history.iter().skip(task.fresh_start.history).nth_back(1)?;
    last.snapshot.is_none().then(|| pin_name(shop, task.id(), last.job))
}

fn pinned(shop: &Shop, name: &str) -> Result<Option<Snapshot>> {
    let Some(commit) = shop.repo.pinned(name)? else { return Ok(None) };
    let Some(base) = shop.repo.resolve(&format!("{commit}^"))? else { return Ok(None) };
    Ok(Some(Snapshot { base, tree: shop.repo.tree_of(&commit)?, commit }))
}

fn pin_name(shop: &Shop, task: &str, job: JobId) -> String {
    format!("{}/attempts/{task}-{job}", shop.run_id)
}
