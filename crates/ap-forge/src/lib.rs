//! Pull requests and issues on GitHub and GitLab, through their own programs, `gh` and `glab`.

mod forge;
mod publish;

pub use forge::{Forge, Issue};
pub use publish::{Options, Published, publish};

/// An error that says that nothing was changed. Give the cause and the next step.
fn refusal(message: impl ToString) -> anyhow::Error {
    ap_store::Error::Refused(message.to_string()).into()
}
