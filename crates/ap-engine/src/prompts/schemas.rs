//! The shape of each role's answer, in the strict subset of JSON Schema that every vendor takes:
//! all keys are required, and "optional" is written as nullable.

use std::sync::LazyLock;

use ap_core::Role;
use serde_json::{Map, Value, json};

/// `None` for a role that answers in prose.
pub(crate) fn schema(role: Role) -> Option<&'static Value> {
    static PLAN: LazyLock<Value> = LazyLock::new(plan);
    static REPORT: LazyLock<Value> = LazyLock::new(report);
    static REVIEW: LazyLock<Value> = LazyLock::new(review);
    match role {
        Role::Surveyor => None,
        Role::Architect => Some(&PLAN),
        Role::Implementer => Some(&REPORT),
        Role::Reviewer | Role::Auditor => Some(&REVIEW),
    }
}

/// For the Architect when it is asked only about the project's commands.
pub(crate) fn commands_schema() -> &'static Value {
    static COMMANDS: LazyLock<Value> = LazyLock::new(|| {
        let commands = || json!({"type": ["array", "null"], "items": text()});
        object([
            ("reason", text()),
            ("setup", commands()),
            ("gates", commands()),
            ("final_gates", commands()),
        ])
    });
    &COMMANDS
}

/// A plan that may also do away with unfinished tasks.
pub(crate) fn revision() -> &'static Value {
    static REVISION: LazyLock<Value> = LazyLock::new(|| {
        let mut schema = plan();
        schema["properties"]["drop"] = list(text());
        schema["required"].as_array_mut().into_iter().for_each(|keys| keys.push("drop".into()));
        schema
    });
    &REVISION
}

fn plan() -> Value {
    let task = object([
        ("id", text()),
        ("title", text()),
        ("description", text()),
        ("depends_on", list(text())),
        ("criteria", list(text())),
        ("checks", list(text())),
        ("files", list(text())),
        ("read_first", list(text())),
        ("complexity", one_of(&["simple", "normal", "hard"])),
        ("delegate", flag()),
        ("verify_only", flag()),
    ]);
    object([
        ("name", text()),
        ("questions", list(object([("text", text()), ("default", text())]))),
        ("architecture", text()),
        ("constraints", list(text())),
        ("setup", list(text())),
        ("gates", list(text())),
        ("final_gates", list(text())),
        ("tasks", list(task)),
    ])
}

fn report() -> Value {
    object([
        ("status", one_of(&["done", "blocked"])),
        ("summary", text()),
        ("question", nullable("string")),
        ("commit_subject", nullable("string")),
        ("decisions", list(text())),
        ("concerns", list(text())),
    ])
}

/// The verdict comes last, so that a model weighs the evidence before it commits itself.
fn review() -> Value {
    let number = || json!({"type": "integer"});
    let finding = object([
        ("severity", one_of(&["blocking", "minor"])),
        ("file", nullable("string")),
        ("line", nullable("integer")),
        ("problem", text()),
        ("check", nullable("string")),
        ("repeated", flag()),
    ]);
    object([
        (
            "criteria",
            list(object([("criterion", number()), ("evidence", text()), ("met", flag())])),
        ),
        ("flags", list(object([("flag", number()), ("reason", text()), ("justified", flag())]))),
        ("findings", list(finding)),
        ("verdict", one_of(&["pass", "revise", "redo"])),
    ])
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let properties: Map<String, Value> =
        members.into_iter().map(|(key, shape)| (key.into(), shape)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

fn nullable(kind: &str) -> Value {
    json!({"type": [kind, "null"]})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn flag() -> Value {
    json!({"type": "boolean"})
}
