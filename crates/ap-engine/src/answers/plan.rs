//! Reads the Architect's plan. Its form is read tolerantly, and `ap-core` checks its meaning.

use ap_core::{Plan, limits};
use ap_drivers::{Answer, Candidate, find_objects};
use serde_json::{Map, Value};

use super::{Clean, tidied};

const LISTS: [&str; 9] = [
    "constraints",
    "setup",
    "gates",
    "final_gates",
    "depends_on",
    "criteria",
    "checks",
    "files",
    "read_first",
];
/// The Architect has no say in what counts as done, or in which files agents are handed.
const IGNORED: [&str; 2] = ["done", "documents"];
/// If one of these were ignored, its task would start before the work that it needs.
const MISNAMED_DEPENDENCIES: [&str; 3] = ["dependencies", "dependsOn", "deps"];

pub(crate) fn plan(answer: Answer, clean: Clean) -> Result<Plan, String> {
    let value = answer.structured.map_or_else(|| last_plan_in(&answer.text), Ok)?;
    // A character that a terminal obeys could hide part of a command from the approval screen.
    let mut value = tidied(value, clean);
    value.as_object_mut().into_iter().for_each(normalise);
    let tasks = value.get_mut("tasks").and_then(Value::as_array_mut).into_iter().flatten();
    for (task, number) in tasks.filter_map(Value::as_object_mut).zip(1..) {
        let misnamed = MISNAMED_DEPENDENCIES.into_iter().find(|key| task.contains_key(*key));
        if let Some(key) = misnamed.filter(|_| !task.contains_key("depends_on")) {
            return Err(format!("task {number}: name the key {key:?} \"depends_on\""));
        }
        normalise(task);
    }
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// The Architect's answer when it is asked only about the project's commands.
pub(crate) fn commands(answer: Answer, clean: Clean) -> Result<ap_core::FoundCommands, String> {
    let last = || {
        let found = ["reason", "setup", "gates"].map(|key| find_objects(&answer.text, key));
        let best = found.into_iter().flatten().max_by_key(|it| (it.stands_alone, it.span.end));
        best.ok_or("the answer holds no JSON object with the key \"gates\"")?.value
    };
    let short =
        |text: &str| ap_files::text::shortened(&ap_files::text::one_line(&clean(text)), 600);
    let mut value = tidied(answer.structured.clone().map_or_else(last, Ok)?, &short);
    value.as_object_mut().into_iter().for_each(normalise);
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// The ids under `drop`, which only the plan of a revision has.
pub(crate) fn tasks_to_drop(answer: &Answer) -> Vec<String> {
    let plan = answer.structured.clone().or_else(|| last_plan_in(&answer.text).ok());
    let ids = plan.iter().filter_map(|plan| plan["drop"].as_array()).flatten();
    ids.map(|id| id.as_str().map_or_else(|| id.to_string(), |id| id.trim().into())).collect()
}

/// The last plan that has its lines to itself, or else the last one.
fn last_plan_in(text: &str) -> Result<Value, String> {
    if text.len() > limits::PLAN_BYTES {
        return Err(format!("the plan is over the limit of {} MiB", limits::PLAN_BYTES >> 20));
    }
    // A quoted `deno.json` has `tasks` too, but not as a list.
    let rank = |found: &Candidate| {
        (found.value.as_ref().map_or(true, |plan| plan["tasks"].is_array()), found.stands_alone)
    };
    let best = find_objects(text, "tasks").into_iter().max_by_key(rank);
    best.ok_or("the answer holds no JSON object with the key \"tasks\"")?.value
}

/// Takes a number for an id and a single text for a list of one, and drops blanks and repeats.
fn normalise(object: &mut Map<String, Value>) {
    let text = |value: Value| match value {
        Value::Number(number) => number.to_string().into(),
        Value::String(text) => text.trim().into(),
        other => other,
    };
    object.retain(|key, _| !IGNORED.contains(&key.as_str()));
    for (key, value) in object {
        *value = text(value.take());
        if LISTS.contains(&key.as_str()) {
            let items = match value.take() {
                Value::Array(items) => items,
                single => vec![single],
            };
            let mut seen = std::collections::HashSet::new();
            let items = items.into_iter().map(text).filter(|item| !item.is_null() && *item != "");
            *value =
                items.filter(|item| key != "depends_on" || seen.insert(item.clone())).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = r#"{"tasks": [{"id": "a", "title": "Use } and ``` and \" freely"}]}"#;

    fn plan_in(text: &str) -> Result<Plan, String> {
        plan(Answer { text: text.into(), structured: None }, &str::to_owned)
    }

    #[test]
    fn a_structured_plan_is_taken_as_it_is_whatever_the_text_says() {
        let structured = Some(serde_json::json!({"tasks": [{"id": "a", "title": "A"}]}));
        let text = r#"{"tasks": [{"id": "b", "title": "B"}]}"#.into();
        let read = plan(Answer { text, structured }, &str::to_owned).unwrap();
        assert_eq!(read.tasks, [ap_core::TaskSpec::new("a", "A")]);
    }

    #[test]
    fn a_plan_is_found_bare_fenced_or_amid_prose() {
        let expected = serde_json::from_str::<Plan>(PLAN).unwrap();
        let answers = [
            PLAN.to_string(),
            format!(
                "Here {{it}} is, for `fn main() {{` and `{{\"a\": 1`:\n```json\n{PLAN}\n```\nDone."
            ),
            format!("A draft: {{\"tasks\": []}}. Better: {PLAN}"),
            format!(
                "{PLAN}\nIt has the shape {{\"tasks\": [...]}}.\n{{\"tasks\": {{\"test\": \"deno\"}}}}"
            ),
            format!("```json\n{{\"tasks\": [\n```\nSorry, again:\n```json\n{PLAN}\n```"),
        ];
        for answer in answers {
            assert_eq!(plan_in(&answer).as_ref(), Ok(&expected), "{answer}");
        }
    }

    #[test]
    fn an_architects_plan_is_read_tolerantly_but_cannot_claim_work_as_done() {
        let answer = r#"{"name": null, "why": 1, "documents": ["/etc/passwd"], "tasks": [
        {"id": 2, "title": "B", "depends_on": [1, null], "files": null, "risk": "low", "done": true}]}"#;
        let task =
            ap_core::TaskSpec { depends_on: vec!["1".into()], ..ap_core::TaskSpec::new("2", "B") };
        assert_eq!(plan_in(answer), Ok(Plan { tasks: vec![task], ..Plan::default() }));
    }

    #[test]
    fn no_plan_is_told_from_one_that_cannot_be_read() {
        assert!(
            plan_in("I need {more} detail: {\"a\": 1}").unwrap_err().contains("no JSON object")
        );
        let cases = [
            ("```json\n{\"name\": \"x\", \"architecture\": \"Long", "cut off"),
            ("{\"tasks\": [{\"id\": \"a\", \"title\": \"A\"},]}", "trailing comma"),
            ("{tasks: []}", "malformed"),
            ("{\"tasks\": [{\"id\": \"a\"}]}", "tasks[0]: missing field `title`"),
            ("{\"tasks\": [{\"id\": 1, \"title\": \"A\", \"deps\": [2]}]}", "depends_on"),
        ];
        for (answer, cause) in cases {
            let error = plan_in(answer).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
