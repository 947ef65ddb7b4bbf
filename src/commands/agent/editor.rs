//! The prompt at rest, with line editing, history and completion.

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{
    Cmd, CompletionType, Config, Context, Editor, Helper, KeyCode, KeyEvent, Modifiers, Result,
};

use super::completion::Completions;

pub struct LineEditor(Editor<Completions, DefaultHistory>);

impl LineEditor {
    pub fn new() -> Result<Self> {
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
        let mut editor = Editor::with_config(config.build())?;
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        Ok(Self(editor))
    }

    /// The line starts out as `draft`, which is what the user had begun to type during the turn.
    pub fn read(&mut self, prompt: &str, draft: &str, completions: Completions) -> Result<String> {
        self.0.set_helper(Some(completions));
        self.0.readline_with_initial(prompt, (draft, ""))
    }

    /// Adds a line that was entered elsewhere to the history.
    pub fn remember(&mut self, line: &str) {
        let _ = self.0.add_history_entry(line);
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        Ok(self.offers(&line[..at]))
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}
