//! Handing a run's branch over. The user's branch moves only to files that have passed the gates.

use std::sync::Arc;

use ap_core::{Delivery, Outcome, Run, Setback, Work, describe_failures};
use ap_git::{Merged, RunBranch};
use ap_import::detect::CACHE_FOLDERS;
use ap_store::crash;

use super::{Context, Done, JobBody, SharedResources, Stop, boxed};

pub(super) fn deliver(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, run) = (shared.branch(run)?, run.settings.merge.then(|| run.clone()));
    boxed(move |cx| {
        let delivery = match run {
            Some(run) => match merge_where_it_began(cx, &run, &branch) {
                Ok(_) => Delivery::Merged,
                Err(Stop(Setback::Interrupted)) => return Err(Stop(Setback::Interrupted)),
                Err(Stop(setback)) => {
                    Delivery::Held { cause: cx.shared.clean(&setback.to_string()) }
                }
            },
            None if branch.lags()? => {
                let cause = "that branch is checked out, so it was not moved; `ap merge` brings it up to date";
                Delivery::Held { cause: cause.into() }
            }
            None => Delivery::OnBranch,
        };
        crash::point("delivered");
        Ok(Outcome::Delivered(delivery))
    })
}

/// What `ap merge` does, outside any runner. The error says why nothing was changed.
pub(crate) fn merge_now(
    shared: &Arc<SharedResources>,
    run: &Run,
    branch: &RunBranch,
) -> Result<Merged, String> {
    let mut context = Context::outside_a_runner(shared, run, Work::Deliver);
    let merged = merge(&mut context, run, branch, &|_| Ok(()));
    merged.map_err(|Stop(setback)| shared.clean(&setback.to_string()))
}

fn merge_where_it_began(cx: &mut Context, run: &Run, branch: &RunBranch) -> Done<Merged> {
    merge(cx, run, branch, &|cx| {
        let now = cx.shared.repo.head()?.branch.unwrap_or("HEAD".into());
        match run.settings.began_on.as_ref().filter(|began_on| **began_on != now) {
            Some(began_on) => Err(Stop::failed(format!(
                "the run began on {began_on} and you are now on {now}, so it was not merged; run `ap merge` on the branch that should get it"
            ))),
            None => Ok(()),
        }
    })
}

/// `may_merge` is asked before the gates and again after them, since they can take a while.
fn merge(
    cx: &mut Context,
    run: &Run,
    branch: &RunBranch,
    may_merge: &dyn Fn(&Context) -> Done<()>,
) -> Done<Merged> {
    may_merge(cx)?;
    let users_changes = run.inputs.changes.as_ref().map(|changes| super::in_git(&changes.snapshot));
    let branch = branch.clone().holding(users_changes);
    let (planned, commands) = (branch.plan_merge()?, run.commands_for(&Work::Deliver));
    if let Some(commit) = planned.new_commit().filter(|_| !commands.is_empty()) {
        cx.keep(commit)?;
        let mut lease = cx.open(cx.shared.pool.reserve(run, None))?;
        lease.check_out_clean(commit, CACHE_FOLDERS)?;
        cx.set_up(&mut lease, commit)?;
        let failures = run.new_failures(cx.run_until_failure(&lease, &commands)?);
        if let Some(first) = failures.first() {
            return Err(Stop::failed(format!(
                "together with your newer commits, {}, so nothing was changed. Its output is in \
                 .ap/logs/{}. `ap sync` has an agent mend it. To merge anyway and mend it by hand, run \
                 `git merge {}`",
                describe_failures(&failures),
                first.log,
                branch.name()
            )));
        }
        may_merge(cx)?;
    }
    Ok(branch.merge_into_checkout(planned)?)
}
