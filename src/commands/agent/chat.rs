//! A conversation on a terminal.

use std::ops::ControlFlow;
use std::rc::Rc;

use anyhow::{Context, Result};
use ap_agent::{Agent, Mode, Options, PromptOutcome, Store};
use ap_guard::printable;
use rustyline::error::ReadlineError;

use super::editor::LineEditor;
use super::screen::Screen;
use super::unless_interrupted;

const COMMANDS: [(&str, &str); 10] = [
    ("/plan", "[PROMPT]  turn plan mode on, or off again"),
    ("/mode", "ask|plan|auto  choose how much is asked"),
    ("/compact", "[FOCUS]  replace the history with a summary"),
    ("/context", "show what fills the model's window"),
    ("/cost", "show tokens and cost so far"),
    ("/todos", "show the todo list"),
    ("/skills", "list the skills; /NAME ARGUMENTS uses one"),
    ("/save-skill", "[NAME]  keep this workflow as a skill"),
    ("/help", "show this"),
    ("/exit", "leave (or Ctrl-D); Ctrl-C stops a turn, Alt-Enter adds a line"),
];
const SAVE_SKILL: &str = "Save the workflow of this conversation with SaveSkill: the steps that \
    worked, without what was particular to this one case. Name:";

struct Chat {
    agent: Agent,
    screen: Rc<Screen>,
}

/// Ends the chat, with the plan for a run if there is one.
type Flow = ControlFlow<Option<String>>;

/// Returns the plan that the user wants handed to a run, if any.
pub async fn run(options: Options, first: String) -> Result<Option<String>> {
    let store = Store::new(&options.places.ap_home);
    let screen = Rc::new(Screen::for_chat());
    let agent = Agent::start(options, screen.clone()).await.map_err(super::failure)?;
    let mut chat = Chat { agent, screen };
    chat.greet();
    let plan = chat.converse(first).await;
    chat.take_leave(&store);
    plan
}

impl Chat {
    fn greet(&self) {
        let (agent, screen) = (&self.agent, &self.screen);
        screen.note(&format!(
            "{} in {} mode. /help lists the commands.",
            agent.model(),
            agent.mode().name()
        ));
        if let Some(prompt) = agent.last_prompt() {
            screen.note(&screen.fit(&format!("Going on from: {prompt}")));
            screen.todos(&agent.todos());
            match agent.last_answer() {
                Some(answer) => screen.line(printable(answer)),
                None => screen.note("That turn did not finish. Say how to go on."),
            }
        }
    }

    fn take_leave(&self, store: &Store) {
        match store.curate(Store::IDLE_DAYS, jiff::Timestamp::now()) {
            Ok(archived) => archived.iter().for_each(|name| {
                self.screen
                    .note(&format!("Archived an unused skill. To undo: ap skills restore {name}"));
            }),
            Err(error) => self.screen.error(&error),
        }
        if self.agent.last_prompt().is_some() {
            self.screen.note(&format!("To go on: ap agent --resume {}", self.agent.id()));
        }
    }

    async fn converse(&mut self, first: String) -> Result<Option<String>> {
        let skills = self.agent.skills().map(|skill| format!("/{}", printable(&skill.name)));
        let mut editor =
            LineEditor::new(COMMANDS.iter().map(|(name, _)| name.to_string()).chain(skills))?;
        let mut line = first;
        loop {
            if let Flow::Break(plan) = self.obey(line.trim()).await {
                return Ok(plan);
            }
            self.screen.line("");
            line = match editor.read(&format!("{} › ", self.agent.mode().name())) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => {
                    self.screen.note("To leave, press Ctrl-D.");
                    String::new()
                }
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(error).context("cannot read from the terminal"),
            };
        }
    }

    async fn obey(&mut self, line: &str) -> Flow {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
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
            "/mode" => match rest.trim().parse() {
                Ok(mode) => self.agent.set_mode(mode),
                Err(modes) => self.screen.note(modes),
            },
            "/compact" => self.compact(rest).await,
            "/context" => self.show_context().await,
            "/cost" => self.show_cost(),
            "/todos" if self.agent.todos().is_empty() => {
                self.screen.note("The todo list is empty.")
            }
            "/todos" => self.screen.todos(&self.agent.todos()),
            "/skills" => self.show_skills(),
            "/save-skill" => {
                return self
                    .work(&format!(
                        "{SAVE_SKILL} {}",
                        if rest.is_empty() { "your choice" } else { rest }
                    ))
                    .await;
            }
            "/help" => COMMANDS
                .iter()
                .for_each(|(name, help)| self.screen.line(format!("{name:12}{help}"))),
            _ if self.is_unknown_command(word) => {
                self.screen.note(&format!("There is no command or skill {word}; see /help."));
            }
            _ => return self.work(line).await,
        }
        Flow::Continue(())
    }

    /// A prompt may also begin with a path.
    fn is_unknown_command(&self, word: &str) -> bool {
        word.strip_prefix('/').is_some_and(|name| {
            !name.contains('/') && self.agent.skills().all(|skill| skill.name != name)
        })
    }

    async fn work(&mut self, prompt: &str) -> Flow {
        if prompt.is_empty() {
            return Flow::Continue(());
        }
        self.screen.status("Working… Ctrl-C stops");
        match unless_interrupted(self.agent.work(prompt)).await {
            Some(Ok(PromptOutcome::HandedOver(plan))) => return Flow::Break(Some(plan)),
            Some(Ok(_)) => self.screen.end_line(),
            Some(Err(error)) => self.screen.error(&error),
            None => self.screen.note(" Stopped."),
        }
        Flow::Continue(())
    }

    async fn compact(&mut self, focus: &str) {
        self.screen.status("Summarising…");
        match unless_interrupted(self.agent.compact(focus)).await {
            Some(Ok(true)) => {}
            Some(Ok(false)) => {
                self.screen.note("A summary would be no shorter, so the history stays.")
            }
            Some(Err(error)) => self.screen.error(&error),
            None => self.screen.note(" Stopped."),
        }
    }

    async fn show_context(&mut self) {
        let Some(used) = unless_interrupted(self.agent.context_use()).await else { return };
        let parts =
            [("System prompt", used.system), ("Tools", used.tools), ("History", used.history)];
        parts.iter().for_each(|(name, tokens)| self.screen.line(format!("{name:14}{tokens:>8}")));
        let total: u64 = parts.iter().map(|(_, tokens)| tokens).sum();
        let (window, trigger) = (used.window, used.trigger);
        let percent = 100 * total / window.max(1);
        self.screen.line(format!(
            "{:14}{total:>8} of {window} tokens ({percent}%); shortened at {trigger}",
            "In all"
        ));
    }

    fn show_cost(&self) {
        let usage = self.agent.usage();
        let cost = usage.cost_usd.map_or("Cost unknown".into(), |cost| format!("${cost:.4}"));
        self.screen.line(format!(
            "{cost}: {} tokens in, {} more from the cache, {} out",
            usage.input_tokens, usage.cached_tokens, usage.output_tokens
        ));
    }

    fn show_skills(&self) {
        for skill in self.agent.skills() {
            self.screen.line(self.screen.fit(&format!("/{}  {}", skill.name, skill.description)));
        }
        if self.agent.skills().next().is_none() {
            self.screen.note("No skills are loaded; /save-skill makes one for next time.");
        }
    }
}
