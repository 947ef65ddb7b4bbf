//! The jobs that run the project's own commands on some tree.

use std::path::Path;

use ap_core::{
    Command, CommandResult, OldCodeResult, Outcome, Run, TIMED_OUT, Task, Work, hook_command,
    limits,
};
use ap_files::text::shortened;
use ap_import::detect::{CACHE_FOLDERS, only_these_tests};
use ap_workspaces::{Lease, Reservation};

use super::commands::{Manner, required};
use super::learning::Retry;
use super::rewrites::RewriteWatch;
use super::{Context, Done, JobBody, SharedResources, boxed, landing};

/// The most that is kept of a commit message that a hook has edited.
const LONGEST_MESSAGE: usize = 16 << 10;

pub(super) fn prepare(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, commands) = (shared.branch(run)?, run.commands_for(&Work::Prepare));
    let (retry, gates) = (Retry::of(run), run.brief.gates.clone());
    let message = run.tasks.first().map(|task| landing::commit_message(run, task));
    let message = message.filter(|_| !run.settings.new_project);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        match branch.create(&cx.start.commit) {
            Err(ap_git::Error::BranchTaken(name)) => {
                let title = name.trim_start_matches("ap/");
                return Ok(Outcome::BranchTaken {
                    instead: cx.shared.repo.unused_branch_name(title)?,
                });
            }
            created => created?,
        };
        if let Some(changed) = retry.map(|it| it.take_in(cx, &branch)).transpose()?.flatten() {
            return Ok(changed);
        }
        let hooked = !cx.shared.repo.hooks()?.is_empty();
        let message = message.filter(|_| hooked);
        if cx.setup.commands.is_empty() && commands.is_empty() && message.is_none() {
            return Ok(Outcome::Prepared(Vec::new()));
        }
        let (commit, mut lease) = (cx.start.commit.clone(), cx.check_out(reservation)?);
        // Changed commands must not pass on what the earlier ones installed.
        if cx.setup.afresh {
            lease.check_out_clean(&commit, &["target"])?;
        }
        cx.set_up(&mut lease, &commit)?;
        let mut results = Vec::new();
        for command in &commands {
            let timeout = (!gates.contains(&command.line)).then_some(limits::QUICK_GATE);
            results.push(cx.run_command(
                &lease,
                command,
                &Manner { timeout, ..Manner::default() },
            )?);
        }
        if let Some(message) = message {
            results.extend(try_hooks(cx, &lease, &message)?);
        }
        Ok(Outcome::Prepared(results))
    })
}

/// The hooks that would refuse any commit. One that only dislikes the message is not among them,
/// since an Implementer can give another.
fn try_hooks(cx: &mut Context, lease: &Lease, message: &str) -> Done<Vec<CommandResult>> {
    let commit = cx.start.commit.clone();
    let tree = cx.shared.repo.tree_of(&commit)?;
    let unchanged = ap_git::Snapshot { base: commit.clone(), commit, tree };
    let mut results = run_hooks(cx, lease, &unchanged, message, &|_| true)?;
    let judges_files = |it: &CommandResult| it.command == hook_command("pre-commit");
    let cannot_run = |it: &CommandResult| {
        it.tool_missing
            || it.refused
            || matches!(it.failure.as_deref(), Some("exit 126" | "exit 127"))
    };
    results.retain(|it| !it.passed() && (judges_files(it) || cannot_run(it)));
    Ok(results)
}

pub(super) fn try_setup(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| ready_workspace(cx, reservation).map(|_| Outcome::SetupPassed))
}

pub(super) fn try_gates(shared: &SharedResources, run: &Run, work: &Work) -> Option<JobBody> {
    let (commands, reservation) = (run.commands_for(work), shared.pool.reserve(run, None));
    boxed(move |cx| {
        let lease = ready_workspace(cx, reservation)?;
        cx.run_until_failure(&lease, &commands).map(Outcome::TriedGates)
    })
}

pub(super) fn time_final_gates(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let commands = run.commands_for(&Work::TimeFinalGates);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let lease = ready_workspace(cx, reservation)?;
        let manner = Manner { timeout: Some(limits::QUICK_GATE), ..Manner::default() };
        let results = commands.iter().map(|command| cx.run_command(&lease, command, &manner));
        results.collect::<Done<_>>().map(Outcome::TimedFinalGates)
    })
}

/// A workspace at the job's starting point, in which `setup` has passed.
pub(super) fn ready_workspace(cx: &mut Context, reservation: Reservation) -> Done<Lease> {
    let mut lease = cx.check_out(reservation)?;
    cx.set_up(&mut lease, &cx.start.commit.clone())?;
    Ok(lease)
}

pub(super) fn check(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let attempt = task.latest()?;
    let snapshot = landing::in_git(attempt.snapshot.as_ref()?);
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    let message = landing::commit_message(run, task);
    let mut watch = RewriteWatch::new(task)?;
    let excused = attempt.excused_gates.clone();
    let commits = !attempt.inspection.files.is_empty();
    let reservation = shared.pool.reserve(run, Some(task.id()));
    boxed(move |cx| {
        let hooked = commits && !cx.shared.repo.hooks()?.is_empty();
        if commands.is_empty() && cx.setup.commands.is_empty() && !hooked {
            return Ok(Outcome::Checked(Vec::new()));
        }
        // Committed, as in a fresh clone: some gates ask git which files there are.
        let mut lease = cx.open(reservation)?;
        lease.check_out(&snapshot.commit, None)?;
        cx.set_up(&mut lease, &snapshot.commit)?;
        watch.start(&lease);
        let mut results = cx.run_until_failure(&lease, &commands)?;
        let mut rewritten = watch.rewritten(cx, &lease, &results, &commands)?;
        if hooked && rewritten.is_none() && !results.iter().any(CommandResult::blocks) {
            results.extend(run_hooks(cx, &lease, &snapshot, &message, &|hook| {
                excused.contains(hook)
            })?);
            rewritten = watch.rewritten(cx, &lease, &results, &commands)?;
        }
        Ok(rewritten.unwrap_or(Outcome::Checked(results)))
    })
}

/// The last result carries the message that the hooks have seen, which is the one that lands.
fn run_hooks(
    cx: &mut Context,
    lease: &Lease,
    snapshot: &ap_git::Snapshot,
    message: &str,
    is_excused: &dyn Fn(&String) -> bool,
) -> Done<Vec<CommandResult>> {
    let mut results = Vec::new();
    for hook in lease.workspace.prepare_hooks(snapshot, message)? {
        let manner = Manner { hook: Some(&hook), ..Manner::default() };
        let line = hook_command(hook.name);
        results.push(cx.run_command(
            lease,
            &Command { excused: is_excused(&line), line },
            &manner,
        )?);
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
    let commands = run.commands_for(&Work::TestOldCode { task: task.spec.id.clone() });
    let commands: Vec<_> = commands
        .into_iter()
        .map(|it| {
            let time = run.old_code_time(&it.line);
            (it, time)
        })
        .collect();
    let not_shown = |reason: &str| Ok(Outcome::TestedOldCode(OldCodeResult::not_shown(reason)));
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let old_code = cx.shared.repo.overlay(&snapshot.base, &snapshot.commit, &tests)?;
        let mut lease = cx.open(reservation)?;
        lease.check_out(&snapshot.base, Some(&old_code))?;
        cx.set_up(&mut lease, &snapshot.base)?;
        let inside = |path: &'_ String| {
            Path::new(path).strip_prefix(cx.shared.repo.prefix()).ok()?.to_str().map(String::from)
        };
        let tests: Vec<String> = tests.iter().filter_map(inside).collect();
        let tests: Vec<&str> = tests.iter().map(String::as_str).collect();
        for (command, time) in commands {
            let narrowed = only_these_tests(&command.line, &tests, &lease.workspace.project_dir());
            let manner = Manner { timeout: Some(time), ..Manner::default() };
            let result = cx.run_command(&lease, &narrowed.map_or(command, required), &manner)?;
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
    let top = run.batch.as_ref()?.entries.get(depth.checked_sub(1)?)?;
    let commands = run.commands_for(&Work::Gate { depth });
    let reservation = shared.pool.reserve(run, Some(&top.task));
    let whole = run.batch.as_ref()?.entries.last()?.commit.clone();
    boxed(move |cx| {
        if let Err(stop) = cx.keep(&whole) {
            // `git gc` may have taken it.
            return cx.shared.repo.resolve(&whole)?.map_or(Ok(Outcome::BranchMoved), |_| Err(stop));
        }
        let lease = ready_workspace(cx, reservation)?;
        Ok(Outcome::Gated(cx.run_until_failure(&lease, &commands)?))
    })
}

/// Goes on past a failure, so that one round of fixes can mend everything.
pub(super) fn verify(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, commands) = (shared.branch(run)?, run.commands_for(&Work::Verify));
    let base = run.base.clone();
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let commit = cx.adopt(&branch, &base)?;
        let mut results = Vec::new();
        if !commands.is_empty() {
            let mut lease = cx.open(reservation)?;
            lease.check_out_clean(&commit, CACHE_FOLDERS)?;
            cx.set_up(&mut lease, &commit)?;
            for command in &commands {
                results.push(cx.run_command(&lease, command, &Manner::default())?);
            }
        }
        Ok(Outcome::Verified { tree: Some(cx.shared.repo.tree_of(&commit)?), commit, results })
    })
}
