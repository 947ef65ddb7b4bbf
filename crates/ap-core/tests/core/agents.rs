//! Limits, outages, caps, and which agent gets a task.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn limit(seconds: i64) -> Setback {
    Setback::UsageLimit { resets_at: jiff::Timestamp::from_second(seconds).ok() }
}

fn wake_in(story: &Story) -> Option<i64> {
    wanted(&story.run, story.now).wake_at.map(|at| story.now.duration_until(at).as_secs())
}

fn pass_spending(story: &mut Story, job: &str, spend: Spend) {
    story.report(job, JobResult { spend, ..story.success(job) });
}

fn costing(dollars: f64) -> Spend {
    Spend { usage: Usage { cost_usd: Some(dollars), ..Usage::default() }, ..Spend::default() }
}

#[test]
fn a_usage_limit_keeps_the_files_costs_nothing_and_waits_for_the_reset() {
    let mut story = Story::independent(settings(), &["a"]);
    let result = JobResult { outcome: Err(limit(3_600)), ..story.success("implement a") };
    story.report("implement a", result);
    assert_eq!((wake_in(&story), story.run.status), (Some(3_600), Status::Running));
    story.wait(3_599);
    assert!(story.running().is_empty());
    story.wait(1);
    assert_eq!(story.running(), ["implement a"]);
    assert!(story.task("a").attempts == 1 && story.task("a").carry.is_some());
}

#[test]
fn a_limit_is_announced_once_even_during_an_outage() {
    let mut story = Story::independent(settings(), &["a", "b", "c"]);
    story.set_back("implement a", Setback::Outage { cause: "overloaded".into() });
    story.set_back("implement b", limit(3_600));
    story.set_back("implement c", limit(3_601));
    assert_eq!(
        story
            .run
            .timeline
            .iter()
            .filter(|e| matches!(e.event, TimelineEvent::WaitingForReset { .. }))
            .count(),
        1
    );
}

#[test]
fn the_fallback_stands_in_until_the_reset() {
    let mut settings = settings();
    settings.cast.fallback = Some("spare".into());
    let mut story = Story::independent(settings, &["a"]);
    story.set_back("implement a", limit(60));
    assert_eq!(story.agent("implement a"), "spare");
    story.wait(60);
    story.pass_until("review a");
    assert_eq!(story.agent("review a"), "strong");
}

#[test]
fn the_reserve_of_a_subscription_is_left_to_the_user() {
    for (used, wake) in [(0.7, None), (0.9, Some(600))] {
        let mut story = Story::independent(Settings { quota_reserve: 0.2, ..settings() }, &["a"]);
        let quota = Some(Quota { used, resets_at: jiff::Timestamp::from_second(600).unwrap() });
        pass_spending(&mut story, "implement a", Spend { quota, ..Spend::default() });
        story.pass("check a");
        assert_eq!(wake_in(&story), wake);
    }
}

#[test]
fn an_outage_backs_off_and_ends_in_a_question() {
    let mut story = Story::independent(settings(), &["a"]);
    let mut waits = Vec::new();
    for _ in 0..=limits::WAITS {
        story.set_back("implement a", Setback::Outage { cause: "overloaded".into() });
        waits.extend(wake_in(&story));
        story.wait(wake_in(&story).unwrap_or(0));
    }
    assert_eq!((&waits[..3], waits.last()), (&[5, 10, 20][..], Some(&900)));
    assert_eq!((story.run.status, story.task("a").attempts), (Status::WaitingForUser, 0));
}

#[test]
fn an_expired_login_is_one_question_for_all_jobs() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    for job in story.running() {
        story
            .set_back(&job, Setback::NoAccess { cause: "expired".into(), remedy: "Log in".into() });
    }
    let (name, cause, remedy) = ("strong".into(), "expired".into(), "Log in".into());
    assert_eq!(story.question().reason, Reason::NoAccess { name, cause, remedy });
    story.request(answer(Action::Retry)).unwrap();
    assert_eq!(story.running(), ["implement a", "implement b"]);
}

#[test]
fn the_cost_cap_lands_what_is_paid_for_and_then_pauses_until_it_is_raised() {
    let capped = Settings { max_cost_usd: Some(5.0), review: false, ..settings() };
    let mut story = Story::building(capped, vec![task("a", &[]), task("b", &["a"])]);
    pass_spending(&mut story, "implement a", costing(5.0));
    story.pass_all();
    story.request(Request::Resume).unwrap();
    assert_eq!(
        (story.run.pause, story.run.count(TaskStatus::Completed)),
        (Some(Pause::CostCap), 1)
    );

    let raised = Adjustment { max_cost_usd: Some(6.0), ..Adjustment::default() };
    story.request(Request::Adjust(raised)).unwrap();
    story.request(Request::Resume).unwrap();
    pass_spending(&mut story, "implement b", costing(5.0));
    story.pass_all();
    assert_eq!(story.run.status, Status::Completed, "success is counted before caps");
}

#[test]
fn running_jobs_share_the_cost_cap() {
    let capped = Settings { max_cost_usd: Some(5.0), review: false, ..settings() };
    let mut story = Story::independent(capped, &["a", "b"]);
    let spend = |story: &mut Story, job, usd| {
        story.apply(Event::Spent { job: story.job(job).id, usd });
        may_go_on(&story.run)
    };
    assert!(spend(&mut story, "implement a", 2.0) && spend(&mut story, "implement b", 2.0));
    assert!(!spend(&mut story, "implement a", 3.0));

    story.set_back("implement a", Setback::Interrupted);
    assert_eq!(story.running(), ["implement b"], "what b has spent keeps a from starting again");
    story.set_back("implement b", Setback::Interrupted);
    assert_eq!((story.run.pause, story.run.usage().cost_usd), (Some(Pause::CostCap), Some(5.0)));
    assert_eq!([story.task("a").attempts, story.task("b").attempts], [0, 0]);
}

#[test]
fn the_time_cap_stops_running_jobs() {
    let mut story = Story::independent(Settings { max_seconds: Some(60), ..settings() }, &["a"]);
    story.apply(Event::Worked(std::time::Duration::from_secs(60)));
    assert_eq!(story.run.pause, Some(Pause::TimeCap));
    assert_eq!(wanted(&story.run, story.now), Wanted::default());
}

fn eco(jobs: usize, tasks: &[(&str, Complexity)]) -> Story {
    let mut settings = Settings { eco: true, jobs, ..settings() };
    (settings.cast.light, settings.cast.middle) = (Some("light".into()), Some("middle".into()));
    let spec = |&(id, complexity): &(&str, _)| TaskSpec { complexity, ..task(id, &[]) };
    Story::building(settings, tasks.iter().map(spec).collect())
}

#[test]
fn eco_routes_by_complexity_and_moves_a_task_up_after_each_rejection() {
    let tasks = [("a", Complexity::Simple), ("b", Complexity::Normal), ("c", Complexity::Hard)];
    let mut story = eco(4, &tasks);
    let agents = ["implement a", "implement b", "implement c"].map(|job| story.agent(job));
    assert_eq!(agents, ["light", "middle", "strong"]);
    story.set_back("implement a", Setback::Interrupted);
    for agent in ["light", "middle", "strong"] {
        assert_eq!(story.agent("implement a"), agent);
        story.implement("a", Inspection::default());
    }
    story.pass_until("review b");
    assert_eq!(story.agent("review b"), "strong");
}

#[test]
fn eco_stops_routing_to_a_model_that_keeps_failing() {
    let mut story = eco(3, &["a", "b", "c", "d"].map(|id| (id, Complexity::Simple)));
    ["a", "b", "c"].iter().for_each(|id| story.implement(id, Inspection::default()));
    story.pass_until("implement d");
    assert_eq!(story.agent("implement d"), "middle");
}

#[test]
fn a_held_agent_does_not_hold_back_tasks_for_another() {
    let tasks = [("a", Complexity::Hard), ("b", Complexity::Hard), ("c", Complexity::Simple)];
    let mut story = eco(1, &tasks);
    story.set_back("implement a", limit(60));
    assert_eq!(story.running(), ["implement c"]);
}
