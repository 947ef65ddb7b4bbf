//! Agents that never finish are stopped by the cost cap and by the time limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ap_testkit::model_server::{Api, ModelServer, Reply};

use crate::builtin_agent::{bash, with_model};
use crate::support::{assert_has, plan, repo};

#[test]
fn parallel_jobs_pass_the_cost_cap_by_one_reply_each_at_most_and_go_on_when_it_is_raised() {
    const CAP: f64 = 0.1;
    let is_raised = Arc::new(AtomicBool::new(false));
    let may_finish = is_raised.clone();
    let server = ModelServer::start(move |request| match may_finish.load(Ordering::SeqCst) {
        true if !request.results().is_empty() => Reply::text("Done."),
        _ => {
            bash(&format!("echo {} >>$AP_TASK.txt", request.number)).and_text("word ".repeat(2_000))
        }
    });
    let stage = with_model(&server, Api::Messages);
    let flags = ["--agent", "api", "--no-review", "--max-cost", &CAP.to_string()];

    stage.run_plan(&plan("a b c d"), &flags).exits(4).says("cost cap");

    let spent = stage.status()["cost_usd"].as_f64().unwrap();
    // Replies grow a little dearer as a conversation grows.
    let dearest_reply = 1.5 * spent / server.stats().requests as f64;
    assert!((CAP..CAP + 4.0 * dearest_reply).contains(&spent), "{spent} at {dearest_reply} each");
    is_raised.store(true, Ordering::SeqCst);
    stage.ap(&["resume", "--max-cost", "5"]).exits(0);
    "abcd".chars().for_each(|id| assert_eq!(stage.task(&id.to_string())["attempts"], 1));
}

#[test]
fn the_approval_screen_names_an_agent_that_reports_its_cost_only_at_the_end() {
    let stage = repo();
    stage.configure("[agents.late]\nkind = 'acp'\ncommand = ['true']");
    let args = ["setup", "--plan", &stage.plan_file(&plan("a")), "--agent", "late"];
    stage.ap(&args).exits(3).says("late reports its cost only when a job ends");
}

#[test]
fn the_built_in_agent_is_charged_for_running_out_of_time_between_two_replies() {
    let server = ModelServer::replying([bash("true"), Reply::empty().stalled()]);
    let stage = with_model(&server, Api::Chat);
    stage.configure("limits.job_timeout = '5s'\nlimits.attempts = 1");

    stage.run_plan(&plan("a"), &["--agent", "api", "--no-review"]).exits(3);

    assert_eq!(stage.task("a")["attempts"], 1);
    assert_has(&stage.question(), "`limits.job_timeout` is 5s");
}
