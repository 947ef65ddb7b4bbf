//! One job's use of a workspace.

use std::path::PathBuf;

use ap_core::Snapshot;
use ap_git::Workspace;
use ap_process::Lock;
use ap_store::{At, Result, crash};

use crate::record::{Held, Record, SetUp, Unpinned};
use crate::{Reservation, copies, leftovers};

/// An open and locked workspace. Dropping it gives the workspace back to the pool.
pub struct Lease {
    pub workspace: Workspace,
    /// Every process of the job holds it too, so the workspace stays locked until they are gone.
    pub lock: Lock,
    /// Files that `setup` left although git does not ignore them. They are no part of a task.
    left_by_setup: Vec<String>,
    folder: PathBuf,
    record: Record,
    reservation: Reservation,
}

impl Lease {
    pub(crate) fn new(
        reservation: Reservation,
        folder: PathBuf,
        workspace: Workspace,
        lock: Lock,
    ) -> Self {
        let record = Record::of(&folder);
        Self { workspace, lock, left_by_setup: Vec::new(), folder, record, reservation }
    }

    /// Gives it the files of `files`, a commit or tree, or else of `base`, with HEAD at `base`.
    pub fn check_out(&mut self, base: &str, files: Option<&str>) -> Result<()> {
        self.renew(base, files.unwrap_or(base), |workspace| workspace.reset(base, files))
    }

    /// Also removes ignored files, which could stand in for committed ones, except for the folders
    /// with the names in `caches`.
    pub fn check_out_clean(&mut self, commit: &str, caches: &[&str]) -> Result<()> {
        let caches: Vec<String> = caches.iter().map(|name| format!("{name}/")).collect();
        // The files that go may be those of `setup`, so it counts as undone unless nothing went.
        let set_up = self.last_setup().cloned();
        self.record_setup(None)?;
        let removed_any =
            self.renew(commit, commit, |workspace| workspace.reset_clean(commit, &caches))?;
        self.record_setup(set_up.filter(|_| !removed_any))
    }

    fn renew<T>(
        &mut self,
        base: &str,
        files: &str,
        reset: impl FnOnce(&Workspace) -> ap_git::Result<T>,
    ) -> Result<T> {
        self.pin()?;
        let pool = self.reservation.pool.clone();
        if std::mem::take(&mut self.reservation.may_be_edited) {
            self.record.pin_strange_edits(&pool.repo, &self.workspace)?;
        }
        self.left_by_setup.clear();
        let result = reset(&self.workspace)?;
        crash::point("workspace-reset");
        let (run, left_out) = (pool.run.clone(), pool.left_out());
        self.record.held = Some(Held { run, base: base.into(), files: files.into(), left_out });
        self.record.save(&self.folder)?;
        let copied = pool.copied();
        let in_project = copied.iter().map(|name| pool.repo.prefix().join(name));
        let from_top = in_project.chain(pool.instructions.iter().cloned());
        self.record.note_copies(&self.folder, &self.workspace, from_top)?;
        copies::provide(&pool.project, &self.workspace, &copied)?;
        let top = self.workspace.files();
        copies::bring(pool.repo.top(), top, &pool.instructions, top)?;
        Ok(result)
    }

    /// Names files that `setup` has made although git does not ignore them.
    pub fn leave_out(&mut self, files: Vec<String>) -> Result<()> {
        self.record.held.iter_mut().for_each(|held| held.left_out.extend(files.iter().cloned()));
        self.left_by_setup = files;
        self.record.save(&self.folder)
    }

    /// The next [`Self::pin`], even after a crash, removes the ignored files that change from now on.
    pub fn admit_agent(&self) -> Result<()> {
        std::fs::write(leftovers::marker(&self.folder), "").at(&self.folder)
    }

    /// From now on the files are an Implementer's work. Whoever opens the workspace next, even
    /// after a crash, pins them under the name `pin` before anything else.
    pub fn promise_pin(&mut self, pin: String, base: &str) -> Result<()> {
        let left_out = [&self.reservation.pool.left_out()[..], &self.left_by_setup].concat();
        self.record.unpinned = Some(Unpinned { pin, base: base.into(), left_out });
        self.record.save(&self.folder)
    }

    /// Pins the files, if [`Self::promise_pin`] has asked for that, and clears up after an agent.
    pub fn pin(&mut self) -> Result<Option<Snapshot>> {
        self.record.pin(&self.reservation.pool.repo, &self.workspace, &self.folder)
    }

    pub fn last_setup(&self) -> Option<&SetUp> {
        self.record.set_up.as_ref()
    }

    /// With `None`, the `setup` commands have to run again.
    pub fn record_setup(&mut self, set_up: Option<SetUp>) -> Result<()> {
        self.record.set_up = set_up;
        self.record.save(&self.folder)
    }
}
