//! What a project's own files say about how it is installed, tested and linted.

mod cargo;
mod coverage;
mod files;
mod go;
mod make;
mod manifests;
mod missing;
mod narrow;
mod node;
mod python;
mod setup;
#[cfg(test)]
mod tests;

pub use coverage::{Tests, guides, tests};
use files::Place;
pub use files::{Files, Folder};
pub use manifests::fingerprint;
pub use missing::{lacks_its_script, missing_tool};
pub use narrow::only_these_tests;
pub use setup::has_manifest;

use ap_files::text::quoted;

/// Names of the folders, at any depth, that hold installed dependencies and build caches. They
/// cannot stand in for a source file, so a clean reset keeps them if git ignores them.
pub const CACHE_FOLDERS: &[&str] = &[
    "target",
    "node_modules",
    ".yarn",
    ".pnpm-store",
    ".turbo",
    ".parcel-cache",
    ".venv",
    "venv",
    ".tox",
    ".nox",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".gradle",
];

/// Shell commands, to be run in the project's folder with `.venv/bin` on PATH.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Commands {
    pub setup: Vec<String>,
    pub gates: Vec<String>,
    pub final_gates: Vec<String>,
}

impl Commands {
    fn extend(&mut self, other: Commands, prefix: &str) {
        let prefixed = |list: Vec<String>| list.into_iter().map(|line| format!("{prefix}{line}"));
        self.setup.extend(prefixed(other.setup));
        self.gates.extend(prefixed(other.gates));
        self.final_gates.extend(prefixed(other.final_gates));
    }
}

/// The commands of the project in `folder` of a repository, which is `""` for its root.
pub fn commands(files: &dyn Files, folder: &str) -> Commands {
    let place = Place::new(files, folder);
    let mut found = of_languages(&place);
    let make = make::commands(&place);
    if found == Commands::default() {
        found = of_parts(&place);
        // A Makefile above `backend/` and `frontend/` is how their authors test the whole.
        if !make.gates.is_empty() {
            found.gates.clear();
        }
    }
    if found.gates.is_empty() {
        found.gates = make.gates;
    }
    if found.final_gates.is_empty() {
        found.final_gates = make.final_gates;
    }
    found
}

fn of_languages(place: &Place) -> Commands {
    let mut found = Commands::default();
    for detect in [cargo::commands, node::commands, python::commands, go::commands] {
        found.extend(detect(place).unwrap_or_default(), "");
    }
    found
}

/// A project with no manifest of its own may consist of folders that each have one.
fn of_parts(place: &Place) -> Commands {
    const NOT_PARTS: [&str; 8] =
        ["doc", "docs", "example", "examples", "fixtures", "test", "tests", "vendor"];
    let mut found = Commands::default();
    for part in place.children().iter().filter(|part| manifests::in_place(part)) {
        if NOT_PARTS.contains(&part.name()) {
            continue;
        }
        let mut prefix = part.cd_from(place);
        if python::is_project(part) {
            prefix.push_str(r#"PATH="$PWD/.venv/bin:$PATH" && "#);
        }
        found.extend(of_languages(part), &prefix);
    }
    found
}
