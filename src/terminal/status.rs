//! A run at a glance.

use ap_engine::{Project, State};

use super::say;

pub fn show_status(_: &Project, State { run, .. }: &State) {
    say(format!("{}: {}", run.status.name(), run.orchestrator_notes));
    for task in &run.tasks {
        say(format!("{}  {}  {}", task.id(), task.status.name(), task.spec.title));
    }
    for question in &run.questions {
        say(format!("{}: {}", question.id, question.text));
    }
}
