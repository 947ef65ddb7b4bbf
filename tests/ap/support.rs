//! What most stories start from.

use ap_testkit::{Scratch, Stage};
use serde_json::{Value, json};

pub fn on(scratch: Scratch) -> Stage {
    Stage::new(env!("CARGO_BIN_EXE_ap"), scratch)
}

/// A repository on `main` with one commit, which holds `README.md`.
pub fn repo() -> Stage {
    on(Scratch::repo())
}

/// [`repo`] with code in it, so that it is no new project and its gates get a baseline.
pub fn codebase() -> Stage {
    on(Scratch::repo_with(&[("README.md", "# Project\n"), ("main.c", "")]))
}

/// A task with one criterion, which the scripted agent meets by writing `ID.txt`.
pub fn task(id: &str, depends_on: &[&str]) -> Value {
    json!({
        "id": id,
        "title": format!("Write {id}"),
        "description": format!("Put the word {id} into {id}.txt."),
        "criteria": [format!("{id}.txt exists")],
        "files": [format!("{id}.txt")],
        "depends_on": depends_on,
    })
}

/// A plan without gates, whose branch is `ap/story`. `"a b c:a,b"` is three of [`task`], the last
/// of which depends on the others.
pub fn plan(graph: &str) -> Value {
    let one = |word: &str| match word.split_once(':') {
        Some((id, needs)) => task(id, &needs.split(',').collect::<Vec<_>>()),
        None => task(word, &[]),
    };
    json!({"name": "Story", "tasks": graph.split_whitespace().map(one).collect::<Vec<_>>()})
}

/// [`plan`], with one gate.
pub fn gated(graph: &str, gate: &str) -> Value {
    let mut plan = plan(graph);
    plan["gates"] = json!([gate]);
    plan
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
