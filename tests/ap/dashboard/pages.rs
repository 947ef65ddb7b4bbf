//! What the pages show.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Site, between};
use crate::support::*;

const HTML: &str = "<blink onclick=x>&lt;";
const AS_TEXT: &str = "&lt;blink onclick=x&gt;&amp;lt;";

/// Every page that links lead to, by its address.
fn crawl(site: &Site) -> BTreeMap<String, String> {
    let (mut pages, mut unseen) = (BTreeMap::new(), vec!["/".to_owned()]);
    while let Some(path) = unseen.pop() {
        pages.entry(path).or_insert_with_key(|path| {
            let page = site.page(path);
            let links = page.split("href=\"/").skip(1).flat_map(|it| it.split(['"', '#']).next());
            for link in links.filter(|link| !link.starts_with("assets/")) {
                let below_root = link.strip_prefix(&site.root[1..]);
                unseen.push(below_root.expect("a link under the root").replace("&amp;", "&"));
            }
            page
        });
    }
    pages
}

#[test]
fn text_stays_text_on_every_page_and_every_link_leads_somewhere() {
    let stage = repo();
    let mut plan = gated("a 任务:a", &format!("echo '{HTML}'"));
    for field in ["name", "architecture"] {
        plan[field] = json!(format!("Plan {HTML}"));
    }
    plan["constraints"] = json!([HTML]);
    plan["tasks"][0] =
        json!({"id": "a", "title": HTML, "description": HTML, "criteria": [HTML], "files": [HTML]});
    stage.implementer("a", &format!("echo '{HTML}'$CALL >'{HTML}'; finish '{HTML}'"));
    stage.reviewer("a", &format!("if [ $CALL = 1 ]; then revise '{HTML}'; else pass; fi"));
    stage.implementer("任务", &format!("blocked '{HTML}' '{HTML}'"));
    stage.ap(&["setup", HTML, "--plan", &stage.plan_file(&plan)]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let before_approval = crawl(&site);
    site.press(&run, "Approve and start", &[("text", HTML)]);
    stage.wait_for_task("任务", "waiting_for_user");
    let pages = crawl(&site);

    for (path, page) in before_approval.iter().chain(&pages) {
        assert!(!page.contains("<blink"), "{path}: {page}");
    }
    for tab in ["", "/timeline", "/notes", "/report", "/t/a", "/t/%E4%BB%BB%E5%8A%A1"] {
        assert_has(between(&pages[&format!("{run}{tab}")], "</header>", "</main>"), AS_TEXT);
    }
    for part in ["/diff?attempt=", "check-1.log", "implement.log", "review.prompt.md"] {
        let shows_it = |(path, page): (&String, &String)| {
            path.contains(part) && between(page, "</header>", "</main>").contains(AS_TEXT)
        };
        assert!(pages.iter().any(shows_it), "{part}");
    }
    assert_has(&site.send("GET", "/", &[("Host", HTML)], "").body, AS_TEXT);
}

#[test]
fn a_command_cannot_be_disguised_by_marks_that_reorder_text() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&gated("a", "echo \u{202e}txet"))]).exits(3);
    let site = Site::open(&stage);
    assert_has(&site.page(&site.run_path()), "<code>echo \u{fffd}txet</code>");
}

#[test]
fn a_task_shows_each_attempt_with_its_gates_review_and_diff() {
    let stage = repo();
    stage.implementer("a", "echo \"version $CALL\" >a.txt; finish \"Try $CALL.\"");
    stage.reviewer("a", "if [ $CALL = 1 ]; then revise 'Too terse'; else pass; fi");
    let gate = "! grep -s 'version 1' a.txt";
    stage.run_plan(&gated("a", gate), &[]).exits(0);
    let site = Site::open(&stage);
    let page = site.page(&format!("{}/t/a", site.run_path()));

    assert_has(between(&page, "Criteria", "</ol>"), "aria-label=\"Met\"");
    assert_has(between(&page, "Attempt 3", "</details>"), "Review: pass");
    assert_has(between(&page, "Attempt 2", "</details>"), "Too terse");
    assert_has(between(&page, "Attempt 1", "</details>"), "\nversion 1\n");
    assert_has(between(&page, "What landed", "</main>"), "<code>version 3</code>");
}

#[test]
fn a_run_shows_who_ran_and_never_calls_an_unknown_cost_free() {
    let stage = repo();
    stage.run_plan(&plan("a b"), &[]).exits(0);
    let site = Site::open(&stage);
    let tab = |name: &str| site.page(&format!("{}/{name}", site.run_path()));

    let (timeline, cost) = (tab("timeline"), tab("cost"));
    for bar in ["Implementer: Write a", "Reviewer: Write b", "Auditor: "] {
        assert_has(between(&timeline, "Who ran when", "What happened"), bar);
    }
    let implementers = between(&cost, "Implementer", "</tr>");
    assert_has(implementers, "<td>2<");
    assert_has(implementers, "<b>unknown</b>");
    assert_has(between(&cost, "By model", "</table>"), "scripted");
    assert_has(between(&cost, "Total, with gates", "</tr>"), "<td>5<");
    assert_lacks(&cost, "$0");
    let report = tab("report");
    assert_has(between(&report, "<li>Run: ", "</li>"), "started <time");
    assert_lacks(&report, " UTC");
}

#[test]
fn an_address_names_its_run_which_keeps_its_pages_and_cannot_be_steered_after_the_next_starts() {
    let stage = repo();
    stage.run_plan(&plan("old"), &[]).exits(0);
    let site = Site::open(&stage);
    let earlier = site.run_path();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("new"))]).exits(3);

    let pages = crawl(&site);
    assert_has(&pages[&format!("{earlier}/t/old")], "What landed");
    for (path, page) in pages.iter().filter(|(path, _)| path.starts_with(&earlier)) {
        let mut intents = page.split("name=\"intent\" value=\"").skip(1);
        assert!(intents.all(|it| it.starts_with("merge") || it.starts_with("publish")), "{path}");
    }

    let (project, id) = earlier.split_once("/r/").unwrap();
    let leads_to = |path: String| site.get(&path).header("location").replace(&site.root, "");
    assert_eq!(leads_to(format!("{project}/t/new")), format!("{}/t/new", site.run_path()));
    assert_eq!(
        leads_to(format!("{project}/timeline?end=2&run={id}")),
        format!("{earlier}/timeline?end=2")
    );
    assert_eq!(site.get(&format!("{project}/r/none")).status, 404);
}

#[test]
fn a_request_that_makes_no_sense_gets_a_page_with_the_cause_and_a_way_on() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    for (reply, cause) in [
        (site.get(&format!("{run}/timeline?end=soon")), "end: invalid digit"),
        (site.get(&format!("{run}/t/%FF")), "UTF-8"),
        (site.post(&run, "intent=sing", &[]), "sing"),
    ] {
        assert_eq!(reply.status, 400);
        assert_has(between(&reply.body, "cannot be understood", "All projects"), cause);
    }
}

#[test]
fn what_needs_the_user_comes_first_and_a_damaged_project_spoils_no_other() {
    let stage = repo();
    let file = stage.plan_file(&plan("a"));
    let start = |name: &str, flags: &[&str]| {
        let folder = stage.root().join(name);
        stage.git(&["clone", "--quiet", ".", folder.to_str().unwrap()]);
        stage.ap(&[&["-C", folder.to_str().unwrap(), "setup", "--plan", &file], flags].concat());
        folder
    };
    start("a-finished", &["--yes"]);
    let (damaged, gone) = (start("b-damaged", &[]), start("c-gone", &[]));
    start("d-asking", &[]);
    let site = Site::open(&stage);
    site.page("/");
    stage.write(damaged.join(".ap/state.json"), "{\"format\": 1, ");
    std::fs::remove_dir_all(gone).unwrap();

    let page = site.page("/");
    assert_has(between(&page, "Needs you", "Cannot be read"), "d-asking");
    assert_has(between(&page, "Cannot be read", "Ended"), "state.json is damaged");
    assert_has(between(&page, "Ended", "Moved or deleted"), "a-finished");
    assert_has(between(&page, "Moved or deleted", "</main>"), "c-gone");
    assert_has(&site.page(&site.run_path()), "awaits your approval");
}

#[test]
fn a_usage_limit_shows_as_a_countdown() {
    let stage = repo();
    stage.implementer("a", "echo 'retry-after: 9000'; exit 75");
    let _runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_status("the wait", |status| status["wake_at"].is_string());
    let site = Site::open(&stage);
    for path in ["/", &site.run_path()] {
        assert_has(between(&site.page(path), "Next try in", "</time>"), ">2h ");
    }
}

#[test]
fn projects_with_one_folder_name_are_told_apart() {
    let stage = repo();
    let file = stage.plan_file(&plan("a"));
    for name in ["work/shop", "play/shop", "work/blog"] {
        let folder = stage.root().join(name).to_str().unwrap().to_owned();
        stage.git(&["clone", "--quiet", ".", &folder]);
        stage.ap(&["-C", &folder, "setup", "--plan", &file]).exits(3);
    }
    let page = Site::open(&stage).page("/");
    for name in ["<b>work/shop</b>", "<b>play/shop</b>", "<b>blog</b>"] {
        assert_has(&page, name);
    }
}

#[test]
fn a_plan_shows_its_markdown_formatted_and_is_searched_without_javascript() {
    let stage = repo();
    let mut plan = plan("a b c d e f g h roof");
    plan["tasks"][0]["description"] = json!("Two steps:\n\n- **one**\n- two");
    plan["tasks"][0]["criteria"] = json!(["It is **never** slow"]);
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan)]).exits(3);
    let site = Site::open(&stage);
    let page = site.page(&site.run_path());
    assert_has(&page, "<li><strong>one</strong></li>");
    assert_has(&page, "It is <strong>never</strong> slow");

    let found = site.page(&format!("{}?find=ROOF+write", site.run_path()));
    assert_has(between(&found, "1 of 9 tasks", "</ol>"), "task-roof");
    assert_lacks(&found, "id=\"task-a\"");
}
