//! What the user types while the agent works: a line in the making, and the lines already entered.

use std::collections::VecDeque;

use super::completion::Completions;
use super::keys::Key;

#[derive(Default)]
pub struct Typing {
    pub draft: String,
    pub entered: VecDeque<String>,
    /// The user has pressed Esc.
    pub wants_to_stop: bool,
    /// The user has pressed Ctrl-D on an empty line.
    pub wants_to_leave: bool,
}

impl Typing {
    pub fn press(&mut self, key: Key, completions: &Completions) {
        match key {
            Key::Char(char) => self.draft.push(char),
            Key::Enter => {
                let line = std::mem::take(&mut self.draft).trim().to_owned();
                self.entered.extend(Some(line).filter(|line| !line.is_empty()));
            }
            Key::Tab => completions.extend(&mut self.draft),
            Key::Escape => self.wants_to_stop = true,
            Key::Backspace => drop(self.draft.pop()),
            Key::DeleteWord => {
                let kept = self.draft.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
                self.draft.truncate(kept.len());
            }
            Key::DeleteLine => self.draft.clear(),
            Key::EndOfInput => self.wants_to_leave = self.draft.is_empty(),
        }
    }

    /// Takes the lines that are for the model. Commands stay until the turn is over.
    pub fn take_steering(&mut self, completions: &Completions) -> Vec<String> {
        let is_command = |line: &String| line.starts_with('!') || completions.is_command(line);
        let (commands, steering): (Vec<_>, _) = self.entered.drain(..).partition(is_command);
        self.entered = commands.into();
        steering
    }

    /// Returns the entered lines to the draft, since they were meant for a turn that was stopped.
    pub fn take_back(&mut self) {
        let draft = Some(std::mem::take(&mut self.draft)).filter(|draft| !draft.is_empty());
        self.draft = self.entered.drain(..).chain(draft).collect::<Vec<_>>().join("\n");
    }
}
