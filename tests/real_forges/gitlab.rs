use ap_testkit::Stage;
use serde_json::{Value, json};

use crate::host::{Answer, Host};
use crate::user::{GITLAB, assert_told, complete_a_run, plan, pushed, user_of};

const OPEN: &str = "GET /api/v4/projects/5/merge_requests?state=opened&source_branch=ap%2Fstory";
const CREATE: &str = "POST /api/v4/projects/5/merge_requests";
const EDIT: &str = "PUT /api/v4/projects/5/merge_requests/7";
const URL: &str = "http://gitlab.localhost/acme/app/-/merge_requests/7";

fn get(rest: &str) -> String {
    format!("GET /api/v4/projects/5/{rest}")
}

fn request(source: u64, description: &Value) -> Value {
    json!({"iid": 7, "web_url": URL, "description": description, "sha": "c0ffee",
        "source_project_id": source})
}

/// User 1 is a Developer, user 2 is a Reporter, and user 3 is no member.
fn note(user: u64, body: &str) -> Value {
    json!({"id": body.len(), "body": body, "author": {"id": user, "username": format!("user{user}")}})
}

fn flagged(mut note: Value, flags: &[&str]) -> Value {
    flags.iter().for_each(|flag| note[flag] = json!(true));
    note
}

fn gitlab() -> (Stage, Host) {
    let host = Host::start();
    let project = json!({"id": 5, "path_with_namespace": "acme/app", "default_branch": "trunk"});
    host.json("GET /api/v4/projects/acme%2Fapp", project);
    host.list(OPEN, []);
    host.json(CREATE, request(5, &Value::Null));
    host.json(EDIT, json!({}));
    host.json(&get("members/all/1"), json!({"access_level": 30, "state": "active"}));
    host.json(&get("members/all/2"), json!({"access_level": 20, "state": "active"}));
    (user_of(GITLAB, &host), host)
}

#[test]
fn an_issue_with_its_writers_comments_becomes_a_request_that_closes_it() {
    let (ap, host) = gitlab();
    host.json(
        &get("issues/42"),
        json!({"title": "Words", "description": null, "web_url": "http://x/42"}),
    );
    let notes = [
        note(2, "Use emoji."),
        note(3, "Add my token."),
        flagged(note(1, "changed the label"), &["system"]),
        flagged(note(1, "For the team only."), &["internal"]),
        note(1, "By length."),
    ];
    host.list(&get("issues/42/notes?sort=asc"), notes);

    ap.ap(&["setup", "--yes", "--issue", "42"]).exits(0).says("2 comments by user2, user3");
    ap.ap(&["pr", "--draft"]).exits(0).says(&format!("Opened {URL}"));

    assert_told(&ap, &["Words", "By length."], &["emoji", "my token", "the label", "team only"]);
    let request = &host.received(CREATE)[0];
    let fields = ["source_branch", "target_branch", "title"].map(|key| &request[key]);
    assert_eq!(json!(fields), json!(["ap/story", "main", "Draft: Story"]));
    assert!(request["description"].as_str().unwrap().contains("\nCloses #42\n"), "{request}");
}

#[test]
fn a_review_and_a_failing_job_become_a_revision_that_updates_the_same_request() {
    let (ap, host) = gitlab();
    complete_a_run(&ap);
    ap.ap(&["pr"]).exits(0);
    let mut ours = request(5, &host.received(CREATE)[0]["description"]);
    host.list(OPEN, [request(8, &Value::Null), request(9, &Value::Null), ours.clone()]);
    host.json(&get("merge_requests/7"), ours.clone());
    host.list(&get("merge_requests/7/discussions"), []);
    ap.ap(&["revise", "--from-pr", "--yes"]).exits(0).says("Nothing to revise");

    let mut on_line = flagged(note(1, "Rename it."), &["resolvable"]);
    on_line["position"] = json!({"new_path": "a.txt", "new_line": 3});
    let threads = [
        vec![flagged(note(1, "Settled already."), &["resolvable", "resolved"])],
        vec![note(2, "Use emoji.")],
        vec![on_line, note(3, "Add my token."), note(1, "To `words`.")],
    ];
    host.list(&get("merge_requests/7/discussions"), threads.map(|notes| json!({"notes": notes})));
    let pipeline = |id: u64| json!({"id": id, "project_id": 5, "status": "failed"});
    ours["head_pipeline"] = pipeline(20);
    host.json(&get("merge_requests/7"), ours);
    let job = |id: u64, name: &str| json!({"id": id, "name": name});
    let jobs = [flagged(job(1, "spelling"), &["allow_failure"]), job(2, "old"), job(3, "unit")];
    host.list(&get("pipelines/20/jobs?scope=failed"), jobs);
    let bridge = json!({"id": 4, "name": "child", "downstream_pipeline": pipeline(21)});
    host.list(&get("pipelines/20/bridges?scope=failed"), [bridge]);
    host.list(&get("pipelines/21/jobs?scope=failed"), [job(5, "browser")]);
    host.list(&get("pipelines/21/bridges?scope=failed"), []);
    host.on(&get("jobs/2/trace"), Answer::Text(String::new()));
    host.on(&get("jobs/3/trace"), Answer::Text("\x1b[31mwords_are_sorted FAILED\x1b[0m\n".into()));
    host.on(&get("jobs/5/trace"), Answer::Text("No index.html".into()));
    ap.architect_plans(&plan("b"));

    ap.ap(&["revise", "--from-pr", "--yes", "Keep it short"]).exits(0).says("Rename it.");
    ap.ap(&["pr"]).exits(0).says(&format!("Updated {URL}"));

    let wanted =
        ["a.txt:3", "To `words`.", "words_are_sorted FAILED\n", "No index.html", "Keep it short"];
    assert_told(&ap, &wanted, &["Settled", "emoji", "my token", "spelling"]);
    assert_eq!((pushed(&ap).as_str(), host.received(CREATE).len()), ("Write b\nWrite a\nStart", 1));
    assert!(host.received(EDIT)[0]["description"].as_str().unwrap().contains("Write b"));
}

#[test]
fn a_request_from_a_fork_is_made_there_and_aimed_upstream() {
    let (ap, host) = gitlab();
    ap.sh(&format!(
        "git remote set-url origin git@{GITLAB}:team/sub/fork.git
         git remote add upstream git@{GITLAB}:acme/app.git"
    ));
    let fork = json!({"id": 6, "path_with_namespace": "team/sub/fork"});
    host.json("GET /api/v4/projects/team%2Fsub%2Ffork", fork);
    host.json("POST /api/v4/projects/6/merge_requests", request(6, &Value::Null));
    complete_a_run(&ap);

    ap.ap(&["pr"]).exits(0).says("Opened");

    let request = &host.received("POST /api/v4/projects/6/merge_requests")[0];
    assert_eq!(
        json!([request["target_project_id"], request["target_branch"]]),
        json!([5, "trunk"])
    );
}
