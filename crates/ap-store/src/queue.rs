//! The queue of goals on disk: `queue.json` lists them, and `queue/ID.json` says how each starts.

use std::fs::{self, File};
use std::path::PathBuf;

use ap_core::{GoalId, GoalQueue, QueueTurn, Run};
use ap_files::durable;

use crate::error::{At, Result};
use crate::{Project, stored};

impl stored::Stored for GoalQueue {}

/// The queue while nobody else can change it, or begin a run.
pub(crate) struct LockedQueue<'a> {
    project: &'a Project,
    pub(crate) queue: GoalQueue,
    saved: GoalQueue,
    _lock: File,
}

impl Project {
    /// The goals that wait behind `run`, which is the current run.
    pub fn queue(&self, run: &Run) -> Result<GoalQueue> {
        let mut queue = self.saved_queue()?;
        queue.forget_started(run);
        Ok(queue)
    }

    /// A queue that cannot be read starts nothing; `ap status` and `ap queue` say what is wrong.
    pub fn queue_turn(&self, run: &Run) -> QueueTurn {
        self.saved_queue().map_or(QueueTurn::Empty, |queue| queue.turn(run))
    }

    pub fn has_had_a_queue(&self) -> bool {
        self.queue_path().exists()
    }

    /// `change` is also given the current run. Nothing is saved if it fails.
    pub fn change_queue<T>(
        &self,
        change: impl FnOnce(&mut GoalQueue, &Run) -> Result<T>,
    ) -> Result<T> {
        // Without a run there may be no folder for the lock, and none should be made.
        self.state()?;
        let mut locked = self.lock_queue()?;
        let run = self.state()?.run;
        locked.queue.forget_started(&run);
        let result = change(&mut locked.queue, &run)?;
        locked.save().map(|()| result)
    }

    /// Write it before the goal is listed. It is deleted once the goal no longer is.
    pub fn queued_goal_path(&self, id: GoalId) -> PathBuf {
        self.dir().join(format!("queue/{id}.json"))
    }

    pub(crate) fn lock_queue(&self) -> Result<LockedQueue<'_>> {
        let path = self.dir().join("queue/lock");
        let lock = durable::wait_for_lock(&path).at(&path)?;
        let saved = self.saved_queue()?;
        Ok(LockedQueue { project: self, queue: saved.clone(), saved, _lock: lock })
    }

    fn saved_queue(&self) -> Result<GoalQueue> {
        let way_out = || "Delete it and queue the goals again; they are in .ap/queue/".into();
        Ok(stored::read(&self.queue_path(), way_out)?.unwrap_or_default())
    }

    pub fn queue_path(&self) -> PathBuf {
        self.dir().join("queue.json")
    }
}

impl LockedQueue<'_> {
    pub(crate) fn forget_started(&mut self, run: &Run) -> Result<()> {
        self.queue.forget_started(run);
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        if self.queue == self.saved {
            return Ok(());
        }
        stored::write(&self.project.queue_path(), &self.queue)?;
        for goal in std::mem::replace(&mut self.saved, self.queue.clone()).goals {
            if !self.queue.goals.iter().any(|kept| kept.id == goal.id) {
                // Ids are not used again, so a file that stays does no harm.
                let _ = fs::remove_file(self.project.queued_goal_path(goal.id));
            }
        }
        Ok(())
    }
}
