//! What the forms do.

use serde_json::json;

use super::{Site, between};
use crate::support::*;

#[test]
fn a_plan_is_revised_and_only_the_one_that_was_shown_is_approved() {
    let stage = repo();
    stage.architect_plans(&plan("a"));
    stage.ap(&["setup", "Write files"]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let outdated = site.form(&run, "Approve and start");

    stage.architect_plans(&plan("a b"));
    site.press(&run, "Revise the plan", &[("text", "也写 b\r\nplease")]);
    stage.wait_for_status("the new plan", |status| status["tasks"][1]["id"] == "b");
    assert_has(stage.prompts("architect", "*").last().unwrap(), "也写 b\n");

    let refused = site.post(&run, &outdated, &[("text", "A long thought")]);
    assert_eq!(refused.status, 409);
    assert_has(&refused.body, "The plan has changed");
    assert_has(&refused.body, "A long thought</textarea>");
    assert_eq!(stage.status()["status"], "awaiting_approval");

    site.press(&run, "Approve and start", &[]);
    stage.wait_for_status("the end", |status| status["status"] == "completed");
}

#[test]
fn tasks_are_added_given_notes_skipped_and_retried() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual");
    let _runner = stage.spawn_plan(&plan("a b:a"), &[]);
    stage.wait_for_hold("a");
    let site = Site::open(&stage);
    let run = site.run_path();
    let b = format!("{run}/t/b");

    let new_task = [("headline", "写文档"), ("criteria", "One\r\n\r\nTwo")];
    site.press(&run, "Add the task", &[new_task, [("after", "a"), ("after", "b")]].concat());
    let added = &stage.state()["tasks"][2];
    assert_eq!(
        (&added["criteria"], &added["depends_on"]),
        (&json!(["One", "Two"]), &json!(["a", "b"]))
    );
    let refused =
        site.post(&run, &site.form(&run, "Add the task"), &[("headline", "X"), ("after", "z")]);
    assert_has(&refused.body, "not in the plan");

    site.press(&run, "Send the note", &[("text", "For everyone")]);
    site.press(&b, "Send the note", &[("text", "For b alone")]);
    let warning = |page: &str, id: &str| between(&site.page(page), id, "</p>").to_owned();
    assert_has(&warning(&b, "-skip\" popover "), "This blocks 1 task (&quot;写文档&quot;)");
    assert_has(&warning(&format!("{run}/t/a"), "-done\" popover "), "Then 2 tasks (&quot;Write b");
    site.press(&b, "Yes, skip", &[]);
    assert_eq!(stage.tasks(), "a:in_progress b:skipped task-3:blocked");
    site.press(&b, "Retry", &[]);
    stage.release("a");
    stage.wait_for_status("the end", |status| status["status"] == "completed");

    assert_has(&stage.prompts("implementer", "b")[0], "For b alone");
    assert_has(&stage.prompts("implementer", "task-3")[0], "For everyone");
    assert_lacks(&stage.prompts("implementer", "task-3")[0], "For b alone");
}

#[test]
fn a_run_whose_runner_died_says_so_and_can_be_resumed() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual");
    let mut runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_hold("a");
    let site = Site::open(&stage);
    runner.signal("KILL");
    runner.wait();

    ap_testkit::wait_until("the news", || site.page("/").contains("the runner has stopped"));
    stage.release("a");
    site.press(&site.run_path(), "Resume", &[]);
    stage.wait_for_status("the end", |status| status["status"] == "completed");
}

#[test]
fn a_cap_is_raised_from_the_overview_but_not_to_less_than_is_spent() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual");
    stage.run_plan(&plan("a"), &["--max-time", "1s"]).exits(4);
    let site = Site::open(&stage);
    let (run, button) = ("/", "Raise the cap and resume");

    let raise = |cap| site.post(run, &site.form(run, button), &[("max_time", cap)]);
    assert_eq!(raise("soon").status, 409);
    assert_has(&raise("1s").body, "The run has already worked for ");
    stage.release("a");
    site.press(run, button, &[("max_time", "2h")]);
    stage.wait_for_status("the end", |status| status["status"] == "completed");
}

#[test]
fn a_form_of_an_earlier_run_does_not_reach_the_next() {
    let stage = repo();
    let start = || stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    start();
    let site = Site::open(&stage);
    let run = site.run_path();
    let outdated = site.form(&run, "End the run");
    site.press(&run, "End the run", &[]);
    start();

    assert_has(&site.post(&run, &outdated, &[]).body, "A new run has started");
    assert_eq!(stage.status()["status"], "awaiting_approval");
}

#[test]
fn a_run_that_is_started_without_a_wake_up_says_so_while_it_goes_on() {
    let stage = crate::waking::with_crontab();
    stage.script(stage.bin().join("crontab"), "echo 'You are not allowed' >&2; exit 1");
    stage.implementer("a", "hold a; as_usual");
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    assert_lacks(&site.page(&run), "not allowed");

    site.press(&run, "Approve and start", &[]);
    for page in [site.page(&run), site.page(&format!("{run}/t/a"))] {
        assert_has(&page, "You are not allowed");
        assert_has(&page, "<code>ap schedule install</code>");
    }
    site.press(&run, "Pause", &[]);
    assert_lacks(&site.page(&run), "not allowed");
}

#[test]
fn a_form_that_is_sent_again_counts_once_even_after_a_restart() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let form = site.form(&run, "Add the task");
    for site in [&site, &site, &Site::open(&stage)] {
        assert_eq!(site.post(&run, &form, &[("headline", "Docs")]).status, 303);
    }
    assert_eq!(stage.tasks(), "a:pending task-2:pending");

    site.post(&run, &form, &[("headline", "Other words")]);
    site.press(&run, "Add the task", &[("headline", "Docs")]);
    assert_eq!(stage.status()["tasks"].as_array().unwrap().len(), 4);
}

#[test]
fn a_wait_for_a_usage_limit_is_ended_from_the_overview() {
    let stage = repo();
    stage.implementer("a", "[ $CALL = 1 ] && echo 'retry-after: 9000' && exit 75; as_usual");
    let _runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_status("the wait", |status| status["wake_at"].is_string());
    let site = Site::open(&stage);
    assert_has(&site.page(&format!("{}/timeline", site.run_path())), "limit until <time");
    site.press("/", "Try now", &[]);
    stage.wait_for_status("the end", |status| status["status"] == "completed");
}

#[test]
fn an_empty_answer_is_refused() {
    let stage = repo();
    stage.implementer("a", "blocked Stuck 'Which port?'");
    stage.run_plan(&plan("a"), &[]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let refused = site.post(&run, &site.form(&run, "Answer and retry"), &[("text", " \r\n")]);
    assert_has(&refused.body, "Write your answer first");
    assert_eq!(stage.tasks(), "a:waiting_for_user");
}

#[test]
fn work_that_no_reviewer_passed_does_not_look_like_work_that_one_did() {
    let stage = repo();
    stage.reviewer("a", "revise 'Too terse'").implementer("b", "blocked Stuck Why");
    stage.run_plan(&plan("a b c"), &[]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    site.press(&format!("{run}/t/b"), "Yes, I did it", &[]);
    site.press(&format!("{run}/t/a"), "Accept as it is", &[]);
    stage.wait_for_task("a", "completed");

    let list = site.page(&run);
    for (task, icon) in [("a", "unreviewed"), ("b", "unreviewed"), ("c", "good")] {
        let row = between(&list, &format!("id=\"task-{task}\""), "</li>");
        assert_eq!(between(row, "#icon-", "\""), icon);
    }
    let accepted = site.page(&format!("{run}/t/a"));
    let attempt = between(&accepted, "class=\"attempt\"", "</summary>");
    assert_has(attempt, "#icon-unreviewed");
    assert_has(attempt, "Accepted by you");
}

#[test]
fn after_a_replan_old_evidence_stands_beside_the_criteria_that_it_judged() {
    let stage = repo();
    stage.implementer("a", "echo $CALL >a.txt; finish Done").reviewer("a", "revise 'Too terse'");
    stage.run_plan(&plan("a"), &[]).exits(3);
    let mut replanned = plan("a");
    replanned["tasks"][0]["criteria"] = json!(["a.txt is long"]);
    stage.architect_plans(&replanned).implementer("a", "hold a; as_usual");
    let site = Site::open(&stage);
    let task = format!("{}/t/a", site.run_path());
    site.press(&task, "Replan", &[]);
    stage.wait_for_hold("a");

    let page = site.page(&task);
    let old = between(between(&page, "Attempt 1", "</details>"), "as they were then", "</ol>");
    assert_has(old, "a.txt exists<p class=\"quiet\">seen in the diff");
    assert_has(between(&page, "Criteria", "</ol>"), "a.txt is long</div>");
    stage.ap(&["report"]).says("Not judged: a.txt is long");
}

#[test]
fn the_approval_says_all_that_the_terminal_does_and_takes_answers_to_the_architect() {
    let stage = repo();
    let mut asking = gated("a b", "true");
    asking["questions"] = json!([
        {"text": "Which port?", "default": "80"}, {"text": "Which host?", "default": "any"},
    ]);
    stage.architect_plans(&asking);
    stage.ap(&["setup", "Write **files**", "--max-cost", "7", "--max-time", "2h"]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    assert_has(&site.page(&run), "Which host?</b><span>Assumed: any");

    stage.architect_plans(&gated("a c", "true"));
    site.press(&run, "Revise the plan", &[("answer", " "), ("answer", "only\r\nlocal")]);
    stage.wait_for_status("the new plan", |status| status["tasks"][1]["id"] == "c");
    let prompt = stage.prompts("architect", "*").pop().unwrap();
    assert_has(&prompt, "Asked \"Which host?\", answered: only local");
    assert_lacks(&prompt, "Asked \"Which port?");

    let (page, screen) =
        (site.page(&run).replace("&quot;", "\""), stage.ap(&["plan", "show"]).stdout);
    let approval = between(&page, "id=\"approval\"", "</section>");
    assert_has(approval, "Write <strong>files</strong>");
    for fact in [
        "Added the task \"Write c\"",
        "Removed the task \"Write b\"",
        "billing unknown",
        "$7.00",
        "scripted reports no cost",
        "2h 00m",
        "ap/story",
    ] {
        assert_has(approval, fact);
        assert_has(&screen, fact);
    }
}

#[test]
fn the_plan_of_a_revision_shows_only_its_own_tasks_and_can_be_withdrawn() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    stage.architect_plans(&plan("b"));
    stage.ap(&["revise", "Also write b"]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let page = site.page(&run);
    assert_has(between(&page, "A plan of 1 task awaits your", "</section>"), "Also write b");
    assert_lacks(&page, "a.txt exists");
    site.press(&run, "Withdraw the revision", &[]);
    assert_eq!(stage.tasks(), "a:completed");
}
