//! Every standing of a run and every outcome of a task reads the same on all four surfaces.

mod surfaces;

use std::collections::HashSet;

use ap_core::{
    Action, Attempt, Delivery, Hold, HoldCause, Pause, Phase, Question, Reason, Stage, Status,
    Subject, Task, TaskSpec, TaskStatus, TimelineEvent, Work,
};
use ap_view::{Standing, TaskOutcome};
use jiff::{SignedDuration, Timestamp};
use surfaces::{Readings, Scene, Surfaces};

/// Pairs each variant with the change that brings it about. It does not compile if one is missing.
macro_rules! every {
    ($kind:ident { $($variant:ident => $change:expr,)* }) => {{
        let _is_exhaustive = |it: $kind| match it { $($kind::$variant => ()),* };
        [$(($kind::$variant, $change as fn(&mut Scene))),*]
    }};
}

#[test]
fn every_standing_reads_the_same_everywhere() {
    let cases = every!(Standing {
        Planning => |scene| {
            scene.start_job(Stage::Replan);
            (scene.run.status, scene.run.phase) = (Status::Planning, Phase::Plan);
        },
        AwaitingApproval => |scene| {
            scene.reopen(TaskStatus::Pending);
            (scene.run.status, scene.run.phase) = (Status::AwaitingApproval, Phase::Approval);
            scene.event = Some(TimelineEvent::PlanAwaitsApproval { tasks: 1 });
        },
        Running => |scene| scene.start_job(Stage::Implement),
        NeedsUser => Scene::ask,
        WaitingForLimit => |scene| scene.hold(HoldCause::UsageLimit { agent: "scripted".into() }),
        WaitingToRetry => |scene| {
            scene.hold(HoldCause::Outage { agent: "scripted".into(), cause: "overloaded".into() });
        },
        Interrupted => |scene| {
            scene.start_job(Stage::Implement);
            scene.runner_is_alive = false;
        },
        PausedByUser => |scene| scene.pause(Pause::User),
        PausedAtCostCap => |scene| scene.pause(Pause::CostCap),
        PausedAtTimeCap => |scene| scene.pause(Pause::TimeCap),
        PausedForDiskSpace => |scene| scene.pause(Pause::LowDisk),
        Completed => |scene| {
            let (branch, delivery) = ("ap/story".into(), Delivery::OnBranch);
            scene.event = Some(TimelineEvent::Completed { tasks: 1, branch, delivery });
        },
        EndedUndone => |scene| scene.fail(TimelineEvent::EndedUndone { undone: 1, tasks: 1 }),
        EndedByUser => |scene| {
            scene.fail(TimelineEvent::Aborted);
            scene.run.ending.aborted = true;
        },
    });
    let mut surfaces = Surfaces::new();
    for (standing, change) in cases {
        let is_announced = surfaces.set_up(change);
        let mut readings = surfaces.standing();
        if is_announced {
            readings.push(("a notification's title", surfaces.notification_headline()));
        }
        assert_all_say(standing.label(), readings);
    }
    assert_distinct_and_explained(&cases.map(|(standing, _)| standing.label()));
}

#[test]
fn every_outcome_of_a_task_reads_the_same_everywhere() {
    let cases = every!(TaskOutcome {
        ReviewedAndLanded => |_| (),
        AcceptedByUser => |scene| {
            (scene.attempt().review, scene.attempt().accepted_by_user) = (None, true);
        },
        DoneByUser => |scene| (scene.task().completed_by_user, scene.task().commit) = (true, None),
        LandedWithoutReview => |scene| scene.attempt().review = None,
        CompletedWithoutChange => |scene| scene.task().commit = None,
        DoneBeforeRun => |scene| {
            *scene.task() = Task::new(TaskSpec { done: true, ..scene.task().spec.clone() });
        },
        Landing => |scene| scene.start_job(Stage::Queue),
        WaitingForDependency => |scene| {
            scene.pause(Pause::User);
            (scene.task().status, scene.task().stage) = (TaskStatus::InProgress, Stage::Queue);
            scene.task().spec.depends_on.push("base".into());
            let base = Task::new(TaskSpec::new("base", "Base"));
            scene.run.tasks.push(Task { status: TaskStatus::InProgress, stage: Stage::Review, ..base });
        },
        InReview => |scene| scene.start_job(Stage::Review),
        Checking => |scene| scene.start_job(Stage::Check),
        Implementing => |scene| scene.start_job(Stage::Implement),
        Replanning => |scene| {
            scene.start_job(Stage::Replan);
            scene.task().status = TaskStatus::Pending;
        },
        OnHold => |scene| {
            scene.start_job(Stage::Review);
            scene.runner_is_alive = false;
        },
        NeedsUser => Scene::ask,
        Failed => |scene| scene.reopen(TaskStatus::Failed),
        Blocked => |scene| scene.reopen(TaskStatus::Blocked),
        Skipped => |scene| scene.reopen(TaskStatus::Skipped),
        UserStep => |scene| {
            scene.reopen(TaskStatus::Pending);
            scene.task().spec.delegate = false;
        },
        Pending => |scene| scene.reopen(TaskStatus::Pending),
    });
    let mut surfaces = Surfaces::new();
    for (outcome, change) in cases {
        surfaces.set_up(change);
        assert_all_say(outcome.label(), surfaces.outcome());
    }
    assert_distinct_and_explained(&cases.map(|(outcome, _)| outcome.label()));
}

#[track_caller]
fn assert_all_say(words: &str, readings: Readings) {
    assert!(readings.iter().all(|(_, said)| said == words), "not all say {words:?}: {readings:#?}");
}

#[track_caller]
fn assert_distinct_and_explained(labels: &[&str]) {
    assert_eq!(HashSet::<_>::from_iter(labels).len(), labels.len(), "{labels:?}");
    for label in labels {
        assert!(
            include_str!("../../../docs/results.md").contains(&format!("\n| {label} |")),
            "{label}"
        );
    }
}

impl Scene {
    fn task(&mut self) -> &mut Task {
        &mut self.run.tasks[0]
    }

    fn attempt(&mut self) -> &mut Attempt {
        &mut self.task().history[0]
    }

    /// Takes the run back to before its task landed.
    fn reopen(&mut self, status: TaskStatus) {
        let run = &mut self.run;
        (run.status, run.phase, run.should_run) = (Status::Running, Phase::Build, true);
        (run.ended_at, run.ending, run.tip) = (None, Default::default(), run.base.clone());
        let task = self.task();
        (task.status, task.stage, task.commit) = (status, Stage::Implement, None);
    }

    /// Has a runner working on this stage of the task.
    fn start_job(&mut self, stage: Stage) {
        self.reopen(TaskStatus::InProgress);
        self.task().stage = stage;
        let task = "a".into();
        let mut job = self.run.ledger[0].job.clone();
        job.assignment.work = match stage {
            Stage::Implement => Work::Implement { task },
            Stage::Check => Work::Check { task },
            Stage::Review => Work::Review { task, part: 0 },
            Stage::Queue => Work::Land,
            Stage::Replan => Work::Plan,
        };
        self.run.jobs = vec![job];
        self.runner_is_alive = true;
    }

    fn ask(&mut self) {
        self.reopen(TaskStatus::WaitingForUser);
        let question = Question {
            id: "q1".into(),
            subject: Subject::Task { task: "a".into() },
            reason: Reason::ImplementerAsks { question: "Which port?".into() },
            actions: vec![Action::Retry],
        };
        (self.run.status, self.run.questions) = (Status::WaitingForUser, vec![question.clone()]);
        self.event = Some(TimelineEvent::Asked { question });
    }

    /// No runner is alive, as when a wake-up has found that it is too early.
    fn hold(&mut self, cause: HoldCause) {
        self.reopen(TaskStatus::Pending);
        let until = Timestamp::now() + SignedDuration::from_hours(24);
        self.run.holds.insert("scripted".into(), Hold { until, cause: cause.clone(), setbacks: 1 });
        self.event = Some(TimelineEvent::WaitingForReset { cause, until });
    }

    fn pause(&mut self, pause: Pause) {
        self.reopen(TaskStatus::Pending);
        (self.run.should_run, self.run.pause) = (false, Some(pause));
        self.event = (pause != Pause::User).then_some(TimelineEvent::Paused { pause });
    }

    fn fail(&mut self, event: TimelineEvent) {
        self.reopen(TaskStatus::Failed);
        (self.run.status, self.run.phase) = (Status::Failed, Phase::Ended);
        self.event = Some(event);
    }
}
