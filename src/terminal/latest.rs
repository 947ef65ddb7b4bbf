//! A run's state for those who keep looking at it: it is parsed only when it has changed.

use std::os::unix::fs::MetadataExt;

use ap_store::{Project, State};

pub struct Latest<'a> {
    project: &'a Project,
    stamp: Option<(u64, i64, i64)>,
    state: Option<State>,
}

impl<'a> Latest<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, stamp: None, state: None }
    }

    /// `None` while there is no state that can be read.
    pub fn get(&mut self) -> Option<&State> {
        let file = self.project.current().state_path().metadata().ok();
        let stamp = file.map(|file| (file.ino(), file.mtime(), file.mtime_nsec()));
        if stamp != self.stamp {
            (self.stamp, self.state) = (stamp, self.project.state().ok());
        }
        self.state.as_ref()
    }
}
