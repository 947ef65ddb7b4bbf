//! The prompt: line editing, history, and completion of slash commands.

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{
    Cmd, CompletionType, Config, Context, Editor, Helper, KeyCode, KeyEvent, Modifiers, Result,
};

pub struct LineEditor(Editor<Commands, DefaultHistory>);

impl LineEditor {
    pub fn new(commands: impl Iterator<Item = String>) -> Result<Self> {
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
        let mut editor = Editor::with_config(config.build())?;
        editor.set_helper(Some(Commands(commands.collect())));
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        Ok(Self(editor))
    }

    pub fn read(&mut self, prompt: &str) -> Result<String> {
        self.0.readline(prompt)
    }
}

struct Commands(Vec<String>);

impl Completer for Commands {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        let fitting = self.0.iter().filter(|command| at > 0 && command.starts_with(&line[..at]));
        Ok((0, fitting.cloned().collect()))
    }
}

impl Hinter for Commands {
    type Hint = String;
}

impl Highlighter for Commands {}
impl Validator for Commands {}
impl Helper for Commands {}
