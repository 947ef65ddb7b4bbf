//! The agent as its callers see it.

use std::rc::Rc;

use ap_core::{Todo, Usage};
use ap_model::{Message, Request};
use tokio::task::LocalSet;

use crate::permissions::Rules;
use crate::session::Session;
use crate::{Error, Host, Mode, Options, PromptOutcome, Skill, setup};

/// One conversation. It runs on a current-thread tokio runtime, in a program whose `main` calls
/// `ap_process::supervise_if_asked`.
pub struct Agent(Session);

/// What fills the window, in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContextUse {
    pub system: u64,
    pub tools: u64,
    pub history: u64,
    /// The size at which the history is shortened.
    pub trigger: u64,
    pub window: u64,
}

impl Agent {
    pub async fn start(options: Options, host: Rc<dyn Host>) -> Result<Self, Error> {
        setup::first_session(options, host).await.map(Self)
    }

    /// Works on a prompt, or on `/SKILL ARGUMENTS`, until the model and its subagents are done.
    ///
    /// Dropping the future stops the request, commands and subagents; the conversation can go on.
    pub async fn work(&mut self, prompt: &str) -> Result<PromptOutcome, Error> {
        self.0.team.sent.set(0);
        self.0.shared.permissions.borrow_mut().passing_rules = Rules::default();
        let work = async {
            self.load_named_skill(prompt).await?;
            self.0.work(prompt).await
        };
        LocalSet::new().run_until(work).await
    }

    async fn load_named_skill(&mut self, prompt: &str) -> Result<(), Error> {
        let Some(command) = prompt.strip_prefix('/') else { return Ok(()) };
        let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let Some(skill) = self.skills().find(|skill| skill.name == name).cloned() else {
            return Ok(());
        };
        self.0.learn_window().await;
        let budget = self.0.gauge.result_budget(1);
        let text =
            self.0.use_skill(&skill, arguments.trim(), budget).await.map_err(Error::BadInput)?;
        self.0.remind(self.0.shared.archive.preview(text, self.0.gauge.share(3)));
        Ok(())
    }

    /// Replaces the history with a summary, and says whether that made it shorter.
    pub async fn compact(&mut self, focus: &str) -> Result<bool, Error> {
        self.0.compact(focus).await
    }

    pub async fn context_use(&mut self) -> ContextUse {
        self.0.learn_window().await;
        let Session { system, tools, messages, gauge, .. } = &self.0;
        let size = |request: Request| gauge.size(request.estimated_tokens());
        ContextUse {
            system: size(Request { system, ..Request::default() }),
            tools: size(Request { tools, ..Request::default() }),
            history: size(Request { messages, ..Request::default() }),
            trigger: gauge.trigger(),
            window: gauge.window(),
        }
    }

    pub fn id(&self) -> &str {
        &self.0.shared.id
    }

    pub fn model(&self) -> &str {
        self.0.client.model()
    }

    pub fn mode(&self) -> Mode {
        self.0.shared.permissions.borrow().mode()
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.0.shared.permissions.borrow_mut().set_mode(mode);
    }

    pub fn leave_plan_mode(&mut self) {
        self.0.shared.permissions.borrow_mut().leave_plan_mode();
    }

    /// Of the whole conversation, subagents included.
    pub fn usage(&self) -> Usage {
        self.0.shared.usage.borrow().clone()
    }

    pub fn todos(&self) -> Vec<Todo> {
        self.0.notes.borrow().todos.clone()
    }

    /// Those that the user can call by name.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.0.shared.skills.iter().filter(|skill| skill.is_for_user())
    }

    /// `None` until the user has said something.
    pub fn last_prompt(&self) -> Option<String> {
        self.0.notes.borrow().requests.last().cloned()
    }

    /// The model's answer to the last prompt, if it got as far as one.
    pub fn last_answer(&self) -> Option<&str> {
        match self.0.messages.last()? {
            Message::Assistant(turn) if turn.calls().is_empty() => Some(turn.text()),
            _ => None,
        }
    }
}
