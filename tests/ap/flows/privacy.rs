//! The user's own files stay out of every job's sight, and their secrets out of every commit.

use ap_testkit::{Scratch, Stage};

use crate::support::{assert_has, assert_lacks, gated, on, plan};

const OWN: &str = "plum-Otter-91x";
const NEXT_DOOR: &str = "quince-Heron-27y";

/// A checkout with an ignored `.env`, and a project next door that has one too.
fn checkout() -> Stage {
    let ap = on(Scratch::repo_with(&[("README.md", "public\n"), (".gitignore", ".env\nlocal/\n")]));
    ap.write(".env", format!("DB_PASSWORD={OWN}\n"));
    ap.write("../blog/.env", format!("API_TOKEN={NEXT_DOOR}\n"));
    ap
}

/// A command that appends what it can read of `files`, given from the checkout, to `control/seen`.
fn reads(ap: &Stage, files: &str) -> String {
    format!("(cd {:?}; cat {files} >>{:?}; true)", ap.project(), ap.control().join("seen"))
}

fn seen(ap: &Stage) -> String {
    ap.read(ap.control().join("seen"))
}

#[test]
fn no_job_reads_the_users_own_files_or_the_secrets_next_door() {
    let ap = checkout();
    ap.sh("git init -q ../blog; git remote add origin https://me:h7Gk29dLq0z@git.acme.io/shop");
    let others = "local/keys.json draft.txt ../blog/api/.env.local ../home/.codex/auth.json \
                  ../home/.ap/workspaces/other/1/.env";
    others.split(' ').for_each(|file| ap.write(file, "private\n"));
    ap.write("README.md", "an edit that is not committed\n");
    ap.write("../blog/library.js", "open\n");
    let look =
        reads(&ap, &format!(".env ../blog/.env README.md .git/config {others} ../blog/*.js"));

    ap.run_plan(&gated("a", &look), &[]).exits(0);

    assert!(seen(&ap).lines().all(|line| line == "open") && !seen(&ap).is_empty(), "{}", seen(&ap));
}

#[test]
fn an_agent_has_its_copy_and_the_history_but_not_a_file_made_while_it_works() {
    let ap = checkout();
    ap.write(".ap/config.toml", "copy = ['.env']");
    let look = reads(&ap, ".env $PWD/later.txt ../blog/.env");
    let own = "{ cat .env; git show HEAD:README.md; } >>$CONTROL/seen";
    ap.implementer("a", &format!("hold started; {look}; {own}; work"));

    let run = ap.spawn_plan(&plan("a"), &[]);
    ap.wait_for_hold("started");
    ap.write("later.txt", "private\n");
    ap.release("started");
    run.wait().exits(0);

    assert_eq!(seen(&ap), format!("DB_PASSWORD={OWN}\npublic\n"));
    assert_has(&ap.sh("cat .ap/logs/tasks/a/*-implement.log"), "add it to `copy`");
}

#[test]
fn their_values_reach_no_file_message_or_report_even_without_confinement() {
    let ap = checkout();
    ap.configure("sandbox.enabled = false\nlimits.attempts = 4");
    ap.implementer(
        "a",
        &format!(
            "case $CALL in
               1) echo {OWN} >a.txt;; 2) echo {NEXT_DOOR} >a.txt;;
               3) printf app:{OWN} | base64 >a.txt;; *) work;;
             esac; finish 'It logs in with {OWN} and {NEXT_DOOR}.'"
        ),
    );

    ap.run_plan(&plan("a"), &[]).exits(0).never_says(OWN);

    assert_eq!(ap.task("a")["attempts"], 4);
    let shown = ap.git(&["log", "-p", "ap/story"]) + &ap.ap(&["report"]).exits(0).stdout;
    [OWN, NEXT_DOOR].iter().for_each(|secret| assert_lacks(&shown, secret));
}

#[test]
fn a_value_that_the_repository_holds_already_is_no_secret() {
    let ap = checkout();
    ap.write("compose.yml", format!("password: {OWN}\n"));
    ap.commit("Add a development database");
    ap.implementer("a", &format!("echo {OWN} >a.txt"));

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!(ap.on_branch("a.txt"), OWN);
}

#[test]
fn an_agent_and_a_hook_that_live_in_the_checkout_still_run() {
    let ap = checkout();
    let agent = ap.script("local/agent", "echo own >a.txt");
    let tool = ap.script("node_modules/tool/run", &format!("echo ran >{:?}/seen", ap.control()));
    ap.script("scripts/pre-commit", &format!("exec {tool:?}"));
    ap.sh("mkdir -p .git/hooks; ln -s ../../scripts/pre-commit .git/hooks/pre-commit");
    ap.configure(&format!(
        "roles.implementer = 'own'\n[agents.own]\nkind = 'command'\ncommand = ['sh', {agent:?}]"
    ));

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!((ap.on_branch("a.txt"), seen(&ap)), ("own".into(), "ran\n".into()));
}
