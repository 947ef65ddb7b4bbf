//! Running shell commands for the model and for skills.

use std::time::Duration;

use ap_process::{Access, Captured, Ending};

use crate::Mode;
use crate::session::Session;

pub(crate) const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

impl Session {
    pub(crate) async fn run_script(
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
