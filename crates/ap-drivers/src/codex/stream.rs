//! The events of `codex exec --json`.

use ap_core::{Setback, Spend, Todo, TodoStatus, Usage};
use ap_model::estimate_cost;
use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde_json::Value;

use super::LOG_IN;
use crate::protocol::{
    AgentExit, CHOOSE_MODEL, Fields, Protocol, Standing, Step, account_error, no_access,
    setback_of_status, unknown_error,
};
use crate::{Answer, Prices, Progress};

pub(crate) struct Stream {
    standing: Standing,
    has_replied: bool,
    last_message: String,
    failure: Option<String>,
    usage: Usage,
    tariff: Tariff,
}

/// Codex names neither its model nor a cost, so both come from how it was started.
#[derive(Default)]
pub(crate) struct Tariff {
    pub model: Option<String>,
    pub prices: Option<Prices>,
}

impl Stream {
    pub fn new(tariff: Tariff) -> Self {
        Self {
            tariff,
            standing: Standing::NotStarted,
            has_replied: false,
            last_message: String::new(),
            failure: None,
            usage: Usage::default(),
        }
    }

    fn item(&mut self, item: &Value, started: bool) -> Vec<Step> {
        if item.text("type") == "error" {
            return vec![Step::log(format!("[{}]", item.text("message")))];
        }
        (self.standing, self.has_replied) = (Standing::Working, true);
        match (item.text("type"), started) {
            ("agent_message", false) => {
                self.last_message = item.text("text").into();
                vec![Step::log(item.text("text"))]
            }
            ("command_execution", true) => Step::announce(&unwrap_shell(item.text("command"))),
            ("command_execution", false) => vec![Step::log_output(item.text("aggregated_output"))],
            ("file_change", false) => {
                let paths: Vec<_> = item.list("changes").iter().map(|c| c.text("path")).collect();
                let verb = if item.text("status") == "failed" { "Could not edit" } else { "Edit" };
                Step::announce(&format!("{verb} {}", paths.join(", ")))
            }
            ("mcp_tool_call", true) => {
                Step::announce(&format!("mcp__{}__{}", item.text("server"), item.text("tool")))
            }
            ("mcp_tool_call", false) => {
                let parts = item["result"].list("content").iter().map(|part| part.text("text"));
                let output = parts.chain([item["error"].text("message")]).collect::<String>();
                vec![Step::log_output(&output)]
            }
            ("todo_list", _) => {
                vec![Step::Show(Progress::Todos(item.list("items").iter().map(todo).collect()))]
            }
            _ => vec![],
        }
    }

    fn complete(&mut self, usage: &Value) {
        let cached_tokens = usage.count("cached_input_tokens");
        self.usage = Usage {
            input_tokens: usage.count("input_tokens").saturating_sub(cached_tokens),
            cached_tokens,
            output_tokens: usage.count("output_tokens"),
            cost_usd: None,
        };
        let model = self.tariff.model.as_deref().unwrap_or_default();
        self.usage.cost_usd = estimate_cost(&self.usage, model, self.tariff.prices);
        self.standing = Standing::Settled(Ok(Answer::text(&self.last_message)));
    }
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Vec<Step> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return vec![] };
        match event.text("type") {
            "thread.started" => {
                self.standing = Standing::AwaitingModel;
                vec![]
            }
            "item.started" => self.item(&event["item"], true),
            "item.updated" | "item.completed" => self.item(&event["item"], false),
            // Announces a retry, or precedes `turn.failed`.
            "error" => {
                self.standing = Standing::AwaitingModel;
                Step::announce(event.text("message"))
            }
            "turn.completed" => {
                self.complete(&event["usage"]);
                vec![Step::Finish]
            }
            "turn.failed" => {
                self.failure = Some(event["error"].text("message").into());
                vec![Step::Finish]
            }
            _ => vec![],
        }
    }

    fn spend(&self) -> Spend {
        Spend { model: self.tariff.model.clone(), usage: self.usage.clone(), quota: None }
    }

    fn standing(&self, _: &AgentExit, now: &ZonedDateTime) -> Standing {
        match &self.failure {
            Some(message) => Standing::Settled(Err(setback(message, self.has_replied, now))),
            None => self.standing.clone(),
        }
    }
}

fn todo(item: &Value) -> Todo {
    let status =
        if item["completed"] == true { TodoStatus::Completed } else { TodoStatus::Pending };
    Todo { content: item.text("text").into(), status }
}

/// Codex reports `ls` as `/bin/bash -lc 'ls'`.
fn unwrap_shell(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, flag, script]) if flag == "-lc" || flag == "-c" => format!("Run {script}"),
        _ => format!("Run {command}"),
    }
}

/// `turn.failed` has no code, only Codex's own fixed wording. No model's text gets here.
fn setback(message: &str, has_replied: bool, now: &ZonedDateTime) -> Setback {
    const OUTAGES: [&str; 6] = [
        "rate limit exceeded",
        "experiencing high demand",
        "at capacity",
        "stream disconnected before completion",
        "Connection failed",
        "request timed out",
    ];
    let cause = message.to_owned();
    let says = |phrase: &str| message.contains(phrase);
    if says("hit your usage limit") {
        Setback::UsageLimit { resets_at: reset_time(message, now) }
    } else if let Some(setback) = account_error(message) {
        setback
    } else if says("Missing environment variable") || says("access token could not be refreshed") {
        no_access(message, LOG_IN)
    } else if says("model_not_found") || says("model is not supported") {
        no_access(message, CHOOSE_MODEL)
    } else if says("ran out of room") {
        Setback::Failed { cause }
    } else if let Some(status) = http_status(message) {
        setback_of_status(status, message, LOG_IN).unwrap_or(unknown_error(cause, has_replied))
    } else if OUTAGES.into_iter().any(says) {
        Setback::Outage { cause }
    } else {
        unknown_error(cause, has_replied)
    }
}

fn http_status(message: &str) -> Option<u64> {
    let prefixes = ["unexpected status ", "exceeded retry limit, last status: "];
    prefixes.iter().find_map(|prefix| message.strip_prefix(prefix))?.get(..3)?.parse().ok()
}

/// Reads `try again at 6:44 AM.` and `try again at Jan 5th, 2027 4:44 AM.`, both in local time.
fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let when = message.rsplit_once("again at ")?.1.trim_end_matches('.');
    let (date, time) = match when.split_whitespace().collect::<Vec<_>>()[..] {
        [clock, half] => (now.date(), format!("{clock} {half}")),
        [month, day, year, clock, half] => {
            let day = day.trim_end_matches(|c: char| !c.is_ascii_digit());
            let date = Date::strptime("%b %d %Y", format!("{month} {day} {year}")).ok()?;
            (date, format!("{clock} {half}"))
        }
        _ => return None,
    };
    let time = Time::strptime("%I:%M %p", time).ok()?;
    let stated = date.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok()?;
    // The seconds are cut off, so the limit may last until the end of that minute.
    stated.timestamp().checked_add(SignedDuration::from_mins(1)).ok()
}
