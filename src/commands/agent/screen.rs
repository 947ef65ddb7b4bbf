//! Shows the agent's doings as lines on a terminal.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use ap_agent::{Answer, Event, Host, Question};
use ap_core::{Todo, TodoStatus};
use ap_guard::printable;
use console::{Term, style, truncate_str};

use super::questions;

/// Of a command's output or an error, these last lines are shown.
const SHOWN_LINES: usize = 4;

pub struct Screen {
    term: Term,
    /// It streams replies and asks questions. Otherwise it keeps out of the answer's way.
    converses: bool,
    /// Streamed text has left the cursor inside a line.
    mid_line: Cell<bool>,
    /// A line that the next output replaces.
    status: RefCell<String>,
    last_call: RefCell<String>,
}

impl Screen {
    pub fn for_chat() -> Self {
        Self { term: Term::stdout(), converses: true, ..Self::aside() }
    }

    /// On standard error: activity for a person who watches, else only warnings.
    pub fn aside() -> Self {
        Self {
            term: Term::stderr(),
            converses: false,
            mid_line: Cell::new(false),
            status: RefCell::default(),
            last_call: RefCell::default(),
        }
    }

    fn write(&self, text: &str) {
        if !self.status.take().is_empty() {
            let _ = self.term.clear_line();
        }
        // With the terminal gone there is nobody to tell.
        let _ = self.term.write_str(text);
    }

    pub fn end_line(&self) {
        self.write(if self.mid_line.replace(false) { "\n" } else { "" });
    }

    /// `text` must be free of escapes that are not ours.
    pub fn line(&self, text: impl Display) {
        self.end_line();
        self.write(&format!("{text}\n"));
    }

    pub fn note(&self, text: &str) {
        self.line(self.term.style().dim().apply_to(printable(text)));
    }

    pub fn error(&self, error: &ap_agent::Error) {
        self.line(format!("{} {}", style("error:").red().bold(), printable(&error.to_string())));
    }

    pub fn status(&self, text: &str) {
        if self.term.is_term() && *self.status.borrow() != text {
            self.end_line();
            self.write(&self.term.style().dim().apply_to(self.fit(text)).to_string());
            self.status.replace(text.into());
        }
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

    /// One safe line that does not wrap.
    pub fn fit(&self, text: &str) -> String {
        let width = usize::from(self.term.size().1).saturating_sub(1);
        truncate_str(&printable(text).replace(['\n', '\t'], " "), width, "…").into_owned()
    }

    fn stream(&self, text: &str) {
        let text = printable(text);
        if !text.is_empty() {
            self.write(&text);
            self.mid_line.set(!text.ends_with('\n'));
        }
    }

    fn call(&self, subagent: Option<&str>, label: &str) {
        let line = match subagent {
            Some(name) => format!("  {name} · {label}"),
            None => format!("● {label}"),
        };
        self.line(self.term.style().cyan().apply_to(self.fit(&line)));
        self.last_call.replace(label.into());
    }

    fn output(&self, subagent: Option<&str>, label: &str, text: &str, is_error: bool) {
        // Calls run side by side, so the one that ends need not be the last that was shown.
        if *self.last_call.borrow() != label {
            self.call(subagent, label);
        }
        let look = if is_error { self.term.style().red() } else { self.term.style().dim() };
        let lines: Vec<_> = text.lines().collect();
        let hidden = lines.len().saturating_sub(SHOWN_LINES);
        if hidden > 0 {
            self.note(&format!("  … {hidden} more lines"));
        }
        lines[hidden..]
            .iter()
            .for_each(|line| self.line(look.apply_to(self.fit(&format!("  {line}")))));
    }
}

impl Host for Screen {
    fn report(&self, subagent: Option<&str>, event: Event<'_>) {
        let is_heard = self.converses && subagent.is_none();
        match event {
            Event::Warning(text) => {
                self.line(format!(
                    "{} {}",
                    self.term.style().yellow().apply_to("note:"),
                    printable(text)
                ));
            }
            Event::Retrying { cause, wait } => {
                self.note(&format!("{cause}; trying again in {:.0} s", wait.as_secs_f64().ceil()));
            }
            _ if !self.term.is_term() => {}
            Event::Text(text) if is_heard => self.stream(text),
            Event::Thinking(_) if is_heard => self.status("Thinking…"),
            Event::Preparing(tool) if is_heard => self.status(&format!("{tool}…")),
            Event::Replied { .. } if subagent.is_none() => self.end_line(),
            Event::Calling { call, label } if call.name != "TodoWrite" => {
                self.call(subagent, label)
            }
            Event::Called { label, result } if result.is_error || label.starts_with("Bash") => {
                self.output(subagent, label, &result.text, result.is_error);
            }
            Event::Todos(todos) if subagent.is_none() => self.todos(todos),
            Event::Reduced { how, before, after } => {
                self.note(&format!(
                    "Context shortened from {before} to {after} tokens ({}).",
                    how.name()
                ));
            }
            _ => {}
        }
    }

    fn ask(&self, question: Question<'_>) -> Answer {
        if self.converses { questions::ask(self, question) } else { Answer::Nobody }
    }
}
