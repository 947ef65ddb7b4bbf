//! Reads each role's answer, from the agent's structured channel or from its final text.

use std::cell::LazyCell;

use ap_core::{Claim, Plan, Report, Review};
use ap_drivers::Answer;
use ap_files::text::shortened;
use ap_import::plans::{self, Candidate, find_objects};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::SharedResources;
use crate::prompts::Prompt;

const SUMMARY_BYTES: usize = 600;
/// The most of any other text in an answer that is kept in the state.
const TEXT_BYTES: usize = 2_000;

/// Anything that is not a report counts as "done": the gates and the Reviewer judge the files.
pub(super) fn report(shared: &SharedResources, answer: Answer, prompt: &Prompt) -> Report {
    let text = text_of(answer);
    let mut objects = own_objects(&text, "status", prompt).into_iter().rev();
    let found = objects.find_map(|object| {
        let (is_whole, value) = (text[object.span] == *text.trim(), object.value.ok()?);
        typed(shared, value.clone()).ok().or_else(|| misshapen_report(shared, &value, is_whole))
    });
    let report = found.unwrap_or_else(|| {
        let conclusion = text.trim().rsplit("\n\n").next().unwrap_or_default();
        Report { summary: shared.clean(conclusion), ..Report::default() }
    });
    Report { summary: shortened(&report.summary, SUMMARY_BYTES), ..report }
}

/// An Implementer that owns up to failure is believed, even in words other than those asked for.
fn misshapen_report(
    shared: &SharedResources,
    value: &Value,
    is_whole_answer: bool,
) -> Option<Report> {
    let (word, summary) = (value["status"].as_str()?.to_lowercase(), value["summary"].as_str());
    // Prose may quote other objects with a status, such as a server's reply.
    if summary.is_none() && !is_whole_answer && word != "blocked" {
        return None;
    }
    let succeeded = ["done", "ok", "succe", "complete", "finished", "pass"];
    let is_done = succeeded.iter().any(|start| word.starts_with(start));
    Some(Report {
        status: if is_done { Claim::Done } else { Claim::Blocked },
        summary: shared.clean(summary.unwrap_or(&word)),
        question: value["question"].as_str().map(|text| shortened(&shared.clean(text), TEXT_BYTES)),
        ..Report::default()
    })
}

/// When in doubt there is no verdict, and the Reviewer is asked again.
pub(super) fn review(
    shared: &SharedResources,
    answer: Answer,
    prompt: &Prompt,
) -> Result<Review, String> {
    let text = text_of(answer);
    let mut reviews = Vec::new();
    for object in own_objects(&text, "verdict", prompt) {
        let review = object.value.and_then(|value| typed::<Review>(shared, value));
        reviews.push(review.map_err(|cause| format!("the verdict cannot be read: {cause}"))?);
    }
    let last = reviews.pop().ok_or("the answer holds no JSON object with a \"verdict\"")?;
    if reviews.iter().any(|review| review.verdict != last.verdict) {
        return Err("the answer holds several verdicts that disagree".into());
    }
    Ok(last)
}

pub(super) fn plan(shared: &SharedResources, answer: Answer) -> Result<Plan, String> {
    let plan = plans::plan_in(&text_of(answer)).map_err(|error| error.to_string())?;
    // A character that a terminal obeys could hide part of a command from the approval screen.
    let value = serde_json::to_value(plan).map_err(|error| error.to_string())?;
    serde_json::from_value(tidied(value, &|text| shared.clean(text)))
        .map_err(|error| error.to_string())
}

fn text_of(answer: Answer) -> String {
    answer.structured.map_or(answer.text, |value| value.to_string())
}

/// Leaves out what the agent only quotes from its prompt, such as an approval planted in a diff.
fn own_objects(text: &str, key: &str, prompt: &Prompt) -> Vec<Candidate> {
    let squeezed = |text: &str| text.replace("\n+", "").split_whitespace().collect::<String>();
    let given = LazyCell::new(|| squeezed(&prompt.standing) + &squeezed(&prompt.request));
    let mut objects = find_objects(text, key);
    objects.retain(|object| {
        let source = &text[object.span.clone()];
        // Only an answer without evidence can match the prompt by chance.
        let is_bare_answer = source == text.trim() && !source.contains("\"evidence\"");
        is_bare_answer || !given.contains(&squeezed(source))
    });
    objects
}

fn typed<T: DeserializeOwned>(shared: &SharedResources, value: Value) -> Result<T, String> {
    let value = tidied(value, &|text| shortened(&shared.clean(text), TEXT_BYTES));
    serde_json::from_value(value).map_err(|error| error.to_string())
}

/// Drops nulls, which strict schemas use for "absent", and passes every text through `clean`.
fn tidied(value: Value, clean: &dyn Fn(&str) -> String) -> Value {
    let member = |(key, value): (String, Value)| match (key.as_str(), value) {
        (_, Value::Null) => None,
        ("status" | "verdict" | "severity", Value::String(word)) => {
            Some((key, word.to_lowercase().into()))
        }
        (_, value) => Some((key, tidied(value, clean))),
    };
    match value {
        Value::String(text) => clean(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| tidied(item, clean)).collect(),
        Value::Object(members) => Value::Object(members.into_iter().filter_map(member).collect()),
        other => other,
    }
}
