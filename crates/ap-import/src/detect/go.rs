//! Go projects.

use super::{Commands, Place, manifests};

pub fn commands(place: &Place) -> Option<Commands> {
    let mut modules = manifests::go_modules(place);
    if modules.is_empty() {
        modules.push(place.has("go.mod").then(|| place.clone())?);
    }
    let vetted = place.ci_lines().iter().any(|line| line.contains("go vet"));
    let mut found = Commands::default();
    for module in &modules {
        found.extend(of_module(module, vetted), &module.cd_from(place));
    }
    Some(found)
}

fn of_module(module: &Place, vetted: bool) -> Commands {
    let linted = module.ancestors().any(|place| place.has_prefix(".golangci."));
    let only_if = |wanted: bool, command: &str| wanted.then(|| command.to_string());
    let lint = [only_if(vetted, "go vet ./..."), only_if(linted, "golangci-lint run")];
    Commands {
        setup: only_if(!module.has("vendor"), "go mod download").into_iter().collect(),
        gates: vec!["go test ./...".into()],
        final_gates: lint.into_iter().flatten().collect(),
    }
}
