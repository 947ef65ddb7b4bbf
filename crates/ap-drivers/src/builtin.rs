//! Kind `builtin`: this same program, started as `ap agent` under the supervisor.
//!
//! It gets an [`Order`] as one line on standard input, which keeps the key out of its environment
//! and its command line, and answers in [`Line`]s. After each [`Line::ToolCall`] it waits for an
//! empty line, so that it can never outrun the cost cap.

use ap_core::{Role, Setback, Spend, Todo, Usage};
use ap_process::{Access, Policy, Spec, own_executable};
use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::driver::{Launch, cannot_prepare};
pub use super::endpoint::Endpoint;
use super::profile::Profile;
use super::protocol::{AgentExit, Protocol, Standing, Step};
use super::{AgentJob, Answer, Progress, Resolved};

const ARGUMENTS: [&str; 5] = ["agent", "-p", "--output-format", "stream-json", "--order"];

/// One job. Both ends are the same program, so it needs no version.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub endpoint: Endpoint,
    pub system: String,
    pub prompt: String,
    pub role: Role,
    /// The file tools keep to it in any case.
    pub policy: Policy,
    /// Commands are confined once more, which shuts them out of the agent's own process.
    pub confined: bool,
    pub servers: ap_files::mcp::Servers,
}

/// One line of `ap agent --output-format stream-json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    Start {
        conversation: String,
        model: String,
    },
    /// A piece of a reply, as it streams in.
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    /// What has streamed since the last reply is void.
    Retry {
        cause: String,
    },
    /// `usage` is the total so far.
    Reply {
        text: String,
        usage: Usage,
    },
    ToolCall {
        id: String,
        name: String,
        input: Value,
        label: String,
    },
    ToolResult {
        id: String,
        text: String,
        is_error: bool,
    },
    Todos {
        todos: Vec<Todo>,
    },
    Reduced {
        how: String,
        tokens_before: u64,
        tokens_after: u64,
    },
    Warning {
        text: String,
    },
    Result {
        conversation: String,
        result: String,
        usage: Usage,
    },
    Error {
        message: String,
        #[serde(flatten)]
        setback: Setback,
        usage: Usage,
    },
}

pub(super) fn command() -> Result<Spec, Setback> {
    own_executable().map(Spec::new).map_err(cannot_prepare)
}

pub(super) fn launch(
    profile: &Profile,
    agent: &Resolved,
    job: &mut AgentJob,
) -> Result<Launch, Setback> {
    agent.key_variable.iter().for_each(|name| job.env.remove(name));
    let key = agent.key_variable.as_deref().and_then(|name| profile.variable(name));
    let access = if job.role.may_write() { Access::Write } else { Access::Read };
    let usual = || Policy::builder(&job.env).workspace(job.folder, access).scratch(job.scratch);
    let order = Order {
        endpoint: Endpoint::new(&profile.definition, job.model, key),
        system: job.instructions.into(),
        prompt: job.prompt.into(),
        role: job.role,
        policy: job.policy.clone().unwrap_or_else(usual).build(),
        confined: job.policy.is_some(),
        servers: job.mcp_servers.clone(),
    };
    // The agent obeys the user's rules in this file. The order's policy keeps it from the agent's
    // tools and commands, since it may hold a key too.
    let rules = profile.home().join(".claude/settings.json");
    job.policy = job.policy.take().map(|policy| policy.readable([rules]));
    let order = serde_json::to_string(&order).map_err(|error| cannot_prepare(error.into()))?;
    let mut launch = Launch::new(Stream::new(), order + "\n");
    launch.converses = true;
    launch.args(ARGUMENTS);
    Ok(launch)
}

struct Stream {
    spend: Spend,
    standing: Standing,
    has_replied: bool,
}

impl Stream {
    fn new() -> Self {
        Self { spend: Spend::default(), standing: Standing::NotStarted, has_replied: false }
    }

    fn settle(&mut self, result: Result<Answer, Setback>, usage: Usage) -> Vec<Step> {
        (self.standing, self.spend.usage) = (Standing::Settled(result), usage);
        vec![Step::Finish]
    }
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Vec<Step> {
        let Ok(parsed) = serde_json::from_str(line) else { return vec![Step::log(line)] };
        if matches!(self.standing, Standing::Settled(_)) {
            return Vec::new();
        }
        self.standing = match parsed {
            Line::Start { .. } | Line::Retry { .. } | Line::ToolResult { .. } => {
                Standing::AwaitingModel
            }
            _ => Standing::Working,
        };
        match parsed {
            Line::Start { model, .. } => {
                self.spend.model = Some(model);
                Vec::new()
            }
            Line::Reply { text, usage } => {
                (self.spend.usage, self.has_replied) = (usage, true);
                Vec::from_iter((!text.trim().is_empty()).then(|| Step::log(text)))
            }
            Line::ToolCall { label, .. } => {
                [vec![Step::AskToGoOn, Step::Send(String::new())], Step::announce(&label)].concat()
            }
            Line::ToolResult { text, .. } => vec![Step::log_output(&text)],
            Line::Todos { todos } => vec![Step::Show(Progress::Todos(todos))],
            Line::Retry { cause } => Step::announce(&format!("Retrying: {cause}")),
            Line::Reduced { how, tokens_before, tokens_after } => {
                vec![Step::log(format!(
                    "[context: {how}, {tokens_before} to {tokens_after} tokens]"
                ))]
            }
            Line::Warning { text } => vec![Step::log(format!("[{text}]"))],
            Line::Result { result, usage, .. } => self.settle(Ok(Answer::text(&result)), usage),
            Line::Error { setback, usage, .. } => self.settle(Err(setback), usage),
            Line::Text { .. } | Line::Thinking { .. } => Vec::new(),
        }
    }

    fn spend(&self) -> Spend {
        self.spend.clone()
    }

    fn standing(&self, ending: &AgentExit, _: &ZonedDateTime) -> Standing {
        match (&self.standing, ending) {
            // A job that runs away spends most of its time awaiting a model that does answer.
            (Standing::AwaitingModel, AgentExit::Overran(_)) if self.has_replied => {
                Standing::Working
            }
            (standing, _) => standing.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    fn after(lines: &[Value]) -> (Stream, Vec<Step>) {
        let mut stream = Stream::new();
        let steps = lines.iter().flat_map(|line| stream.read(&line.to_string())).collect();
        (stream, steps)
    }

    #[test]
    fn a_failure_keeps_its_type_and_what_was_spent() {
        let at = "2027-01-02T03:04:05Z";
        let usage = json!({"cost_usd": 0.25});
        let error = json!({"type": "error", "message": "", "kind": "usage_limit", "resets_at": at, "usage": usage});
        let (stream, _) = after(&[error]);
        let limit = Setback::UsageLimit { resets_at: at.parse().ok() };
        assert_eq!(stream.standing, Standing::Settled(Err(limit)));
        assert_eq!(stream.spend.usage.cost_usd, Some(0.25));
    }

    #[test]
    fn running_out_of_time_is_the_jobs_fault_once_the_model_has_answered() {
        let start = json!({"type": "start", "conversation": "", "model": "m"});
        let reply = json!({"type": "reply", "text": "", "usage": {}});
        let result = json!({"type": "tool_result", "id": "1", "text": "", "is_error": false});
        let (overran, silent) =
            (AgentExit::Overran(String::new()), AgentExit::Silent(String::new()));
        let is_charged = |lines: &[Value], ending| {
            let now = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
            match crate::protocol::conclude(&after(lines).0, ending, "", &now).result {
                Err(Setback::Failed { .. }) => true,
                Err(Setback::Outage { .. }) => false,
                other => panic!("{other:?}"),
            }
        };
        let at_work = [start, reply, result];
        assert!(is_charged(&at_work, &overran));
        assert!(!is_charged(&at_work, &silent) && !is_charged(&at_work[..1], &overran));
    }
}
