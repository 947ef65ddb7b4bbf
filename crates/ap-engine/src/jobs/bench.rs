//! One workspace of the pool, with its lock and the record that makes its files safe from a crash.

use std::path::PathBuf;

use ap_core::{Setback, Snapshot};
use ap_git::{Repository, Workspace};
use ap_process::{Cancel, Lock};

use super::record::{Record, Unpinned};
use super::{Context, Done, Stop, copies};
use crate::crash;
use crate::detect::CACHE_FOLDERS;

#[derive(Default)]
pub(super) struct Bench {
    folder: PathBuf,
    /// The task that used it last.
    pub(super) task: Option<String>,
    site: Option<Site>,
    pub(super) record: Record,
    /// Files that `setup` left although git does not ignore them. They are no part of a task.
    pub(super) litter: Vec<String>,
}

/// A workspace that this runner has locked.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) workspace: Workspace,
    pub(super) lock: Lock,
}

impl Bench {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    pub(super) fn recover(&mut self, repo: &Repository) -> Done<()> {
        self.open(repo, &Cancel::new())?;
        self.pin(repo).map(drop)
    }

    /// Gives it the files of `files`, a commit or tree, or else of `base`, with HEAD at `base`.
    pub(super) fn check_out(
        &mut self,
        cx: &Context,
        base: &str,
        files: Option<&str>,
    ) -> Done<Site> {
        self.renew(cx, |workspace| workspace.reset(base, files))
    }

    /// Also removes ignored files, other than build caches, that could stand in for committed ones.
    pub(super) fn check_out_clean(&mut self, cx: &Context, commit: &str) -> Done<Site> {
        let caches: Vec<String> = CACHE_FOLDERS.iter().map(|name| format!("{name}/")).collect();
        // What goes may be `setup`'s, so that counts as undone until it is known that nothing went.
        self.open(&cx.shop.repo, &cx.cancel)?;
        let set_up = self.record.set_up.take();
        self.save()?;
        let mut swept = true;
        let site = self.renew(cx, |workspace| {
            workspace.reset_clean(commit, &caches).map(|removed| swept = removed)
        })?;
        self.record.set_up = set_up.filter(|_| !swept);
        self.save()?;
        Ok(site)
    }

    fn renew(
        &mut self,
        cx: &Context,
        reset: impl FnOnce(&Workspace) -> ap_git::Result<()>,
    ) -> Done<Site> {
        let shop = &cx.shop;
        let site = self.open(&shop.repo, &cx.cancel)?;
        self.pin(&shop.repo)?;
        self.litter.clear();
        reset(&site.workspace)?;
        crash::point("workspace-reset");
        self.record.note_copies(&self.folder, &shop.repo, &site.workspace, &shop.config.copy)?;
        copies::provide(shop.project.root(), &site.workspace, &shop.config.copy)?;
        Ok(site)
    }

    fn open(&mut self, repo: &Repository, cancel: &Cancel) -> Done<Site> {
        if let Some(site) = &self.site {
            return Ok(site.clone());
        }
        let lock = Lock::acquire(&self.folder.with_extension("lock"), cancel)?;
        let lock = lock.ok_or(Stop(Setback::Interrupted))?;
        self.record = Record::of(&self.folder);
        let workspace = Workspace::open(repo, &self.folder)?;
        Ok(self.site.insert(Site { workspace, lock }).clone())
    }

    /// From now on the files are work that must not be lost.
    pub(super) fn promise_pin(&mut self, pin: String, base: &str, copied: &[String]) -> Done<()> {
        let left_out = [copied, &self.litter].concat();
        self.record.unpinned = Some(Unpinned { pin, base: base.into(), left_out });
        self.save()
    }

    /// Keeps the promise, if one was made.
    pub(super) fn pin(&mut self, repo: &Repository) -> Done<Option<Snapshot>> {
        let Some(site) = &self.site else { return Ok(None) };
        Ok(self.record.pin(repo, &site.workspace, &self.folder)?)
    }

    pub(super) fn save(&self) -> Done<()> {
        Ok(self.record.save(&self.folder)?)
    }

    pub(super) fn remove_copies(&self) {
        self.record.remove_copies(&self.folder);
    }
}
