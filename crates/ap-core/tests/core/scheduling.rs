//! Which tasks start, and in what order.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

#[test]
fn the_longest_remaining_chain_goes_first() {
    let tasks = vec![task("short", &[]), task("long", &[]), task("next", &["long"])];
    let story = Story::building(Settings { jobs: 1, ..settings() }, tasks);
    assert_eq!(story.running(), ["implement long"]);
}

#[test]
fn four_jobs_finish_a_twelve_task_graph_in_the_time_of_its_critical_path() {
    let graph: [(&str, i64, &[&str]); 12] = [
        ("a", 2, &[]),
        ("b", 6, &["a"]),
        ("c", 2, &["a"]),
        ("d", 2, &["a"]),
        ("e", 2, &["c"]),
        ("f", 2, &["d"]),
        ("g", 2, &["e"]),
        ("h", 4, &["f"]),
        ("i", 2, &["b"]),
        ("j", 2, &["g"]),
        ("k", 2, &[]),
        ("l", 2, &["h", "i", "j", "k"]),
    ];
    let mut story = Story::building(settings(), graph.map(|(id, _, needs)| task(id, needs)).into());
    let end = |story: &Story, job: &str| {
        let implements = graph.iter().find(|(id, ..)| job == format!("implement {id}"));
        story.job(job).started_at.as_second() + implements.map_or(0, |(_, seconds, _)| *seconds)
    };
    while let Some(next) = story.running().into_iter().min_by_key(|job| end(&story, job)) {
        story.wait(end(&story, &next) - story.now.as_second());
        story.pass(&next);
    }
    assert_eq!((story.run.status, story.now.as_second()), (Status::Completed, 12));
}

#[test]
fn tasks_on_one_file_take_turns() {
    let on = |id, file| TaskSpec { files: strings(&[file]), ..task(id, &[]) };
    let story = Story::building(settings(), vec![on("a", "src"), on("b", "src/b"), on("c", "c")]);
    assert_eq!(story.running(), ["implement a", "implement c"]);
}

#[test]
fn a_failed_task_blocks_its_dependents_until_it_is_retried() {
    let settings = Settings { attempts: 1, on_failure: OnFailure::Skip, ..settings() };
    let mut story =
        Story::building(settings, vec![task("a", &[]), task("b", &["a"]), task("c", &[])]);
    story.implement("a", Inspection::default());
    story.pass_all();
    let statuses: Vec<_> = story.run.tasks.iter().map(|task| task.status.name()).collect();
    assert_eq!(statuses, ["failed", "blocked", "completed"]);
    assert_eq!(story.run.status, Status::Failed);

    assert!(story.request(steer("b", Action::Retry)).unwrap_err().contains("retry that one"));
    story.request(steer("a", Action::Retry)).unwrap();
    story.pass_all();
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn dispatch_keeps_the_written_order_and_waits_at_a_users_step() {
    let yours = TaskSpec { delegate: false, ..task("yours", &[]) };
    let tasks = vec![task("a", &[]), yours, task("b", &[]), task("c", &["b"])];
    let light = Settings { preset: Preset::Dispatch, jobs: 1, review: false, ..settings() };
    let mut story = Story::building(light, tasks);
    story.pass_all();
    assert_eq!(story.started("implement"), ["implement a"]);
    assert_eq!(
        (story.run.status, story.question().task()),
        (Status::WaitingForUser, Some("yours"))
    );
    story.request(answer(Action::Done)).unwrap();
    story.pass_all();
    assert_eq!(story.started("implement"), ["implement a", "implement b", "implement c"]);
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn an_answer_puts_no_more_tasks_to_work_than_jobs_allows() {
    let mut story = Story::independent(Settings { jobs: 1, ..settings() }, &["a", "b"]);
    story.pass_until("review a");
    for _ in 0..limits::TRIES {
        story.set_back("review a", Setback::Failed { cause: "no verdict".into() });
    }
    story.request(answer(Action::Retry)).unwrap();
    assert_eq!(story.running(), ["implement b"]);
}
