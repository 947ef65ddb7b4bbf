//! One agent's history and all that the loop needs around it. A subagent is a session too.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use ap_core::Usage;
use ap_model::{Client, Message, Reply, Request, Tool, ToolCall, ToolResult};

use crate::context::{Archive, Gauge};
use crate::journal::Journal;
use crate::notes::Notes;
use crate::permissions::Permissions;
use crate::personas::Personas;
use crate::sandbox::Sandbox;
use crate::skills::Store;
use crate::subagents::Team;
use crate::tools::{PLAN_MODE, Repeats};
use crate::turns::{self, Harness};
use crate::{Error, Event, Host, Mode, Places, PromptOutcome, Skills, mcp, text};

const ROUNDS_UNTIL_TODOS_ARE_STALE: u32 = 10;
const INTERRUPTED: &str = "Interrupted before its result was recorded. It may have run in part.";
pub(crate) const HIDDEN_KEY: &str = "[API key]";
/// Local servers take any word as a key, and hiding such a word would garble results.
const SHORTEST_SECRET: usize = 12;

/// What an agent and its subagents have in common.
pub(crate) struct Shared {
    pub id: String,
    pub places: Places,
    pub host: Rc<dyn Host>,
    pub sandbox: Sandbox,
    pub permissions: RefCell<Permissions>,
    pub archive: Archive,
    pub skills: Skills,
    /// `None` when nothing is to be left behind.
    pub skill_store: Option<Store>,
    /// Whether the project's own skills may run commands and allow tools.
    pub trusted: bool,
    pub personas: Personas,
    pub servers: mcp::Servers,
    /// The part of the system prompt that describes the project.
    pub briefing: String,
    pub follows_instructions: bool,
    pub api_key: Option<String>,
    pub usage: RefCell<Usage>,
}

impl Shared {
    pub fn hide_key(&self, text: String) -> String {
        match self.api_key.as_deref() {
            Some(key) if reveals(&text, key) => text.replace(key, HIDDEN_KEY),
            _ => text,
        }
    }
}

pub(crate) fn reveals(text: &str, key: &str) -> bool {
    text == key || (key.len() >= SHORTEST_SECRET && text.contains(key))
}

pub(crate) struct Session {
    pub shared: Rc<Shared>,
    pub client: Client,
    /// `None` for the agent itself.
    pub subagent: Option<String>,
    /// Refuses every change, whatever the mode.
    pub only_reads: bool,
    /// Frozen, like `tools`, for the provider's cache and signatures.
    pub system: String,
    pub tools: Vec<Tool>,
    pub max_turns: Option<u32>,
    pub messages: Vec<Message>,
    pub journal: Option<Journal>,
    pub gauge: Gauge,
    pub notes: RefCell<Notes>,
    pub team: Team,
    pub round: Round,
}

/// What tool calls, which run side by side, leave for the next request.
#[derive(Default)]
pub(crate) struct Round {
    pub reminders: RefCell<Vec<String>>,
    pub ending: RefCell<Option<Result<PromptOutcome, Error>>>,
    pub repeats: RefCell<Repeats>,
    pub since_todos: Cell<u32>,
    /// When each file that the agent has seen was last changed.
    pub seen: RefCell<HashMap<PathBuf, SystemTime>>,
    /// The skills and folders that the model has been told of.
    pub announced: RefCell<HashSet<PathBuf>>,
}

impl Session {
    pub fn new(shared: Rc<Shared>, client: Client, role: &str, tools: Vec<Tool>) -> Self {
        Self {
            system: format!("{}\n\n{}", role.trim_end(), shared.briefing),
            shared,
            client,
            subagent: None,
            only_reads: false,
            tools,
            max_turns: None,
            messages: Vec::new(),
            journal: None,
            gauge: Gauge::new(None),
            notes: RefCell::default(),
            team: Team::default(),
            round: Round::default(),
        }
    }

    /// Works on a prompt until the model is done.
    pub async fn work(&mut self, prompt: &str) -> Result<PromptOutcome, Error> {
        let message = Message::user(prompt);
        self.admit(&message).await?;
        self.close_open_calls()?;
        self.round.repeats.take();
        self.round.ending.take();
        self.notes.get_mut().add_request(prompt);
        self.announce_mode();
        self.record_news()?;
        self.record(message)?;
        turns::run(self, self.max_turns).await
    }

    pub fn request<'a>(&'a self, messages: &'a [Message]) -> Request<'a> {
        let cache_key = Some(self.shared.id.as_str());
        Request {
            system: &self.system,
            tools: &self.tools,
            messages,
            cache_key,
            ..Request::default()
        }
    }

    pub fn report(&self, event: Event<'_>) {
        self.shared.host.report(self.subagent.as_deref(), event);
    }

    pub fn remind(&self, text: String) {
        self.round.reminders.borrow_mut().push(text);
    }

    pub fn end(&self, ending: Result<PromptOutcome, Error>) {
        self.round.ending.borrow_mut().get_or_insert(ending);
    }

    pub fn spend(&self, text: &str, reply: &Reply) {
        *self.shared.usage.borrow_mut() += &reply.usage;
        self.report(Event::Replied { text, usage: &self.shared.usage.borrow() });
    }

    pub fn replace_history(&mut self, messages: Vec<Message>) -> Result<(), Error> {
        if let Some(journal) = &mut self.journal {
            journal.rewrite(&messages, self.notes.get_mut(), &self.shared.usage.borrow())?;
        }
        self.messages = messages;
        Ok(())
    }

    /// Ctrl-C or a crash may have left the last turn's calls without results.
    pub fn close_open_calls(&mut self) -> Result<(), Error> {
        let Some(Message::Assistant(turn)) = self.messages.last() else { return Ok(()) };
        let results = turn.calls().iter().map(|call| ToolResult {
            call_id: call.id.clone(),
            text: INTERRUPTED.into(),
            is_error: true,
            ..ToolResult::default()
        });
        let results: Vec<_> = results.collect();
        if results.is_empty() { Ok(()) } else { self.record(Message::Results(results)) }
    }

    /// The system prompt is frozen, so a change of mode is told in the history.
    fn announce_mode(&mut self) {
        let planning = self.shared.permissions.borrow().mode() == Mode::Plan;
        // A subagent has no `ExitPlanMode`, which the notes would tell it to call.
        let noted = planning && self.subagent.is_none();
        if planning != std::mem::replace(&mut self.notes.get_mut().planning, noted) {
            self.remind(match (planning, &self.subagent) {
                (true, None) => PLAN_MODE.into(),
                (true, Some(_)) => "Plan mode is on: every change is refused.".into(),
                (false, _) => "Plan mode is off.".into(),
            });
        }
    }

    fn record_news(&mut self) -> Result<(), Error> {
        let mut news = self.round.reminders.take();
        news.extend(self.team.finished());
        if news.is_empty() {
            return Ok(());
        }
        self.record(Message::user(text::reminder(&news.join("\n\n"))))
    }

    fn remind_of_stale_todos(&self) {
        let (notes, since) = (self.notes.borrow(), &self.round.since_todos);
        since.set(since.get() + 1);
        if since.get() > ROUNDS_UNTIL_TODOS_ARE_STALE && notes.has_open_todos() {
            since.set(0);
            let list = notes.todo_list();
            self.remind(format!("Your todo list may be stale. If so, update it:\n{list}"));
        }
    }
}

impl Harness for Session {
    async fn reply(&mut self) -> Result<Reply, Error> {
        self.remind_of_stale_todos();
        self.record_news()?;
        let reply = self.send_within_window().await?;
        if !reply.turn.calls().is_empty() {
            self.learn_window().await;
        }
        Ok(reply)
    }

    fn record(&mut self, message: Message) -> Result<(), Error> {
        if let Some(journal) = &mut self.journal {
            journal.append(&message, self.notes.get_mut(), &self.shared.usage.borrow())?;
        }
        self.messages.push(message);
        Ok(())
    }

    async fn answer(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.run_calls(calls).await
    }

    fn ending(&mut self) -> Option<Result<PromptOutcome, Error>> {
        self.round.ending.take()
    }

    async fn has_news(&mut self) -> bool {
        self.team.next_to_finish().await.map(|report| self.remind(report)).is_some()
    }
}
