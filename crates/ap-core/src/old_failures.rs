//! Gates that failed before the work did. What failed may go on failing, and nothing else may.

use crate::{CommandResult, Run, TestResults};

/// How many newly failing tests a failure names.
const NAMED: usize = 5;

impl CommandResult {
    /// Whether a later result can be held against this failure, so that the gate still guards the
    /// work. If every test fails it guards nothing, and the workspace is the likelier cause.
    pub fn is_comparable(&self) -> bool {
        let guards = |tests: &TestResults| tests.passed != Some(0) && !tests.failed.is_empty();
        !self.timed_out() && (self.ran_no_test() || self.tests.as_ref().is_some_and(guards))
    }

    /// Takes the excuse away if this failure is worse than each of the `earlier` ones. Fewer tests
    /// may pass only if `tests_removed`, on which a Reviewer or the user rules.
    pub(crate) fn compare_with(&mut self, earlier: &[&CommandResult], tests_removed: bool) {
        let is_whole_gate_excused = earlier.iter().any(|result| !result.is_comparable());
        if self.passed() || !self.excused || is_whole_gate_excused {
            return;
        }
        let faults = earlier
            .iter()
            .flat_map(|result| &result.tests)
            .map(|before| self.fault_against(before, tests_removed));
        if let Some(fault) = faults.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop()) {
            self.excused = false;
            self.failure.iter_mut().for_each(|failure| *failure += &format!("; {fault}"));
        }
    }

    fn fault_against(&self, before: &TestResults, tests_removed: bool) -> Option<String> {
        let Some(now) = self.tests.as_ref().filter(|_| !self.timed_out()) else {
            return Some("it no longer gets through its tests".into());
        };
        // Two tests may have one name, so each old failure excuses only one.
        let mut old: Vec<&String> = before.failed.iter().collect();
        let is_new = |name: &&String| {
            old.iter().position(|it| it == name).map(|at| old.swap_remove(at)).is_none()
        };
        let new: Vec<&str> = now.failed.iter().filter(is_new).map(String::as_str).collect();
        if !new.is_empty() {
            let more = if new.len() > NAMED { ", and more" } else { "" };
            Some(format!("newly failing: {}{more}", new[..new.len().min(NAMED)].join(", ")))
        } else if now.failed.is_empty() && !before.failed.is_empty() {
            Some("it now fails although no test does".into())
        } else {
            (now.passed < before.passed && !tests_removed)
                .then(|| "fewer tests pass than before".into())
        }
    }
}

impl Run {
    /// The last known failure of a gate that has not passed on the branch since.
    pub fn old_failure(&self, gate: &str) -> Option<&CommandResult> {
        let mut known = self.later_failures.iter().chain(&self.baseline);
        known
            .find(|result| result.command == gate)
            .filter(|_| self.failing_gates.iter().any(|it| it == gate))
    }

    pub(crate) fn note_old_failure(&mut self, failure: CommandResult) {
        if !self.failing_gates.contains(&failure.command) {
            self.failing_gates.push(failure.command.clone());
        }
        self.later_failures.retain(|known| known.command != failure.command);
        self.later_failures.push(failure);
    }

    /// The failures among `results` that the branch did not have already.
    pub fn new_failures(&self, mut results: Vec<CommandResult>) -> Vec<CommandResult> {
        self.compare_with_branch(&mut results, true);
        crate::command::blocking(&results)
    }

    /// Holds each excused failure against what is known to fail on the branch.
    pub(crate) fn compare_with_branch(&self, results: &mut [CommandResult], tests_removed: bool) {
        for result in results {
            let earlier = Vec::from_iter(self.old_failure(&result.command));
            result.compare_with(&earlier, tests_removed);
        }
    }
}
