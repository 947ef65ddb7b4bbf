//! What each running job is doing at this moment. It is no part of the state.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ap_core::{JobId, Todo, Usage};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Project, stored};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub jobs: BTreeMap<JobId, Activity>,
}

impl stored::Stored for Live {}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// One line, already masked and printable.
    pub doing: String,
    pub todos: Vec<Todo>,
    /// Spent so far. If the runner dies, the next one counts this against the cost cap.
    pub usage: Usage,
}

impl Project {
    /// Only meaningful for the jobs in the state, and while the runner is alive.
    pub fn live(&self) -> Live {
        stored::read(&self.live_path(), String::new).ok().flatten().unwrap_or_default()
    }

    pub fn show_live(&self, live: &Live) -> Result<()> {
        stored::write_lightly(&self.live_path(), live)
    }

    pub fn live_path(&self) -> PathBuf {
        self.dir().join("live.json")
    }
}
