//! The agent as its callers see it.

use std::rc::Rc;
use std::time::Duration;

use ap_core::{Todo, Usage};
use ap_model::{Client, Message, Part, Request};
use ap_process::Access;
use tokio::task::LocalSet;

use crate::gauge::Gauge;
use crate::permissions::Rules;
use crate::session::Session;
use crate::{Conversation, Error, Host, Mode, Options, PromptOutcome, Skill, Undo, setup, text};

/// The user can stop their own command with a key, so it needs no real limit.
const USERS_COMMAND_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// One conversation. It runs on a current-thread tokio runtime, in a program whose `main` calls
/// `ap_process::supervise_if_asked`.
///
/// To stop any of its methods, drop the future and then call [`Agent::interrupted`].
pub struct Agent {
    /// Background subagents live here. They make progress while any method of the agent is awaited.
    tasks: LocalSet,
    session: Session,
    /// The client of the configured model, which alone has the configured prices and window.
    configured: Client,
    options: Options,
}

/// What fills the model's window, in tokens.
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
        let session = setup::first_session(&options, host).await?;
        let (configured, other_model) = (session.client.clone(), options.other_model.clone());
        let mut agent = Self { tasks: LocalSet::new(), session, configured, options };
        if let Some(model) = other_model {
            agent.set_model(&model);
        }
        Ok(agent)
    }

    /// Begins a new conversation with the same model, mode and standing approvals. The old one
    /// stays on disk, and its subagents and background commands end.
    pub async fn start_over(&mut self) -> Result<(), Error> {
        let options = Options {
            conversation: Conversation::New,
            other_model: Some(self.model().into()),
            trust: false,
            ..self.options.clone()
        };
        let new = Self::start(options, self.session.shared.host.clone()).await?;
        let old = std::mem::replace(self, new);
        let permissions = &self.session.shared.permissions;
        permissions.borrow_mut().take_over_from(&old.session.shared.permissions.borrow());
        Ok(())
    }

    /// Works on a prompt, or on `/SKILL ARGUMENTS`, until the model is done.
    ///
    /// If the host has no user, this also waits for background subagents. Otherwise they go on
    /// while the user types: see [`Agent::wait_for_report`].
    pub async fn work(&mut self, prompt: &str) -> Result<PromptOutcome, Error> {
        let session = &mut self.session;
        session.team.sent.set(0);
        session.shared.permissions.borrow_mut().passing_rules = Rules::default();
        session.shared.changes.iter().for_each(|changes| changes.begin_prompt());
        let work = async {
            load_named_skill(session, prompt).await?;
            session.work(prompt).await
        };
        self.tasks.run_until(work).await
    }

    /// Whether a background subagent has a report that the model has not been given yet.
    pub fn awaits_report(&self) -> bool {
        !self.session.team.background.borrow().is_empty()
    }

    /// Lets background subagents work until one of them is done. Dropping the future loses nothing
    /// and stops nothing.
    pub async fn wait_for_report(&mut self) {
        if let Some(report) = self.tasks.run_until(self.session.team.next_to_finish()).await {
            self.session.remind(report);
        }
    }

    /// Has the model respond to the report that [`Agent::wait_for_report`] received.
    pub async fn respond_to_report(&mut self) -> Result<PromptOutcome, Error> {
        self.tasks.run_until(self.session.go_on()).await
    }

    /// Stops the subagents, and saves what is known of the calls that were under way. Background
    /// commands keep running.
    pub fn interrupted(&mut self) -> Result<(), Error> {
        let reports = self.session.team.dismiss();
        self.tasks = LocalSet::new();
        reports.into_iter().for_each(|report| self.session.remind(report));
        self.session.close_open_calls()
    }

    /// Runs a command for the user, in the model's shell and sandbox but with no question asked.
    /// The model sees it and its output with the next prompt. A failed command gives `Ok(Err(_))`.
    pub async fn run_for_user(&mut self, command: &str) -> Result<Result<String, String>, Error> {
        let session = &mut self.session;
        let running = session.run_in_shell(command, Access::Write, USERS_COMMAND_TIMEOUT);
        let result = self.tasks.run_until(running).await;
        let (Ok(output) | Err(output)) = &result;
        let shared = &session.shared;
        let told = shared.hide_key(format!("The user ran `{command}`, which printed:\n{output}"));
        let told = shared.archive.preview(told, session.gauge.result_budget(1));
        session.tell_now(&told)?;
        Ok(result)
    }

    /// Takes back what `Write` and `Edit` did for the latest prompt that changed files, and tells
    /// the model. With `force`, it overwrites what has changed in those files since.
    pub fn undo(&mut self, force: bool) -> Result<Undo, Error> {
        let shared = &self.session.shared;
        let Some(changes) = &shared.changes else { return Ok(Undo::NothingLeft) };
        let undo = changes.undo(force, &shared.places)?;
        if let Undo::Restored(files) = &undo {
            let files = files.join(", ");
            self.session.tell_now(&format!("The user undid your latest changes to: {files}"))?;
        }
        Ok(undo)
    }

    /// Returns the uncommitted changes or, outside a repository, those that the agent has made.
    pub async fn diff(&self) -> Result<String, Error> {
        let shared = &self.session.shared;
        match &shared.changes {
            Some(changes) if !self.session.is_in_repository() => changes.diff(&shared.places),
            _ => self.session.uncommitted_diff().await.map_err(Error::Git),
        }
    }

    /// Replaces the history with a summary, and says whether that made it shorter.
    pub async fn compact(&mut self, focus: &str) -> Result<bool, Error> {
        self.tasks.run_until(self.session.compact(focus)).await
    }

    pub async fn context_use(&mut self) -> ContextUse {
        self.session.learn_window().await;
        let Session { system, tools, messages, gauge, .. } = &self.session;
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
        &self.session.shared.id
    }

    pub fn model(&self) -> &str {
        self.session.client.model()
    }

    /// Goes on with another model of the same server.
    pub fn set_model(&mut self, model: &str) {
        if model == self.model() {
            return;
        }
        let is_configured = model == self.configured.model();
        self.session.client = self.configured.with_model(model);
        self.session.gauge =
            Gauge::new(self.options.model.context_window.filter(|_| is_configured));
        ap_model::strip_thinking(&mut self.session.messages);
    }

    pub fn mode(&self) -> Mode {
        self.session.shared.permissions.borrow().mode()
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.session.shared.permissions.borrow_mut().set_mode(mode);
    }

    pub fn leave_plan_mode(&mut self) {
        self.session.shared.permissions.borrow_mut().leave_plan_mode();
    }

    /// Returns what the whole conversation has used, subagents included.
    pub fn usage(&self) -> Usage {
        self.session.shared.usage.borrow().clone()
    }

    pub fn todos(&self) -> Vec<Todo> {
        self.session.notes.borrow().todos.clone()
    }

    /// Returns a line for each command that is running in the background.
    pub fn background_commands(&self) -> Vec<String> {
        self.session.shared.background.running()
    }

    /// Returns the skills that the user can call by name.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.session.shared.skills.iter().filter(|skill| skill.is_for_user())
    }

    /// Returns `None` until the user has said something.
    pub fn last_prompt(&self) -> Option<String> {
        self.session.notes.borrow().requests.last().cloned()
    }

    /// Returns the model's last words: its answer to the last prompt, or the summary that has
    /// replaced it. Returns `None` if the model did not get as far as that.
    pub fn last_answer(&self) -> Option<String> {
        let is_from_ap = |message: &Message| match message {
            Message::User(parts) => {
                matches!(parts.as_slice(), [Part::Text(words)] if text::is_reminder(words))
            }
            _ => false,
        };
        match self.session.messages.iter().enumerate().rfind(|(_, message)| !is_from_ap(message))? {
            (_, Message::Assistant(turn)) if turn.calls().is_empty() => Some(turn.text().into()),
            (0, _) => self.session.notes.borrow().summary.clone(),
            _ => None,
        }
    }
}

async fn load_named_skill(session: &mut Session, prompt: &str) -> Result<(), Error> {
    let Some(command) = prompt.strip_prefix('/') else { return Ok(()) };
    let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    let skill = session.shared.skills.get(name).filter(|skill| skill.is_for_user());
    let Some(skill) = skill.cloned() else { return Ok(()) };
    session.learn_window().await;
    let budget = session.gauge.result_budget(1);
    let text =
        session.use_skill(&skill, arguments.trim(), budget).await.map_err(Error::BadInput)?;
    session.remind(session.shared.archive.preview(text, session.gauge.share(3)));
    Ok(())
}
