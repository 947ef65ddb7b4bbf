//! How a request reaches a run, in the same way with or without a live runner.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use ap_core::{Entry, Event, Request};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{State, Store};
use crate::error::{At, Error, Result, if_present};
use crate::{Project, crash, stored};

#[derive(Serialize, Deserialize)]
struct Letter {
    id: String,
    run: String,
    #[serde(flatten)]
    request: Request,
}

impl stored::Stored for Letter {}

/// These sort by time.
pub fn new_request_id() -> String {
    format!("{}-{:08x}", Timestamp::now().as_microsecond(), fastrand::u32(..))
}

impl Project {
    /// Returns the state once the request has been applied to it, or why it was refused.
    pub fn post(&self, request: Request) -> Result<State> {
        self.post_once(&new_request_id(), request)
    }

    /// A request whose `id` the run has seen is not applied again, and gets the same answer.
    pub fn post_once(&self, id: &str, request: Request) -> Result<State> {
        let path = self.inbox().join(format!("{}.json", new_request_id()));
        let run = self.state()?.run.id;
        self.create()?;
        stored::write(&path, &Letter { id: id.into(), run, request })?;
        while path.exists() {
            match Store::for_a_moment(self)? {
                Some(mut store) => drop(store.take_requests()?),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        let state = self.state()?;
        let receipt = state.run.receipts.iter().find(|receipt| receipt.id == id);
        match receipt.map(|receipt| receipt.refusal.clone()) {
            Some(None) => Ok(state),
            Some(Some(refusal)) => Err(Error::Refused(refusal)),
            None => Err(Error::Refused("the run changed meanwhile; see `ap status`".into())),
        }
    }

    /// Oldest first.
    pub(crate) fn waiting_requests(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.inbox()).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        paths.sort();
        paths
    }
}

impl Store {
    /// Applies and saves what is in the inbox. `None` if it was empty.
    pub fn take_requests(&mut self) -> Result<Option<Vec<Entry>>> {
        let paths = self.project.waiting_requests();
        if paths.is_empty() {
            return Ok(None);
        }
        for path in &paths {
            match stored::read::<Letter>(path, String::new) {
                Ok(Some(Letter { id, run, request })) if run == self.run().id => {
                    self.apply(Event::Requested { id, request });
                }
                Ok(_) => {}
                Err(_) => fs::rename(path, path.with_extension("unreadable")).at(path)?,
            }
        }
        let entries = self.save()?;
        crash::point("request-saved");
        for path in &paths {
            if_present(fs::remove_file(path)).at(path)?;
        }
        Ok(Some(entries))
    }
}
