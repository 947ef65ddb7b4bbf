//! Pull requests and issues on GitHub and GitLab, through their own programs, `gh` and `glab`,
//! which hold the user's login.

mod feedback;
mod github;
mod gitlab;
mod host;
mod program;
mod publish;

pub use feedback::{Gathered, issue, review};
pub use publish::{Options, Published, publish};

/// An error that says that nothing was changed. Give the cause and the next step.
fn refusal(message: impl ToString) -> anyhow::Error {
    ap_store::Error::Refused(message.to_string()).into()
}
