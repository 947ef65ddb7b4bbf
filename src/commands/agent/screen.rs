//! Shows what the agent does: finished lines scroll, and what is under way is in the footer.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::time::Instant;

use ap_agent::{Answer, Event, Host, Question, unified_diff};
use ap_core::{Todo, TodoStatus};
use ap_guard::printable;
use console::{Term, style, truncate_str};
use serde_json::Value;

use super::footer::Footer;
use super::markdown::Markdown;

/// This many of the last lines of a command's output or of an error are shown.
const SHOWN_LINES: usize = 4;
const SHOWN_DIFF_LINES: usize = 40;
const SHOWN_UNFINISHED_ROWS: usize = 10;

pub struct Screen {
    term: Term,
    footer: Footer,
    /// In a conversation replies are shown. Otherwise the answer goes to standard output.
    shows_replies: bool,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    reply: Markdown,
    /// What the agent is doing, and since when.
    activity: Option<(String, Instant)>,
    /// The todo item in progress, in the model's words for doing it.
    current_todo: Option<String>,
    command_output: String,
    /// The rows that show what the user is typing.
    input: Vec<String>,
    /// When each running command began, by subagent and label.
    commands: HashMap<(Option<String>, String), Instant>,
    last_call: String,
    /// The diff that the user has just approved, which need not be shown twice.
    approved_diff: Option<String>,
}

impl Screen {
    pub fn for_chat() -> Self {
        Self::new(Term::stdout(), true)
    }

    /// Writes to standard error: activity if a person is watching, and otherwise only warnings.
    pub fn aside() -> Self {
        Self::new(Term::stderr(), false)
    }

    fn new(term: Term, shows_replies: bool) -> Self {
        Self { footer: Footer::new(term.clone()), term, shows_replies, state: RefCell::default() }
    }

    pub fn width(&self) -> usize {
        usize::from(self.term.size().1).saturating_sub(1).max(1)
    }

    /// Makes one safe line that does not wrap.
    pub fn fit(&self, text: &str) -> String {
        truncate_str(&printable(text).replace(['\n', '\t'], " "), self.width(), "…").into_owned()
    }

    /// Breaks text into safe rows that fit the terminal.
    pub fn wrap(&self, text: &str) -> Vec<String> {
        let text = printable(text).replace('\t', "    ");
        textwrap::wrap(&text, self.width()).into_iter().map(Into::into).collect()
    }

    /// The text must hold no escape sequences but our own.
    pub fn line(&self, text: impl Display) {
        self.print(&format!("{text}\n"));
    }

    pub fn note(&self, text: &str) {
        self.line(self.dim(&printable(text)));
    }

    pub fn error(&self, error: &dyn Display) {
        self.line(format!("{} {}", style("error:").red().bold(), printable(&error.to_string())));
    }

    pub fn markdown(&self, text: &str) {
        self.print(&Markdown::render(text, self.width()));
    }

    /// Colours a unified diff. Each line must hold no escape sequences.
    pub fn diff(&self, lines: impl Iterator<Item = String>) {
        let coloured = lines.map(|line| {
            let look = match line.split(' ').next().unwrap_or_default() {
                "diff" | "---" | "+++" => self.term.style().bold(),
                "@@" => self.term.style().dim(),
                word if word.starts_with('+') => self.term.style().green(),
                word if word.starts_with('-') => self.term.style().red(),
                _ => self.term.style(),
            };
            format!("{}\n", look.apply_to(line))
        });
        self.print(&coloured.collect::<String>());
    }

    pub fn note_approved(&self, diff: &str) {
        self.state.borrow_mut().approved_diff = Some(diff.into());
    }

    pub fn todos(&self, todos: &[Todo]) {
        for Todo { content, status } in todos {
            let (mark, look) = match status {
                TodoStatus::Pending => ('☐', self.term.style()),
                TodoStatus::InProgress => ('▶', self.term.style().bold()),
                TodoStatus::Completed => ('✔', self.term.style().dim()),
            };
            self.line(look.apply_to(self.fit(&format!("  {mark} {content}"))));
        }
    }

    /// Says in the footer what is being done, with a clock that starts when the words change.
    pub fn set_activity(&self, activity: &str) {
        let mut state = self.state.borrow_mut();
        if state.activity.as_ref().is_none_or(|(current, _)| current != activity) {
            state.activity = Some((activity.into(), Instant::now()));
        }
    }

    /// Redraws the footer, with these rows for what the user is typing.
    pub fn refresh(&self, input: Vec<String>) {
        self.state.borrow_mut().input = input;
        self.print("");
    }

    /// Takes the footer away until the guard is dropped, so that a question can be asked.
    pub fn without_footer(&self) -> FooterAway<'_> {
        let mut state = self.state.borrow_mut();
        let activity = state.activity.take().map(|(activity, _)| activity);
        let reply = std::mem::take(&mut state.reply);
        state.command_output.clear();
        drop(state);
        self.refresh(Vec::new());
        FooterAway { screen: self, activity, reply }
    }

    /// Prints what a stopped turn left unfinished, and clears the footer.
    pub fn settle(&self) {
        let mut state = self.state.take();
        self.print(&state.reply.finish(self.width()));
        self.output_lines(&state.command_output, false);
    }

    fn dim(&self, text: &str) -> String {
        self.term.style().dim().apply_to(text).to_string()
    }

    fn print(&self, lines: &str) {
        let state = self.state.borrow();
        let unfinished = Some(state.reply.held_back()).filter(|text| !text.is_empty());
        let mut rows = unfinished.map(|text| self.wrap(&text)).unwrap_or_default();
        rows.drain(..rows.len().saturating_sub(SHOWN_UNFINISHED_ROWS));
        let output: Vec<_> = state.command_output.lines().rev().take(SHOWN_LINES).collect();
        rows.extend(output.iter().rev().map(|line| self.dim(&self.fit(&format!("  {line}")))));
        if let Some((activity, since)) = &state.activity {
            let key = if self.shows_replies { "Esc" } else { "Ctrl-C" };
            let seconds = since.elapsed().as_secs();
            rows.push(self.dim(&self.fit(&format!("{activity}… {seconds} s · {key} stops"))));
        }
        rows.extend(state.input.iter().cloned());
        self.footer.print(lines, rows);
    }

    fn resume_activity(&self) {
        let mut state = self.state.borrow_mut();
        state.command_output.clear();
        let activity = state.current_todo.clone().unwrap_or_else(|| "Working".into());
        state.activity = self.shows_replies.then(|| (activity, Instant::now()));
    }

    fn heading(&self, subagent: Option<&str>, label: &str) {
        let line = match subagent {
            Some(name) => format!("  {name} · {label}"),
            None => format!("● {label}"),
        };
        self.line(self.term.style().cyan().apply_to(self.fit(&line)));
        self.state.borrow_mut().last_call = label.into();
    }

    fn calling(&self, subagent: Option<&str>, tool: &str, input: &Value, label: &str) {
        if tool == "TodoWrite" {
            let mut todos = input["todos"].as_array().into_iter().flatten();
            let current = todos.find(|todo| todo["status"] == "in_progress");
            let words = current.and_then(|todo| todo["activeForm"].as_str());
            if subagent.is_none() {
                self.state.borrow_mut().current_todo = words.map(Into::into);
            }
            return;
        }
        self.heading(subagent, label);
        if tool == "Bash" {
            let key = (subagent.map(Into::into), label.into());
            self.state.borrow_mut().commands.insert(key, Instant::now());
            if let Some(description) = input["description"].as_str() {
                self.note(&self.fit(&format!("  # {description}")));
            }
        }
    }

    fn called(&self, subagent: Option<&str>, label: &str, text: &str, is_error: bool) {
        if subagent.is_none() {
            self.resume_activity();
        }
        let key = (subagent.map(Into::into), label.into());
        let began = self.state.borrow_mut().commands.remove(&key);
        if !(is_error || label.starts_with("Bash") || label.starts_with("KillShell")) {
            return;
        }
        // Calls run side by side, so the one that ends need not be the last one that was shown.
        if self.state.borrow().last_call != label {
            self.heading(subagent, label);
        }
        self.output_lines(text, is_error);
        if let Some(began) = began {
            self.note(&format!("  took {:.1} s", began.elapsed().as_secs_f64()));
        }
    }

    fn output_lines(&self, text: &str, is_error: bool) {
        let look = if is_error { self.term.style().red() } else { self.term.style().dim() };
        let lines: Vec<_> = text.lines().collect();
        let hidden = lines.len().saturating_sub(SHOWN_LINES);
        if hidden > 0 {
            self.note(&format!("  … {hidden} earlier lines"));
        }
        for line in &lines[hidden..] {
            self.line(look.apply_to(self.fit(&format!("  {line}"))));
        }
    }

    fn changed(&self, old: &str, new: &str) {
        let diff = unified_diff(old, new);
        if self.state.borrow_mut().approved_diff.take().as_ref() == Some(&diff) {
            return;
        }
        self.diff(
            diff.lines().take(SHOWN_DIFF_LINES).map(|line| self.fit(&line.replace('\t', "    "))),
        );
        if let hidden @ 1.. = diff.lines().count().saturating_sub(SHOWN_DIFF_LINES) {
            self.note(&format!("  … {hidden} more lines"));
        }
    }

    fn finish_reply(&self) {
        let rest = self.state.borrow_mut().reply.finish(self.width());
        self.print(&rest);
    }
}

/// Puts the footer back when it is dropped.
pub struct FooterAway<'a> {
    screen: &'a Screen,
    activity: Option<String>,
    reply: Markdown,
}

impl Drop for FooterAway<'_> {
    fn drop(&mut self) {
        let mut state = self.screen.state.borrow_mut();
        // The time that the user took to answer is not the command's.
        state.commands.values_mut().for_each(|began| *began = Instant::now());
        state.activity = self.activity.take().map(|activity| (activity, Instant::now()));
        state.reply = std::mem::take(&mut self.reply);
    }
}

impl Host for Screen {
    fn report(&self, subagent: Option<&str>, event: Event<'_>) {
        let is_heard = self.shows_replies && subagent.is_none();
        match event {
            Event::Warning(text) => {
                let label = self.term.style().yellow().apply_to("note:");
                self.line(format!("{label} {}", printable(text)));
            }
            Event::Retrying { cause, wait } => {
                if is_heard {
                    self.finish_reply();
                }
                self.note(&format!("{cause}; trying again in {:.0} s", wait.as_secs_f64().ceil()));
            }
            _ if !self.term.is_term() => {}
            Event::Text(text) if is_heard => {
                self.set_activity("Answering");
                let finished = self.state.borrow_mut().reply.push(text, self.width());
                if !finished.is_empty() {
                    self.print(&finished);
                }
            }
            Event::Thinking(_) if is_heard => self.set_activity("Thinking"),
            Event::Preparing(tool) if is_heard => self.set_activity(&format!("Preparing {tool}")),
            Event::Replied { .. } if is_heard => {
                self.resume_activity();
                self.finish_reply();
            }
            Event::Calling { call, label } => {
                self.calling(subagent, &call.name, &call.input, label)
            }
            Event::Progress(output) if subagent.is_none() => {
                self.set_activity("Running");
                self.state.borrow_mut().command_output = output.into();
                self.print("");
            }
            Event::Called { label, result } => {
                self.called(subagent, label, &result.text, result.is_error);
            }
            Event::Changed { old, new } => self.changed(old, new),
            Event::Attached(path) => self.note(&self.fit(&format!("  Attached {path}"))),
            Event::Todos(todos) if subagent.is_none() => self.todos(todos),
            Event::Reduced { how, before, after } => {
                let how = how.name();
                self.note(&format!("Context shortened from {before} to {after} tokens ({how})."));
            }
            _ => {}
        }
    }

    fn ask(&self, _: Question<'_>) -> Answer {
        Answer::Nobody
    }
}
