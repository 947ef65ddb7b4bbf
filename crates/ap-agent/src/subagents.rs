//! Starts subagents. Each has a fresh history, and only its last message goes back to its parent.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::{Mutex, Semaphore};

use crate::permissions::Need;
use crate::personas::Persona;
use crate::session::Session;
use crate::{PromptOutcome, calls};

const MOST_TURNS: u32 = 100;
const ROLE: &str = include_str!("prompts/subagent.md");

impl Session {
    /// Adds a subagent to the team and returns its id.
    pub(crate) async fn recruit(&self, persona: &Persona) -> Result<String, String> {
        self.team.check_allowance()?;
        self.permit("Agent", &Need::Start(&persona.name.to_lowercase()), &persona.name, || None)?;
        let is_listed = |list: &[String], tool: &str| list.iter().any(|entry| names(entry, tool));
        let tools = self.tools.iter().filter(|tool| {
            !calls::NOT_FOR_SUBAGENTS.contains(&tool.name.as_str())
                && persona.tools.as_ref().is_none_or(|only| is_listed(&only.0, &tool.name))
                && !is_listed(&persona.disallowed_tools.0, &tool.name)
        });
        let (client, window) = match persona.model() {
            Some(model) => (self.client.with_model(model), None),
            None => (self.client.clone(), self.gauge.known_window),
        };
        let role = format!("{}\n\n{ROLE}", persona.prompt);
        let mut child = Session::new(self.shared.clone(), client, &role, tools.cloned().collect());
        child.gauge.known_window = window;
        child.only_reads = self.only_reads || persona.only_reads();
        child.max_turns = Some(persona.max_turns.unwrap_or(MOST_TURNS).min(MOST_TURNS));
        for skill in persona.skills.0.iter().filter_map(|name| self.shared.skills.get(name)) {
            child.remind(child.load_skill(skill, "").await?);
        }

        let mut members = self.team.members.borrow_mut();
        let id = format!("{}-{}", persona.name, members.len() + 1);
        child.subagent = Some(id.clone());
        members.insert(id.clone(), Rc::new(Mutex::new(child)));
        Ok(id)
    }

    /// Gives a subagent a message, once it is free. Its answer may take `budget` tokens.
    pub(crate) async fn delegate(
        &self,
        id: &str,
        message: &str,
        in_background: bool,
        budget: u64,
    ) -> Result<String, String> {
        self.team.check_allowance()?;
        let member = self.team.members.borrow().get(id).cloned();
        let member =
            member.ok_or_else(|| format!("There is no subagent {id}. Start one with Agent."))?;
        self.team.sent.set(self.team.sent.get() + 1);
        let work = work(member, self.team.seats.clone(), message.into());
        let (shared, name) = (self.shared.clone(), id.to_owned());
        let signed = move |text: String| {
            format!("{}\n\n(from subagent {name})", shared.archive.preview(text, budget * 9 / 10))
        };
        if !in_background {
            return work.await.map(&signed).map_err(&signed);
        }
        let report = work.map(move |ended| signed(ended.unwrap_or_else(|failure| failure)));
        self.team.background.borrow_mut().spawn_local(report);
        Ok(format!("Subagent {id} is working. Its report will come to you; do not poll."))
    }
}

/// The future is boxed, because a session's future holds those of its subagents.
fn work(
    member: Rc<Mutex<Session>>,
    seats: Rc<Semaphore>,
    message: String,
) -> LocalBoxFuture<'static, Result<String, String>> {
    Box::pin(async move {
        let mut session = member.lock().await;
        let _seat = seats.acquire().await;
        let work_on = session.shared.work_on;
        match work_on(&mut session, &message).await {
            Ok(PromptOutcome::Answer(text)) => Ok(text),
            Ok(_) => Err("The user refused one of its calls. Ask them how to go on.".into()),
            Err(error) => Err(format!("The subagent failed: {error}")),
        }
    })
}

/// An entry of a persona's list may be written as a rule, or name a whole MCP server.
fn names(entry: &str, tool: &str) -> bool {
    let entry = entry.split('(').next().unwrap_or(entry).trim_end_matches("__*");
    // Whoever can start a command in the background must be able to read and stop it.
    if entry == "Bash" && matches!(tool, "BashOutput" | "KillShell") {
        return true;
    }
    tool.strip_prefix(entry).is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
}
