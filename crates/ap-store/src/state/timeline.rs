//! `events.jsonl`: one entry a line, appended after the state that holds it is saved.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use ap_core::{Entry, EntryKind, TimelineEvent};
use serde::Serialize;

use crate::error::{At, Result};
use crate::{RunFolder, stored};

/// Reads a run's entries, and then those that are added.
pub struct Timeline {
    path: PathBuf,
    offset: u64,
}

impl Timeline {
    pub fn from_start(folder: &RunFolder) -> Self {
        Self { path: folder.events_path(), offset: 0 }
    }

    /// The entries that have been added since the last call. A damaged line is passed over.
    pub fn read_new(&mut self) -> Vec<Entry> {
        let mut bytes = Vec::new();
        let _ = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_to_end(&mut bytes)
        });
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        self.offset += whole as u64;
        bytes[..whole].split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect()
    }
}

/// A line of the file. A typed event has its words beside it, for people who read the file.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(flatten)]
    words: Option<Words>,
}

#[derive(Serialize)]
struct Words {
    kind: EntryKind,
    text: String,
}

impl stored::Stored for Line<'_> {
    const FORMAT: u32 = 2;
}

impl<'a> Line<'a> {
    fn of(entry: &'a Entry) -> Self {
        let words = match &entry.event {
            TimelineEvent::Worded { .. } => None,
            event => {
                Some(Words { kind: ap_view::event_kind(event), text: ap_view::event_text(event) })
            }
        };
        Self { entry, words }
    }
}

pub(super) struct TimelineWriter {
    path: PathBuf,
    file: File,
    last_seq: u64,
}

impl TimelineWriter {
    /// Cuts off a line that a crash left unfinished.
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let file = File::options().append(true).create(true).open(&path).at(&path)?;
        let mut written = Timeline { path: path.clone(), offset: 0 };
        let last_seq = written.read_new().last().map_or(0, |entry| entry.seq);
        file.set_len(written.offset).at(&path)?;
        Ok(Self { path, file, last_seq })
    }

    /// Passes over entries that were written before a crash.
    pub(super) fn append(&mut self, entries: &[Entry]) -> Result<()> {
        let mut lines = Vec::new();
        for entry in entries {
            if entry.seq > self.last_seq {
                let written =
                    serde_json::to_writer(&mut lines, &stored::versioned(&Line::of(entry)));
                written.map_err(std::io::Error::from).at(&self.path)?;
                lines.push(b'\n');
                self.last_seq = entry.seq;
            }
        }
        self.file.write_all(&lines).at(&self.path)
    }
}
