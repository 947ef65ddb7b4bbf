//! The jobs that run the project's own commands on some tree.

use ap_core::{Command, CommandResult, OldCodeResult, Outcome, Run, Task, Work};
use ap_files::text::shortened;
use ap_import::detect::CACHE_FOLDERS;
use ap_workspaces::{Lease, Reservation};

use super::commands::{Manner, TIMED_OUT, required};
use super::setup::Trial;
use super::{Context, Done, JobBody, SharedResources, boxed, landing, setup};

/// The most that is kept of a commit message that a hook has edited.
const LONGEST_MESSAGE: usize = 16 << 10;

pub(super) fn prepare(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, base) = (shared.branch(run)?, run.base.clone());
    let (setup, commands) = (setup::commands_at(run, &base), run.commands_for(&Work::Prepare));
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        branch.create(&base)?;
        if setup.is_empty() && commands.is_empty() {
            return Ok(Outcome::Prepared(Vec::new()));
        }
        let mut lease = cx.open(reservation)?;
        lease.check_out(&base, None)?;
        cx.require_setup(&mut lease, &base, &setup)?;
        Ok(Outcome::Prepared(cx.run_until_failure(&lease, &commands)?))
    })
}

pub(super) fn check(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let attempt = task.latest()?;
    let snapshot = landing::in_git(attempt.snapshot.as_ref()?);
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    let trial = Trial::against(run, &snapshot.base);
    let message = landing::commit_message(run, task);
    let commits = !attempt.inspection.files.is_empty();
    let reservation = shared.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let hooked = commits && !cx.shared.repo.hooks()?.is_empty();
        if commands.is_empty() && trial.setup.is_empty() && !hooked {
            return Ok(Outcome::Checked(Vec::new()));
        }
        let files = (&*snapshot.base, Some(&*snapshot.commit));
        let mut lease = cx.open(reservation)?;
        lease.check_out(files.0, files.1)?;
        if let Some(failed) = cx.judge_setup(&mut lease, files, &trial)? {
            return Ok(Outcome::Checked(vec![failed]));
        }
        let mut results = cx.run_until_failure(&lease, &commands)?;
        if hooked && !results.iter().any(CommandResult::blocks) {
            results.extend(run_hooks(cx, &lease, &snapshot, &message)?);
        }
        Ok(Outcome::Checked(results))
    })
}

/// The last result carries the message that the hooks have seen, which is the one that lands.
fn run_hooks(
    cx: &mut Context,
    lease: &Lease,
    snapshot: &ap_git::Snapshot,
    message: &str,
) -> Done<Vec<CommandResult>> {
    let mut results = Vec::new();
    for hook in lease.workspace.prepare_hooks(snapshot, message)? {
        let manner = Manner { hook: Some(&hook), ..Manner::default() };
        results.push(cx.run_command(lease, &required(format!("{} hook", hook.name)), &manner)?);
    }
    if let Some(last) = results.last_mut() {
        let edited = lease.workspace.message_after_hooks()?;
        last.commit_message =
            edited.map(|text| shortened(&cx.shared.clean(&text), LONGEST_MESSAGE));
    }
    Ok(results)
}

/// Runs beside [`check`], in another workspace, so that it adds little to a task's time.
pub(super) fn test_old_code(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let attempt = task.latest()?;
    let (snapshot, tests) = (attempt.snapshot.clone()?, attempt.inspection.tests.separate.clone());
    let mut commands = run.commands_for(&Work::TestOldCode { task: task.spec.id.clone() });
    commands.retain(|command| !command.excused);
    let not_shown = |reason: &str| {
        Ok(Outcome::TestedOldCode(OldCodeResult::NotShown { reason: reason.into() }))
    };
    let pointless = [
        (commands.is_empty(), "no gate or check runs them"),
        (run.settings.new_project && snapshot.base == run.base, "there is no earlier code"),
        (
            attempt.inspection.files.iter().all(|file| tests.contains(&file.path)),
            "only tests changed",
        ),
    ];
    if let Some((_, reason)) = pointless.into_iter().find(|(applies, _)| *applies) {
        return boxed(move |_| not_shown(reason));
    }
    let setup = run.brief.setup.clone();
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let old_code = cx.shared.repo.overlay(&snapshot.base, &snapshot.commit, &tests)?;
        let mut lease = cx.open(reservation)?;
        lease.check_out(&snapshot.base, Some(&old_code))?;
        if cx.set_up(&mut lease, &snapshot.base, &setup)?.is_some() {
            return not_shown("`setup` failed on the old code");
        }
        // A test of a hang would hang here, and the review waits for this job.
        let manner =
            Manner { timeout: Some(cx.shared.config.limits.idle_timeout), ..Manner::default() };
        for command in &commands {
            let result = cx.run_command(&lease, command, &manner)?;
            match result.failure.as_deref() {
                None => {}
                Some(TIMED_OUT) => return not_shown("they timed out on the old code"),
                Some(_) => {
                    return Ok(Outcome::TestedOldCode(OldCodeResult::Failed {
                        command: result.command,
                        log: result.log,
                    }));
                }
            }
        }
        Ok(Outcome::TestedOldCode(OldCodeResult::Passed))
    })
}

pub(super) fn gate(shared: &SharedResources, run: &Run, depth: usize) -> Option<JobBody> {
    let batch = run.batch.as_ref()?;
    let commit = batch.commit_at(depth).to_owned();
    let (trial, commands) =
        (Trial::against(run, &batch.base), run.commands_for(&Work::Gate { depth }));
    let reservation =
        shared.pool.reserve(run, Some(&batch.entries.get(depth.checked_sub(1)?)?.task));
    boxed(move |cx| {
        let mut lease = cx.open(reservation)?;
        lease.check_out(&commit, None)?;
        Ok(Outcome::Gated(match cx.judge_setup(&mut lease, (&commit, None), &trial)? {
            Some(failed) => vec![failed],
            None => cx.run_until_failure(&lease, &commands)?,
        }))
    })
}

pub(super) fn verify(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let branch = shared.branch(run)?;
    let mut trial = Trial::against(run, &run.base);
    trial.setup = setup::commands_at(run, &run.tip);
    let commands = run.commands_for(&Work::Verify);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let commit = branch.adopt()?;
        let results = run_all_clean(cx, reservation, &commit, &trial, &commands)?;
        Ok(Outcome::Verified { commit, results })
    })
}

/// Goes on past a failure, so that one round of fixes can mend everything.
fn run_all_clean(
    cx: &mut Context,
    reservation: Reservation,
    commit: &str,
    trial: &Trial,
    commands: &[Command],
) -> Done<Vec<CommandResult>> {
    if commands.is_empty() {
        return Ok(Vec::new());
    }
    let mut lease = cx.open(reservation)?;
    lease.check_out_clean(commit, CACHE_FOLDERS)?;
    if let Some(failed) = cx.judge_setup(&mut lease, (commit, None), trial)? {
        return Ok(vec![failed]);
    }
    commands.iter().map(|command| cx.run_command(&lease, command, &Manner::default())).collect()
}
