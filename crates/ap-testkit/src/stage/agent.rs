//! Scripting the agent, and seeing what it was asked.
//!
//! A snippet is `sh` that runs in the job's workspace and prints the answer. It may call:
//!
//! | Function | Does |
//! |---|---|
//! | `as_usual` | what the role does without a snippet |
//! | `work` | writes `TASK.txt` |
//! | `finish SUMMARY`, `blocked REASON [QUESTION]` | an Implementer's answer |
//! | `pass`, `revise PROBLEM`, `redo PROBLEM` | a verdict on every criterion and flag |
//! | `verdict KIND "$(finding SEVERITY PROBLEM)"` | any other verdict |
//! | `hold NAME` | waits until the test, or another snippet, calls `release NAME` |
//!
//! Beside the `AP_` variables it has `$CALL` (1 the first time that this role is asked about this
//! task), `$PROMPT` (a file), `$AGENT` (its name) and `$CONTROL` (a folder that it may write to).

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{Stage, wait_until};

/// One start of the scripted agent.
#[derive(Debug, Clone)]
pub struct Call {
    pub role: String,
    /// Empty when the job is not about one task.
    pub task: String,
    pub attempt: u32,
    pub agent: String,
    pub model: String,
    pub folder: PathBuf,
    pub prompt: String,
}

impl Stage {
    /// A folder outside the project that agents and gates may write to.
    pub fn control(&self) -> PathBuf {
        self.root().join("control")
    }

    pub(super) fn install_agent(&self) {
        for folder in ["calls", "counts", "holds", "snippets"] {
            fs::create_dir_all(self.control().join(folder)).expect("a new folder");
        }
        self.write(self.root().join("agent.sh"), include_str!("agent.sh"));
    }

    /// Configures the scripted agent under one more name.
    pub fn add_agent(&self, name: &str) -> &Self {
        let (script, control) = (self.root().join("agent.sh"), self.control());
        self.configure(&format!(
            "[agents.{name}]\nkind = 'command'\ncommand = ['/bin/sh', {script:?}, {control:?}, '{name}']"
        ))
    }

    /// What the Architect answers, unless it has a snippet.
    pub fn architect_plans(&self, plan: &Value) -> &Self {
        self.write(self.control().join("plan.json"), plan.to_string());
        self
    }

    pub fn surveyor(&self, snippet: &str) -> &Self {
        self.snippet("surveyor", "*", snippet)
    }

    pub fn architect(&self, snippet: &str) -> &Self {
        self.snippet("architect", "*", snippet)
    }

    /// `task` is an id, or `*` for every task without a snippet of its own.
    pub fn implementer(&self, task: &str, snippet: &str) -> &Self {
        self.snippet("implementer", task, snippet)
    }

    /// `task` is an id, or `*` for every task without a snippet of its own.
    pub fn reviewer(&self, task: &str, snippet: &str) -> &Self {
        self.snippet("reviewer", task, snippet)
    }

    pub fn auditor(&self, snippet: &str) -> &Self {
        self.snippet("auditor", "*", snippet)
    }

    fn snippet(&self, role: &str, task: &str, snippet: &str) -> &Self {
        self.write(self.control().join(format!("snippets/{role}.{task}")), snippet);
        self
    }

    /// Waits until a snippet has reached `hold NAME`.
    #[track_caller]
    pub fn wait_for_hold(&self, name: &str) {
        let held = self.control().join(format!("holds/{name}.held"));
        wait_until(&format!("an agent is at `hold {name}`"), || held.exists());
    }

    /// Lets every `hold NAME` through, from now on.
    pub fn release(&self, name: &str) {
        self.write(self.control().join(format!("holds/{name}.released")), "");
    }

    /// Every call that has read its prompt, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        let paths = (1..).map(|number| self.control().join(format!("calls/{number}")));
        let read = |path: PathBuf| {
            let record = self.read(&path);
            let [role, task, attempt, agent, model, folder] =
                record.lines().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(Call {
                role: role.into(),
                task: task.into(),
                attempt: attempt.parse().expect("AP_ATTEMPT is a number"),
                agent: agent.into(),
                model: model.into(),
                folder: folder.into(),
                prompt: self.read(path.with_extension("prompt")),
            })
        };
        paths.take_while(|path| path.exists()).filter_map(read).collect()
    }

    /// The calls of one role about one task, or with `*` about any or none.
    pub fn calls_to(&self, role: &str, task: &str) -> Vec<Call> {
        let mut calls = self.calls();
        calls.retain(|call| call.role == role && (task == "*" || call.task == task));
        calls
    }

    /// The prompts of [`Stage::calls_to`].
    pub fn prompts(&self, role: &str, task: &str) -> Vec<String> {
        self.calls_to(role, task).into_iter().map(|call| call.prompt).collect()
    }
}
