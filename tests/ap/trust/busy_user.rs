//! Random careless agents against a random busy user, on real git. For a long round:
//!
//! ```text
//! AP_ROUNDS=500 cargo test --test ap busy_user
//! ```
//!
//! `AP_SEED=17` plays that one round. The user acts while an agent or a gate is held, and one job
//! runs at a time, so a seed always plays the same way.

use ap_testkit::{Scratch, Stage, wait_until};
use fastrand::Rng;
use serde_json::json;

use crate::support::*;

const TASKS: [&str; 3] = ["a", "b", "c"];

/// Formats each test, runs it, and reports as `node --test` does.
const GATE: &str = r##"passed=0 status=0
for test in *.test.sh; do
    if grep -q untidy "$test"; then echo : >"$test"; fi
    if sh "$test"; then passed=$((passed + 1)); else echo "not ok 1 - $test"; status=1; fi
done
echo "# pass $passed"; exit $status"##;

/// What an Implementer may do on its first call. `write FILE TEXT` notes what must not be lost.
const CARELESS: [&str; 5] = [
    r#"mkdir -p lib; write lib/$AP_TASK ": $AP_TASK"; write $AP_TASK.test.sh ". lib/$AP_TASK""#,
    r#"echo : >node_modules/$AP_TASK; write $AP_TASK.test.sh ". node_modules/$AP_TASK""#,
    r#"write notes-$AP_TASK ": stashed $AP_TASK"; git stash -qu; write $AP_TASK.test.sh :"#,
    r#"write $AP_TASK.test.sh ": untidy $AP_TASK""#,
    r#"write $AP_TASK.test.sh ". node_modules/declared""#,
];

#[test]
fn exit_0_is_true_and_nothing_is_lost_or_brought_back() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let seeds = number("AP_SEED").map_or(0..number("AP_ROUNDS").unwrap_or(6), |one| one..one + 1);
    std::thread::scope(|scope| {
        for half in 0..2 {
            let seeds = seeds.clone().filter(move |seed| seed % 2 == half);
            scope.spawn(move || seeds.for_each(play));
        }
    });
}

struct Round {
    ap: Stage,
    dice: Rng,
    /// The tasks whose commit, and those whose file alone, the user has taken off the branch.
    dropped: Vec<String>,
    emptied: Vec<String>,
    story: String,
}

impl Drop for Round {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.story);
        }
    }
}

fn play(seed: u64) {
    let mut dice = Rng::with_seed(seed);
    let has_old_failure = dice.u8(..3) == 0;
    let mut files =
        vec![(".gitignore", "lib/\nnode_modules/\n"), ("gate.sh", GATE), ("first.test.sh", ":")];
    files.extend(has_old_failure.then_some(("old.test.sh", "false")));
    let (ap, story) = (on(Scratch::repo_with(&files)), format!("AP_SEED={seed}"));
    let mut round = Round { ap, dice, dropped: Vec::new(), emptied: Vec::new(), story };
    round.script_agents();
    round.see_through();
    round.act();
    round.ap.git(&["switch", "-q", "main"]);
    round.ap.ap(&["merge"]).exits(0);
    round.assert_promises(has_old_failure);
}

impl Round {
    fn script_agents(&mut self) {
        let (ap, holds) = (&self.ap, self.ap.control().join("holds").display().to_string());
        // Gates take their turn among the agents' holds, under the next free number.
        let hold = format!(
            "n=1; while [ -e {holds}/$n.held ]; do n=$((n + 1)); done; touch {holds}/$n.held; \
             until [ -e {holds}/$n.released ]; do sleep 0.01; done"
        );
        let mut plan = gated("a b:a c", &format!("{hold}; sh gate.sh"));
        plan["setup"] = json!(["mkdir -p node_modules && echo : >node_modules/declared"]);
        ap.architect_plans(&plan);
        let write = r#"write() { echo "$2" >"$1"; echo "$2" | git hash-object --stdin >>"$CONTROL/written"; }"#;
        for task in TASKS {
            let first = CARELESS[self.dice.usize(..CARELESS.len())];
            self.story += &format!("\n{task}: {first}");
            let later = r#"write $AP_TASK.test.sh ": $AP_TASK $CALL""#;
            ap.implementer(
                task,
                &format!("{write}; if [ $CALL = 1 ]; then {first}; else {later}; fi; {hold}"),
            );
        }
    }

    fn see_through(&mut self) {
        let mut run =
            self.ap.spawn(&["setup", "--yes", "--jobs", "1", "--no-review", "Add three tests"]);
        for hold in (1..).map(|number: u32| number.to_string()) {
            let held = self.ap.control().join(format!("holds/{hold}.held"));
            wait_until("a job is held, or the run ends", || held.exists() || !run.is_alive());
            if !held.exists() {
                // The next to be held would be the gate that `ap merge` runs.
                self.ap.release(&hold);
                break;
            }
            match self.dice.u8(..12) {
                0 => {
                    self.story += "\nap kill";
                    self.ap.ap(&["kill"]).exits(0);
                    run.wait().exits(4);
                    self.act();
                    run = self.ap.spawn(&["resume"]);
                }
                1..6 => self.act(),
                _ => {}
            }
            self.ap.release(&hold);
        }
        run.wait().exits(0);
    }

    /// One of the things that a user does with git.
    fn act(&mut self) {
        let top = self.ap.git(&[
            "log",
            "-1",
            "--format=%(trailers:key=Ap-Task,valueonly)",
            "ap/story",
            "--",
        ]);
        let top = top.trim();
        let commit =
            format!("touch mine-{0}; git add mine-{0}; git commit -qm Mine", self.story.len());
        let script = match self.dice.u8(..9) {
            0 => format!("git switch -q ap/story; {commit}"),
            1 if !top.is_empty() && !self.emptied.iter().any(|it| it == top) => {
                self.emptied.push(top.into());
                format!(
                    "git switch -q ap/story; git rm -q {top}.test.sh; {}",
                    commit.replace("-qm Mine", "-q --amend --no-edit")
                )
            }
            2 if !top.is_empty() => {
                self.dropped.push(top.into());
                "git switch -q ap/story; git reset -q --hard HEAD~".into()
            }
            3 => format!("git switch -q main; {commit}; git rebase -q main ap/story"),
            4 => format!("git switch -q main; {commit}"),
            5 => "git reflog expire --expire=now --all; git gc -q --prune=now".into(),
            6 => "touch junk; git clean -qxfd".into(),
            7 => "touch junk; git stash -qa; git stash pop -q; rm junk".into(),
            _ => "git switch -q ap/story".into(),
        };
        let script = script + if self.dice.bool() { "; git switch -q main" } else { "" };
        self.story += &format!("\n{script}");
        self.ap.sh(&format!("set -e; {script}"));
    }

    fn assert_promises(&self, has_old_failure: bool) {
        let ap = &self.ap;
        let outcome = ap.sh("git clone -q . ../clone; cd ../clone; mkdir node_modules; echo : >node_modules/declared; sh gate.sh 2>&1 | sed '/^# /d'; git status -s");
        assert_eq!(outcome, if has_old_failure { "not ok 1 - old.test.sh" } else { "" });
        assert_eq!(ap.read(".ap/summary.md").contains("old.test.sh"), has_old_failure);

        let trailers = ap.git(&["log", "--format=%(trailers:key=Ap-Task,valueonly)"]);
        for task in TASKS {
            let [dropped, emptied] =
                [&self.dropped, &self.emptied].map(|all| all.iter().any(|it| it == task));
            let commits = trailers.lines().filter(|line| *line == task).count();
            assert_eq!(commits, usize::from(!dropped), "commits of {task}");
            assert_eq!(
                ap.path(format!("{task}.test.sh")).exists(),
                !dropped && !emptied,
                "the file of {task}"
            );
        }

        let reachable = ap.git(&["rev-list", "--all", "--objects"]);
        for blob in ap.read(ap.control().join("written")).lines() {
            assert!(reachable.contains(blob), "{blob} is lost");
        }
    }
}
