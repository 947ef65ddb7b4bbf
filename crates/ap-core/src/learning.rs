//! What a run finds out about the project's commands before any Implementer starts.

use serde::{Deserialize, Serialize};

use crate::{Brief, CommandChoice, CommandResult, Run, Tries, is_default};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandList {
    Setup,
    Gates,
    FinalGates,
}

/// What was known of the project's commands when the run began.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownCommands {
    pub has_tests: bool,
    /// Some of the project's tests are of a kind that no detected gate runs.
    pub misses_tests: bool,
    /// The settings' `detected` commands are those that worked in an earlier run.
    pub are_remembered: bool,
    /// The [`Learning::seen`] of that run.
    pub seen: Vec<String>,
    /// A digest of what was detected. Remembered commands are dropped when it changes.
    pub basis: String,
    /// What the configuration and the team's file said, so that a retry can tell what has changed.
    pub configured: CommandChoice,
    /// The lists that came from the team's file. Their old failures are not the run's to mend.
    pub from_team: Vec<CommandList>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learning {
    /// The lists that `ap` or the Architect chose. The others are the user's, and never change.
    pub open: Vec<CommandList>,
    /// How often the Architect has been called.
    pub looks: u32,
    /// The call that it has yet to answer.
    pub request: Option<CommandRequest>,
    /// The failures that it has been shown, each of which is worth only one look.
    pub seen: Vec<String>,
    /// What the user has said about the commands.
    pub advice: Vec<String>,
    pub changes: Vec<CommandChange>,
    /// The trial to fall back on if a change turns out worse.
    pub best: Option<Trial>,
    /// Why the Architect left the commands as they were.
    pub why_kept: Option<String>,
    /// The user has asked for another try, and may have mended something meanwhile.
    pub is_retry: bool,
    /// The commands got through the starting commit, old failures apart.
    pub have_worked: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandRequest {
    /// Empty if the trouble is that too few tests are run.
    pub failures: Vec<CommandResult>,
    pub tries: Tries,
}

/// The Architect's answer. A list that it leaves out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct FoundCommands {
    #[serde(flatten)]
    pub commands: CommandChoice,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandChange {
    pub lists: Vec<ListChange>,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListChange {
    pub list: CommandList,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// What one set of commands did on the starting commit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    /// How many of [`Learning::changes`] had been made.
    pub changes: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub setup_failure: Option<CommandResult>,
    /// The hooks' results are among these.
    pub gates: Vec<CommandResult>,
    pub final_gates: Vec<CommandResult>,
}

impl CommandList {
    pub const ALL: [Self; 3] = [Self::Setup, Self::Gates, Self::FinalGates];

    /// Its key in a plan and in the configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Gates => "gates",
            Self::FinalGates => "final_gates",
        }
    }
}

impl Brief {
    pub fn list(&self, list: CommandList) -> &Vec<String> {
        [&self.setup, &self.gates, &self.final_gates][list as usize]
    }

    pub(crate) fn list_mut(&mut self, list: CommandList) -> &mut Vec<String> {
        match list {
            CommandList::Setup => &mut self.setup,
            CommandList::Gates => &mut self.gates,
            CommandList::FinalGates => &mut self.final_gates,
        }
    }
}

impl CommandChoice {
    pub fn from_fn(each: impl Fn(CommandList) -> Option<Vec<String>>) -> Self {
        let [setup, gates, final_gates] = CommandList::ALL.map(each);
        Self { setup, gates, final_gates }
    }

    pub fn list(&self, list: CommandList) -> Option<&Vec<String>> {
        [&self.setup, &self.gates, &self.final_gates][list as usize].as_ref()
    }

    /// These lists, and for those that are not given the ones of `fallback`.
    pub fn or(&self, fallback: &Self) -> Self {
        Self::from_fn(|list| self.list(list).or(fallback.list(list)).cloned())
    }
}

impl Trial {
    /// Whether tasks could be built on it without a question.
    pub(crate) fn is_usable(&self) -> bool {
        let guards = |it: &CommandResult| it.passed() || (it.is_comparable() && !it.tool_missing);
        self.setup_failure.is_none() && self.gates.iter().filter(|it| !it.is_hook()).all(guards)
    }

    /// How it falls behind `earlier`, if it does.
    pub(crate) fn shortfall(&self, earlier: &Self) -> Option<String> {
        let counts = |trial: &Self| {
            let in_gates = tests_run(&trial.gates);
            [in_gates, in_gates + tests_run(&trial.final_gates)]
        };
        let mut pairs = counts(self).into_iter().zip(counts(earlier));
        match pairs.find(|(now, before)| now < before) {
            Some((now, before)) => Some(format!(
                "the earlier commands ran {before} tests, and the output of these shows {now}"
            )),
            None => (earlier.is_usable() && !earlier.gates.is_empty() && !self.is_usable())
                .then(|| "the earlier commands got through their tests, and these do not".into()),
        }
    }
}

fn tests_run(results: &[CommandResult]) -> u64 {
    let own = results.iter().filter(|result| !result.is_hook());
    own.filter_map(|result| result.tests.as_ref()?.ran()).sum()
}

impl Run {
    pub(crate) fn may_change(&self, list: CommandList) -> bool {
        self.learning.open.contains(&list) && !self.settings.new_project
    }

    /// The project has tests, nothing runs them, and the user has not asked for that.
    pub(crate) fn lacks_gates(&self) -> bool {
        self.settings.known.has_tests
            && self.brief.gates.is_empty()
            && self.may_change(CommandList::Gates)
    }

    /// The lists that are worth remembering for the next run, once they have worked.
    pub fn learned_commands(&self) -> Option<CommandChoice> {
        let learned = |list| self.may_change(list).then(|| self.brief.list(list).clone());
        let is_news = self.learning.have_worked && !self.brief.gates.is_empty();
        Some(CommandChoice::from_fn(learned)).filter(|it| is_news && !is_default(it))
    }
}
