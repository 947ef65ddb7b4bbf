//! The project's commands between runs: those that last worked here, and those that its team shares.

use std::path::PathBuf;

use ap_core::{CommandChoice, CommandList, Run};
use serde::{Deserialize, Serialize};

use crate::stored::{self, Stored};
use crate::{Project, Result, config};

/// It lies beside `.ap/` and not in it, because git cannot add a file from there.
pub const TEAM_FILE: &str = "ap-commands.toml";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RememberedCommands {
    /// What was detected when they worked, as a digest.
    pub basis: String,
    pub commands: CommandChoice,
    /// The failures that the Architect has looked at and left.
    pub old_failures: Vec<String>,
}

impl Stored for RememberedCommands {}

impl Project {
    /// A file that cannot be read counts as none, since the next run learns the commands again.
    pub fn remembered_commands(&self) -> Option<RememberedCommands> {
        stored::read(&self.remembered_path(), String::new).ok()?
    }

    /// Keeps the run's commands for the next one, if they have worked.
    pub fn remember_commands(&self, run: &Run) -> Result<()> {
        let Some(learned) = run.learned_commands() else { return Ok(()) };
        let basis = run.settings.known.basis.clone();
        let earlier = self.remembered_commands().filter(|it| it.basis == basis).unwrap_or_default();
        let commands = learned.or(&earlier.commands);
        let now = RememberedCommands { basis, commands, old_failures: run.learning.seen.clone() };
        if now == earlier { Ok(()) } else { stored::write_lightly(&self.remembered_path(), &now) }
    }

    pub fn team_commands(&self) -> Result<CommandChoice> {
        Ok(config::load_commands(&self.root().join(TEAM_FILE))?)
    }

    fn remembered_path(&self) -> PathBuf {
        self.dir().join("commands.json")
    }
}

/// The run's commands as the text of a [`TEAM_FILE`].
pub fn team_file(run: &Run) -> String {
    let line = |command: &String| format!("    {},\n", toml::Value::from(command.as_str()));
    let table = |list: CommandList| match &run.brief.list(list)[..] {
        [] => format!("{} = []\n", list.name()),
        commands => {
            format!("{} = [\n{}]\n", list.name(), commands.iter().map(line).collect::<String>())
        }
    };
    let lists = CommandList::ALL.map(table).concat();
    format!("# How ap sets this project up, tests it and lints it.\n{lists}")
}
