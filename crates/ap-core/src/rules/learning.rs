//! Having the Architect find and mend the project's commands, before the user is troubled.

use super::Step;
use crate::{
    Action, Brief, CommandChange, CommandChoice, CommandList, CommandRequest, CommandResult,
    FoundCommands, ListChange, Phase, Reason, Subject, TimelineEvent, Trial, Tries, Work,
    fewer_tests, limits,
};

impl Step<'_> {
    /// A plan that no Architect wrote gets its commands before the user sees it.
    pub(super) fn complete_and_propose(&mut self) {
        let misses_tests = self.run.settings.known.misses_tests;
        if self.run.lacks_gates() || (misses_tests && self.run.may_change(CommandList::Gates)) {
            self.run.phase = Phase::Plan;
            self.call_architect(Vec::new(), None);
        } else {
            self.propose();
        }
    }

    pub(super) fn tried_commands(&mut self, results: Vec<CommandResult>) {
        let brief = &self.run.brief;
        let is_final = |result: &CommandResult| {
            brief.final_gates.contains(&result.command) && !brief.gates.contains(&result.command)
        };
        let (final_gates, gates) = results.into_iter().partition(is_final);
        self.weigh_trial(Trial { gates, final_gates, ..Trial::default() });
    }

    /// Says whether the failure has been dealt with. If not, it counts as the machine's.
    pub(super) fn setup_failed_at_start(&mut self, failure: &CommandResult) -> bool {
        let learning = &self.run.learning;
        let can_mend = self.run.may_change(CommandList::Setup)
            && learning.looks < limits::COMMAND_LOOKS
            && !failure.refused;
        let is_dealt_with = can_mend || learning.best.as_ref().is_some_and(Trial::is_usable);
        if is_dealt_with {
            self.weigh_trial(Trial { setup_failure: Some(failure.clone()), ..Trial::default() });
        }
        is_dealt_with
    }

    /// What else helps when `setup` fails before anything has been built.
    pub(super) fn remedy_at_start(&self) -> String {
        if self.run.phase != Phase::Prepare {
            return String::new();
        }
        let why =
            self.run.learning.why_kept.iter().map(|why| format!(" The Architect says: {why}"));
        let branch = self.run.settings.began_on.as_deref().unwrap_or("your branch");
        let own = self.run.branch.as_deref().unwrap_or_default();
        format!(
            " A retry takes in what you commit to {branch} or {own}.{}",
            why.collect::<String>()
        )
    }

    fn weigh_trial(&mut self, mut trial: Trial) {
        let (failures, lacks_gates) = (self.worth_a_look(&trial), self.run.lacks_gates());
        let learning = &mut self.run.learning;
        (trial.changes, learning.is_retry) = (learning.changes.len(), false);
        let shortfall = learning.best.as_ref().and_then(|best| trial.shortfall(best));
        if shortfall.is_none() {
            learning.best = Some(trial);
        }
        let is_stuck = shortfall.is_some() && !learning.best.iter().all(Trial::is_usable);
        if (!failures.is_empty() || is_stuck || lacks_gates)
            && learning.looks < limits::COMMAND_LOOKS
        {
            self.call_architect(failures, shortfall);
        } else {
            self.go_on_with_best();
        }
    }

    /// The failures that the Architect has not seen, and that another command might mend.
    fn worth_a_look(&self, trial: &Trial) -> Vec<CommandResult> {
        let (run, known) = (&*self.run, &self.run.settings.known);
        let is_unseen = |result: &CommandResult| {
            let is_seen = |mark| run.learning.seen.contains(mark) || known.seen.contains(mark);
            !marks(result).iter().all(is_seen)
        };
        let sets_up = run.may_change(CommandList::Setup) && !run.brief.setup.is_empty();
        let gates = trial.gates.iter().filter(|it| {
            if it.is_hook() || !run.may_change(CommandList::Gates) {
                it.tool_missing && sets_up
            } else if it.tool_missing {
                true
            } else if it.ran_no_test() || it.script_missing {
                known.has_tests && is_unseen(it)
            } else {
                !it.passed() && (!it.is_comparable() || is_unseen(it))
            }
        });
        // A final gate is given only a minute here, so running out of it is no failure.
        let final_gates = trial
            .final_gates
            .iter()
            .filter(|it| !it.passed() && !it.timed_out() && !it.script_missing && is_unseen(it));
        let all = trial.setup_failure.iter().chain(gates).chain(final_gates);
        all.filter(|it| !it.refused).cloned().collect()
    }

    fn call_architect(&mut self, failures: Vec<CommandResult>, fault: Option<String>) {
        let failing = failures.iter().map(|it| it.command.clone()).collect();
        self.record(TimelineEvent::FindingCommands { failing });
        let learning = &mut self.run.learning;
        learning.looks += 1;
        learning.seen.extend(failures.iter().flat_map(marks));
        let tries = Tries { count: 0, faults: Vec::from_iter(fault) };
        (learning.request, learning.why_kept) = (Some(CommandRequest { failures, tries }), None);
    }

    pub(super) fn found_commands(&mut self, FoundCommands { commands, reason }: FoundCommands) {
        let changed = |list| {
            let (before, after) = (self.run.brief.list(list).clone(), commands.list(list)?.clone());
            (self.run.may_change(list) && before != after).then_some(ListChange {
                list,
                before,
                after,
            })
        };
        let lists: Vec<_> = CommandList::ALL.into_iter().filter_map(changed).collect();
        let best = self.run.learning.best.as_ref();
        let faults: Vec<_> = lists.iter().flat_map(|it| fewer_tests::faults(it, best)).collect();
        if !faults.is_empty() {
            return self.send_commands_back(faults);
        }
        if lists.is_empty() {
            self.run.learning.why_kept = Some(reason.clone()).filter(|it| !it.is_empty());
            self.record(TimelineEvent::CommandsKept { reason });
            return self.stop_looking();
        }
        lists.iter().for_each(|it| self.set_list(it.list, &it.after));
        let change = CommandChange { lists, reason };
        self.run.learning.changes.push(change.clone());
        self.run.learning.request = None;
        self.record(TimelineEvent::CommandsChanged { change: change.clone() });
        if self.run.phase == Phase::Plan {
            self.propose();
        } else if !self.run.settings.auto_approve {
            let actions = [Action::Approve, Action::Replan, Action::Abort];
            self.ask(Subject::Baseline, Reason::CommandsChanged { change }, &actions);
        }
    }

    pub(super) fn send_commands_back(&mut self, faults: Vec<String>) {
        let Some(request) = &mut self.run.learning.request else { return };
        let was_last = request.tries.spend(faults.clone());
        self.record(TimelineEvent::CommandsSentBack { faults });
        if was_last {
            self.stop_looking();
        }
    }

    fn stop_looking(&mut self) {
        self.run.learning.request = None;
        // Commands that have not been tried yet may still turn out to need mending.
        if self.run.phase == Phase::Prepare || self.run.lacks_gates() {
            self.run.learning.looks = limits::COMMAND_LOOKS;
        }
        if self.run.phase == Phase::Plan { self.propose() } else { self.go_on_with_best() }
    }

    /// If `setup` failed in the best trial, it is run again, and then counts as the machine's failure.
    fn go_on_with_best(&mut self) {
        let Some(best) = self.run.learning.best.take() else { return };
        if self.run.learning.changes.len() > best.changes {
            self.take_back_changes(best.changes);
            self.record(TimelineEvent::CommandsTakenBack);
        }
        if best.setup_failure.is_some() {
            return;
        }
        let (run, all) = (&mut *self.run, best.gates.iter().chain(&best.final_gates));
        let shown = [&run.learning.seen[..], &run.settings.known.seen].concat();
        run.learning.seen = all.flat_map(marks).filter(|mark| shown.contains(mark)).collect();
        run.learning.have_worked = best.is_usable();
        if !best.final_gates.is_empty() {
            let quick = best.final_gates.into_iter().filter(CommandResult::passed);
            run.quick_gates = Some(quick.map(|result| result.command).collect());
        }
        let mut results = best.gates;
        if run.lacks_gates() {
            run.baseline = results;
            let reason = Reason::NoGates { why: run.learning.why_kept.clone() };
            let actions = [Action::Retry, Action::Approve, Action::Abort];
            return self.ask(Subject::Baseline, reason, &actions);
        }
        // The user is about to be asked, and the Architect may have found the remedy.
        let unguarded = results.iter_mut().filter(|it| it.tool_missing || !it.is_comparable());
        let first = unguarded.filter_map(|it| it.failure.as_mut()).next();
        if let Some((failure, why)) = first.zip(run.learning.why_kept.as_ref()) {
            *failure += &format!("; the Architect says: {why}");
        }
        self.prepared(results);
    }

    fn take_back_changes(&mut self, kept: usize) {
        for change in self.run.learning.changes.split_off(kept).iter().rev() {
            change.lists.iter().for_each(|it| self.set_list(it.list, &it.before));
        }
    }

    fn set_list(&mut self, list: CommandList, commands: &[String]) {
        let run = &mut *self.run;
        let old = std::mem::replace(run.brief.list_mut(list), commands.to_vec());
        if list != CommandList::Setup {
            let given = [CommandList::Gates, CommandList::FinalGates];
            let is_listed =
                |gate: &String| given.iter().any(|it| run.brief.list(*it).contains(gate));
            run.optional_gates.retain(|gate| !old.contains(gate) || is_listed(gate));
            let is_users = |gate: &&String| {
                given.iter().any(|it| *it != list && run.brief.list(*it).contains(gate))
            };
            let added: Vec<_> = commands.iter().filter(|gate| !is_users(gate)).cloned().collect();
            run.optional_gates.extend(added);
        }
        run.quick_gates = None;
    }

    /// The user does not want the Architect's last change.
    pub(super) fn refuse_commands(&mut self, advice: Option<String>) {
        self.take_back_changes(self.run.learning.changes.len().saturating_sub(1));
        let learning = &mut self.run.learning;
        learning.advice.extend(advice);
        learning.looks = 0;
        let tried = learning
            .best
            .iter()
            .flat_map(|best| best.setup_failure.iter().chain(&best.gates).chain(&best.final_gates));
        let failures = tried.filter(|it| !it.passed()).cloned().collect();
        self.call_architect(failures, Some("the user refused your change".into()));
    }

    /// With advice, the Architect gets another go.
    pub(super) fn retry_start(&mut self, advice: Option<String>) {
        let learning = &mut self.run.learning;
        if self.run.phase == Phase::Prepare {
            learning.is_retry = true;
            learning.looks = if advice.is_some() { 0 } else { learning.looks };
            learning.advice.extend(advice);
        }
    }

    /// Before a retry the user has committed something, or has changed the configured commands.
    pub(super) fn start_changed(&mut self, commit: String, configured: CommandChoice) {
        if commit != self.run.base {
            self.record(TimelineEvent::StartMoved { commit: commit.clone() });
            (self.run.base, self.run.tip) = (commit.clone(), commit);
        }
        let before = std::mem::replace(&mut self.run.settings.known.configured, configured.clone());
        let is_changed = |list: &CommandList| configured.list(*list) != before.list(*list);
        for list in CommandList::ALL.into_iter().filter(is_changed) {
            let Some(commands) = configured.list(list) else { continue };
            self.set_list(list, commands);
            self.run.learning.open.retain(|open| *open != list);
            self.record(TimelineEvent::CommandsConfigured { list });
        }
        let learning = &mut self.run.learning;
        (learning.looks, learning.best, learning.is_retry) = (0, None, false);
    }

    /// A list that the user has edited is theirs from then on.
    pub(super) fn hand_commands_to_user(&mut self, edited: &Brief) {
        let (learning, brief) = (&mut self.run.learning, &self.run.brief);
        learning.open.retain(|list| brief.list(*list) == edited.list(*list));
        (learning.request, learning.best) = (None, None);
        self.drop_jobs(|work| *work == Work::FindCommands);
    }
}

/// What tells a failure from others, whichever command shows it.
fn marks(result: &CommandResult) -> Vec<String> {
    match &result.tests {
        Some(tests) if result.is_comparable() && !tests.failed.is_empty() => tests.failed.clone(),
        _ => vec![format!("{}: {}", result.command, result.failure.as_deref().unwrap_or("passed"))],
    }
}
