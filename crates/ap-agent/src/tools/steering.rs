//! The tools with which the agent organises its work: todos, plans and subagents.

use ap_core::Todo;
use serde::Deserialize;

use crate::permissions::Need;
use crate::session::Session;
use crate::{Answer, Event, Mode, PromptOutcome, Question, personas};

const MOST_TODOS: usize = 100;

#[derive(Deserialize)]
pub(super) struct TodoWrite {
    #[serde(deserialize_with = "super::unquoted")]
    todos: Option<Vec<Todo>>,
}

#[derive(Deserialize)]
pub(super) struct ExitPlanMode {
    plan: String,
}

#[derive(Deserialize)]
pub(super) struct Agent {
    prompt: String,
    subagent_type: Option<String>,
    #[serde(default, deserialize_with = "super::unquoted")]
    run_in_background: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct SendMessage {
    to: String,
    message: String,
    #[serde(default, deserialize_with = "super::unquoted")]
    run_in_background: Option<bool>,
}

impl Session {
    pub(super) fn todo_write(&self, TodoWrite { todos }: TodoWrite) -> Result<String, String> {
        let todos = todos.unwrap_or_default();
        if todos.len() > MOST_TODOS {
            return Err(format!("A todo list has at most {MOST_TODOS} items."));
        }
        self.report(Event::Todos(&todos));
        self.notes.borrow_mut().todos = todos;
        self.round.since_todos.set(0);
        Ok("Saved.".into())
    }

    pub(super) fn exit_plan_mode(
        &self,
        ExitPlanMode { plan }: ExitPlanMode,
    ) -> Result<String, String> {
        let permissions = &self.shared.permissions;
        if permissions.borrow().mode() != Mode::Plan {
            return Err("Plan mode is off: go ahead with the work.".into());
        }
        if plan.trim().is_empty() {
            return Err("The plan is empty.".into());
        }
        match self.shared.host.ask(Question::Plan(&plan)) {
            Answer::Yes => permissions.borrow_mut().leave_plan_mode(),
            Answer::Always => permissions.borrow_mut().set_mode(Mode::Auto),
            Answer::No(None) => return Err(self.declined(None)),
            Answer::No(Some(instead)) | Answer::Said(instead) => {
                return Err(self.declined(Some(("ExitPlanMode", &instead))));
            }
            Answer::HandOver => {
                self.end(Ok(PromptOutcome::HandedOver(plan)));
                return Ok("The user approved the plan and gave it to others to carry out.".into());
            }
            Answer::Nobody => {
                self.end(Ok(PromptOutcome::Proposed(plan)));
                return Ok("The plan was shown to the user, who has not approved it yet.".into());
            }
        }
        let mut notes = self.notes.borrow_mut();
        (notes.planning, notes.approved_plan) = (false, Some(plan));
        Ok("The user approved the plan, and plan mode is off. Carry it out.".into())
    }

    pub(super) async fn agent(&self, task: Agent, budget: u64) -> Result<String, String> {
        let kind = task.subagent_type.as_deref().filter(|kind| !kind.is_empty());
        let persona = self.shared.personas.get(kind.unwrap_or(personas::DEFAULT))?;
        let id = self.recruit(persona).await?;
        self.delegate(&id, &task.prompt, task.run_in_background == Some(true), budget).await
    }

    pub(super) async fn send_message(
        &self,
        send: SendMessage,
        budget: u64,
    ) -> Result<String, String> {
        self.permit("SendMessage", &Need::Start(&send.to), &send.to, || None)?;
        self.delegate(&send.to, &send.message, send.run_in_background == Some(true), budget).await
    }
}
