//! The client's side of the Agent Client Protocol: one session with one prompt, over JSON-RPC.

use ap_core::{Setback, Spend, Todo, Usage};
use jiff::ZonedDateTime;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::{
    AgentExit, CHOOSE_MODEL, Fields, Protocol, Standing, Step, account_error, no_access,
    setback_of_status, unknown_error,
};
use crate::{Answer, Progress};

pub(crate) const LOG_IN: &str = "run the agent's program by itself and log in, or set its API key";
const LONGEST_MESSAGE: usize = 16 << 20;
const METHOD_NOT_FOUND: i64 = -32601;
const AUTHENTICATION_REQUIRED: i64 = -32000;
const OUT_OF_QUOTA: i64 = -32003;
const OVERLOADED: i64 = -32004;

/// opencode passes on a provider's message without its status, so the words have to tell.
const BAD_KEY_WORDS: &[&str] = &["api key", "api-key", "unauthorized", "authentication"];
#[rustfmt::skip]
const OUTAGE_WORDS: &[&str] = &[
    "rate limit", "rate-limit", "too many requests", "quota", "exhausted", "overload", "capacity", "high demand",
    "server error", "server had an error", "unavailable", "bad gateway", "timeout", "timed out", "connect",
    "network", "socket", "try again", "retry",
];

/// What the session is for.
#[derive(Default)]
pub(crate) struct Request {
    pub folder: String,
    pub prompt: String,
    pub model: Option<String>,
    pub may_write: bool,
}

/// The call whose response is awaited. There is never more than one.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Call {
    Initialize,
    NewSession,
    SetModel,
    Prompt,
}

pub(crate) struct Session {
    request: Request,
    awaited: Call,
    awaited_id: u64,
    id: Value,
    standing: Standing,
    has_replied: bool,
    /// What the agent has said since its last tool call.
    message: String,
    last_announced: String,
    spend: Spend,
}

impl Session {
    /// Returns the line that opens the exchange too.
    pub fn open(request: Request) -> (Self, String) {
        let mut session = Self {
            spend: Spend { model: request.model.clone(), ..Spend::default() },
            request,
            awaited: Call::Initialize,
            awaited_id: 0,
            id: Value::Null,
            standing: Standing::NotStarted,
            has_replied: false,
            message: String::new(),
            last_announced: String::new(),
        };
        let client = json!({"name": "ap", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client});
        let opening = session.call(Call::Initialize, "initialize", params);
        (session, opening)
    }

    fn call(&mut self, call: Call, method: &str, params: Value) -> String {
        self.awaited = call;
        self.awaited_id += 1;
        json!({"jsonrpc": "2.0", "id": self.awaited_id, "method": method, "params": params})
            .to_string()
    }

    fn settle(&mut self, result: Result<Answer, Setback>) -> Vec<Step> {
        self.standing = Standing::Settled(result);
        self.flush_message().into_iter().chain([Step::Finish]).collect()
    }

    fn flush_message(&mut self) -> Option<Step> {
        (!self.message.is_empty()).then(|| Step::log(std::mem::take(&mut self.message)))
    }

    fn proceed(&mut self, result: &Value) -> Vec<Step> {
        let line = match self.awaited {
            Call::Initialize => {
                let params = json!({"cwd": self.request.folder, "mcpServers": []});
                self.call(Call::NewSession, "session/new", params)
            }
            Call::NewSession => self.begin(result),
            Call::SetModel => self.prompt(),
            Call::Prompt => return self.end_turn(result),
        };
        vec![Step::Send(line)]
    }

    /// Agents offer their models either as a configuration option or by a method of its own.
    fn begin(&mut self, session: &Value) -> String {
        self.id = session["sessionId"].clone();
        let option = session.list("configOptions").iter().find(|o| o.text("category") == "model");
        match (self.request.model.clone(), option) {
            (Some(model), Some(option)) => {
                let params =
                    json!({"sessionId": self.id, "configId": option["id"], "value": model});
                self.call(Call::SetModel, "session/set_config_option", params)
            }
            (Some(model), None) => {
                let params = json!({"sessionId": self.id, "modelId": model});
                self.call(Call::SetModel, "session/set_model", params)
            }
            (None, _) => {
                let current =
                    option.map_or(&session["models"]["currentModelId"], |o| &o["currentValue"]);
                self.spend.model = current.as_str().map(Into::into);
                self.prompt()
            }
        }
    }

    fn prompt(&mut self) -> String {
        self.standing = Standing::AwaitingModel;
        let prompt = json!([{"type": "text", "text": std::mem::take(&mut self.request.prompt)}]);
        self.call(Call::Prompt, "session/prompt", json!({"sessionId": self.id, "prompt": prompt}))
    }

    fn end_turn(&mut self, result: &Value) -> Vec<Step> {
        let usage = &result["usage"];
        self.spend.usage = Usage {
            input_tokens: usage.count("inputTokens") + usage.count("cachedWriteTokens"),
            cached_tokens: usage.count("cachedReadTokens"),
            output_tokens: usage.count("outputTokens"),
            cost_usd: self.spend.usage.cost_usd,
        };
        let result = match result.text("stopReason") {
            // opencode ends a turn this way when it gives up waiting for its provider.
            "end_turn" if self.standing == Standing::AwaitingModel && usage["totalTokens"] == 0 => {
                Err(Setback::Outage { cause: "the turn ended before the model answered".into() })
            }
            "end_turn" => Ok(Answer::text(&self.message)),
            "cancelled" => return vec![Step::Finish],
            reason => Err(Setback::Failed { cause: format!("the agent stopped with `{reason}`") }),
        };
        self.settle(result)
    }

    fn setback(&self, error: &Value) -> Setback {
        let cause = error.text("message").to_owned();
        let code = error["code"].as_i64().unwrap_or_default();
        if let Some(setback) = account_error(&cause) {
            return setback;
        }
        let says = |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
        match (code, self.awaited, error["data"].text("errorName")) {
            (OUT_OF_QUOTA, ..) => Setback::UsageLimit { resets_at: None },
            (OVERLOADED, ..) => Setback::Outage { cause },
            (AUTHENTICATION_REQUIRED, ..)
            | (_, Call::Initialize | Call::NewSession, _)
            | (.., "ProviderAuthError") => no_access(&cause, LOG_IN),
            (_, Call::SetModel, _) => no_access(&cause, CHOOSE_MODEL),
            (.., "APIError") if says(BAD_KEY_WORDS) => no_access(&cause, LOG_IN),
            (.., "APIError") if self.has_replied || says(OUTAGE_WORDS) => Setback::Outage { cause },
            (.., "ContextOverflowError") => Setback::Failed { cause },
            // Gemini CLI uses the HTTP status as the code.
            _ => setback_of_status(code.try_into().unwrap_or_default(), &cause, LOG_IN)
                .unwrap_or(unknown_error(cause, self.has_replied)),
        }
    }

    fn update(&mut self, update: &Value) -> Vec<Step> {
        let chunk = update["content"].text("text");
        match update.text("sessionUpdate") {
            "agent_message_chunk" => {
                (self.standing, self.has_replied) = (Standing::Working, true);
                let overflow = self.message.len() > LONGEST_MESSAGE;
                let flushed = overflow.then(|| self.flush_message()).flatten();
                self.message.push_str(chunk);
                flushed.into_iter().collect()
            }
            // Gemini CLI announces its retries as thoughts.
            "agent_thought_chunk" if chunk.starts_with("[Retry ") => {
                self.standing = Standing::AwaitingModel;
                Step::announce(chunk)
            }
            // An agent that has told of no cost yet is left to finish, or its cost would never be known.
            "tool_call" if self.spend.usage.cost_usd.is_some() => {
                [vec![Step::AskToGoOn], self.tool_call(update)].concat()
            }
            "tool_call" | "tool_call_update" => self.tool_call(update),
            "plan" => vec![todos(update.list("entries"))],
            "usage_update" => {
                self.note_cost(&update["cost"]);
                vec![]
            }
            _ => vec![],
        }
    }

    fn tool_call(&mut self, call: &Value) -> Vec<Step> {
        (self.standing, self.has_replied) = (Standing::Working, true);
        let is_new = call.text("sessionUpdate") == "tool_call";
        let mut steps = Vec::from_iter(is_new.then(|| self.flush_message()).flatten());
        // opencode keeps its list by a tool, not by `plan` updates.
        steps.extend(call["rawInput"]["todos"].as_array().map(|entries| todos(entries)));
        if matches!(call.text("status"), "completed" | "failed") {
            let parts = call.list("content").iter().map(|part| part["content"].text("text"));
            steps.push(Step::log_output(&parts.collect::<String>()));
        } else if let Some(title) = call["title"].as_str().filter(|t| *t != self.last_announced) {
            self.last_announced = title.into();
            steps.extend(Step::announce(title));
        }
        steps
    }

    fn note_cost(&mut self, cost: &Value) {
        // opencode says 0 for a model whose price it does not know.
        let spent = cost["amount"].as_f64().filter(|spent| *spent > 0.0);
        if spent.is_some() && cost.text("currency") == "USD" {
            self.spend.usage.cost_usd = spent;
        }
    }

    fn respond(&self, request: &Value) -> Vec<Step> {
        let mut response = json!({"jsonrpc": "2.0", "id": request["id"]});
        if request.text("method") == "session/request_permission" {
            response["result"] = json!({"outcome": self.permission(&request["params"])});
        } else {
            response["error"] = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
        }
        vec![Step::Send(response.to_string())]
    }

    /// Never "always", which an agent may save into the user's settings.
    fn permission(&self, params: &Value) -> Value {
        let reads = matches!(params["toolCall"].text("kind"), "read" | "search" | "think");
        let wanted = if self.request.may_write || reads { "allow_once" } else { "reject_once" };
        match params.list("options").iter().find(|option| option.text("kind") == wanted) {
            Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
            None => json!({"outcome": "cancelled"}),
        }
    }
}

impl Protocol for Session {
    fn read(&mut self, line: &str) -> Vec<Step> {
        let Ok(message) = serde_json::from_str::<Value>(line) else { return vec![] };
        if matches!(self.standing, Standing::Settled(_)) {
            return vec![];
        }
        // The agent numbers its own requests, so an id alone does not make a response.
        match (message["method"].as_str(), message.get("id")) {
            (Some("session/update"), None) => self.update(&message["params"]["update"]),
            (Some(_), Some(_)) => self.respond(&message),
            (None, Some(id)) if *id == self.awaited_id => match message.get("error") {
                Some(error) => self.settle(Err(self.setback(error))),
                None => self.proceed(&message["result"]),
            },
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

fn todos(entries: &[Value]) -> Step {
    let todos = entries.iter().filter_map(|entry| Todo::deserialize(entry).ok());
    Step::Show(Progress::Todos(todos.collect()))
}
