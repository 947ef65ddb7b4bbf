//! A project with a queue of goals: each run is played in full, and every write may be the last
//! before a crash.

use ap_core::*;

use super::dice::Dice;
use super::runner;

/// What is on disk, and what the user expects of it.
struct Project {
    dice: Dice,
    run: Run,
    queue: GoalQueue,
    /// Queued and not removed, in order.
    expected: Vec<GoalId>,
    started: Vec<GoalId>,
    holds: Vec<QueueHold>,
}

/// Returns the holds that it met.
pub fn play(seed: u64) -> Vec<QueueHold> {
    let mut dice = Dice::new(seed);
    let run = runner::play_watched(dice.below(1 << 30) as u64, false, &mut |_| {}).0;
    let (queue, [expected, started]) = Default::default();
    let mut project = Project { dice, run, queue, expected, started, holds: Vec::new() };
    (0..3).for_each(|_| project.add());
    for step in 0.. {
        assert!(step < 200, "the queue never empties");
        if step < 10 {
            project.act_on_a_whim();
        }
        match project.queue.turn(&project.run) {
            QueueTurn::Empty => break,
            QueueTurn::Starts(id) => project.try_to_start(id),
            QueueTurn::Held(hold) => project.release(hold),
            QueueTurn::Waits => panic!("it waits for a run that has ended"),
        }
    }
    assert_eq!(project.started, project.expected);
    project.holds
}

impl Project {
    fn change(&mut self) -> (&mut GoalQueue, &Run) {
        self.queue.forget_started(&self.run);
        (&mut self.queue, &self.run)
    }

    fn add(&mut self) {
        let (queue, run) = self.change();
        let id = queue.add(run, "Goal".into());
        self.expected.push(id);
    }

    fn act_on_a_whim(&mut self) {
        match self.dice.below(12) {
            0 => self.add(),
            1 => {
                let id = self.dice.below(5) as GoalId;
                if self.change().0.remove(id).is_some() {
                    assert!(!self.started.contains(&id), "a goal was removed after it started");
                    self.expected.retain(|other| *other != id);
                }
            }
            2 => {
                let (queue, run) = self.change();
                assert_eq!(queue.pause(run), queue.turn(run) != QueueTurn::Empty);
                assert!(!queue.turn(run).is_due());
            }
            // A plain `ap setup` goes before the queue.
            3 => self.begin(None),
            _ => {}
        }
    }

    fn try_to_start(&mut self, id: GoalId) {
        if self.dice.percent(10) {
            self.change().0.could_not_start(id, "git is missing");
        } else {
            self.begin(Some(id));
        }
    }

    /// The writes of the store, in their order.
    fn begin(&mut self, queued_as: Option<GoalId>) {
        self.change();
        if self.dice.percent(20) {
            return;
        }
        self.started.extend(queued_as);
        let (seed, merge) = (self.dice.below(1 << 30) as u64, self.dice.percent(30));
        let mut queue = self.queue.clone();
        if self.dice.percent(50) {
            queued_as.map(|id| queue.remove(id));
        }
        let others = queue.goals.iter().any(|goal| Some(goal.id) != queued_as);
        let holds = &mut self.holds;
        let (run, _) = runner::play_watched(seed, false, &mut |run| {
            if !run.is_finished() {
                let turn = queue.turn(&Run { queued_as, ..run.clone() });
                check_turn_behind(run, others, &turn);
                if let QueueTurn::Held(hold) = turn {
                    holds.push(hold);
                }
            }
        });
        self.run = Run { id: seed.to_string(), queued_as, ..run };
        self.run.settings.merge = merge;
        self.queue = queue;
    }

    fn release(&mut self, hold: QueueHold) {
        let (queue, run) = self.change();
        match hold {
            QueueHold::RunIsNotMerged => queue.merged(run),
            QueueHold::Paused | QueueHold::CannotStart { .. } => queue.release(run),
            _ => panic!("{hold:?} after the run has ended"),
        }
        self.holds.push(hold);
    }
}

/// Nothing starts beside an unfinished run, and one that has stopped is said to hold the queue.
fn check_turn_behind(run: &Run, has_goals: bool, turn: &QueueTurn) {
    let needs_user = matches!(run.status, Status::AwaitingApproval | Status::WaitingForUser);
    match turn {
        QueueTurn::Empty => assert!(!has_goals),
        QueueTurn::Waits => assert!(run.pause.is_none() && !needs_user),
        QueueTurn::Held(QueueHold::RunIsPaused) => assert!(run.pause.is_some()),
        QueueTurn::Held(QueueHold::RunNeedsUser) => assert!(needs_user),
        _ => panic!("{turn:?} behind an unfinished run"),
    }
}
