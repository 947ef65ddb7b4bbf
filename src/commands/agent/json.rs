//! Prints what the agent does as JSON lines, for scripts and for the runner.

use std::io::{self, Write};

use ap_agent::{Answer, Event, Host, Question};
use ap_drivers::builtin::Line;
use serde::Serialize;

use crate::terminal;

pub struct Json {
    /// Whether every event is printed. If not, only the last line is, and warnings go to standard
    /// error.
    pub streams: bool,
    /// Whether a runner reads the lines, and answers each tool call with its leave to go on.
    pub is_job: bool,
}

#[derive(Serialize)]
struct Signed<'a> {
    #[serde(flatten)]
    line: &'a Line,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagent: Option<&'a str>,
}

pub fn print(line: &Line, subagent: Option<&str>) {
    if let Ok(json) = serde_json::to_string(&Signed { line, subagent }) {
        // A reader that has gone is no reason to leave an edit half done.
        let _ = writeln!(io::stdout(), "{json}");
    }
}

impl Host for Json {
    fn report(&self, subagent: Option<&str>, event: Event<'_>) {
        match line_of(event) {
            Some(line @ Line::ToolCall { .. }) if self.is_job => {
                print(&line, subagent);
                // The runner closes the input when the run's money is spent.
                if !matches!(io::stdin().lines().next(), Some(Ok(_))) {
                    std::process::exit(1);
                }
            }
            Some(line) if self.streams => print(&line, subagent),
            Some(Line::Warning { text }) => terminal::note(text),
            _ => {}
        }
    }

    fn ask(&self, _: Question<'_>) -> Answer {
        Answer::Nobody
    }
}

fn line_of(event: Event<'_>) -> Option<Line> {
    Some(match event {
        Event::Text(text) => Line::Text { text: text.into() },
        Event::Thinking(text) => Line::Thinking { text: text.into() },
        Event::Preparing(_) | Event::Progress(_) | Event::Changed { .. } | Event::Attached(_) => {
            return None;
        }
        Event::Retrying { cause, .. } => Line::Retry { cause: cause.to_string() },
        Event::Replied { text, usage } => Line::Reply { text: text.into(), usage: usage.clone() },
        Event::Calling { call, label } => Line::ToolCall {
            id: call.id.clone(),
            name: call.name.clone(),
            input: call.input.clone(),
            label: label.into(),
        },
        Event::Called { result, .. } => Line::ToolResult {
            id: result.call_id.clone(),
            text: result.text.clone(),
            is_error: result.is_error,
        },
        Event::Todos(todos) => Line::Todos { todos: todos.into() },
        Event::Reduced { how, before, after } => {
            Line::Reduced { how: how.name().into(), tokens_before: before, tokens_after: after }
        }
        Event::Warning(text) => Line::Warning { text: text.into() },
    })
}
