//! Rust projects.

use super::{Commands, Place};

pub fn commands(place: &Place) -> Option<Commands> {
    let manifest = place.has("Cargo.toml").then(|| place.manifest("Cargo.toml"))?;
    let scope = if manifest["workspace"].is_object() { " --workspace" } else { "" };
    let ci = place.ci_lines();
    let configured = |names: [&str; 2]| place.ancestors().any(|place| place.has_any(&names));

    let mut final_gates = Vec::new();
    if configured(["rustfmt.toml", ".rustfmt.toml"]) || ci.iter().any(|l| l.contains("cargo fmt")) {
        let all = if scope.is_empty() { "" } else { " --all" };
        final_gates.push(format!("cargo fmt{all} --check"));
    }
    let in_ci = ci.iter().find(|line| line.contains("cargo clippy"));
    let lints = [&manifest["lints"], &manifest["workspace"]["lints"]];
    if in_ci.is_some()
        || configured(["clippy.toml", ".clippy.toml"])
        || lints.iter().any(|lints| lints["clippy"].is_object())
    {
        let strict = in_ci.is_some_and(|line| line.contains("warnings"));
        let deny = if strict { " -- -D warnings" } else { "" };
        final_gates.push(format!("cargo clippy{scope} --all-targets{deny}"));
    }
    Some(Commands {
        setup: vec!["cargo fetch".into()],
        gates: vec![format!("cargo test{scope}")],
        final_gates,
    })
}
