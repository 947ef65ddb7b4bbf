//! `Bash`.

use std::time::Duration;

use ap_process::{Access, Captured, Ending};
use serde::Deserialize;

use crate::Mode;
use crate::permissions::Need;
use crate::session::Session;

pub(super) const USUAL_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
pub(super) struct Arguments {
    command: String,
    #[serde(default, deserialize_with = "super::unquoted")]
    timeout: Option<u64>,
}

impl Session {
    pub(super) async fn bash(
        &self,
        Arguments { command, timeout }: Arguments,
    ) -> Result<String, String> {
        self.permit("Bash", &Need::Run(&command), &command, || None)?;
        let timeout = timeout.filter(|ms| *ms > 0).map_or(USUAL_TIMEOUT, Duration::from_millis);
        self.run_script(&command, timeout.min(LONGEST_TIMEOUT)).await
    }

    pub(super) async fn run_script(
        &self,
        script: &str,
        timeout: Duration,
    ) -> Result<String, String> {
        let sandbox = &self.shared.sandbox;
        // The kernel backs up the judgement that a command only reads.
        let only_reads = self.only_reads || self.shared.permissions.borrow().mode() == Mode::Plan;
        let access = if only_reads { Access::Read } else { Access::Write };
        let Captured { ending, stdout, .. } = sandbox.run(script, access, timeout).await?;
        let output = ap_guard::printable(stdout.trim_end());
        let verdict = match ending {
            Ending::Exited(0) if output.is_empty() => return Ok("(no output)".into()),
            Ending::Exited(0) => return Ok(output),
            Ending::TotalTimeout => format!("It was stopped after {} ms.", timeout.as_millis()),
            _ => match sandbox.explain(&output) {
                Some(advice) => format!("It {ending}. {advice}"),
                None => format!("It {ending}."),
            },
        };
        Err(format!("{output}\n[{verdict}]").trim_start().into())
    }
}
