//! The words for what the user has said or done since they gave the goal.

use ap_core::{Amendment, Assumption};

/// One sentence without a subject, so that it reads the same to the user and to an agent.
pub fn amendment_text(amendment: &Amendment) -> String {
    let text = match amendment {
        Amendment::Commented { comment } => format!("Said of the plan: {comment}"),
        Amendment::Answered { question, answer } => {
            format!("Asked \"{question}\", answered: {answer}")
        }
        Amendment::AddedTask { title, description } => {
            format!("Added the task \"{title}\". {description}")
        }
        Amendment::ChangedTask { title, description } => {
            format!("Changed a task to \"{title}\". {description}")
        }
        Amendment::RemovedTask { title } => {
            format!("Removed the task \"{title}\", which is no longer wanted.")
        }
        Amendment::Revised { number, text } if text.is_empty() => {
            format!("Gave further tasks as revision {number}.")
        }
        Amendment::Revised { number, text } => format!("Asked for revision {number}: {text}"),
        Amendment::DroppedTask { title } => format!(
            "Dropped the task \"{title}\". What it was to do is no longer wanted, even where the \
             goal asks for it."
        ),
        Amendment::RewroteBranch { dropped } if dropped.is_empty() => {
            "Rewrote the run's branch. Whatever that removed is no longer wanted.".into()
        }
        Amendment::RewroteBranch { dropped } => format!(
            "Rewrote the run's branch. Whatever that removed is no longer wanted, including: {}.",
            dropped.join("; ")
        ),
    };
    text.trim_end().into()
}

/// A question that the user has left to its default.
pub fn assumption_text(Assumption { text, default }: &Assumption) -> String {
    format!("{text} Assumed: {default}")
}
