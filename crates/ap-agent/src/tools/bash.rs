//! `Bash`.

use std::time::Duration;

use serde::Deserialize;

use crate::commands::USUAL_TIMEOUT;
use crate::permissions::Need;
use crate::session::Session;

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
}
