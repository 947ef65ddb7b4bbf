//! A plan as the Architect writes it and the user approves it.

use serde::{Deserialize, Serialize};

use crate::{Assumption, is_default};

pub type TaskId = String;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    #[serde(flatten)]
    pub brief: Brief,
    pub tasks: Vec<TaskSpec>,
}

/// The part of a plan that holds for every task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub name: String,
    /// Those that the user has not answered. The plan is written on their defaults.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Assumption>,
    /// Markdown: decisions and module boundaries.
    pub architecture: String,
    pub constraints: Vec<String>,
    pub setup: Vec<String>,
    pub gates: Vec<String>,
    pub final_gates: Vec<String>,
    /// Files that came with an imported plan, such as its `spec.md`. Agents are handed them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub documents: Vec<String>,
}

/// A plan of the user's that no rule could read. Its text is in the goal, and the Architect converts it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    pub name: String,
    /// The files beside it, which become the plan's `documents`.
    pub documents: Vec<String>,
}

impl PlanFile {
    /// The goal of a run that carries out `text`, after whatever else the user asked for.
    pub fn goal(&self, asked: &str, text: &str) -> String {
        let goal = format!(
            "{asked}\n\nCarry out the plan in {}, which follows. Leave out what it marks as done, \
             optional, for later or out of scope.\n\n{text}",
            self.name
        );
        goal.trim().into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskSpec {
    pub id: TaskId,
    pub title: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub depends_on: Vec<TaskId>,
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Commands that must pass for this task, beside the gates.
    #[serde(default)]
    pub checks: Vec<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub read_first: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub complexity: Complexity,
    /// False for a step that only the user can do.
    #[serde(default = "delegated")]
    pub delegate: bool,
    /// Needs no diff: it is complete when the gates and its checks pass.
    #[serde(default)]
    pub verify_only: bool,
    /// Already done when the plan was imported.
    #[serde(default)]
    pub done: bool,
}

fn delegated() -> bool {
    true
}

impl Plan {
    /// A plan whose one task is the whole goal. The task is named after the goal's first line.
    pub fn of_goal(goal: &str) -> Self {
        const TITLE_CHARS: usize = 72;
        let mut lines = goal.lines().map(|line| line.trim_start_matches('#').trim());
        let line = lines.find(|line| !line.is_empty()).unwrap_or("Meet the goal");
        let title: String = line.chars().take(TITLE_CHARS).collect();
        let whole_words = title.rsplit_once(' ').filter(|_| title.len() < line.len());
        let task = TaskSpec {
            complexity: Complexity::Hard,
            ..TaskSpec::new("goal", whole_words.map_or(&*title, |(words, _)| words))
        };
        Self { brief: Brief::default(), tasks: vec![task] }
    }
}

impl TaskSpec {
    pub fn new(id: impl Into<TaskId>, title: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            description: String::new(),
            depends_on: Vec::new(),
            criteria: Vec::new(),
            checks: Vec::new(),
            files: Vec::new(),
            read_first: Vec::new(),
            complexity: Complexity::Normal,
            delegate: true,
            verify_only: false,
            done: false,
        }
    }

    /// Whether `path` is one of `files`, or lies in a folder that is.
    pub fn covers(&self, path: &str) -> bool {
        self.files.iter().any(|listed| contains_path(listed, path))
    }

    pub fn overlaps(&self, other: &TaskSpec) -> bool {
        self.files.iter().any(|file| other.covers(file))
            || other.files.iter().any(|file| self.covers(file))
    }
}

fn contains_path(outer: &str, inner: &str) -> bool {
    let rest = bare_path(inner).strip_prefix(bare_path(outer));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn bare_path(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Complexity {
    Simple,
    #[default]
    Normal,
    Hard,
}
