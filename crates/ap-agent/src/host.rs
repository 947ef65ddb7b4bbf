//! What the agent needs from whoever shows it: somewhere to report, and someone to ask.

use std::time::Duration;

use ap_core::{Todo, Usage};
use ap_model::{ToolCall, ToolResult};
use serde::Deserialize;

/// All text in events and questions may come from the model or the repository.
pub trait Host {
    /// `subagent` is `None` when the event comes from the main agent.
    fn report(&self, subagent: Option<&str>, event: Event<'_>);
    /// Blocks until the user answers, so questions never overlap.
    fn ask(&self, question: Question<'_>) -> Answer;

    /// Whether a person is there, who answers questions and types the next prompt.
    fn has_user(&self) -> bool {
        false
    }

    /// Hands over the lines that the user has typed since the last request to the model.
    fn take_steering(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// A piece of a reply, as it streams in.
    Text(&'a str),
    Thinking(&'a str),
    /// The model began to write a call of this tool.
    Preparing(&'a str),
    /// The request is being sent again, so what has streamed since the last reply does not count.
    Retrying {
        cause: &'a ap_model::Error,
        wait: Duration,
    },
    /// A reply is whole. `usage` is that of the conversation so far, subagents included.
    Replied {
        text: &'a str,
        usage: &'a Usage,
    },
    /// `label` is one short line, such as `Read src/main.rs`.
    Calling {
        call: &'a ToolCall,
        label: &'a str,
    },
    Called {
        label: &'a str,
        result: &'a ToolResult,
    },
    /// The command in the foreground is still running, and its output so far ends like this.
    Progress(&'a str),
    /// The call under way has changed the content of a file.
    Changed {
        old: &'a str,
        new: &'a str,
    },
    /// The file that the user named with `@` goes with their message.
    Attached(&'a str),
    Todos(&'a [Todo]),
    /// The history went from `before` to `after` tokens.
    Reduced {
        how: Reduction,
        before: u64,
        after: u64,
    },
    Warning(&'a str),
}

impl<'a> From<ap_model::Event<'a>> for Event<'a> {
    fn from(event: ap_model::Event<'a>) -> Self {
        match event {
            ap_model::Event::Text(text) => Event::Text(text),
            ap_model::Event::Thinking(text) => Event::Thinking(text),
            ap_model::Event::Calling(tool) => Event::Preparing(tool),
            ap_model::Event::Retrying { cause, wait, .. } => Event::Retrying { cause, wait },
            ap_model::Event::Warning(text) => Event::Warning(text),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Question<'a> {
    Permission {
        /// The whole command, or the tool and what it would touch.
        action: &'a str,
        /// What would change, as a unified diff.
        diff: Option<&'a str>,
        /// Why this is asked although such calls are usually allowed.
        caution: Option<&'a str>,
        /// What [`Answer::Always`] would allow until the program ends, if it is on offer.
        always: Option<&'a str>,
    },
    Plan(&'a str),
    /// The project's own files ask for these powers.
    Trust(&'a [String]),
    /// The answer to this is [`Answer::Said`].
    FromModel(&'a ModelQuestion),
}

/// One question of a call of `AskUserQuestion`.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelQuestion {
    pub question: String,
    /// A word or two that name the topic.
    pub header: Option<String>,
    #[serde(default)]
    pub options: Vec<OfferedAnswer>,
    #[serde(default)]
    pub multi_select: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OfferedAnswer {
    pub label: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Yes,
    /// Allow such calls from now on. As the answer to a plan, it means carrying it out in auto
    /// mode.
    Always,
    /// This may hold what to do instead. If it does not, the agent stops and waits for the user.
    No(Option<String>),
    /// The plan is approved, and the caller will have it carried out.
    HandOver,
    /// The labels of the options that the user picked, or their own words.
    Said(String),
    /// There is no user to ask.
    Nobody,
}

/// How the work on one prompt ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PromptOutcome {
    Answer(String),
    /// A plan that nobody was there to approve.
    Proposed(String),
    /// An approved plan, for the caller to carry out.
    HandedOver(String),
    /// The user said no, and nothing more.
    Declined,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    /// Old results were moved to disk, and each left a line with its path.
    Micro,
    /// Old turns that only looked at files were moved to disk as well.
    Snip,
    Summary,
    /// The oldest turns were moved to disk without a summary, because nothing else would fit.
    Trim,
}

impl Reduction {
    pub fn name(self) -> &'static str {
        match self {
            Reduction::Micro => "micro",
            Reduction::Snip => "snip",
            Reduction::Summary => "summary",
            Reduction::Trim => "trim",
        }
    }
}
