//! A conversation on a terminal: takes the user's lines and acts on each.

use std::ops::ControlFlow;
use std::rc::Rc;

use anyhow::{Context, Result};
use ap_agent::{Agent, Error, Mode, Options, PromptOutcome, Store, Undo};
use ap_guard::printable;
use rustyline::error::ReadlineError;

use super::editor::LineEditor;
use super::screen::Screen;
use super::show::{self, COMMANDS};
use super::user::{User, Woken};

const SAVE_SKILL: &str = "Save the workflow of this conversation with SaveSkill: the steps that \
    worked, without what was particular to this one case. Name:";

struct Chat {
    agent: Agent,
    user: Rc<User>,
    editor: LineEditor,
}

/// A break ends the chat, with the plan for a run if there is one.
type Flow = ControlFlow<Option<String>>;

/// What the chat acts on next.
enum Next {
    Line(String),
    SubagentsReport,
    Leave,
}

/// Returns the plan that the user wants handed to a run, if any.
pub async fn run(options: Options, first: String) -> Result<Option<String>> {
    let store = Store::new(&options.places.ap_home);
    let user = Rc::new(User::new());
    user.completions.borrow_mut().folder.clone_from(&options.places.cwd);
    let agent = Agent::start(options, user.clone()).await.map_err(super::failure)?;
    let mut chat = Chat { agent, user, editor: LineEditor::new()? };
    chat.greet();
    let plan = chat.converse(first).await;
    chat.take_leave(&store);
    plan
}

impl Chat {
    fn screen(&self) -> &Screen {
        &self.user.screen
    }

    fn greet(&self) {
        let skills = self.agent.skills().map(|skill| format!("/{}", printable(&skill.name)));
        self.user.completions.borrow_mut().commands =
            COMMANDS.iter().map(|(name, ..)| name.to_string()).chain(skills).collect();
        show::greeting(self.screen(), &self.agent);
    }

    fn take_leave(&self, store: &Store) {
        let screen = self.screen();
        match store.curate(Store::IDLE_DAYS, jiff::Timestamp::now()) {
            Ok(archived) => archived.iter().for_each(|name| {
                screen
                    .note(&format!("Archived an unused skill. To undo: ap skills restore {name}"));
            }),
            Err(error) => screen.error(&error),
        }
        show::farewell(self.agent.background_commands(), self.resumable_id(), screen);
    }

    fn resumable_id(&self) -> Option<String> {
        self.agent.last_prompt().map(|_| self.agent.id().to_owned())
    }

    async fn converse(&mut self, first: String) -> Result<Option<String>> {
        let mut next = Next::Line(first);
        loop {
            let flow = match next {
                Next::Line(line) => self.obey(line.trim()).await,
                Next::SubagentsReport => {
                    let ended = self.user.watch("Working", self.agent.respond_to_report()).await;
                    self.conclude(ended)
                }
                Next::Leave => Flow::Break(None),
            };
            if let Flow::Break(plan) = flow {
                return Ok(plan);
            }
            self.screen().line("");
            next = self.next().await?;
        }
    }

    async fn next(&mut self) -> Result<Next> {
        let prompt = format!("{} › ", self.agent.mode().name());
        loop {
            let entered = self.user.typing.borrow_mut().entered.pop_front();
            if let Some(line) = entered {
                self.screen().line(format!("{prompt}{}", printable(&line)));
                self.editor.remember(&line);
                return Ok(Next::Line(line));
            }
            if !self.agent.awaits_report() {
                return self.read_line(&prompt);
            }
            // The line editor would block the subagents, and could not give way to their reports.
            let report = self.agent.wait_for_report();
            match self.user.prompt_during("A subagent is working", &prompt, report).await {
                Some(Woken::ByLine) => {}
                Some(Woken::ByWork) => return Ok(Next::SubagentsReport),
                Some(Woken::ToLeave) => return Ok(Next::Leave),
                None => self.stopped(),
            }
        }
    }

    fn read_line(&mut self, prompt: &str) -> Result<Next> {
        let draft = printable(&std::mem::take(&mut self.user.typing.borrow_mut().draft));
        let completions = self.user.completions.borrow().clone();
        match self.editor.read(prompt, &draft, completions) {
            Ok(line) => Ok(Next::Line(line)),
            Err(ReadlineError::Interrupted) => {
                self.screen().note("To leave, press Ctrl-D.");
                Ok(Next::Line(String::new()))
            }
            Err(ReadlineError::Eof) => Ok(Next::Leave),
            Err(error) => Err(error).context("cannot read from the terminal"),
        }
    }

    async fn obey(&mut self, line: &str) -> Flow {
        if let Some(command) = line.strip_prefix('!') {
            self.run_command(command.trim()).await;
            return Flow::Continue(());
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        match word {
            "" => {}
            "/exit" | "/quit" => return Flow::Break(None),
            "/plan" if rest.is_empty() && self.agent.mode() == Mode::Plan => {
                self.agent.leave_plan_mode()
            }
            "/plan" => {
                self.agent.set_mode(Mode::Plan);
                return self.work(rest).await;
            }
            "/mode" => match rest.parse() {
                Ok(mode) => self.agent.set_mode(mode),
                Err(modes) => self.screen().note(modes),
            },
            "/model" => self.change_model(rest),
            "/undo" => self.undo(rest),
            "/diff" => self.diff().await,
            "/clear" => self.clear().await,
            "/compact" => self.compact(rest).await,
            "/context" => {
                if let Some(used) = self.user.watch("Measuring", self.agent.context_use()).await {
                    show::context(self.screen(), used);
                }
            }
            "/cost" => show::cost(self.screen(), &self.agent),
            "/todos" => show::todos(self.screen(), &self.agent),
            "/skills" => show::skills(self.screen(), &self.agent),
            "/save-skill" => {
                let name = if rest.is_empty() { "your choice" } else { rest };
                return self.work(&format!("{SAVE_SKILL} {name}")).await;
            }
            "/help" => show::help(self.screen()),
            _ if self.is_unknown_command(word) => {
                self.screen().note(&format!("There is no command or skill {word}; see /help."));
            }
            _ => return self.work(line).await,
        }
        Flow::Continue(())
    }

    /// A prompt may also begin with a path, which has a second slash.
    fn is_unknown_command(&self, word: &str) -> bool {
        word.strip_prefix('/').is_some_and(|name| {
            !name.contains('/') && self.agent.skills().all(|skill| skill.name != name)
        })
    }

    async fn work(&mut self, prompt: &str) -> Flow {
        if prompt.is_empty() {
            return Flow::Continue(());
        }
        let ended = self.user.watch("Working", self.agent.work(prompt)).await;
        self.conclude(ended)
    }

    fn conclude(&mut self, ended: Option<Result<PromptOutcome, Error>>) -> Flow {
        match self.unless_failed(ended) {
            Some(PromptOutcome::HandedOver(plan)) => return Flow::Break(Some(plan)),
            Some(PromptOutcome::Declined) => self.user.typing.borrow_mut().take_back(),
            _ => {}
        }
        Flow::Continue(())
    }

    /// Deals with work that failed or that the user stopped, and returns the result of any other.
    fn unless_failed<T>(&mut self, ended: Option<Result<T, Error>>) -> Option<T> {
        match ended {
            Some(Ok(result)) => return Some(result),
            Some(Err(error)) => {
                self.screen().error(&error);
                self.user.typing.borrow_mut().take_back();
            }
            None => self.stopped(),
        }
        None
    }

    fn stopped(&mut self) {
        self.user.typing.borrow_mut().take_back();
        match self.agent.interrupted() {
            Ok(()) => self.screen().note("Stopped."),
            Err(error) => self.screen().error(&error),
        }
    }

    async fn run_command(&mut self, command: &str) {
        if command.is_empty() {
            return self.screen().note("Type a command after the !, such as !git status.");
        }
        let ended = self.user.watch("Running", self.agent.run_for_user(command)).await;
        if let Some(Ok(output) | Err(output)) = self.unless_failed(ended) {
            self.screen().line(printable(&output));
        }
    }

    fn change_model(&mut self, name: &str) {
        let remark = if name.is_empty() {
            format!("The model is {}. /model NAME changes it.", self.agent.model())
        } else if name.contains(char::is_whitespace) {
            "A model's name is one word.".into()
        } else {
            self.agent.set_model(name);
            format!("The model is now {name}.")
        };
        self.screen().note(&remark);
    }

    fn undo(&mut self, argument: &str) {
        if !matches!(argument, "" | "force") {
            return self.screen().note("Type /undo, or /undo force.");
        }
        if self.agent.awaits_report() {
            return self.screen().note("A subagent is working. Wait for it, or stop it with Esc.");
        }
        match self.agent.undo(argument == "force") {
            Ok(Undo::NothingLeft) => self.screen().note("There are no edits to undo."),
            Ok(Undo::Restored(files)) => self.screen().note(&format!(
                "Undid the edits to {}. What commands changed stays as it is.",
                files.join(", ")
            )),
            Ok(Undo::WouldLose(files)) => self.screen().note(&format!(
                "Nothing was undone, because something else has also changed {}. \
                 /undo force discards those changes too.",
                files.join(", ")
            )),
            Err(error) => self.screen().error(&error),
        }
    }

    async fn diff(&mut self) {
        let ended = self.user.watch("Comparing", self.agent.diff()).await;
        match self.unless_failed(ended).as_deref() {
            Some("") => self.screen().note("Nothing has changed."),
            Some(diff) => self.screen().diff(diff.lines().map(printable)),
            None => {}
        }
    }

    async fn clear(&mut self) {
        let (commands, id) = (self.agent.background_commands(), self.resumable_id());
        let ended = self.user.watch("Starting", self.agent.start_over()).await;
        if self.unless_failed(ended).is_some() {
            show::farewell(commands, id, self.screen());
            self.screen().note("This is a new conversation.");
            self.greet();
        }
    }

    async fn compact(&mut self, focus: &str) {
        let ended = self.user.watch("Summarising", self.agent.compact(focus)).await;
        if self.unless_failed(ended) == Some(false) {
            self.screen().note("A summary would be no shorter, so the history stays.");
        }
    }
}
