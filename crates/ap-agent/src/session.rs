//! The state of one agent: its history, its notes and its client. A subagent is a session too.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use ap_core::Usage;
use ap_model::{Client, Message, Reply, Request, Tool, ToolResult};
use futures_util::future::LocalBoxFuture;

use crate::archive::Archive;
use crate::background::BackgroundCommands;
use crate::changes::Changes;
use crate::gauge::Gauge;
use crate::journal::Journal;
use crate::notes::Notes;
use crate::permissions::Permissions;
use crate::personas::Personas;
use crate::process::Printed;
use crate::repeats::Repeats;
use crate::sandbox::Sandbox;
use crate::skills::Store;
use crate::team::Team;
use crate::{Error, Event, Host, Places, PromptOutcome, Skills, mcp, text};

const RESULT_LOST: &str = "Interrupted before its result was recorded. It may have run in part.";
const NOT_STARTED: &str = "Not run: the user interrupted the turn before this call began.";
const STOPPED: &str = "Interrupted by the user before it finished.";
pub(crate) const HIDDEN_KEY: &str = "[API key]";
/// Local servers take any word as a key, and hiding such a word would garble results.
const SHORTEST_SECRET: usize = 12;

/// Works on a prompt in a session. The loop runs the tools, and one tool runs the loop for a
/// subagent, so the tools are handed this function and need not import the loop.
pub(crate) type WorkOn =
    for<'a> fn(&'a mut Session, &'a str) -> LocalBoxFuture<'a, Result<PromptOutcome, Error>>;

/// What an agent and its subagents have in common.
pub(crate) struct Shared {
    pub id: String,
    pub places: Places,
    pub host: Rc<dyn Host>,
    pub sandbox: Sandbox,
    pub permissions: RefCell<Permissions>,
    pub archive: Archive,
    pub skills: Skills,
    /// This is `None` in a conversation that is not saved, which must leave nothing behind.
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
    pub work_on: WorkOn,
    pub background: BackgroundCommands,
    /// This is `None` in a conversation that is not saved, where nobody could undo anything.
    pub changes: Option<Changes>,
    /// What the user has said to subagents' questions, until their parent has been told.
    pub said_to_subagents: RefCell<Vec<String>>,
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
    /// This is the subagent's id, or `None` for the main agent.
    pub subagent: Option<String>,
    /// Every change is refused for this session, whatever the mode.
    pub only_reads: bool,
    /// This and `tools` never change, because the provider's cache and signatures cover them.
    pub system: String,
    pub tools: Vec<Tool>,
    pub max_turns: Option<u32>,
    pub messages: Vec<Message>,
    pub journal: Option<Journal>,
    pub gauge: Gauge,
    pub notes: RefCell<Notes>,
    pub team: Team<Session>,
    pub round: Round,
}

/// What tool calls leave for the next request. Calls run side by side, so all of it is in cells.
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
    /// How far each call of the last reply has got, until all of them have their results.
    pub calls: RefCell<Vec<CallState>>,
    /// The output of the command that is running in the foreground, if one is.
    pub printed: RefCell<Option<Printed>>,
}

#[derive(Clone)]
pub(crate) enum CallState {
    NotStarted,
    Running,
    Done(ToolResult),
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

    /// Whether this session's prompts come from a person who is there to answer.
    pub fn talks_to_user(&self) -> bool {
        self.subagent.is_none() && self.shared.host.has_user()
    }

    /// Gives a result to each call that an interruption or a crash has left without one.
    pub fn close_open_calls(&mut self) -> Result<(), Error> {
        let (states, printed) = (self.round.calls.take(), self.round.printed.take());
        let Some(Message::Assistant(turn)) = self.messages.last() else { return Ok(()) };
        let budget = self.gauge.result_budget(turn.calls().len());
        let results = turn.calls().iter().enumerate().map(|(index, call)| {
            let text = match (states.get(index), printed.as_ref()) {
                (Some(CallState::Done(result)), _) => return result.clone(),
                (Some(CallState::NotStarted), _) => NOT_STARTED.into(),
                (Some(CallState::Running), Some(printed)) => {
                    let text = self.shared.hide_key(format!("{}\n[{STOPPED}]", printed.take()));
                    self.shared.archive.preview(text.trim_start().into(), budget)
                }
                (Some(CallState::Running), None) => STOPPED.into(),
                (None, _) => RESULT_LOST.into(),
            };
            ToolResult { call_id: call.id.clone(), text, is_error: true, ..ToolResult::default() }
        });
        let results: Vec<_> = results.collect();
        if results.is_empty() { Ok(()) } else { self.record(Message::Results(results)) }
    }

    /// Records a reminder between two prompts, so that it is kept even if no prompt follows.
    pub fn tell_now(&mut self, news: &str) -> Result<(), Error> {
        self.close_open_calls()?;
        self.record(Message::user(text::reminder(news)))
    }

    pub fn record(&mut self, message: Message) -> Result<(), Error> {
        if let Some(journal) = &mut self.journal {
            journal.append(&message, self.notes.get_mut(), &self.shared.usage.borrow())?;
        }
        self.messages.push(message);
        Ok(())
    }
}
