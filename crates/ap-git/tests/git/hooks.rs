//! The user's hooks: never run here, and ready for the caller to run.

use ap_git::HookCommand;
use ap_testkit::Scratch;

use crate::fixture::Fixture;

/// Each hook's name, whether it passed, and its output.
fn run_hooks(f: &Fixture, script: &str) -> Vec<(&'static str, bool, String)> {
    let snapshot = f.attempt(&f.start, script);
    let run = |hook: HookCommand| {
        let mut command = f.command(hook.program);
        let output = command.args(hook.args).envs(hook.env).current_dir(hook.folder).output();
        let output = output.unwrap();
        (hook.name, output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    f.workspace.prepare_hooks(&snapshot, "Add x").unwrap().into_iter().map(run).collect()
}

#[test]
fn no_hook_runs_on_the_way_to_the_users_checkout() {
    let f = Fixture::new();
    let hooks = "reference-transaction post-index-change post-checkout post-merge pre-commit \
                 commit-msg pre-merge-commit pre-push fsmonitor";
    f.sh("git init -q --bare ../remote; git remote add origin ../remote");
    for name in hooks.split_whitespace() {
        f.script(format!(".git/hooks/{name}"), "touch \"$HOME/ran\"");
    }
    f.sh("git config core.fsmonitor \"$PWD/.git/hooks/fsmonitor\"");

    f.repo.is_dirty().unwrap();
    let branch = f.branch();
    branch.land(&f.start, &f.task(&f.start, "touch x")).unwrap();
    branch.push().unwrap();
    branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap();
    assert!(!f.home().join("ran").exists());
}

#[test]
fn hooks_see_the_change_staged_and_may_edit_the_message() {
    let f = Fixture::new();
    assert_eq!(run_hooks(&f, "touch x"), []);
    f.script(".git/hooks/pre-commit", "git status --porcelain; exit 1");
    f.write(".git/hooks/commit-msg", "cat \"$1\"; printf '\\nChange-Id: 1\\n' >>\"$1\"");
    assert_eq!(f.repo.hooks().unwrap().len(), 1);
    f.sh("chmod +x .git/hooks/commit-msg");

    let results = run_hooks(&f, "touch x; rm a.txt; git add -A; git commit -qm Mine; rm -rf .git");

    let staged = "D  a.txt\nA  x\n".to_owned();
    assert_eq!(results, [("pre-commit", false, staged), ("commit-msg", true, "Add x\n".into())]);
    assert_eq!(f.workspace.message_after_hooks().unwrap().unwrap(), "Add x\n\nChange-Id: 1\n");
    f.agent("ln -sf \"$HOME/.gitconfig\" .git/COMMIT_EDITMSG");
    assert_eq!(f.workspace.message_after_hooks().unwrap(), None);
}

#[test]
fn a_hooks_path_outside_the_project_is_found() {
    for setting in ["'~/hooks'", "\"$HOME/hooks\"", "../home/hooks"] {
        let scratch = Scratch::repo();
        scratch.script(scratch.home().join("hooks/pre-commit"), "echo mine");
        scratch.script(".git/hooks/commit-msg", "exit 1");
        scratch.sh(&format!("git config --global core.hooksPath {setting}"));
        let results = run_hooks(&Fixture::of(scratch, ""), "touch x");
        assert_eq!(results, [("pre-commit", true, "mine\n".into())], "{setting}");
    }
}

#[test]
fn generated_hooks_run_from_the_workspace_and_are_renewed() {
    let scratch = Scratch::repo_with(&[(".husky/pre-commit", "ls \"$(dirname \"$0\")/..\"")]);
    scratch.write(".husky/_/.gitignore", "*");
    scratch.write(".husky/_/h", "sh -e \"$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\")\"");
    scratch.script(".husky/_/pre-commit", ". \"$(dirname \"$0\")/h\"");
    scratch.git(&["config", "core.hooksPath", ".husky/_"]);
    let f = Fixture::of(scratch, "");

    assert_eq!(run_hooks(&f, "touch x"), [("pre-commit", true, "x\n".into())]);
    assert_eq!(run_hooks(&f, "touch y; : >.husky/_/h"), [("pre-commit", true, "y\n".into())]);
    assert_eq!(f.changed_by("true"), [""; 0]);
}

#[test]
fn deleting_a_tracked_hook_does_not_get_past_it() {
    let scratch = Scratch::repo();
    scratch.script("hooks/pre-commit", "exit 1");
    scratch.commit("Add a hook");
    scratch.git(&["config", "core.hooksPath", "hooks"]);
    let results = run_hooks(&Fixture::of(scratch, ""), "rm hooks/pre-commit");
    assert_eq!(results, [("pre-commit", false, String::new())]);
}
