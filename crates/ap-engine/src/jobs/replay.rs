//! The job that works out the run's branch after a sync or a drop, and tries it. It moves no ref.

use ap_core::{
    ChangedFile, CommandResult, Outcome, Replay, Replayed, Run, Setback, Snapshot, TaskId, Work,
};
use ap_files::text::{one_line, shortened};
use ap_git::{Copied, Original, Repository};
use ap_import::CommitFiles;
use ap_store::crash;
use ap_workspaces::Lease;

use super::landing::{in_core, tasks_named_in};
use super::{Context, Done, JobBody, SharedResources, Stop, boxed};

pub(super) fn body(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, rewrite) = (shared.branch(run)?, run.rewrite.clone()?);
    let (run, reservation) = (run.clone(), shared.pool.reserve(run, None));
    boxed(move |cx| {
        let repo = cx.shared.repo.clone();
        branch.restore(&run.tip)?;
        let from = cx.adopt(&branch, &run.base)?;
        let base = match &rewrite.onto {
            Some(name) => repo.branch_tip(name)?.ok_or_else(|| {
                Stop::failed(format!("there is no branch {name} to bring the run up to date with"))
            })?,
            None => base_for_dropping(&repo, &run, &from)?,
        };
        let mut replay = copy_commits(cx, &run, from, base, &rewrite.dropping)?;
        if !repo.is_ancestor(&replay.from, &replay.top)? && branch.is_checked_out()? {
            return Err(Stop::failed(format!(
                "you have {} checked out, so it cannot be rewritten; switch to another branch and try again",
                branch.name()
            )));
        }
        cx.keep(&replay.top)?;
        let is_new_base = replay.base != run.base;
        replay.base_holds_code =
            !run.settings.new_project || CommitFiles::new(&repo, &replay.base)?.hold_code();
        replay.baseline = is_new_base.then(Vec::new);
        if (is_new_base || replay.top != replay.from) && !run.brief.gates.is_empty() {
            try_gates(cx, &mut cx.open(reservation)?, &run, &mut replay)?;
        }
        crash::point("replayed");
        Ok(Outcome::Replayed(Box::new(replay)))
    })
}

/// The run's own base, or as much of the starting branch as has joined the run's branch since. The
/// commits that the user has merged, either way, are not the run's to rewrite.
fn base_for_dropping(repo: &Repository, run: &Run, tip: &str) -> Done<String> {
    let theirs = run.starting_branch().map(|name| repo.branch_tip(name)).transpose()?.flatten();
    let Some(theirs) = theirs else { return Ok(run.base.clone()) };
    if tip != run.base && repo.has_work_of(&theirs, tip)? {
        return Ok(theirs);
    }
    match repo.merge_base(&theirs, tip)? {
        Some(shared) if repo.is_ancestor(&run.base, &shared)? => Ok(shared),
        _ => Ok(run.base.clone()),
    }
}

fn copy_commits(
    cx: &Context,
    run: &Run,
    from: String,
    base: String,
    dropping: &[TaskId],
) -> Done<Replay> {
    let repo = &cx.shared.repo;
    let mut replay = Replay { top: base.clone(), from, base, ..Replay::default() };
    let (from, base) = (replay.from.clone(), replay.base.clone());
    let is_on_base =
        repo.is_ancestor(run.fork_point(), &base)? && repo.is_ancestor(&base, &from)?;
    // After a squashed merge no single commit is there, and yet all of them are.
    if !is_on_base
        && repo.is_ancestor(run.fork_point(), &base)?
        && repo.has_work_of(&base, &from)?
    {
        return Ok(replay);
    }
    // The user has rebased or merged by hand, and their way of doing it stands.
    let stays = is_on_base && dropping.is_empty();
    let mut has_conflict = false;
    for original in repo.originals(&from, &[&base, run.fork_point()])? {
        let commit = original.change.commit.clone();
        if tasks_named_in(&original.message, &run.id).any(|id| dropping.iter().any(|it| it == id)) {
            replay.dropped_commits.push(commit);
            continue;
        }
        let copied = match (stays, has_conflict) {
            (true, _) => Copied::To(commit),
            (_, true) => Copied::Conflict(Vec::new()),
            _ => repo.copy(&original, &replay.top)?,
        };
        let copy = match copied {
            Copied::To(commit) if commit == original.change.commit => {
                Some(in_core(&original.change))
            }
            Copied::To(commit) => {
                Some(Snapshot { base: replay.top.clone(), tree: repo.tree_of(&commit)?, commit })
            }
            Copied::Conflict(_) => None,
            Copied::Needless => continue,
        };
        has_conflict = copy.is_none();
        replay.top = copy.as_ref().map_or(replay.top, |copy| copy.commit.clone());
        replay.commits.push(described(cx, run, &original, copy)?);
    }
    if stays {
        replay.top = from;
    }
    Ok(replay)
}

fn described(
    cx: &Context,
    run: &Run,
    original: &Original,
    copy: Option<Snapshot>,
) -> Done<Replayed> {
    let change = &original.change;
    // A task knows its own files, and to list them again would cost a call of git for each.
    let is_one_task = tasks_named_in(&original.message, &run.id).count() == 1
        && run.tasks.iter().any(|task| task.commit.as_ref() == Some(&change.commit));
    let changes = if is_one_task {
        Vec::new()
    } else {
        cx.shared.repo.changes(&change.base, &change.commit)?
    };
    let file = |change: ap_git::Change| ChangedFile {
        path: change.path,
        added: change.added_lines,
        removed: change.removed_lines,
    };
    let subject = cx.shared.clean(original.message.lines().next().unwrap_or_default());
    Ok(Replayed {
        original: in_core(change),
        subject: shortened(&one_line(&subject), 200),
        files: changes.into_iter().map(file).collect(),
        copy,
    })
}

/// Runs the gates on a new base, to learn what fails without the run's work, and then on the top.
fn try_gates(cx: &mut Context, lease: &mut Lease, run: &Run, replay: &mut Replay) -> Done<()> {
    let commands = run.commands_for(&Work::Replay);
    cx.setup.commands.clone_from(&run.brief.setup);
    let mut results_on = |commit: &str| -> Done<Result<Vec<CommandResult>, CommandResult>> {
        lease.check_out(commit, None)?;
        match cx.set_up(lease, commit) {
            Err(Stop(Setback::SetupFailed { failure, .. })) => Ok(Err(*failure)),
            set_up => set_up.and_then(|()| cx.run_until_failure(lease, &commands)).map(Ok),
        }
    };
    if replay.baseline.is_some() && replay.base_holds_code {
        let results = results_on(&replay.base)?.map_err(|CommandResult { command, log, .. }| {
            Stop::failed(format!(
                "the setup command `{command}` fails on the new base; its output is in .ap/logs/{log}"
            ))
        })?;
        replay.baseline = Some(results);
    }
    if replay.top != replay.base {
        replay.results = results_on(&replay.top)?.unwrap_or_else(|failure| vec![failure]);
    }
    Ok(())
}
