//! The documented shape of `ap status --json`.

use std::path::{Path, PathBuf};

use ap_core::{Action, GoalQueue, Pause, Question, Status, Task, TaskStatus, wanted};
use jiff::Timestamp;
use serde::Serialize;

use crate::{QueueView, RunView};

#[derive(Debug, Serialize)]
pub struct StatusView {
    pub project: PathBuf,
    pub run: String,
    pub name: String,
    pub status: Status,
    pub should_run: bool,
    pub pause: Option<Pause>,
    pub runner_alive: bool,
    pub branch: Option<String>,
    pub merged: bool,
    /// Whether `ap sync` has something to do.
    pub starting_branch_moved: bool,
    pub wake_at: Option<Timestamp>,
    /// `None` when unknown, which is not the same as free.
    pub cost_usd: Option<f64>,
    pub orchestrator_notes: String,
    pub tasks: Vec<TaskView>,
    pub questions: Vec<QuestionView>,
    pub queue: QueueView,
}

#[derive(Debug, Serialize)]
pub struct TaskView {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
    pub attempts: u32,
    pub commit: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct QuestionView {
    pub id: String,
    pub task: Option<String>,
    pub text: String,
    pub actions: Vec<Action>,
}

impl StatusView {
    pub fn new(project: &Path, view: RunView, queue: &GoalQueue) -> Self {
        let RunView { run, runner_is_alive, now, branch } = view;
        Self {
            project: project.into(),
            run: run.id.clone(),
            name: ap_files::text::shortened(run.title(), 120),
            status: run.status,
            should_run: run.should_run,
            pause: run.pause,
            runner_alive: runner_is_alive,
            branch: run.branch.clone(),
            merged: branch.is_merged,
            starting_branch_moved: view.starting_branch_news().is_some(),
            wake_at: wanted(run, now).wake_at,
            cost_usd: run.usage().cost_usd,
            orchestrator_notes: run.orchestrator_notes.clone(),
            tasks: run.tasks.iter().map(TaskView::from).collect(),
            questions: run.questions.iter().map(QuestionView::from).collect(),
            queue: QueueView::new(queue, run),
        }
    }
}

impl From<&Task> for TaskView {
    fn from(task: &Task) -> Self {
        let Task { spec, status, attempts, commit, .. } = task;
        Self {
            id: spec.id.clone(),
            title: spec.title.clone(),
            status: *status,
            attempts: *attempts,
            commit: commit.clone(),
        }
    }
}

impl From<&Question> for QuestionView {
    fn from(question: &Question) -> Self {
        let Question { id, actions, .. } = question.clone();
        let text = crate::question_text(question);
        Self { id, task: question.task().map(Into::into), text, actions }
    }
}
