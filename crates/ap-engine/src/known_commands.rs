//! The commands that a new run begins with: the user's, the team's, remembered or detected.

use ap_core::{CommandChoice, CommandList, KnownCommands, Settings};
use ap_import::{CommitFiles, detect};
use ap_store::config::Config;
use ap_store::{Project, Result};

/// `folder` is the project's within the repository.
pub(crate) fn fill_in(
    settings: &mut Settings,
    project: &Project,
    config: &Config,
    files: &CommitFiles,
    folder: &str,
) -> Result<()> {
    let found = detect::commands(files, folder);
    let tests = detect::tests(files.below(folder), &found.gates);
    let some = |commands: Vec<String>| Some(commands).filter(|commands| !commands.is_empty());
    let detected = CommandChoice {
        setup: some(found.setup),
        gates: some(found.gates),
        final_gates: some(found.final_gates),
    };
    let basis = ap_files::digest::of([format!("{detected:?} {:?}", tests.missed)]);
    let remembered = project.remembered_commands().filter(|it| it.basis == basis);
    let remembered = remembered.unwrap_or_default();
    let team = project.team_commands()?;
    let is_from_team =
        |list: &CommandList| settings.chosen.list(*list).is_none() && team.list(*list).is_some();
    let are_remembered = remembered.commands.gates.is_some();
    settings.known = KnownCommands {
        has_tests: tests.exist,
        misses_tests: !tests.missed.is_empty() && !are_remembered,
        are_remembered,
        seen: remembered.old_failures,
        basis,
        configured: config.commands().or(&team),
        from_team: CommandList::ALL.into_iter().filter(is_from_team).collect(),
    };
    settings.chosen = settings.chosen.or(&team);
    settings.detected = remembered.commands.or(&detected);
    Ok(())
}
