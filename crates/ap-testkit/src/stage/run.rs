//! Reading what a run has done: its status, its state and its branch.

use std::fs;

use serde_json::Value;

use super::{Stage, wait_until};

impl Stage {
    /// `ap status --json`.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.ap(&["status", "--json"]).json()
    }

    /// One task of [`Stage::status`].
    #[track_caller]
    pub fn task(&self, id: &str) -> Value {
        let status = self.status();
        let task = items(&status["tasks"]).find(|task| task["id"] == id);
        task.unwrap_or_else(|| panic!("there is no task {id} in {status:#}")).clone()
    }

    /// Every task as `id:status`, in the plan's order and with spaces between.
    #[track_caller]
    pub fn tasks(&self) -> String {
        let status = self.status();
        let line = |task: &Value| format!("{}:{}", text(&task["id"]), text(&task["status"]));
        items(&status["tasks"]).map(line).collect::<Vec<_>>().join(" ")
    }

    /// The text of the only open question.
    #[track_caller]
    pub fn question(&self) -> String {
        let status = self.status();
        assert_eq!(items(&status["questions"]).count(), 1, "not one question in {status:#}");
        text(&status["questions"][0]["text"]).into()
    }

    /// `.ap/state.json`, or null before there is one.
    pub fn state(&self) -> Value {
        let saved = fs::read(self.path(".ap/state.json")).ok();
        saved.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).expect("a whole state"))
    }

    /// Waits until there is a run and its [`Stage::status`] meets the condition.
    #[track_caller]
    pub fn wait_for_status(&self, what: &str, condition: impl Fn(&Value) -> bool) {
        wait_until(what, || self.path(".ap/state.json").exists() && condition(&self.status()));
    }

    #[track_caller]
    pub fn wait_for_task(&self, id: &str, status: &str) {
        self.wait_for_status(&format!("{id} is {status}"), |now| {
            items(&now["tasks"]).any(|task| task["id"] == id && task["status"] == status)
        });
    }

    /// The name of the run's branch.
    #[track_caller]
    pub fn branch(&self) -> String {
        text(&self.status()["branch"]).into()
    }

    /// The tasks that have a commit on the run's branch, oldest first.
    #[track_caller]
    pub fn landed(&self) -> Vec<String> {
        let format = "--format=%(trailers:key=Ap-Task,valueonly)";
        let log = self.git(&["log", "--reverse", format, &self.branch(), "--"]);
        log.split_whitespace().map(Into::into).collect()
    }

    /// The paths of the files at the tip of the run's branch.
    #[track_caller]
    pub fn branch_files(&self) -> Vec<String> {
        let list = self.git(&["ls-tree", "-rz", "--name-only", "--full-tree", &self.branch()]);
        list.split_terminator('\0').map(Into::into).collect()
    }

    /// A file at the tip of the run's branch, without its final line break.
    #[track_caller]
    pub fn on_branch(&self, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", self.branch())])
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}
