//! Disk use: the bounds that hold by themselves, and `ap clean`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use ap_testkit::{Scratch, Stage, wait_until};

use crate::support::*;
use crate::waking::{ap_in, beside, crash_in};

fn workspace_of(stage: &Stage, task: &str) -> PathBuf {
    stage.calls_to("implementer", task)[0].folder.clone()
}

fn attempts(stage: &Stage) -> Vec<String> {
    let refs = stage.git(&["for-each-ref", "--format=%(refname)", "refs/ap/*/attempts/*"]);
    refs.lines().map(Into::into).collect()
}

fn bytes_in(stage: &Stage, folders: &str) -> usize {
    stage.sh(&format!("find {folders} -type f -exec cat {{}} + | wc -c")).trim().parse().unwrap()
}

fn with_secret() -> Stage {
    let stage = on(Scratch::repo_with(&[(".gitignore", ".env\n")]));
    stage.configure("copy = ['.env']").write(".env", "PASSWORD=correct-horse-battery\n");
    stage
}

fn secrets_in_workspaces(stage: &Stage) -> String {
    stage.sh("find ~/.ap/workspaces -name .env")
}

#[test]
fn unlanded_work_is_pinned_first_and_the_run_goes_on_with_it() {
    let stage = repo();
    crash_in(&stage, stage.project(), "a");
    let workspace = workspace_of(&stage, "a");
    // The killed runner's agent takes a moment to go.
    wait_until("it is idle", || stage.ap(&["clean", "--dry-run"]).stdout.contains("is pinned as"));
    assert!(workspace.exists() && attempts(&stage).is_empty());

    let cleaned = stage.ap(&["clean", "--attempts"]).exits(0).says("their run is not finished");
    let [pin] = &attempts(&stage)[..] else { panic!("{}", cleaned.text()) };
    cleaned.says(pin);
    assert!(!workspace.exists());

    stage.implementer("a", "test -e a.txt && finish 'It was there'");
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.git(&["show", &format!("{pin}:a.txt")]), stage.on_branch("a.txt"));
}

#[test]
fn a_busy_workspace_stays_and_attempts_go_only_when_asked() {
    let stage = repo();
    stage.implementer("a", "work; hold a; finish Done");
    let runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_hold("a");
    stage.ap(&["clean"]).exits(0).says("a run is using it").says("Nothing to free");
    stage.ap(&["clean", "--forget", "."]).exits(2).says("kill");
    stage.release("a");
    runner.wait().exits(0);

    stage.ap(&["clean"]).exits(0).says("Freed").says("only `ap clean --attempts` drops them");
    assert!(!workspace_of(&stage, "a").exists());
    assert_eq!(attempts(&stage).len(), 1);
    stage.ap(&["clean", "--attempts"]).exits(0);
    assert!(attempts(&stage).is_empty());
    assert_eq!(stage.landed(), ["a"]);
}

#[test]
fn no_link_is_followed() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    let outside = stage.root().join("outside");
    let precious = ["logs/big.log", "1/.ap-git/index", "1.lock"].map(|name| outside.join(name));
    precious.iter().for_each(|file| stage.write(file, "precious\n".repeat(1000)));
    let workspace = workspace_of(&stage, "a");
    let pool = workspace.ancestors().nth(2).unwrap();
    fs::create_dir_all(stage.path(".ap/history/2")).unwrap();
    let inside =
        [".ap/history/1", ".ap/history/2/logs", ".ap/logs/run-link"].map(|it| stage.path(it));
    for link in inside.into_iter().chain([workspace.join("link"), pool.with_file_name("other")]) {
        symlink(&outside, link).unwrap();
    }
    symlink(outside.join("1"), pool.join("99")).unwrap();

    stage.ap(&["clean", "--all", "--attempts"]).exits(0).says("it is a link");
    assert!(!workspace.exists());
    stage.configure("limits.max_log_mb = 0").run_plan(&plan("b"), &[]).exits(0);
    assert!(precious.iter().all(|file| stage.read(file).len() == 9000));
    assert_eq!(fs::read_dir(outside.join("1")).unwrap().count(), 1);
}

#[test]
fn logs_stay_bounded_over_many_runs_and_clean_frees_the_rest() {
    const MB: usize = 1 << 20;
    let stage = codebase();
    stage.configure("limits.max_log_mb = 1");
    let noisy = "printf '%0999d\\n' $(seq 400)";
    for tasks in ["a b:a", "c", "d"] {
        stage.run_plan(&gated(tasks, noisy), &[]).exits(0);
        assert!((MB / 2..=MB).contains(&bytes_in(&stage, ".ap/logs")));
    }
    assert!((1..=MB).contains(&bytes_in(&stage, ".ap/history/*/logs")));
    assert_has(&stage.sh("find .ap -name '*.log' -size -2 -exec cat {} +"), "limits.max_log_mb");

    stage
        .ap(&["clean"])
        .exits(0)
        .says("logs of earlier runs (1)")
        .says("they are the latest run's");
    assert_eq!(stage.sh("find .ap/history -name logs"), "");
    assert_eq!(stage.sh("ls .ap/history/*/state.json").lines().count(), 2);
}

#[test]
fn copied_secrets_leave_the_workspaces_when_the_run_ends() {
    let stage = with_secret();
    for task in ["a", "b"] {
        stage.run_plan(&gated(task, "test -e .env"), &[]).exits(0);
        assert_eq!(secrets_in_workspaces(&stage), "");
    }
}

#[test]
fn a_project_that_is_gone_leaves_only_its_unlanded_work() {
    let stage = with_secret();
    let [done, crashed] = ["done", "crashed"].map(|name| beside(&stage, name));
    for folder in [&done, &crashed] {
        stage.write(folder.join(".env"), stage.read(".env"));
    }
    ap_in(&stage, &done, &["setup", "-y", "--plan", &stage.plan_file(&plan("a"))]).exits(0);
    crash_in(&stage, &crashed, "b");
    assert_ne!(secrets_in_workspaces(&stage), "");
    for folder in [done, crashed] {
        fs::remove_dir_all(folder).unwrap();
    }

    wait_until("the secrets are gone", || {
        stage.ap(&["tick", "--all"]).exits(0);
        secrets_in_workspaces(&stage).is_empty()
    });
    assert!(!workspace_of(&stage, "a").exists());
    stage.ap(&["clean", "--all"]).exits(0).says("it holds unlanded work");
    assert!(workspace_of(&stage, "b").join("b.txt").exists());
    stage.ap(&["clean", "--attempts"]).exits(0);
    assert_eq!(stage.sh("ls ~/.ap/workspaces"), "");
}
