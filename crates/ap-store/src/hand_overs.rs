//! A merge or a pull request that is made in the background, and what came of the last of each.
//!
//! Its process keeps its record open and locked. So the lock tells whether it is under way, and its
//! outcome reaches the right file even if the next run has moved this one to the history.

use std::fs::{self, File};
use std::path::PathBuf;

use ap_files::{durable, user_file};
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::{RunFolder, stored};

const OUTPUT_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HandOver {
    Merge,
    PullRequest,
}

impl HandOver {
    pub const ALL: [Self; 2] = [Self::Merge, Self::PullRequest];

    /// The command of `ap` that does it.
    pub fn command(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::PullRequest => "pr",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Progress {
    UnderWay,
    /// Its process died.
    Interrupted,
    /// `output` is what the command printed.
    Ended {
        ending: Ending,
        output: String,
    },
}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Ending {
    /// The run's tip at the time.
    pub tip: String,
    pub succeeded: bool,
}

impl stored::Stored for Ending {}

/// The hand-over counts as under way for as long as this lives.
pub struct Record {
    file: File,
    path: PathBuf,
}

impl Record {
    pub fn end(self, ending: &Ending) -> Result<()> {
        let written = serde_json::to_writer(&self.file, &stored::versioned(ending));
        written.map_err(std::io::Error::from).at(&self.path)
    }
}

impl RunFolder {
    pub fn hand_over_log(&self, kind: HandOver) -> PathBuf {
        self.logs().join(format!("{}.log", kind.command()))
    }

    fn hand_over_record(&self, kind: HandOver) -> PathBuf {
        self.hand_over_log(kind).with_extension("json")
    }

    /// Waits for any other of its kind to end.
    pub fn begin_hand_over(&self, kind: HandOver) -> Result<Record> {
        let path = self.hand_over_record(kind);
        let file = durable::wait_for_lock(&path).at(&path)?;
        file.set_len(0).at(&path)?;
        Ok(Record { file, path })
    }

    pub fn forget_hand_over(&self, kind: HandOver) -> Result<()> {
        for path in [self.hand_over_record(kind), self.hand_over_log(kind)] {
            crate::if_present(fs::remove_file(&path)).at(&path)?;
        }
        Ok(())
    }

    /// `None` if there has been none.
    pub fn hand_over(&self, kind: HandOver) -> Option<Progress> {
        let path = self.hand_over_record(kind);
        path.metadata().ok()?;
        if durable::is_locked(&path) {
            return Some(Progress::UnderWay);
        }
        let Ok(Some(ending)) = stored::read(&path, String::new) else {
            return Some(Progress::Interrupted);
        };
        let output = user_file::read_lossy(&self.hand_over_log(kind), OUTPUT_BYTES);
        Some(Progress::Ended { ending, output: output.unwrap_or_default() })
    }
}
