//! Exit 0 is true, and nothing of the user's is lost, however careless the agent or busy the user.

mod busy_user;
mod fresh_clone;
mod survival;
mod users_branch;
mod users_words;

use ap_testkit::{Running, Stage};

use crate::support::gated;

/// A run in which `a` and `b` have landed, and `c` waits at `hold c`.
fn two_landed(ap: &Stage, flags: &[&str]) -> Running {
    ap.implementer("c", "hold c; as_usual");
    let run = ap.spawn_plan(&gated("a b:a c:b", "test ! -e poison -o ! -e c.txt"), flags);
    ap.wait_for_hold("c");
    ap.wait_for_task("b", "completed");
    run
}

/// Whether some ref leads to a file with exactly this line in it.
fn is_reachable(ap: &Stage, line: &str) -> bool {
    let blob = ap.sh(&format!("echo '{line}' | git hash-object --stdin"));
    ap.git(&["rev-list", "--all", "--objects"]).contains(&blob)
}
