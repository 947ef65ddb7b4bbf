//! Working on a prompt: what a session gives the loop in `turns`.

use ap_model::{Message, Reply, ToolCall, ToolResult};

use crate::notes::PLAN_MODE;
use crate::session::Session;
use crate::turns::{self, Harness};
use crate::{Error, Event, Mode, PromptOutcome, text};

const ROUNDS_UNTIL_TODOS_ARE_STALE: u32 = 10;

impl Session {
    /// Works on a prompt until the model is done.
    pub async fn work(&mut self, prompt: &str) -> Result<PromptOutcome, Error> {
        self.admit(&Message::user(prompt)).await?;
        self.announce_surroundings().await;
        let message = self.with_mentioned_files(prompt).await;
        self.begin_turn()?;
        self.notes.get_mut().add_request(prompt);
        self.record_news()?;
        self.record(message)?;
        turns::run(self, self.max_turns).await
    }

    /// Lets the model respond to what has happened since it finished, with no new prompt.
    pub async fn go_on(&mut self) -> Result<PromptOutcome, Error> {
        self.begin_turn()?;
        turns::run(self, self.max_turns).await
    }

    fn begin_turn(&mut self) -> Result<(), Error> {
        self.close_open_calls()?;
        self.round.repeats.take();
        self.round.ending.take();
        self.announce_mode();
        Ok(())
    }

    /// Adds the lines that the user has typed since the last request.
    async fn record_steering(&mut self) -> Result<(), Error> {
        let lines =
            if self.talks_to_user() { self.shared.host.take_steering() } else { Vec::new() };
        for line in lines {
            if let Err(error) = self.admit(&Message::user(&line)).await {
                self.report(Event::Warning(&format!("your message was not sent: {error}")));
                continue;
            }
            let message = self.with_mentioned_files(&line).await;
            self.keep_users_words(format!("While you worked, the user added: {line}"));
            self.record(message)?;
        }
        Ok(())
    }

    /// The system prompt is frozen, so a change of mode is told in the history.
    fn announce_mode(&mut self) {
        let planning = self.shared.permissions.borrow().mode() == Mode::Plan;
        // A subagent has no `ExitPlanMode`, which the notes would tell it to call.
        let noted = planning && self.subagent.is_none();
        if planning != std::mem::replace(&mut self.notes.get_mut().planning, noted) {
            self.remind(match (planning, &self.subagent) {
                (true, None) => PLAN_MODE.into(),
                (true, Some(_)) => "Plan mode is on: change nothing.".into(),
                (false, _) => "Plan mode is off.".into(),
            });
        }
    }

    fn record_news(&mut self) -> Result<(), Error> {
        let mut news = self.round.reminders.take();
        news.extend(self.team.finished());
        if self.subagent.is_none() {
            news.extend(self.shared.background.newly_ended());
            for words in self.shared.said_to_subagents.take() {
                self.notes.get_mut().amend_request(&words);
                news.push(words);
            }
        }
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
        self.record_steering().await?;
        let reply = self.send_within_window().await?;
        if !reply.turn.calls().is_empty() {
            self.learn_window().await;
        }
        Ok(reply)
    }

    fn record(&mut self, message: Message) -> Result<(), Error> {
        Session::record(self, message)
    }

    async fn answer(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.run_calls(calls).await
    }

    fn ending(&mut self) -> Option<Result<PromptOutcome, Error>> {
        self.round.ending.take()
    }

    async fn has_news(&mut self) -> bool {
        // A user gets the prompt back, and the model is woken when a report comes.
        if self.talks_to_user() {
            return false;
        }
        self.team.next_to_finish().await.map(|report| self.remind(report)).is_some()
    }
}
