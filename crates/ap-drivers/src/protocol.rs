//! What every agent's output format has in common. Nothing here touches a process.

use ap_core::{Setback, Spend};
use ap_model::AccountFault;
use jiff::ZonedDateTime;

use super::{AgentResult, Answer, Progress};

/// Reads one job's standard output, a line at a time.
pub(super) trait Protocol {
    fn read(&mut self, line: &str) -> Vec<Step>;

    fn spend(&self) -> Spend;

    /// Where the output leaves the job, now that the process is gone.
    fn standing(&self, ending: &AgentExit, now: &ZonedDateTime) -> Standing;
}

/// What a line of output asks of whoever drives the process.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Step {
    Show(Progress),
    /// Write this line to the agent.
    Send(String),
    /// The agent is about to act on a reply, which leads to another. The steps after this one are
    /// taken only if the run's budget has room for that.
    AskToGoOn,
    /// The agent has said its last word and gets a short grace to exit.
    Finish,
    /// Stop the agent at once, because it is spending what it must not.
    Stop,
}

impl Step {
    pub fn log(text: impl Into<String>) -> Self {
        Step::Show(Progress::Transcript(text.into()))
    }

    /// A line for both the board and the log.
    pub fn announce(action: &str) -> Vec<Self> {
        vec![Step::Show(Progress::activity(action)), Step::log(format!("> {action}"))]
    }

    /// A tool's output, indented under its call.
    pub fn log_output(output: &str) -> Self {
        let output = abridge(output.trim_end(), LOGGED_OUTPUT_BYTES);
        Step::log(output.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n"))
    }
}

const LOGGED_OUTPUT_BYTES: usize = 4_000;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Standing {
    /// The program never spoke its protocol.
    NotStarted,
    /// The model has not answered yet, or its requests are being retried.
    AwaitingModel,
    Working,
    /// It failed without saying why, unless on standard error.
    GaveUp {
        code: i32,
        has_replied: bool,
    },
    /// It says that its user is needed, and says why on standard error or in these last words.
    NeedsUser(String),
    Settled(Result<Answer, Setback>),
}

/// How the process ended.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum AgentExit {
    Exited(i32),
    /// By a signal that `ap` did not send; the text says which.
    Killed(String),
    /// It reached `idle_timeout`, as the text says.
    Silent(String),
    /// It reached `job_timeout`, as the text says.
    Overran(String),
    Cancelled,
    /// After [`Step::Finish`] or [`Step::Stop`].
    Dismissed,
}

pub(super) fn conclude(
    protocol: &dyn Protocol,
    ending: &AgentExit,
    stderr: &str,
    now: &ZonedDateTime,
) -> AgentResult {
    let result = match (protocol.standing(ending, now), ending) {
        (Standing::Settled(Ok(answer)), _) => Ok(answer),
        // An agent that is told to stop may report that as an error of its own.
        (_, AgentExit::Cancelled) => Err(Setback::Interrupted),
        (Standing::AwaitingModel, AgentExit::Silent(limit) | AgentExit::Overran(limit)) => {
            Err(Setback::Outage { cause: format!("the model did not answer: {limit}") })
        }
        (
            Standing::NotStarted | Standing::Working,
            AgentExit::Silent(limit) | AgentExit::Overran(limit),
        ) => Err(Setback::Failed { cause: with_stderr(limit, stderr) }),
        (Standing::Settled(Err(setback)), _) => Err(setback),
        (Standing::GaveUp { code, has_replied }, _) => {
            let cause = with_stderr(&format!("the agent exited with code {code}"), stderr);
            // Without a message, there is nothing that the user could be asked to mend.
            Err(unknown_error(cause, has_replied || stderr.trim().is_empty()))
        }
        (Standing::NeedsUser(cause), _) => Err(no_access(&with_stderr(&cause, stderr), MEND_IT)),
        (_, AgentExit::Killed(cause)) => Err(Setback::Crashed { cause: cause.clone() }),
        (Standing::NotStarted, _) => {
            let cause = with_stderr("the agent's program did not start", stderr);
            let usual = "update the program, or correct its `command` in the configuration";
            Err(account_error(&cause).unwrap_or_else(|| no_access(&cause, usual)))
        }
        _ => Err(Setback::Crashed {
            cause: with_stderr("the agent exited without a result", stderr),
        }),
    };
    AgentResult { spend: protocol.spend(), result }
}

fn with_stderr(cause: &str, stderr: &str) -> String {
    match stderr.trim() {
        "" => cause.into(),
        said => format!("{cause}: {said}"),
    }
}

pub(super) fn no_access(cause: &str, remedy: &str) -> Setback {
    Setback::NoAccess { cause: cause.into(), remedy: remedy.into() }
}

/// `None` unless the words of this error name a fault of the account.
pub(super) fn account_error(cause: &str) -> Option<Setback> {
    AccountFault::named_in(cause).map(|fault| no_access(cause, fault.remedy()))
}

/// What a provider's HTTP status means for a job, if it says enough. `login` says how to sign in
/// to this agent.
pub(super) fn setback_of_status(status: u64, cause: &str, login: &str) -> Option<Setback> {
    match status {
        401 | 403 => Some(no_access(cause, login)),
        402 => Some(no_access(cause, AccountFault::NoCredit.remedy())),
        404 => Some(no_access(cause, CHOOSE_MODEL)),
        // The prompt is too large.
        413 => Some(Setback::Failed { cause: cause.into() }),
        408 | 409 | 429 | 500.. => Some(Setback::Outage { cause: cause.into() }),
        _ => None,
    }
}

/// An error that is known neither to pass by itself nor to be the task's fault. Before the model's
/// first reply no work can have caused it, and every attempt at every task would meet it again.
pub(super) fn unknown_error(cause: String, has_replied: bool) -> Setback {
    if has_replied { Setback::Failed { cause } } else { no_access(&cause, MEND_IT) }
}

pub(super) const MEND_IT: &str =
    "mend what it names, and run the agent's program by itself to see that it works";
pub(super) const CHOOSE_MODEL: &str =
    "name a model that the account can use, as in `--agent NAME:MODEL`";

/// Keeps both ends, since errors stand at the start or the end of an output.
fn abridge(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - bytes / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}

/// Lenient reading of JSON events, whose fields come and go between an agent's versions.
pub(super) trait Fields {
    fn text(&self, key: &str) -> &str;
    fn count(&self, key: &str) -> u64;
    fn list(&self, key: &str) -> &[serde_json::Value];
}

impl Fields for serde_json::Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn count(&self, key: &str) -> u64 {
        self[key].as_u64().unwrap_or_default()
    }

    fn list(&self, key: &str) -> &[serde_json::Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }
}
