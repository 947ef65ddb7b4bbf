//! What the agent must remember, however much of its history is removed.

use std::path::{Path, PathBuf};

use ap_core::{Todo, TodoStatus};
use serde::{Deserialize, Serialize};

pub(crate) const PLAN_MODE: &str = include_str!("prompts/plan-mode.md");
const MOST_REQUESTS: usize = 20;
const MOST_FILES: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// The user's first prompt and their latest ones, oldest first.
    pub requests: Vec<String>,
    pub todos: Vec<Todo>,
    /// Whether the model was last told that plan mode is on.
    pub planning: bool,
    pub approved_plan: Option<String>,
    /// These are the loaded skills and the instructions of subfolders, oldest first.
    pub loaded: Vec<Loaded>,
    /// These are the files last read or changed, oldest first.
    pub recent_files: Vec<PathBuf>,
    pub summary: Option<String>,
    /// The date and the state of the repository, as the model was last told them.
    pub surroundings: Option<String>,
    /// Where `cd` has left the shell, unless that is the working folder.
    pub shell_folder: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loaded {
    pub path: PathBuf,
    pub text: String,
}

impl Notes {
    pub fn add_request(&mut self, prompt: &str) {
        if self.requests.len() == MOST_REQUESTS {
            self.requests.remove(1);
        }
        self.requests.push(prompt.into());
    }

    /// Adds what the user said in mid-turn to the request that was being worked on.
    pub fn amend_request(&mut self, words: &str) {
        match self.requests.last_mut() {
            Some(request) => *request += &format!("\n\n{words}"),
            None => self.requests.push(words.into()),
        }
    }

    pub fn load(&mut self, path: &Path, text: &str) {
        self.loaded.retain(|loaded| loaded.path != path);
        self.loaded.push(Loaded { path: path.into(), text: text.into() });
    }

    pub fn add_file(&mut self, path: &Path) {
        self.recent_files.retain(|recent| recent != path);
        if self.recent_files.len() == MOST_FILES {
            self.recent_files.remove(0);
        }
        self.recent_files.push(path.into());
    }

    pub fn has_open_todos(&self) -> bool {
        self.todos.iter().any(|todo| todo.status != TodoStatus::Completed)
    }

    pub fn todo_list(&self) -> String {
        let lines = self.todos.iter().map(|todo| {
            let status = match todo.status {
                TodoStatus::Pending => "pending",
                TodoStatus::InProgress => "in_progress",
                TodoStatus::Completed => "completed",
            };
            format!("- [{status}] {}", todo.content)
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}
