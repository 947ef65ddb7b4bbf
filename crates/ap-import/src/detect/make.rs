//! Projects that are tested through a Makefile.

use super::{Commands, Place};

/// In the order in which `make` looks for them.
pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub fn commands(place: &Place) -> Commands {
    let name = MAKEFILES.into_iter().find(|name| place.has(name));
    let text = name.map(|name| place.text(name)).unwrap_or_default();
    let targets: Vec<&str> =
        text.lines().filter_map(rule).flat_map(str::split_whitespace).collect();
    let first_of = |wanted: &[&str]| {
        wanted.iter().find(|name| targets.contains(name)).map(|name| format!("make {name}"))
    };
    let lint = [first_of(&["lint"]), first_of(&["typecheck", "type-check"])];
    Commands {
        setup: Vec::new(),
        gates: first_of(&["test", "tests", "check"]).into_iter().collect(),
        final_gates: lint.into_iter().flatten().collect(),
    }
}

/// The targets of a line that is a rule, and not a recipe, a comment or an assignment.
fn rule(line: &str) -> Option<&str> {
    let (targets, rest) = line.split_once(':')?;
    let assigns = rest.trim_start_matches(':').starts_with('=');
    (!assigns && !targets.contains(['=', '#', '(']) && !line.starts_with('\t')).then_some(targets)
}
