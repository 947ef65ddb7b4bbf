//! The tools that run commands: `Bash`, and `BashOutput` and `KillShell` for those in the
//! background.

use std::time::Duration;

use ap_process::Access;
use regex::Regex;
use serde::Deserialize;

use crate::approval::Approval;
use crate::background::BackgroundCommand;
use crate::commands::{USUAL_TIMEOUT, with_remark};
use crate::permissions::{Need, leaves_jobs_behind};
use crate::session::Session;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);
/// A background command that fails at once, as on a port that is taken, says so in its result.
const START_PATIENCE: Duration = Duration::from_millis(500);
const CANNOT_SIGNAL: &str = "A command can signal only what it started itself. KillShell stops a \
    background command.";
const JOBS_ENDED: &str =
    "Whatever & left running has ended with this command. To keep it, use run_in_background.";

#[derive(Deserialize)]
pub(super) struct Bash {
    command: String,
    #[serde(default, deserialize_with = "super::unquoted")]
    timeout: Option<u64>,
    #[serde(default, deserialize_with = "super::unquoted")]
    run_in_background: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct BashOutput {
    #[serde(alias = "shell_id")]
    bash_id: String,
    filter: Option<String>,
    #[serde(default, deserialize_with = "super::unquoted")]
    timeout: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct KillShell {
    #[serde(alias = "bash_id")]
    shell_id: String,
}

impl Session {
    pub(super) async fn bash(&self, bash: Bash) -> Result<String, String> {
        let (command, folder) = (bash.command.as_str(), self.shell_folder()?);
        let places = &self.shared.places;
        let subject = if folder == places.cwd {
            command.to_owned()
        } else {
            format!("(in {}) {command}", places.show(&folder))
        };
        let need = Need::Run { command, folder: &folder };
        let access = match self.permit("Bash", &need, &subject, || None)? {
            Approval::Usual => self.usual_access(),
            Approval::ExceptionToPlanMode => Access::Write,
        };
        let asked = bash.timeout.filter(|ms| *ms > 0).map(Duration::from_millis);
        if bash.run_in_background == Some(true) {
            let shell = self.background_shell(command, access).cwd(folder).total_timeout(asked);
            return first_report(&*self.shared.background.start(command, shell)?).await;
        }

        let timeout = asked.unwrap_or(USUAL_TIMEOUT).min(LONGEST_TIMEOUT);
        let result = self.run_in_shell(command, access, timeout).await;
        let result = remark_on_timeout(result, asked);
        let (Ok(output) | Err(output)) = &result;
        if command.contains("kill") && output.contains("Operation not permitted") {
            with_remark(result, CANNOT_SIGNAL)
        } else if leaves_jobs_behind(command) {
            with_remark(result, JOBS_ENDED)
        } else {
            result
        }
    }

    pub(super) async fn bash_output(&self, read: BashOutput) -> Result<String, String> {
        let command = self.shared.background.get(&read.bash_id)?;
        let filter = read.filter.as_deref().map(Regex::new).transpose();
        let filter = filter.map_err(|error| format!("Bad filter: {error}"))?;
        let asked = read.timeout.map(Duration::from_millis);
        if let Some(patience) = asked {
            let _ =
                tokio::time::timeout(patience.min(LONGEST_TIMEOUT), command.process.wait()).await;
        }
        remark_on_timeout(report(&command, filter.as_ref()), asked)
    }

    pub(super) async fn kill_shell(&self, kill: KillShell) -> Result<String, String> {
        let command = self.shared.background.get(&kill.shell_id)?;
        command.process.stop();
        let _ = command.process.wait().await;
        report(&command, None)
    }
}

fn remark_on_timeout(
    result: Result<String, String>,
    asked: Option<Duration>,
) -> Result<String, String> {
    if asked <= Some(LONGEST_TIMEOUT) {
        return result;
    }
    with_remark(result, &format!("timeout was lowered to {} ms.", LONGEST_TIMEOUT.as_millis()))
}

async fn first_report(command: &BackgroundCommand) -> Result<String, String> {
    match tokio::time::timeout(START_PATIENCE, command.process.wait()).await {
        Ok(Ok(ending)) if ending.success() => report(command, None),
        Ok(_) => report(command, None).and_then(Err),
        Err(_) => with_remark(
            Ok(command.process.printed.take()),
            &format!("{} is running. BashOutput reads it, and KillShell stops it.", command.id),
        ),
    }
}

/// Gives the output that is new since the last report, and whether the command is running.
fn report(command: &BackgroundCommand, filter: Option<&Regex>) -> Result<String, String> {
    // The state is taken first, so that a command reported as ended has no more output to come.
    let state = command.state();
    let output = command.process.printed.take();
    let wanted = output.lines().filter(|line| filter.is_none_or(|filter| filter.is_match(line)));
    let wanted = wanted.collect::<Vec<_>>().join("\n");
    let shown = match (wanted.is_empty(), output.is_empty()) {
        (true, true) => "(no new output)".into(),
        (true, false) => "(no new line matches the filter)".into(),
        (false, _) => wanted,
    };
    with_remark(Ok(shown), &state)
}
