//! Claude Code's `--output-format stream-json`.

use ap_core::{Quota, Setback, Spend, Usage};
use ap_model::estimate_cost;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::LOG_IN;
use crate::Answer;
use crate::protocol::{
    ADD_CREDIT, AgentExit, CHOOSE_MODEL, Fields, Protocol, Standing, Step, setback_of_status,
};

pub(crate) struct Stream {
    allow_overage: bool,
    standing: Standing,
    spend: Spend,
    /// One reply arrives as several events that repeat its usage.
    counted_reply: String,
    /// The `error` and `api_error` of the latest reply, which the result does not repeat.
    error: (String, String),
    limit_resets_at: Option<Timestamp>,
}

impl Stream {
    pub fn new(allow_overage: bool) -> Self {
        Self {
            allow_overage,
            standing: Standing::NotStarted,
            spend: Spend::default(),
            counted_reply: String::new(),
            error: Default::default(),
            limit_resets_at: None,
        }
    }

    fn advance(&mut self, standing: Standing) {
        if !matches!(self.standing, Standing::Settled(_)) {
            self.standing = standing;
        }
    }

    fn system(&mut self, event: &Value) -> Vec<Step> {
        match event.text("subtype") {
            "init" => {
                self.advance(Standing::AwaitingModel);
                vec![]
            }
            "api_retry" => {
                self.advance(Standing::AwaitingModel);
                Step::announce(&format!("Retrying after {}", event.text("error")))
            }
            "compact_boundary" => Step::announce("Summarised its context"),
            "permission_denied" => {
                vec![Step::log(format!("  [Claude Code refused {}]", event.text("tool_name")))]
            }
            _ => vec![],
        }
    }

    fn reply(&mut self, event: &Value) -> Vec<Step> {
        let message = &event["message"];
        self.advance(Standing::Working);
        self.error = (event.text("error").into(), event.text("api_error").into());
        // Error notices are dressed as replies from a model called `<synthetic>`.
        if !message.text("model").starts_with('<') && message.text("id") != self.counted_reply {
            self.counted_reply = message.text("id").into();
            self.count(message.text("model"), &message["usage"]);
        }
        message.list("content").iter().flat_map(describe_block).collect()
    }

    /// A running estimate, for a job that is stopped before its result gives the true figures.
    fn count(&mut self, model: &str, usage: &Value) {
        let mut usage = Usage {
            input_tokens: usage.count("input_tokens") + usage.count("cache_creation_input_tokens"),
            cached_tokens: usage.count("cache_read_input_tokens"),
            output_tokens: usage.count("output_tokens"),
            cost_usd: None,
        };
        usage.cost_usd = estimate_cost(&usage, model, None);
        self.spend.usage += &usage;
        self.spend.model = Some(model.into());
    }

    fn limits(&mut self, info: &Value) -> Vec<Step> {
        self.limit_resets_at = resets_at(info);
        let windows = info["unifiedWindows"].as_object().into_iter().flat_map(|all| all.values());
        let quotas = windows.chain([info]).filter_map(|window| {
            Some(Quota { used: window["utilization"].as_f64()?, resets_at: resets_at(window)? })
        });
        self.spend.quota = quotas.max_by(|a, b| a.used.total_cmp(&b.used)).or(self.spend.quota);
        if info["isUsingOverage"] != true || self.allow_overage {
            return vec![];
        }
        // This stands even against a result, or the next job would be billed for overage too.
        self.standing =
            Standing::Settled(Err(Setback::UsageLimit { resets_at: self.limit_resets_at }));
        vec![Step::log("[paid overage began; `limits.allow_overage` permits it]"), Step::Stop]
    }

    fn result(&mut self, event: &Value) -> Vec<Step> {
        let mut usage = Usage { cost_usd: event["total_cost_usd"].as_f64(), ..Usage::default() };
        for model in event["modelUsage"].as_object().into_iter().flat_map(|all| all.values()) {
            usage.input_tokens +=
                model.count("inputTokens") + model.count("cacheCreationInputTokens");
            usage.cached_tokens += model.count("cacheReadInputTokens");
            usage.output_tokens += model.count("outputTokens");
        }
        self.spend.usage = usage;
        self.advance(Standing::Settled(self.judge(event)));
        vec![Step::Finish]
    }

    fn judge(&self, result: &Value) -> Result<Answer, Setback> {
        let text = result.text("result").to_owned();
        if result["is_error"] != false {
            let errors = result.list("errors").iter().filter_map(Value::as_str);
            let cause = errors.chain([text.as_str()]).collect::<Vec<_>>().join("\n");
            return Err(self.setback(result, cause.trim().into()));
        }
        if self.spend.model.is_none() {
            return Err(Setback::Failed { cause: format!("no model was asked: {text}") });
        }
        let structured = result.get("structured_output").filter(|value| !value.is_null()).cloned();
        Ok(Answer { text, structured })
    }

    fn setback(&self, result: &Value, cause: String) -> Setback {
        let (error, detail) = (self.error.0.as_str(), self.error.1.as_str());
        match (result.text("terminal_reason"), error) {
            ("budget_exhausted", _) => Setback::Interrupted,
            (reason, _) if reason.starts_with("aborted") => {
                Setback::Crashed { cause: "Claude Code was interrupted by a signal".into() }
            }
            (_, "rate_limit") if detail == "usage_limit_reached" => {
                Setback::UsageLimit { resets_at: self.limit_resets_at }
            }
            (_, "rate_limit" | "server_error") => Setback::Outage { cause },
            (_, "authentication_failed") => Setback::NoAccess { cause, remedy: LOG_IN.into() },
            (_, "billing_error") => Setback::NoAccess { cause, remedy: ADD_CREDIT.into() },
            (_, "model_not_found") => Setback::NoAccess { cause, remedy: CHOOSE_MODEL.into() },
            _ => setback_of_status(result.count("api_error_status"), &cause, LOG_IN),
        }
    }
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Vec<Step> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return vec![] };
        match event.text("type") {
            "system" => self.system(&event),
            "assistant" => self.reply(&event),
            "user" => event["message"].list("content").iter().flat_map(describe_block).collect(),
            "rate_limit_event" => self.limits(&event["rate_limit_info"]),
            "result" => self.result(&event),
            _ => vec![],
        }
    }

    fn spend(&self) -> Spend {
        self.spend.clone()
    }

    fn standing(&self, _: &AgentExit, _: &ZonedDateTime) -> Standing {
        self.standing.clone()
    }
}

fn resets_at(window: &Value) -> Option<Timestamp> {
    Timestamp::from_second(window["resetsAt"].as_i64()?).ok()
}

fn describe_block(block: &Value) -> Vec<Step> {
    let input = &block["input"];
    match (block.text("type"), block.text("name")) {
        ("text", _) => vec![Step::log(block.text("text"))],
        ("tool_use", "StructuredOutput") => vec![Step::log(format!("{input:#}"))],
        ("tool_use", tool) => {
            let subject =
                ["command", "file_path", "pattern"].iter().find_map(|k| input[k].as_str());
            Step::announce(format!("{tool} {}", subject.unwrap_or_default()).trim_end())
        }
        ("tool_result", _) => {
            let parts = block.list("content").iter().map(|part| part.text("text"));
            vec![Step::log_output(&parts.chain([block.text("content")]).collect::<String>())]
        }
        _ => vec![],
    }
}
