//! What shows, without running them, that mended gates would test less than the ones before.

use crate::{CommandList, CommandResult, ListChange, Trial};

/// The options by which common runners leave tests out, or pass although some fail.
const NARROWING: [&str; 17] = [
    "--deselect",
    "--ignore",
    "--ignore-glob",
    "--collect-only",
    "--skip",
    "--no-run",
    "-skip",
    "-run",
    "-short",
    "--exclude-group",
    "--exclude-tag",
    "--exclude-regex",
    "--testPathIgnorePatterns",
    "--passWithNoTests",
    "-DskipTests",
    "-Dmaven.test.skip",
    "-Dmaven.test.failure.ignore",
];
const ALWAYS_PASSING: [&str; 7] = ["true", ":", "echo", "cat", "tee", "head", "tail"];

/// `trial` is what the earlier commands did, if they have been tried.
pub(crate) fn faults(change: &ListChange, trial: Option<&Trial>) -> Vec<String> {
    let ListChange { list, before, after } = change;
    let mut faults = Vec::new();
    if *list == CommandList::Setup {
        return faults;
    }
    let added = || after.iter().filter(|gate| !before.contains(gate));
    for gate in added().filter(|gate| cannot_fail(gate)) {
        faults.push(format!("`{gate}` passes whatever the tests do"));
    }
    let fewest = if trial.is_some() { before.len() } else { before.len().min(1) };
    if *list == CommandList::Gates && after.len() < fewest {
        faults.push("there are fewer gates than before; leave one that you cannot mend".into());
    }
    let Some(trial) = trial else { return faults };
    let has_worked = |result: &&CommandResult| result.passed() && !result.ran_no_test();
    for CommandResult { command, .. } in
        trial.gates.iter().chain(&trial.final_gates).filter(has_worked)
    {
        if before.contains(command) && !after.contains(command) {
            faults.push(format!("`{command}` passes, so it has to stay"));
        }
    }
    let is_new = |option: &&str| !before.iter().flat_map(|it| options(it)).any(|it| it == *option);
    for gate in added().filter(|_| *list == CommandList::Gates && !before.is_empty()) {
        let narrowing = options(gate).filter(|option| NARROWING.contains(option)).find(is_new);
        faults.extend(narrowing.map(|option| format!("`{option}` in `{gate}` leaves tests out")));
    }
    faults
}

fn options(command: &str) -> impl Iterator<Item = &str> {
    command.split_whitespace().filter_map(|word| word.split('=').next())
}

/// A shell line ends as its last command does, unless that runs only after `&&`.
fn cannot_fail(gate: &str) -> bool {
    let last = gate.trim_end_matches([';', ' ', '\n']).rsplit([';', '|', '\n']).next();
    let step_passes = |step: &str| match step.split_whitespace().collect::<Vec<_>>()[..] {
        ["exit", code] => code == "0",
        [program, ..] => ALWAYS_PASSING.contains(&program),
        [] => true,
    };
    last.unwrap_or_default().split("&&").all(step_passes)
}
