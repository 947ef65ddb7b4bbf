//! What must hold, judged by the world's record and not by the run's own.

use std::collections::HashSet;

use ap_core::*;
use jiff::Timestamp;

use super::world::World;

pub fn always(run: &Run, world: &World) {
    for task in &run.tasks {
        let asked = run.questions.iter().filter(|q| q.task() == Some(task.id())).count();
        assert_eq!(asked, usize::from(task.status == TaskStatus::WaitingForUser), "{task:?}");
        assert!(task.attempts - task.fresh_start.attempts <= run.settings.attempts);
        assert!(task.replans <= limits::REPLANS_PER_TASK);
        assert!(task.commit.is_none() || task.status == TaskStatus::Completed);
    }
    assert!(run.failing_gates.iter().all(|gate| world.failed_without_change.contains(gate)));
    assert_eq!(run.should_run, run.pause.is_none());
    assert_eq!(run.is_finished(), matches!(run.status, Status::Completed | Status::Failed));
    if run.status == Status::WaitingForUser {
        assert!(!run.questions.is_empty(), "it waits for the user but asks nothing: {run:#?}");
        assert!(run.jobs.iter().all(|job| job.stale), "it waits for the user while jobs run");
    }
}

/// Checked after every event that is recorded as a landing, and at the end.
pub fn done_means_landed(run: &Run, world: &World) {
    // The branch may have been replaced, and the run has yet to hear of it.
    for task in
        run.tasks.iter().filter(|it| run.landing_replay().is_none() && !it.is_users_commit())
    {
        let commits = world.branch.commits_of(task.id());
        let landing = run.batch.iter().flat_map(|b| &b.entries).any(|e| e.task == task.id());
        match &task.commit {
            Some(commit) => assert!(commits == 1 && world.branch.holds(commit), "{task:?}"),
            None => assert!(commits <= usize::from(landing || run.ending.aborted), "{task:?}"),
        }
        if task.status == TaskStatus::Completed && !task.spec.done && !task.completed_by_user {
            let attempt = task.latest().expect("an attempt completed it");
            assert!(attempt.rejection.is_none());
            assert!(task.spec.verify_only || !attempt.inspection.files.is_empty());
            if attempt.inspection.files.is_empty() {
                assert!(dependencies_have_landed(run, task) || world.was_rewritten);
                passed(world, &attempt.snapshot.as_ref().unwrap().tree, checks_of(task));
            }
        }
    }
}

fn checks_of(task: &Task) -> &[String] {
    if task.checks_are_retired { &[] } else { &task.spec.checks }
}

fn dependencies_have_landed(run: &Run, task: &Task) -> bool {
    task.spec.depends_on.iter().all(|id| run.task(id).unwrap().status == TaskStatus::Completed)
}

/// An Implementer gets the files of every dependency, and only files that have passed the gates.
fn has_its_foundations(run: &Run, task: &Task, start: &StartingPoint, world: &World) {
    let dependencies = task.spec.depends_on.iter().map(|id| run.task(id).unwrap());
    for dependency in dependencies.filter(|it| it.status != TaskStatus::Completed) {
        let attempt = dependency.latest().expect("a dependency has files");
        let files = attempt.snapshot.as_ref().unwrap();
        assert!(start.unlanded.contains(files) && attempt.rejection.is_none(), "{task:?}");
        if !attempt.accepted_by_user && !attempt.has_landed {
            passed(world, &files.tree, checks_of(dependency));
        }
        has_its_foundations(run, dependency, start, world);
    }
}

fn passed<'a>(world: &World, tree: &str, commands: impl IntoIterator<Item = &'a String>) {
    for command in commands {
        let pass = (tree.to_owned(), command.clone());
        assert!(world.passes.contains(&pass), "`{command}` never passed on {tree:?}");
    }
}

/// Checked at the moment when a batch is cleared to land.
pub fn fit_to_land(run: &Run, batch: &Batch, world: &World) {
    let tree = world.branch.tree(batch.commit_at(batch.entries.len()));
    passed(world, &tree, run.brief.gates.iter().filter(|gate| !run.failing_gates.contains(gate)));
    let stacked = Vec::from_iter(batch.entries.iter().map(|entry| entry.task.clone()));
    assert!(run.relanding.is_empty() || run.relanding.starts_with(&stacked), "out of order");
    for entry in &batch.entries {
        let task = run.task(&entry.task).unwrap();
        let attempt = task.latest().unwrap();
        let is_below = |id: &String| {
            let is_stacked_below =
                || stacked.iter().take_while(|it| **it != entry.task).any(|it| it == id);
            run.task(id).unwrap().status == TaskStatus::Completed || is_stacked_below()
        };
        assert!(
            task.spec.depends_on.iter().all(is_below),
            "{task:?} lands before its dependencies"
        );
        if task.is_users_commit() {
            continue;
        }
        let change = &world.changes[&attempt.inspection.digest];
        passed(world, &tree, checks_of(task));
        assert!(
            entry.adds_nothing || world.branch.get(&entry.commit).changes.contains(&change.digest)
        );
        assert!(change.violations.is_empty());
        let approved = |part| world.approved.contains(&(change.digest.clone(), part));
        let reviewed = (0..change.diff_parts).all(approved);
        passed(world, &tree, &task.finding_checks);
        let cleared = reviewed || (world.review_was_off && change.flags.is_empty());
        assert!(
            cleared || attempt.accepted_by_user || attempt.by_user || change.files.is_empty(),
            "nobody cleared {task:?}"
        );
    }
}

pub fn may_start(run: &Run, assignment: &Assignment, world: &World, now: Timestamp) {
    let work = &assignment.work;
    assert!(!run.is_finished() && run.status != Status::WaitingForUser);
    assert!(run.should_run || *work == Work::Land, "{work:?} started in a pause");
    let moves_branch = run.open_revision.is_some() && matches!(work, Work::Replay | Work::Land);
    assert!(
        run.phase > Phase::Approval
            || moves_branch
            || matches!(work, Work::Survey { .. } | Work::Plan | Work::FindCommands)
    );
    if *work == Work::Replay {
        let uses_branch = |job: &Job| {
            matches!(job.work(), Work::Stack { .. } | Work::Land | Work::Verify | Work::Replay)
        };
        assert!(!run.jobs.iter().any(uses_branch), "the branch is rewritten under another job");
    }
    if *work == Work::FindCommands {
        assert!(run.tasks.iter().all(|task| task.history.is_empty()), "an Implementer has run");
        assert!(run.learning.looks <= limits::COMMAND_LOOKS);
    }
    let live: Vec<&Work> = run.jobs.iter().filter(|job| !job.stale).map(Job::work).collect();
    assert!(!live.contains(&work), "{work:?} started twice");
    let runs_gates = |work: &&Work| {
        matches!(
            work,
            Work::Check { .. } | Work::Gate { .. } | Work::TryGates { .. } | Work::Verify
        )
    };
    let must_be_alone = run.gates_take_turns || matches!(work, Work::TryGates { .. });
    assert!(
        !(must_be_alone && runs_gates(&work) && live.iter().any(runs_gates)),
        "{work:?} is not alone"
    );
    assert_eq!(work.role().is_some(), assignment.agent.is_some());
    if let Some(agent) = &assignment.agent {
        let asked = Subject::Agent { agent: agent.name.clone() };
        assert!(run.questions.iter().all(|question| question.subject != asked));
        assert!(run.holds.get(&agent.name).is_none_or(|hold| hold.until <= now));
        assert!(run.budget_left().is_none_or(|left| left > 0.0));
    }
    if let Some(task) = work.task().map(|id| run.task(id).unwrap()) {
        let busy: HashSet<&str> = live.iter().filter_map(|work| work.task()).collect();
        assert!(busy.contains(task.id()) || busy.len() < run.settings.jobs, "too many jobs");
        assert!((task.spec.delegate || task.is_by_hand()) && !task.status.is_settled());
        assert!(task.spec.delegate || assignment.agent.is_none());
        if matches!(work, Work::Implement { .. }) {
            has_its_foundations(run, task, &assignment.start, world);
        }
    }
}

/// Nothing runs, and nothing will without the user.
pub fn at_rest(run: &Run) {
    let waits = matches!(run.status, Status::WaitingForUser | Status::AwaitingApproval);
    assert!(run.is_finished() || waits || !run.should_run, "deadlock: {run:#?}");
}

pub fn at_the_end(run: &Run, world: &World) {
    done_means_landed(run, world);
    assert!(run.questions.is_empty() && run.jobs.is_empty() && run.ended_at.is_some());
    assert!(run.tasks.iter().all(|task| task.status.is_settled()));
    assert!(world.branch.holds(&run.tip));
    assert!(run.open_revision.is_none() && run.rewrite.is_none() && run.relanding.is_empty());
    // A run that has been merged and brought up to date has nothing of its own left to verify.
    let is_in_base = world.was_rewritten && run.tip == run.base;
    if run.status == Status::Completed && !run.tasks.is_empty() && !is_in_base {
        assert_eq!(run.count(TaskStatus::Completed), run.tasks.len());
        let is_old_failure = |gate: &&String| {
            run.optional_gates.contains(gate) && world.failed_without_change.contains(*gate)
        };
        let gates = run
            .brief
            .gates
            .iter()
            .chain(&run.brief.final_gates)
            .filter(|gate| !is_old_failure(gate));
        let built = run.tasks.iter().filter(|task| !task.spec.done && !task.completed_by_user);
        if !run.ending.accepted_by_user {
            assert!(world.verified.contains(&run.tip), "the tip was never verified");
            passed(world, &world.branch.tree(&run.tip), gates.chain(built.flat_map(checks_of)));
        }
        let audited = world.audited.contains(&world.branch.tree(&run.tip));
        let stands = run.ending.audit_stands && !world.audited.is_empty();
        assert!(audited || stands || !run.settings.review || run.ending.accepted_by_user);
    }
}
