//! Why a request gave no reply, sorted by what the caller can do about it.

use ap_core::Setback;
use jiff::Timestamp;

use crate::AccountFault;

/// The retries have been used up by the time this is returned. No message holds the key or a
/// control character.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// Shorten the history and send again. The counts are the server's, where it gives them.
    #[error("the prompt does not fit the model's context window: {message}")]
    Overflow { message: String, prompt_tokens: Option<u64>, window: Option<u64> },
    #[error("the server refused the API key: {message}")]
    Auth { message: String },
    #[error("the account cannot be used: {message}")]
    Account { fault: AccountFault, message: String },
    #[error("the server does not know the model {model}: {message}")]
    UnknownModel { model: String, message: String },
    #[error("the usage limit is reached: {message}")]
    UsageLimit { message: String, resets_at: Option<Timestamp> },
    /// The server is down, overloaded or out of reach, or its stream stalled or was cut off.
    #[error("the model server is unavailable: {message}")]
    Outage { message: String },
    /// Sending the same request again would not help.
    #[error("the server rejected the request: {message}")]
    Rejected { message: String },
    /// The address or key cannot be used, or no such API lives at the address.
    #[error("the model server cannot be used as configured: {message}")]
    Config { message: String },
}

impl Error {
    pub(crate) fn message_mut(&mut self) -> &mut String {
        match self {
            Error::Overflow { message, .. }
            | Error::Auth { message }
            | Error::Account { message, .. }
            | Error::UnknownModel { message, .. }
            | Error::UsageLimit { message, .. }
            | Error::Outage { message }
            | Error::Rejected { message }
            | Error::Config { message } => message,
        }
    }

    /// The next step, for errors that only the user can mend.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Error::Auth { .. } => Some("put a valid key in the variable that `api_key_env` names"),
            Error::Account { fault, .. } => Some(fault.remedy()),
            Error::UnknownModel { .. } => Some("set `model` to one that the server offers"),
            Error::Config { .. } => Some("check `api`, `base_url` and `api_key_env`"),
            Error::Overflow { .. }
            | Error::UsageLimit { .. }
            | Error::Outage { .. }
            | Error::Rejected { .. } => None,
        }
    }
}

impl From<&Error> for Setback {
    fn from(error: &Error) -> Self {
        let cause = error.to_string();
        match (error, error.remedy()) {
            (_, Some(remedy)) => Setback::NoAccess { cause, remedy: remedy.into() },
            (Error::UsageLimit { resets_at, .. }, _) => {
                Setback::UsageLimit { resets_at: *resets_at }
            }
            (Error::Outage { .. }, _) => Setback::Outage { cause },
            _ => Setback::Failed { cause },
        }
    }
}
