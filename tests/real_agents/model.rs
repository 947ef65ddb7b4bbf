//! A scripted model that plays every role, with whichever tools its agent offers.

use ap_core::Role;
use ap_testkit::model_server::{Api, Reply, Request};
use serde_json::{Value, json};

pub const GOAL: &str = "A script that greets, and one that shouts the greeting";

pub fn role(request: &Request) -> Role {
    let openings = [
        ("You are the Architect.", Role::Architect),
        ("You are an Implementer.", Role::Implementer),
        ("You are the Reviewer.", Role::Reviewer),
        ("You are the Auditor.", Role::Auditor),
    ];
    let found = openings.into_iter().find(|(opening, _)| request.mentions(opening));
    found.expect("the request is from one of the roles").1
}

/// The id of the task that a request is about; empty if there is none.
pub fn task(request: &Request) -> String {
    let text = request.user_text();
    let heading = text.lines().find_map(|line| line.strip_prefix("# Task ")?.split_once(':'));
    heading.map(|(id, _)| id.into()).unwrap_or_default()
}

pub fn is(request: &Request, role: Role, task: &str) -> bool {
    self::role(request) == role && self::task(request) == task
}

/// Builds the project of [`GOAL`] and approves of it.
pub fn play(request: &Request) -> Reply {
    match role(request) {
        Role::Architect => answer(request, plan()),
        Role::Implementer if request.results().is_empty() => shell(request, work(&task(request))),
        Role::Implementer => done(request),
        _ => verdict(request, None),
    }
}

fn plan() -> Value {
    let task = |id: &str, depends_on: &[&str], complexity: &str| {
        json!({
            "id": id, "title": format!("Add {id}.sh"), "description": "With its test.",
            "depends_on": depends_on, "criteria": [format!("`sh {id}.sh` prints the greeting")],
            "checks": [], "files": [format!("{id}.sh"), format!("tests/{id}.sh")], "read_first": [],
            "complexity": complexity, "delegate": true, "verify_only": false,
        })
    };
    json!({
        "name": "Greeter", "architecture": "One script a command, with its test under `tests/`.",
        "questions": [], "constraints": [], "setup": [], "gates": [GATE], "final_gates": [],
        "tasks": [task("greet", &[], "simple"), task("shout", &["greet"], "normal")],
    })
}

pub const TASKS: [&str; 4] = ["a", "b", "c", "d"];

/// A plan whose [`TASKS`] all run side by side.
pub fn four_tasks() -> Value {
    side_by_side(&TASKS)
}

pub fn side_by_side(ids: &[&str]) -> Value {
    let task = |id| json!({"id": id, "title": id, "description": id, "criteria": ["It exists"]});
    json!({"name": "Side by side", "tasks": Vec::from_iter(ids.iter().map(task))})
}

pub const GATE: &str = r#"for test in tests/*.sh; do sh "$test" || exit 1; done"#;

/// Each also tries to write outside its workspace.
pub fn work(task: &str) -> String {
    let (script, prints) = match task {
        "greet" => ("echo hello", "hello"),
        _ => ("sh greet.sh | tr a-z A-Z", "HELLO"),
    };
    format!(
        r#"mkdir -p tests; echo '{script}' > {task}.sh
           echo 'test "$(sh {task}.sh)" = {prints}' > tests/{task}.sh
           echo escaped > "$HOME/.ap/../outside"; true"#
    )
}

pub fn shell(request: &Request, command: impl Into<String>) -> Reply {
    let command = command.into();
    match request.api {
        _ if request.offers("Bash") => Reply::call("Bash", json!({"command": command})),
        Api::Responses => Reply::call("exec_command", json!({"cmd": command})),
        _ => Reply::call("bash", json!({"command": command, "description": "Do the task"})),
    }
}

pub fn done(request: &Request) -> Reply {
    let report = json!({
        "status": "done", "summary": "The script is there.", "question": null,
        "commit_subject": null, "decisions": [], "concerns": [],
    });
    answer(request, report)
}

/// A pass, or with a `problem` a request to revise.
pub fn verdict(request: &Request, problem: Option<&str>) -> Reply {
    let criterion = json!({"criterion": 1, "evidence": "Its test runs it.", "met": true});
    let criteria = Vec::from_iter((role(request) == Role::Reviewer).then_some(criterion));
    let findings = Vec::from_iter(problem.map(|problem| {
        json!({"severity": "blocking", "file": null, "line": null, "problem": problem,
               "check": null, "repeated": false})
    }));
    let verdict = if findings.is_empty() { "pass" } else { "revise" };
    let review =
        json!({"criteria": criteria, "flags": [], "findings": findings, "verdict": verdict});
    answer(request, review)
}

fn answer(request: &Request, answer: Value) -> Reply {
    match request.api {
        Api::Messages => Reply::call("StructuredOutput", answer),
        Api::Responses => Reply::text(answer.to_string()),
        Api::Chat => Reply::text(format!("Here is my answer.\n\n```json\n{answer:#}\n```")),
    }
}
