//! Which workspace a job gets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ap_core::{Run, Stage, TaskStatus};
use ap_git::{Repository, Workspace};
use ap_process::{Cancel, Lock};
use ap_store::Result;

use crate::Lease;
use crate::record::Record;

/// No person edits a workspace within this time of a job, so it need not be looked through.
const MOMENT: Duration = Duration::from_secs(2);

pub struct Pool {
    folder: PathBuf,
    pub(crate) repo: Repository,
    pub(crate) run: String,
    /// The user's project, and the ignored files that every workspace gets from it.
    pub(crate) project: PathBuf,
    copied: Mutex<Vec<String>>,
    /// The ignored instructions to agents, which it gets too. They are paths from the top level.
    pub instructions: Vec<PathBuf>,
    slots: Mutex<Slots>,
}

#[derive(Default)]
struct Slots {
    /// By the workspace's number.
    free: BTreeMap<usize, Slot>,
    made: usize,
}

#[derive(Default)]
struct Slot {
    /// The task that used the workspace last.
    task: Option<String>,
    /// Once a runner has locked a workspace it keeps the lock, so that no clean-up takes it away.
    held: Option<(Workspace, Lock)>,
    /// When a job of this runner last gave it back.
    freed_at: Option<Instant>,
}

/// A workspace that is set aside for one job. Dropping it gives the workspace back.
pub struct Reservation {
    number: usize,
    slot: Slot,
    /// It has lain idle long enough for a person to have edited its files.
    pub(crate) may_be_edited: bool,
    pub(crate) pool: Arc<Pool>,
}

impl Pool {
    pub fn new(
        folder: PathBuf,
        repo: &Repository,
        run: &str,
        project: &Path,
        copied: &[String],
    ) -> Arc<Self> {
        let (project, copied) = (project.into(), Mutex::new(copied.into()));
        let (instructions, repo) = (ap_store::notes::ignored_instructions(repo), repo.clone());
        let (run, slots) = (run.into(), Mutex::default());
        Arc::new(Self { folder, repo, run, project, copied, instructions, slots })
    }

    /// Each workspace gets these from its next reset on.
    pub fn copy(&self, names: &[String]) {
        *self.copied.lock().unwrap_or_else(PoisonError::into_inner) = names.into();
    }

    pub(crate) fn copied(&self) -> Vec<String> {
        self.copied.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// All that is copied into a workspace and lies in the project, where it must not become work.
    pub fn left_out(&self) -> Vec<String> {
        let inner = self.instructions.iter().flat_map(|it| it.strip_prefix(self.repo.prefix()));
        inner.map(|path| path.to_string_lossy().into()).chain(self.copied()).collect()
    }

    /// Takes in the workspaces on disk, and pins the work that a dead runner left in them.
    /// A link, or a workspace that fails to recover twice, is left as it is and never used.
    pub fn recover(self: &Arc<Self>) {
        for (number, folder) in workspace_folders(&self.folder) {
            self.slots().made = number;
            let recover = || {
                let reservation = self.take(&mut self.slots(), number, None);
                reservation.open(&Cancel::new())?.map(|mut lease| lease.pin()).transpose()
            };
            if !folder.is_symlink() && recover().or_else(|_| recover()).is_err() {
                self.slots().free.remove(&number);
            }
        }
    }

    /// Reserves the workspace that last held `task`, or else the lowest-numbered one that no task is
    /// about to come back to. Work thus keeps to as few workspaces as it can, and those stay warm.
    /// It touches no file, so the runner can call it without waiting.
    pub fn reserve(self: &Arc<Self>, run: &Run, task: Option<&str>) -> Reservation {
        let comes_back = |id| {
            run.task(id).is_some_and(|task| {
                task.status == TaskStatus::InProgress && task.stage != Stage::Queue
            })
        };
        let mut slots = self.slots();
        let best = slots.free.iter().min_by_key(|(_, slot)| match slot.task.as_deref() {
            last @ Some(_) if last == task => 0,
            Some(other) if comes_back(other) => 2,
            _ => 1,
        });
        let number = best.map_or(slots.made + 1, |(number, _)| *number);
        self.take(&mut slots, number, task)
    }

    /// Removes the copied files, so that no secret lies in a workspace between runs.
    pub fn remove_copies(&self) {
        for folder in self.slots().free.keys().map(|&number| self.folder_of(number)) {
            Record::of(&folder).remove_copies(&folder);
        }
    }

    fn take(self: &Arc<Self>, slots: &mut Slots, number: usize, task: Option<&str>) -> Reservation {
        slots.made = slots.made.max(number);
        let Slot { held, freed_at, .. } = slots.free.remove(&number).unwrap_or_default();
        let may_be_edited = freed_at.is_none_or(|time| time.elapsed() > MOMENT);
        let slot = Slot { task: task.map(Into::into), held, freed_at: None };
        Reservation { number, slot, may_be_edited, pool: self.clone() }
    }

    fn folder_of(&self, number: usize) -> PathBuf {
        self.folder.join(number.to_string())
    }

    fn slots(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation {
    /// Waits until no process of an earlier runner is left in the workspace. Returns `None` if the
    /// job is cancelled meanwhile.
    pub fn open(mut self, cancel: &Cancel) -> Result<Option<Lease>> {
        let folder = self.pool.folder_of(self.number);
        if self.slot.held.is_none()
            && let Some(lock) = Lock::acquire(&folder.with_extension("lock"), cancel)?
        {
            self.slot.held = Some((Workspace::open(&self.pool.repo, &folder)?, lock));
            crate::neighbours::link(self.pool.repo.top(), &folder);
        }
        Ok(self
            .slot
            .held
            .clone()
            .map(|(workspace, lock)| Lease::new(self, folder, workspace, lock)))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if !self.may_be_edited {
            self.slot.freed_at = Some(Instant::now());
        }
        self.pool.slots().free.insert(self.number, std::mem::take(&mut self.slot));
    }
}

/// The workspaces on disk, by number.
pub fn workspace_folders(pool: &Path) -> impl Iterator<Item = (usize, PathBuf)> + use<> {
    let entries = std::fs::read_dir(pool).into_iter().flatten().flatten();
    let numbered =
        entries.filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, it.path())));
    numbered.collect::<BTreeMap<_, _>>().into_iter()
}
