//! Random kill -9s on parallel runs. For a long round:
//!
//! ```text
//! AP_SOAK_KILLS=1000 AP_SOAK_SEED=7 cargo test --test ap soak -- --nocapture
//! ```
//!
//! The seed fixes the order of the kills and their delays; what they interrupt is up to the machine.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ap_testkit::{Running, Stage, wait_until};
use fastrand::Rng;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use super::processes::{Process, wait_until_none_left};
use crate::queued_goals::{queue, tasks_on};
use crate::support::*;

const RUNS_AT_ONCE: u64 = 2;
const GRAPH: &str = "a b c d e:a f:b,c g:d h:e,f,g x y:x";

/// Slow enough to be caught at work, and leaves a process in a session of its own.
const BUSY: &str = "setsid sleep 600 >/dev/null 2>&1 & sleep 0.05";

/// Once a task has begun on the unreviewed files of each, `a` is sent back, `b` is redone, and `x`
/// is rejected until it is skipped. The kills interrupt all three as well.
fn script_agents(stage: &Stage) {
    let usual = format!("{BUSY}; as_usual");
    let write = r#"echo "$AP_ATTEMPT" >"$AP_TASK.txt"; release "$AP_TASK"; finish Done"#;
    stage.configure("on_failure = 'skip'");
    stage.implementer("*", &format!("{BUSY}; {write}")).reviewer("*", &usual).auditor(&usual);
    for (task, dependent, verdict) in [("a", "e", "revise"), ("b", "f", "redo")] {
        let first = format!("hold {dependent}; {verdict} Wrong");
        stage.reviewer(
            task,
            &format!(r#"{BUSY}; if [ "$AP_ATTEMPT" = 1 ]; then {first}; else pass; fi"#),
        );
    }
    stage.reviewer("x", &format!("{BUSY}; hold y; revise Wrong"));
}

fn assert_each_task_ended_as_scripted(stage: &Stage, has_x: bool) {
    let mut landed = stage.landed();
    let place = |id: &str| landed.iter().position(|it| it == id);
    for (task, needs) in GRAPH.split(' ').filter_map(|word| word.split_once(':')) {
        assert!(task == "y" || needs.split(',').all(|id| place(id) < place(task)), "{landed:?}");
    }
    landed.sort();
    assert_eq!(landed.concat(), "abcdefgh");
    let attempts: Vec<_> = landed.iter().map(|id| stage.task(id)["attempts"].to_string()).collect();
    assert_eq!(attempts.concat(), "22111111");
    assert_eq!([stage.on_branch("a.txt"), stage.on_branch("b.txt")], ["2", "2"]);
    assert_eq!(stage.branch_files().len(), 1 + landed.len());
    assert!(!has_x || stage.tasks().ends_with("x:failed y:blocked"), "{}", stage.tasks());
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Runner,
    Supervisor,
    Agent,
    Git,
    /// The runner with all its children, so that no supervisor can clean up.
    Family,
}

const VICTIMS: [Victim; 5] =
    [Victim::Runner, Victim::Supervisor, Victim::Agent, Victim::Git, Victim::Family];

#[derive(Debug, Default)]
struct Tally {
    kills: BTreeMap<Victim, u64>,
    runs: u64,
    /// Asked after three early breakdowns or six crashes of an agent in a row.
    questions: u64,
}

#[test]
fn runs_survive_random_kills() {
    soak(|killer| killer.see_one_run_through());
}

#[test]
fn queued_goals_survive_random_kills() {
    soak(|killer| killer.see_one_queue_through());
}

#[test]
fn a_revision_a_sync_and_a_drop_survive_random_kills() {
    soak(|killer| killer.see_the_days_after_through());
}

fn soak(round: fn(&mut Killer)) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (kills, seed) = (setting("AP_SOAK_KILLS", 30), setting("AP_SOAK_SEED", 1));
    let (tally, mut dice) = (Mutex::default(), Rng::with_seed(seed));
    std::thread::scope(|scope| {
        for _ in 0..RUNS_AT_ONCE {
            let kills_left = kills.div_ceil(RUNS_AT_ONCE);
            let mut killer = Killer { dice: dice.fork(), kills_left, tally: &tally };
            scope.spawn(move || {
                while killer.kills_left > 0 {
                    round(&mut killer);
                }
            });
        }
    });
    println!("seed {seed}: {:?}", tally.into_inner().unwrap());
}

struct Killer<'a> {
    dice: Rng,
    kills_left: u64,
    tally: &'a Mutex<Tally>,
}

impl Killer<'_> {
    fn see_one_run_through(&mut self) {
        let stage = repo();
        script_agents(&stage);
        // A run that gives a task up is not audited, so only some runs have one.
        let has_x = self.dice.bool();
        let graph = if has_x { GRAPH } else { GRAPH.trim_end_matches(" x y:x") };
        loop {
            let mut runner = match stage.state().is_null() {
                true => stage.spawn_plan(&gated(graph, "sleep 0.02"), &["--jobs", "8"]),
                false => stage.spawn(&["resume"]),
            };
            let victims = self.harass(&stage, &mut runner);
            let outcome = runner.wait();
            match outcome.code {
                Some(0) => break,
                Some(1) if has_x && stage.state()["status"] == "failed" => break,
                Some(3) => self.answer_questions(&stage),
                None => {}
                // A runner cannot start without its git.
                Some(1 | 2) if victims.contains(&Victim::Git) => {}
                _ => panic!("after {victims:?}, {outcome}"),
            }
        }
        assert_each_task_ended_as_scripted(&stage, has_x);
        assert_eq!(stage.git(&["status", "--porcelain"]), "");
        stage.git(&["fsck", "--no-dangling"]);
        wait_until_none_left(&stage);
        self.tally.lock().unwrap().runs += 1;
    }

    /// `ap tick` starts each goal in its own process, so the kills fall between the runs too.
    fn see_one_queue_through(&mut self) {
        let stage = repo();
        stage.implementer("*", &format!("{BUSY}; as_usual"));
        stage.implementer("a", "[ $CALL = 1 ] && hold first; as_usual");
        let flags = ["--merge", "--no-review"];
        let first = stage.spawn_plan(&plan("a"), &flags);
        stage.wait_for_hold("first");
        ["b", "c", "d"].iter().for_each(|task| drop(queue(&stage, task, &flags).exits(0)));
        drop(first);
        loop {
            let status = stage.status();
            if status["status"] == "completed" && status["queue"]["text"].is_null() {
                break;
            }
            if status["queue"]["held"] == true || status["status"] == "waiting_for_user" {
                // Only a killed git leads here. The runner that this starts is left in peace.
                if status["status"] == "waiting_for_user" {
                    stage.ap(&["interact", "--retry"]).exits(0);
                } else {
                    merge_after_a_killed_git(&stage);
                }
                stage.ap(&["queue", "start"]).exits(0);
            }
            let mut runner = stage.spawn(&["tick"]);
            self.harass(&stage, &mut runner);
            runner.wait();
        }
        // The last run's own merge may have lost its git.
        wait_until("the runner is gone", || !stage.runner_is_alive());
        merge_after_a_killed_git(&stage);
        assert_eq!(tasks_on(&stage, "main"), "a b c d");
        assert_eq!(std::fs::read_dir(stage.path(".ap/history")).unwrap().count(), 3);
        wait_until_none_left(&stage);
        self.tally.lock().unwrap().runs += 4;
    }

    /// The sync meets a conflict in the middle of the branch, and the drop takes its first commit.
    fn see_the_days_after_through(&mut self) {
        let stage = repo();
        stage.run_plan(&gated("a b c:b", "sleep 0.02"), &["--jobs", "1"]).exits(0);
        let order = stage.landed().concat();
        stage.implementer("*", &format!("{BUSY}; as_usual")).architect_plans(&plan("d:c"));
        stage.sh("echo theirs >c.txt; git add .; git commit -qm Theirs");
        for command in [&["revise", "--yes", "Add d"][..], &["sync"], &["drop", "a"]] {
            let receipts = || stage.state()["receipts"].as_array().unwrap().len();
            let (before, mut runner) = (receipts(), stage.spawn(command));
            wait_until("the request is saved", || receipts() > before);
            loop {
                let victims = self.harass(&stage, &mut runner);
                let outcome = runner.wait();
                match outcome.code {
                    Some(0) => break,
                    Some(3) => self.answer_questions(&stage),
                    None => {}
                    Some(1 | 2) if victims.contains(&Victim::Git) => {}
                    _ => panic!("after {victims:?}, {outcome}"),
                }
                runner = stage.spawn(&["resume"]);
            }
        }
        assert_eq!(stage.landed().concat(), order.replace('a', "") + "d");
        assert_eq!(stage.git(&["rev-list", "--count", "main..ap/story"]), "3");
        assert_eq!(stage.git(&["rev-parse", "ap/story~3"]), stage.git(&["rev-parse", "main"]));
        assert_eq!(stage.tasks(), "b:completed c:completed d:completed");
        assert_eq!(stage.task("c")["attempts"], 1);
        assert_lacks(&stage.ap(&["report"]).stdout, "Rewrote the run");
        stage.git(&["fsck", "--no-dangling"]);
        wait_until_none_left(&stage);
        self.tally.lock().unwrap().runs += 1;
    }

    fn harass(&mut self, stage: &Stage, runner: &mut Running) -> Vec<Victim> {
        let mut victims = Vec::new();
        while self.kills_left > 0 && runner.is_alive() {
            self.let_it_work(stage, runner);
            let victim = VICTIMS[self.dice.usize(..VICTIMS.len())];
            if self.strike(runner, victim) {
                self.kills_left -= 1;
                *self.tally.lock().unwrap().kills.entry(victim).or_default() += 1;
                victims.push(victim);
                if matches!(victim, Victim::Runner | Victim::Family) {
                    break;
                }
            }
        }
        victims
    }

    /// Goes by progress, so that on a slow machine too the kills spread over the whole run.
    /// Every look at the state also proves it readable.
    fn let_it_work(&mut self, stage: &Stage, runner: &mut Running) {
        let jobs = || {
            let state = stage.state();
            let number = |value: &serde_json::Value| value.as_u64().unwrap_or(0);
            number(&state["queued_as"]) * 1_000 + number(&state["issued"]["job"])
        };
        let goal = jobs() + self.dice.u64(..4);
        wait_until("the run moves on", || jobs() >= goal || !runner.is_alive());
        std::thread::sleep(Duration::from_millis(self.dice.u64(..60)));
    }

    /// Says whether a victim of that kind turned up in time.
    fn strike(&mut self, runner: &mut Running, victim: Victim) -> bool {
        let (started, id) = (Instant::now(), runner.id() as i32);
        // Until it is reaped, which only `is_alive` does, the runner's id cannot be another's.
        while runner.is_alive() && started.elapsed() < Duration::from_millis(300) {
            let all = Process::all();
            let below = |parent| all.iter().filter(move |process| process.parent == parent);
            let mut chosen: Vec<&Process> = match victim {
                Victim::Runner => return Process::with_id(id).is_some_and(|runner| kill(&runner)),
                Victim::Family => return kill_family(id, below(id)),
                Victim::Git => below(id).filter(|child| child.name == "git").collect(),
                Victim::Supervisor => below(id).filter(|child| is_supervisor(child)).collect(),
                Victim::Agent => below(id).flat_map(|child| below(child.pid)).collect(),
            };
            chosen.retain(|job| victim != Victim::Agent || job.command_line().contains("agent.sh"));
            if self.dice.choice(chosen).is_some_and(kill) {
                return true;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        false
    }

    /// While paused, or an answer would start a runner that is no child of ours.
    fn answer_questions(&self, stage: &Stage) {
        stage.ap(&["kill"]).exits(0);
        for question in stage.status()["questions"].as_array().unwrap() {
            assert!(question["task"].is_null(), "a task was blamed: {question}");
            let id = question["id"].as_str().unwrap();
            stage.ap(&["interact", "--question", id, "--retry"]).exits(0);
            self.tally.lock().unwrap().questions += 1;
        }
    }
}

/// A `git merge` that was killed leaves locks and files in the checkout, which only its user may clear.
fn merge_after_a_killed_git(stage: &Stage) {
    stage.sh("cd .git && rm -f index.lock HEAD.lock ORIG_HEAD.lock refs/heads/main.lock");
    stage.sh("git reset -q --hard && git clean -qf");
    stage.ap(&["merge"]).exits(0);
}

fn is_supervisor(process: &Process) -> bool {
    process.command_line().starts_with("ap-supervisor")
}

/// A handle that is known to mean this very process, whoever gets its id later.
fn grip(process: &Process) -> Option<std::os::fd::OwnedFd> {
    let handle = pidfd_open(Pid::from_raw(process.pid)?, PidfdFlags::empty()).ok()?;
    Process::with_id(process.pid).filter(|now| now.parent == process.parent).map(|_| handle)
}

fn kill(process: &Process) -> bool {
    grip(process).is_some_and(|handle| pidfd_send_signal(handle, Signal::KILL).is_ok())
}

fn kill_family<'a>(runner: i32, children: impl Iterator<Item = &'a Process>) -> bool {
    let handles: Vec<_> = children.filter_map(grip).collect();
    let killed = Process::with_id(runner).is_some_and(|runner| kill(&runner));
    for handle in handles {
        let _ = pidfd_send_signal(handle, Signal::KILL);
    }
    killed
}
