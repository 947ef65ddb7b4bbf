//! Times the core on plans of two sizes, to show that its cost grows with the plan and no faster.
//!
//! `cargo run --release -p ap-core --example event_cost`

#[allow(dead_code, reason = "shared with the tests, which use more of it")]
#[path = "../tests/core/support.rs"]
mod support;

use std::hint::black_box;
use std::time::Instant;

use ap_core::*;
use jiff::{SignedDuration, Timestamp};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn main() {
    for size in [limits::TASKS / 10, limits::TASKS] {
        println!("{size} tasks");
        let run = building(size);
        let plan = run.plan();
        time("schedule", || wanted(&run, NOW));
        time("check the plan", || (faults(&plan.tasks), weaknesses(&plan, &[])));
        time("find overlaps", || unordered_overlaps(&plan.tasks).count());

        let mut held = run.clone();
        let until = NOW + SignedDuration::from_hours(1);
        held.holds.insert(
            run.settings.cast.implementer.name.clone(),
            Hold { until, cause: HoldCause::UsageLimit { agent: "agent".into() }, setbacks: 1 },
        );
        time("an event while the agent is held", || {
            apply(&mut held, Event::Worked(Default::default()), NOW);
        });

        let mut after = Box::new(plan.clone());
        after.tasks.iter_mut().for_each(|task| task.title.push('!'));
        let request = Request::EditPlan { before: Box::new(plan), after };
        time("edit every task", || {
            let event = Event::Requested { id: "edit".into(), request: request.clone() };
            apply(&mut run.clone(), event, NOW);
        });
    }
}

fn time<T>(name: &str, mut work: impl FnMut() -> T) {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    println!("  {name:34}{:.2?}", (0..10).map(once).min().unwrap_or_default());
}

/// Half of the tasks are ready, and each of the others follows one of them on the same file.
fn building(size: usize) -> Run {
    let task = |n: usize| TaskSpec {
        depends_on: (n % 2 == 1).then(|| format!("t{}", n - 1)).into_iter().collect(),
        files: vec![format!("src/{}.rs", n / 2)],
        ..TaskSpec::new(format!("t{n}"), "A task")
    };
    let settings = Settings { jobs: limits::JOBS, ..support::settings() };
    let tasks = (0..size).map(task).map(Task::new).collect();
    let new = Run::new("run".into(), "A goal".into(), "base".into(), settings, NOW);
    Run { phase: Phase::Build, tasks, ..new }
}
