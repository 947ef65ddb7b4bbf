//! Which gates and checks each job runs, and for how long.

use std::time::Duration;

use crate::command::line_up;
use crate::{Command, CommandResult, Run, Task, TaskStatus, Work, limits};

impl Run {
    /// The commands that a job runs, in order.
    pub fn commands_for(&self, work: &Work) -> Vec<Command> {
        let (gates, final_gates) = (&self.brief.gates, &self.brief.final_gates);
        match (work, work.task().and_then(|id| self.task(id))) {
            // Final gates that the Architect may have to mend are tried before any Implementer runs.
            (Work::Prepare, _) if self.may_change(crate::CommandList::FinalGates) => {
                let all = [&gates[..], final_gates].concat();
                line_up(&all, &all, &[])
            }
            (Work::Prepare, _) if !self.settings.new_project => line_up(gates, gates, &[]),
            (Work::Replay, _) => line_up(gates, gates, &[]),
            (Work::TimeFinalGates, _) => line_up(final_gates, final_gates, &[]),
            (Work::Check { .. }, Some(task)) => {
                let gates: Vec<_> =
                    gates.iter().chain(self.quick_gates.iter().flatten()).cloned().collect();
                line_up(&gates, excused_for(task), &task.all_checks().collect::<Vec<_>>())
            }
            (Work::TestOldCode { .. }, Some(task)) => {
                let checks: Vec<_> = task.own_checks().iter().collect();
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
            (Work::Deliver, _) => line_up(gates, &self.failing_gates, &[]),
            (Work::TryGates { gates, .. }, _) => line_up(gates, gates, &[]),
            (Work::Verify, _) => {
                // A later task may have broken what an earlier one's checks showed.
                let built = self.tasks.iter().filter(|task| {
                    task.status == TaskStatus::Completed
                        && !(task.spec.done || task.completed_by_user || task.dropped_by_user)
                });
                let checks: Vec<_> = built.flat_map(Task::own_checks).collect();
                let mut excused = self.failing_gates.clone();
                excused.retain(|gate| self.optional_gates.contains(gate));
                line_up(&[&gates[..], final_gates].concat(), &excused, &checks)
            }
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
        let longest = self.results_of(command).filter(|it| it.passed()).map(|it| it.millis).max();
        let allowed =
            longest.map(|millis| Duration::from_millis(millis) * limits::OLD_CODE_TIME_FACTOR);
        allowed.unwrap_or(limits::QUICK_GATE).max(limits::LEAST_OLD_CODE_TIME)
    }

    /// After how long `command` counts as hung, or `None` the first time that it runs.
    pub fn gate_time(&self, command: &str) -> Option<Duration> {
        // A run that timed out says nothing about how long the gate needs.
        let millis = self.results_of(command).map(|it| if it.timed_out() { 0 } else { it.millis });
        let allowed = Duration::from_millis(millis.max()?) * limits::GATE_TIME_FACTOR;
        // One that has only ever failed early may need much longer once it gets through.
        let is_known =
            self.results_of(command).any(|it| it.passed() || it.timed_out() || it.is_comparable());
        is_known.then_some(allowed.max(limits::LEAST_GATE_TIME))
    }

    fn results_of(&self, command: &str) -> impl Iterator<Item = &CommandResult> {
        let attempts = self.tasks.iter().flat_map(|task| &task.history);
        let results = attempts.flat_map(|attempt| attempt.checks.iter().flatten());
        results.chain(&self.baseline).filter(move |result| result.command == command)
    }
}

fn excused_for(task: &Task) -> &[String] {
    task.latest().map_or(&[], |attempt| &attempt.excused_gates)
}
