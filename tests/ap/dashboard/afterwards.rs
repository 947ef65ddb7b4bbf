//! Revising, merging, syncing, dropping and going on to the next goal, in the browser.

use ap_testkit::{Stage, wait_until};

use super::{Site, between};
use crate::results::pr;
use crate::support::*;

fn finished(plan: &serde_json::Value) -> (Stage, Site, String) {
    let stage = repo();
    stage.run_plan(plan, &[]).exits(0);
    let site = Site::open(&stage);
    let run = site.run_path();
    (stage, site, run)
}

fn wait_to_see(site: &Site, path: &str, text: &str) {
    wait_until(text, || site.page(path).contains(text));
}

fn wait_for_the_end(stage: &Stage) {
    stage.wait_for_status("the end", |status| status["status"] == "completed");
    wait_until("the runner has left", || !stage.runner_is_alive());
}

#[test]
fn comments_become_one_revision_and_what_it_changed_can_be_read_alone() {
    let (stage, site, run) = finished(&plan("a b"));
    let review = format!("{run}/review");
    let nothing = site.post(&review, &site.form(&review, "Send to an Implementer"), &[]);
    assert_has(&nothing.body, "Comment on a line, or say");
    site.press(&review, "Add the comment", &[("path", "a.txt"), ("line", "1"), ("text", "Louder")]);
    site.press(&review, "Add the comment", &[("path", "b.txt"), ("text", "为什么？")]);
    stage.implementer("revision-1", "echo A >a.txt; finish Done.");
    let form = site.form(&review, "Send to an Implementer");
    for _ in 0..2 {
        assert_eq!(site.post(&review, &form, &[("text", "Be brief")]).status, 303);
    }
    wait_for_the_end(&stage);

    assert_eq!(stage.status()["tasks"].as_array().unwrap().len(), 3);
    for part in ["Be brief", "on a.txt:1", "> a", "Louder", "on b.txt, as a whole", "为什么？"]
    {
        assert_has(&stage.prompts("implementer", "revision-1")[0], part);
    }
    let since = site.page(&format!("{review}?since=request"));
    assert_has(between(&since, "<code>A</code>", "Louder"), "this line has changed since");
    assert_lacks(&since, "data-path=\"b.txt\"");
    assert_lacks(&since, "not sent yet");
}

#[test]
fn a_merge_outlives_the_server_and_the_run_then_looks_merged() {
    let stage = repo();
    let (held, go) = (stage.control().join("held"), stage.control().join("go"));
    let wait = format!(": >{held:?}; until [ -e {go:?} ]; do sleep 0.02; done");
    stage.run_plan(&gated("a", &format!("if [ -e mine ]; then {wait}; fi")), &[]).exits(0);
    stage.write("mine", "");
    stage.commit("Add mine");
    let site = Site::open(&stage);
    let run = site.run_path();
    site.press(&run, "Yes, merge", &[]);
    wait_until("the gate runs", || held.exists());
    assert_has(&site.page(&run), "Merging.");
    assert_lacks(&site.page(&run), "Yes, merge");

    drop(site);
    std::fs::write(go, "").unwrap();
    let site = Site::open(&stage);
    wait_to_see(&site, &run, "after running the gates on it");
    assert_eq!(stage.read("a.txt"), "a\n");
    for path in ["/", &run] {
        assert_has(between(&site.page(path), "class=\"standing", "</span>"), "Merged");
    }
}

#[test]
fn a_merge_goes_only_where_the_page_said_and_a_refusal_is_shown() {
    let (stage, site, run) = finished(&gated("a", "test ! -e mine"));
    let form = site.form(&run, "Yes, merge");
    stage.git(&["switch", "-qc", "release"]);
    assert_has(&site.post(&run, &form, &[]).body, "checked out another branch");

    stage.write("mine", "");
    let mine = stage.commit("Add mine");
    site.press(&run, "Yes, merge", &[]);
    wait_to_see(&site, &run, "so nothing was changed");
    assert_eq!(stage.git(&["rev-parse", "HEAD"]), mine);

    site.press(&run, "Yes, push", &[]);
    wait_until("two refusals", || site.page(&run).matches("class=\"icon bad\"").count() == 2);
}

#[test]
fn a_pull_request_is_opened_and_linked() {
    let stage = pr::completed_on("github.example");
    let site = Site::open(&stage);
    let run = site.run_path();
    site.press(&run, "Yes, push", &[]);

    wait_to_see(&site, &run, "Opened <a href=\"https://github.example/pull/7\">");
    assert_has(&pr::remote_refs(&stage), "ap/story Write a");
    assert_has(&site.page(&run), "Update the pull request");
    assert_lacks(&site.page(&run), "ap setup");
}

#[test]
fn a_plan_for_a_revision_waits_for_approval_if_that_is_asked_for() {
    let (stage, site, run) = finished(&plan("a"));
    stage.architect_plans(&plan("b"));
    site.press(&format!("{run}/review"), "Show me a plan first", &[("text", "Add b")]);

    stage.wait_for_status("a plan", |status| status["status"] == "awaiting_approval");
    assert_has(&site.page(&format!("{run}/review")), "The run needs you.");
}

#[test]
fn a_run_is_synced_and_a_task_dropped_with_what_needs_it() {
    let (stage, site, run) = finished(&plan("a b:a c"));
    assert_lacks(&site.page(&run), "Yes, rebase");
    stage.write("mine", "");
    stage.commit("Add mine");
    site.press(&run, "Yes, rebase", &[]);
    wait_for_the_end(&stage);
    assert!(stage.branch_files().contains(&"mine".into()));

    let task = format!("{run}/t/a");
    assert_has(&site.page(&task), "It is needed by 1 task (&quot;Write b&quot;)");
    site.press(&task, "Drop them all", &[]);
    wait_for_the_end(&stage);
    let files = stage.branch_files();
    assert_eq!(Vec::from_iter(files.iter().filter(|it| it.ends_with(".txt"))), ["c.txt"]);
}

#[test]
fn a_goal_is_started_and_others_are_queued_and_all_outlive_the_server() {
    let (stage, site, first) = finished(&plan("a"));
    stage
        .architect_plans(&plan("b"))
        .implementer("b", "hold b; echo $CALL >b$CALL.txt; finish Done.");
    site.press(&first, "Start the run", &[("text", "Second"), ("unasked", "on")]);
    stage.wait_for_hold("b");
    let second = site.run_path();
    for goal in ["Unwanted", "Third"] {
        site.press(&second, "Queue the goal", &[("text", goal), ("unasked", "on")]);
    }
    site.press(&second, "Yes, remove it", &[]);
    assert_has(&site.page(&second), "1 goal queued");

    drop(site);
    stage.release("b");
    wait_until("the third run", || stage.state()["goal"] == "Third");
    wait_for_the_end(&stage);
    let site = Site::open(&stage);
    site.press(&first, "Yes, merge", &[]);
    wait_to_see(&site, &first, "Merged.");
    assert_eq!(stage.read("a.txt"), "a\n");
}
