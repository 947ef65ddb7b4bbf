//! Runs the tool calls of a reply and collects their results. Each tool is in a module below.

mod ask;
mod bash;
mod change;
mod grep;
mod mentions;
mod nearest;
mod paths;
mod read;
mod search;
mod seen;
mod skill;
pub(crate) mod specs;
mod steering;

use ap_model::{ToolCall, ToolResult};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::calls::{Output, loads_skill, looks_at_files};
use crate::permissions::Need;
use crate::session::{CallState, Session};
use crate::{Error, Event, text};

const MOST_CALLS_AT_ONCE: usize = 16;
const LABEL_TOKENS: u64 = 40;

/// Describes a call in one line, by its tool and its most telling argument.
fn label(call: &ToolCall) -> String {
    let keys = [
        "file_path",
        "command",
        "pattern",
        "skill",
        "name",
        "to",
        "bash_id",
        "shell_id",
        "description",
    ];
    let subject = keys.iter().find_map(|key| call.input[key].as_str()).unwrap_or_default();
    text::one_line(&format!("{} {}", call.name, text::shorten(subject, LABEL_TOKENS)))
}

fn parse<T: DeserializeOwned>(input: &Value) -> Result<T, String> {
    T::deserialize(input).map_err(|error| format!("Bad arguments: {error}."))
}

/// Smaller models often put numbers, flags and lists in quotes.
fn unquoted<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: DeserializeOwned,
{
    match Value::deserialize(deserializer)? {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    }
    .map_err(serde::de::Error::custom)
}

impl Session {
    /// Neighbouring calls that cannot disturb each other run side by side; the rest run in order.
    pub(crate) async fn run_calls(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        let is_independent = |call: &ToolCall| {
            looks_at_files(call)
                || matches!(call.name.as_str(), "Agent" | "SendMessage")
                || self.shared.servers.get(&call.name).is_some_and(|remote| remote.only_reads())
        };
        let budget = self.gauge.result_budget(calls.len());
        self.round.calls.replace(vec![CallState::NotStarted; calls.len()]);
        let numbered: Vec<_> = calls.iter().enumerate().collect();
        let mut results = Vec::new();
        for batch in numbered.chunk_by(|one, next| is_independent(one.1) && is_independent(next.1))
        {
            let running = futures_util::stream::iter(batch).map(async |&(index, call)| {
                self.round.calls.borrow_mut()[index] = CallState::Running;
                let result = self.run_call(call, budget).await;
                self.round.calls.borrow_mut()[index] = CallState::Done(result.clone());
                result
            });
            results.extend(running.buffered(MOST_CALLS_AT_ONCE).collect::<Vec<_>>().await);
        }
        self.round.calls.take();
        results
    }

    async fn run_call(&self, call: &ToolCall, budget: u64) -> ToolResult {
        let label = label(call);
        self.report(Event::Calling { call, label: &label });
        let budget = if loads_skill(call) { self.gauge.share(3).max(budget) } else { budget };
        let outcome = match self.check_repeats(call) {
            Ok(()) => self.dispatch(call, budget).await,
            Err(refusal) => Err(refusal),
        };
        self.round.repeats.borrow_mut().note(call, outcome.is_ok());

        let is_error = outcome.is_err();
        let Output { text, images } = outcome.unwrap_or_else(Output::from);
        let text = self.shared.archive.preview(self.shared.hide_key(text), budget);
        let result = ToolResult { call_id: call.id.clone(), text, images, is_error };
        self.report(Event::Called { label: &label, result: &result });
        result
    }

    fn check_repeats(&self, call: &ToolCall) -> Result<(), String> {
        let repeats = self.round.repeats.borrow();
        if repeats.is_hopeless(call) {
            self.end(Err(Error::Stuck(call.name.clone())));
        }
        repeats.check(call)
    }

    async fn dispatch(&self, call: &ToolCall, budget: u64) -> Result<Output, String> {
        let (tool, input) = (call.name.as_str(), &call.input);
        if self.round.ending.borrow().is_some() {
            return Err("Not run: an earlier call ended the turn.".into());
        }
        let Some(offered) = self.tools.iter().find(|offered| offered.name == tool) else {
            let names: Vec<_> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
            return Err(format!("There is no tool {tool}. You have: {}.", names.join(", ")));
        };
        // An MCP server gets every argument, and judges them itself.
        if self.shared.servers.get(tool).is_none() {
            specs::check_arguments(offered, input)?;
        }
        let text = match tool {
            "Read" => return self.read(parse(input)?, budget).await,
            "Grep" => self.grep(parse(input)?).await,
            "Glob" => self.glob(parse(input)?).await,
            "Write" => self.write(parse(input)?),
            "Edit" => self.edit(parse(input)?),
            "Bash" => self.bash(parse(input)?).await,
            "BashOutput" => self.bash_output(parse(input)?).await,
            "KillShell" => self.kill_shell(parse(input)?).await,
            "AskUserQuestion" => self.ask_user_question(parse(input)?),
            "TodoWrite" => self.todo_write(parse(input)?),
            "ExitPlanMode" => self.exit_plan_mode(parse(input)?),
            "Agent" => self.agent(parse(input)?, budget).await,
            "SendMessage" => self.send_message(parse(input)?, budget).await,
            "Skill" => self.skill(parse(input)?, budget).await,
            "SaveSkill" => self.save_skill(parse(input)?),
            _ => return self.call_remote(call).await,
        };
        text.map(Output::from)
    }

    async fn call_remote(&self, call: &ToolCall) -> Result<Output, String> {
        let remote = self.shared.servers.get(&call.name).ok_or("Its server is gone.")?;
        let need = Need::Remote { changes: !remote.only_reads() };
        self.permit(&call.name, &need, &call.input.to_string(), || None)?;
        remote.call(&call.input).await
    }
}
