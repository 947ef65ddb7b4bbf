//! Which gates and checks each job runs, and for how long.

use std::time::Duration;

use crate::command::line_up;
use crate::{Command, Run, Task, Work, limits};

impl Run {
    /// The commands that a job runs, in order.
    pub fn commands_for(&self, work: &Work) -> Vec<Command> {
        let (gates, final_gates) = (&self.brief.gates, &self.brief.final_gates);
        match (work, work.task().and_then(|id| self.task(id))) {
            (Work::Prepare, _) if !self.settings.new_project => line_up(gates, gates, &[]),
            (Work::TimeFinalGates, _) => line_up(final_gates, final_gates, &[]),
            (Work::Check { .. }, Some(task)) => {
                let checks = self.quick_gates.iter().flatten().chain(task.all_checks());
                line_up(gates, excused_for(task), &checks.collect::<Vec<_>>())
            }
            (Work::TestOldCode { .. }, Some(task)) => {
                let checks: Vec<_> = task.spec.checks.iter().collect();
                let mut commands = line_up(gates, excused_for(task), &checks);
                commands.retain(|command| !command.excused);
                commands
            }
            (Work::Gate { depth }, _) => {
                let entries = self.batch.iter().flat_map(|batch| &batch.entries).take(*depth);
                let tasks = entries.filter_map(|entry| self.task(&entry.task));
                let checks: Vec<_> = tasks.flat_map(Task::all_checks).collect();
                // A gate that a lower task has mended blocks the tasks above it.
                let mut excused = self.failing_gates.clone();
                excused.retain(|gate| !self.batch.iter().any(|batch| batch.passing.contains(gate)));
                line_up(gates, &excused, &checks)
            }
            (Work::Verify, _) => line_up(gates, &[], &final_gates.iter().collect::<Vec<_>>()),
            _ => Vec::new(),
        }
    }

    /// Whether it is yet to be found out which final gates are quick enough to run with each task.
    /// A new project has nothing to try them on until its first task has landed.
    pub(crate) fn has_untimed_final_gates(&self) -> bool {
        let is_empty = self.settings.new_project && self.tip == self.base;
        self.quick_gates.is_none() && !self.brief.final_gates.is_empty() && !is_empty
    }

    /// How long `command` may run on the old code. A test of a hang hangs there, and the review
    /// waits for it.
    pub fn old_code_time(&self, command: &str) -> Duration {
        let attempts = self.tasks.iter().flat_map(|task| &task.history);
        let results =
            attempts.flat_map(|attempt| attempt.checks.iter().flatten()).chain(&self.baseline);
        let longest =
            results.filter(|it| it.command == command && it.passed()).map(|it| it.millis).max();
        let allowed =
            longest.map(|millis| Duration::from_millis(millis) * limits::OLD_CODE_TIME_FACTOR);
        allowed.unwrap_or(limits::QUICK_GATE).max(limits::LEAST_OLD_CODE_TIME)
    }
}

fn excused_for(task: &Task) -> &[String] {
    task.latest().map_or(&[], |attempt| &attempt.excused_gates)
}
