//! Claude Code's `--output-format stream-json`.

use ap_core::{Quota, Setback, Spend, Usage};
use ap_model::{AccountFault, estimate_cost};
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::LOG_IN;
use crate::Answer;
use crate::catalog::ANTHROPIC;
use crate::protocol::{
    AgentExit, CHOOSE_MODEL, Fields, Protocol, Standing, Step, account_error, no_access,
    setback_of_status, unknown_error,
};

/// With a schema, Claude Code gives its answer as a call of this tool.
const ANSWER_TOOL: &str = "StructuredOutput";

pub(crate) struct Stream {
    allow_overage: bool,
    standing: Standing,
    spend: Spend,
    latest: LatestReply,
    /// The `error`, `api_error` and `api_error_code` of the latest reply, from the broadest to the
    /// provider's own. The result does not repeat them.
    error: [String; 3],
    limit_resets_at: Option<Timestamp>,
}

/// One reply arrives as several events. Its input is known from the first, and its output only from
/// the last, which Claude Code passes on if it is asked for partial messages.
#[derive(Default)]
struct LatestReply {
    id: String,
    /// What the job had used before this reply.
    before: Usage,
    usage: Usage,
    tokens_written_to_cache: u64,
    will_state_output: bool,
    uses_a_tool: bool,
}

impl Stream {
    pub fn new(allow_overage: bool) -> Self {
        Self {
            allow_overage,
            standing: Standing::NotStarted,
            spend: Spend::default(),
            latest: LatestReply::default(),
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
                let servers = event.list("mcp_servers").iter();
                let note = |server: &Value| {
                    let (name, status) = (server.text("name"), server.text("status"));
                    Step::log(format!("[MCP server {name}: {status}]"))
                };
                servers.filter(|server| server["status"] != "connected").map(note).collect()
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
        self.error = ["error", "api_error", "api_error_code"].map(|key| event.text(key).into());
        self.begin_reply(message);
        let blocks = message.list("content");
        let is_work = |block: &Value| block["type"] == "tool_use" && block["name"] != ANSWER_TOOL;
        self.latest.uses_a_tool |= blocks.iter().any(is_work);
        let asks = self.latest.uses_a_tool && !self.latest.will_state_output;
        blocks.iter().flat_map(describe_block).chain(asks.then_some(Step::AskToGoOn)).collect()
    }

    fn partial_reply(&mut self, event: &Value) -> Vec<Step> {
        match event.text("type") {
            "message_start" => {
                self.begin_reply(&event["message"]);
                self.latest.will_state_output = true;
                vec![]
            }
            "message_delta" => {
                self.count_output(&event["usage"]);
                self.latest.will_state_output = false;
                Vec::from_iter(self.latest.uses_a_tool.then_some(Step::AskToGoOn))
            }
            _ => vec![],
        }
    }

    fn begin_reply(&mut self, message: &Value) {
        // Error notices are dressed as replies from a model called `<synthetic>`.
        if message.text("model").starts_with('<') || message.text("id") == self.latest.id {
            return;
        }
        self.spend.model = Some(message.text("model").into());
        let usage = &message["usage"];
        let tokens_written_to_cache = usage.count("cache_creation_input_tokens");
        self.latest = LatestReply {
            id: message.text("id").into(),
            before: self.spend.usage.clone(),
            usage: Usage {
                input_tokens: usage.count("input_tokens") + tokens_written_to_cache,
                cached_tokens: usage.count("cache_read_input_tokens"),
                ..Usage::default()
            },
            tokens_written_to_cache,
            ..LatestReply::default()
        };
        self.count_output(usage);
    }

    /// Keeps a running estimate, for the cost cap and for a job that is stopped before its result
    /// gives the true figures.
    fn count_output(&mut self, stated: &Value) {
        self.latest.usage.output_tokens = stated.count("output_tokens");
        let LatestReply { before, usage, tokens_written_to_cache, .. } = &self.latest;
        // Writing to the cache costs a quarter more than plain input.
        let input_tokens = usage.input_tokens + tokens_written_to_cache / 4;
        let cost_usd = self.estimate(&Usage { input_tokens, ..*usage });
        self.spend.usage = [before, &Usage { cost_usd, ..*usage }].into_iter().sum();
    }

    /// A gateway's own name for a model is priced as the strong model, so that the cap still holds.
    fn estimate(&self, usage: &Usage) -> Option<f64> {
        let mut models = self.spend.model.as_deref().into_iter().chain([ANTHROPIC.strong]);
        models.find_map(|model| estimate_cost(usage, model, None))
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
        let [error, detail, code] = self.error.each_ref().map(String::as_str);
        match result.text("terminal_reason") {
            "budget_exhausted" => return Setback::Interrupted,
            reason if reason.starts_with("aborted") => {
                return Setback::Crashed {
                    cause: "Claude Code was interrupted by a signal".into(),
                };
            }
            "prompt_too_long" | "blocking_limit" => return Setback::Failed { cause },
            _ if detail == "usage_limit_reached" => {
                return Setback::UsageLimit { resets_at: self.limit_resets_at };
            }
            _ => {}
        }
        let named = [detail, code, error].into_iter().find_map(remedy_for);
        let passes = matches!(error, "rate_limit" | "server_error" | "overloaded");
        named
            .map(|remedy| no_access(&cause, remedy))
            .or_else(|| account_error(&cause))
            .or_else(|| passes.then(|| Setback::Outage { cause: cause.clone() }))
            .or_else(|| setback_of_status(result.count("api_error_status"), &cause, LOG_IN))
            .unwrap_or_else(|| {
                // A refusal is the model's reply, although it is dressed as an error.
                let has_replied = self.spend.model.is_some() || result["stop_reason"] == "refusal";
                unknown_error(cause, has_replied)
            })
    }
}

/// For those of Claude Code's kinds of error that only the user can mend.
fn remedy_for(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "authentication_failed" | "oauth_refresh_store_refused" | "stored_login_refused" => LOG_IN,
        "model_not_found" => CHOOSE_MODEL,
        "claude_code_version_too_old" => "run `claude update`",
        "cloud_credential_error" => {
            "log in to your cloud again, and add the folder of its credentials to `sandbox.readable`"
        }
        "long_context_credits_required" | "model_requires_usage_credits" => {
            "turn on usage credits, or name a model of your plan, as in `--agent claude:MODEL`"
        }
        "oauth_org_not_allowed" | "account_on_hold" | "org_disabled_credential" => {
            AccountFault::Disabled.remedy()
        }
        "verification_required" => "verify the account, as the message says",
        _ => AccountFault::of_code(kind)?.remedy(),
    })
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Vec<Step> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return vec![] };
        match event.text("type") {
            "system" => self.system(&event),
            "assistant" => self.reply(&event),
            "stream_event" => self.partial_reply(&event["event"]),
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
        ("tool_use", ANSWER_TOOL) => vec![Step::log(format!("{input:#}"))],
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
