//! Reading a run's results and taking them somewhere.

mod completions;
mod diff;
mod logs;
mod merge;
pub mod pr;
mod report;
mod skills_install;

use ap_testkit::{CommandOutput, Running, Stage};

use crate::support::{plan, repo};

/// A completed run of [`plan`].
fn completed(graph: &str) -> Stage {
    let ap = repo();
    ap.run_plan(&plan(graph), &[]).exits(0);
    ap
}

/// A run whose task `a` has landed, and whose task `b` waits at `hold b`.
fn halfway(ap: &Stage) -> Running {
    ap.implementer("b", "hold b; as_usual");
    let run = ap.spawn_plan(&plan("a b:a"), &[]);
    ap.wait_for_hold("b");
    ap.wait_for_task("a", "completed");
    run
}

/// Runs `ap ARGS` on a terminal, with `typed` as its input.
fn on_terminal(ap: &Stage, args: &str, typed: &str) -> CommandOutput {
    if !ap.bin().join("script").exists() {
        ap.link_program("script");
    }
    let line = format!("TERM=xterm '{}' {args}", env!("CARGO_BIN_EXE_ap"));
    let script = match std::env::consts::OS {
        "macos" => r#"printf %s "$2" | script -q /dev/null sh -c "$1""#,
        _ => r#"printf %s "$2" | script -qec "$1" /dev/null"#,
    };
    let mut command = ap.command("sh");
    ap.start(command.env_remove("NO_COLOR").args(["-c", script, "sh", &line, typed])).wait()
}
