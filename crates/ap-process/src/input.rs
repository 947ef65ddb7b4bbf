//! A job's standard input.

use std::io::{self, PipeWriter, Write};
use std::sync::mpsc::{self, Sender};

/// Writes to a job's standard input without ever blocking, so that a job which is itself blocked on
/// writing cannot deadlock with its reader. Clones write to the same job, in the order of their
/// calls.
#[derive(Clone, Debug)]
pub struct Input(Sender<Option<Vec<u8>>>);

impl Input {
    pub(crate) fn feeding(mut pipe: PipeWriter) -> io::Result<Self> {
        let (sender, queue) = mpsc::channel::<Option<Vec<u8>>>();
        let feed = move || {
            queue.iter().map_while(|message| message).try_for_each(|bytes| pipe.write_all(&bytes))
        };
        std::thread::Builder::new().name("job input".into()).spawn(feed)?;
        Ok(Self(sender))
    }

    /// Bytes for a job that no longer reads are dropped; its ending tells why.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let _ = self.0.send(Some(bytes.into()));
    }

    pub fn send_line(&self, line: &str) {
        self.send(format!("{line}\n"));
    }

    /// The job sees end of file after what was already sent.
    pub fn close(&self) {
        let _ = self.0.send(None);
    }
}
