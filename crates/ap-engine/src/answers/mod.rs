//! Reads each role's answer, from the agent's structured channel or from its final text.

mod plan;

use std::cell::LazyCell;

use ap_core::{Claim, Report, Review};
use ap_drivers::{Answer, Candidate, find_objects};
use ap_files::text::shortened;
use ap_guard::printable;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::prompts::Prompt;

pub(crate) use plan::{commands, plan, tasks_to_drop};

const SUMMARY_BYTES: usize = 600;
/// The most of any other text in an answer that is kept in the state.
const TEXT_BYTES: usize = 2_000;

/// Masks secrets in an agent's text, and removes the characters that a terminal would obey.
type Clean<'a> = &'a dyn Fn(&str) -> String;

/// Anything that is not a report counts as "done": the gates and the Reviewer judge the files.
pub(crate) fn report(answer: Answer, prompt: &Prompt, clean: Clean) -> Report {
    let text = answer.text.trim();
    let read = |value: Value, is_whole| {
        typed(value.clone(), clean).ok().or_else(|| misshapen_report(&value, is_whole, clean))
    };
    let found = match answer.structured {
        Some(value) => read(value, true),
        None => own_objects(text, "status", prompt)
            .into_iter()
            .rev()
            .find_map(|object| read(object.value.ok()?, object.span.len() == text.len())),
    };
    let report = found.unwrap_or_else(|| {
        let conclusion = text.rsplit("\n\n").next().unwrap_or_default();
        Report { summary: clean(conclusion), ..Report::default() }
    });
    Report { summary: shortened(&report.summary, SUMMARY_BYTES), ..report }
}

/// An Implementer that owns up to failure is believed, even in words other than those asked for.
fn misshapen_report(value: &Value, is_whole_answer: bool, clean: Clean) -> Option<Report> {
    let (word, summary) = (value["status"].as_str()?.to_lowercase(), value["summary"].as_str());
    // Prose may quote other objects with a status, such as a server's reply.
    if summary.is_none() && !is_whole_answer && word != "blocked" {
        return None;
    }
    let succeeded = ["done", "ok", "succe", "complete", "finished", "pass"];
    let is_done = succeeded.iter().any(|start| word.starts_with(start));
    Some(Report {
        status: if is_done { Claim::Done } else { Claim::Blocked },
        summary: clean(summary.unwrap_or(&word)),
        question: value["question"].as_str().map(|text| shortened(&clean(text), TEXT_BYTES)),
        ..Report::default()
    })
}

/// When in doubt there is no verdict, and the Reviewer is asked again.
pub(crate) fn review(answer: Answer, prompt: &Prompt, clean: Clean) -> Result<Review, String> {
    let unreadable = |cause| format!("the verdict cannot be read: {cause}");
    if let Some(value) = answer.structured {
        return typed(value, clean).map_err(unreadable);
    }
    let mut reviews = Vec::new();
    for object in own_objects(&answer.text, "verdict", prompt) {
        let review = object.value.and_then(|value| typed::<Review>(value, clean));
        reviews.push(review.map_err(unreadable)?);
    }
    let last = reviews.pop().ok_or("the answer holds no JSON object with a \"verdict\"")?;
    if reviews.iter().any(|review| review.verdict != last.verdict) {
        return Err("the answer holds several verdicts that disagree".into());
    }
    Ok(last)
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

fn typed<T: DeserializeOwned>(value: Value, clean: Clean) -> Result<T, String> {
    let value = tidied(value, &|text| shortened(&clean(text), TEXT_BYTES));
    serde_json::from_value(value).map_err(|error| error.to_string())
}

/// Drops nulls, which strict schemas use for "absent", and passes every text through `clean`.
fn tidied(value: Value, clean: Clean) -> Value {
    let member = |(key, value): (String, Value)| match (key.as_str(), value) {
        // What a check did is for `ap` to find out.
        (_, Value::Null) | ("check_result", _) => None,
        // A command has to run as it was written, so it is masked only where it is shown.
        ("check", Value::String(line)) => (!line.trim().is_empty() && line.len() <= TEXT_BYTES)
            .then(|| (key, printable(&line).into())),
        ("setup" | "gates" | "final_gates" | "checks", value) => {
            Some((key, tidied(value, &|line| printable(line))))
        }
        ("status" | "verdict" | "severity" | "complexity", Value::String(word)) => {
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
