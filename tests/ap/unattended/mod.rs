//! Runs that nobody watches: crashes, limits, timeouts and real repositories.

mod accounts;
mod bare_environment;
mod crashes;
mod hooks;
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "the soak uses the rest"))]
mod processes;
mod runaways;
mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod state_file;
mod stated_limits;
mod timeouts;
mod usage_limits;
mod workspaces;

use ap_testkit::Stage;

#[track_caller]
fn assert_each_landed_once_at_first_attempt(stage: &Stage) {
    let status = stage.status();
    let mut ids = Vec::new();
    for task in status["tasks"].as_array().unwrap() {
        assert!(task["status"] == "completed" && task["attempts"] == 1, "{task}");
        ids.push(task["id"].as_str().unwrap());
    }
    let mut landed = stage.landed();
    landed.sort();
    assert_eq!(landed, ids);
    let files = stage.branch_files();
    assert!(ids.iter().all(|id| files.contains(&format!("{id}.txt"))), "{files:?}");
}
