//! A running command, whose output can be looked at before it ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use ap_process::{Cancel, Ending, Excerpt, Spec};
use tokio::sync::watch;

const MOST_OUTPUT_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 2_000;

/// What a command has printed. Past a few megabytes, the middle is dropped.
#[derive(Clone)]
pub(crate) struct Printed(Arc<Mutex<Excerpt>>);

impl Printed {
    fn lock(&self) -> MutexGuard<'_, Excerpt> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns what has been printed since the last call, without escape sequences.
    pub fn take(&self) -> String {
        let unread = std::mem::replace(&mut *self.lock(), Excerpt::new(MOST_OUTPUT_BYTES));
        plain(unread.to_string().trim_end())
    }

    /// Returns the last few lines.
    pub fn tail(&self) -> String {
        plain(&self.lock().tail(TAIL_BYTES))
    }
}

/// Each redrawing of a progress bar becomes a line. Keeping only the last would let a carriage
/// return hide part of a file from the model.
fn plain(output: &str) -> String {
    ap_guard::printable(&output.replace("\r\n", "\n").replace('\r', "\n"))
}

/// How a command ended, or why it could not be started.
pub(crate) type Ended = Result<Ending, String>;

/// Dropping it ends the command and everything that it started, and waits until they are gone.
pub(crate) struct Process {
    pub printed: Printed,
    ended: watch::Receiver<Option<Ended>>,
    cancel: Cancel,
    reader: Option<JoinHandle<()>>,
}

impl Process {
    pub fn start(spec: Spec) -> Self {
        let cancel = Cancel::new();
        let spec = spec.merge_stderr().cancel(&cancel);
        let printed = Printed(Arc::new(Mutex::new(Excerpt::new(MOST_OUTPUT_BYTES))));
        let (announce, ended) = watch::channel(None);
        let sink = printed.clone();
        let reader = thread::spawn(move || {
            let ending = spec.spawn().map(|mut child| {
                while let Some(chunk) = child.next_chunk() {
                    sink.lock().push(&chunk.text);
                }
                child.wait()
            });
            announce.send_replace(Some(ending.map_err(|error| error.to_string())));
        });
        Self { printed, ended, cancel, reader: Some(reader) }
    }

    /// Returns `None` while the command is running.
    pub fn ended(&self) -> Option<Ended> {
        self.ended.borrow().clone()
    }

    pub async fn wait(&self) -> Ended {
        let mut ended = self.ended.clone();
        let ended = ended.wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        ended.unwrap_or(Ok(Ending::SupervisorLost))
    }

    pub fn stop(&self) {
        self.cancel.cancel();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
        if let Some(reader) = self.reader.take() {
            let _ = reader.join();
        }
    }
}
