//! The exit codes that scripts rely on.

use ap_core::{Delivery, Run, Status};
use ap_files::user_file::FileError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Completed and verified, or the command did what it was asked.
    Done = 0,
    /// Ended with work undone, or an error.
    Failed = 1,
    /// Bad usage or bad input; nothing was changed.
    BadInput = 2,
    WaitingForUser = 3,
    Paused = 4,
}

impl Exit {
    /// For a run that has stopped.
    pub fn of_run(run: &Run) -> Self {
        // A script that asked for `--merge` takes 0 to mean that its checkout has the work.
        let is_held = matches!(run.ending.delivery, Some(Delivery::Held { .. }));
        match run.status {
            Status::Completed if run.settings.merge && is_held => Self::Failed,
            Status::Completed => Self::Done,
            Status::Failed => Self::Failed,
            Status::AwaitingApproval | Status::WaitingForUser if run.should_run => {
                Self::WaitingForUser
            }
            _ => Self::Paused,
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        let refused = error.downcast_ref().is_some_and(ap_store::Error::is_bad_input);
        if refused || error.is::<FileError>() { Self::BadInput } else { Self::Failed }
    }
}

/// An error that exits with [`Exit::BadInput`]. Give the cause and the next step.
pub fn refusal(message: impl ToString) -> anyhow::Error {
    ap_store::Error::Refused(message.to_string()).into()
}
