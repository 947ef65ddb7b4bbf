//! A form is carried out once, however often it is sent: its reply may have been lost on the way.
//!
//! This holds for every form while the server lives. A run also keeps a receipt for each request
//! that reaches it, which outlasts the server.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Problem;

const REMEMBERED: usize = 1_000;

/// Whether each of the latest submissions has been carried out, by its id.
#[derive(Default)]
pub(crate) struct Submissions(Mutex<VecDeque<(String, Arc<Mutex<bool>>)>>);

impl Submissions {
    /// A repeat that arrives during `work` waits for it. What has failed is tried again.
    pub fn once(
        &self,
        id: &str,
        work: impl FnOnce() -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let entry = self.entry(id);
        let mut is_done = entry.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_done {
            work()?;
            *is_done = true;
        }
        Ok(())
    }

    fn entry(&self, id: &str) -> Arc<Mutex<bool>> {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, entry)) = latest.iter().find(|(known, _)| known == id) {
            return Arc::clone(entry);
        }
        let entry = Arc::default();
        latest.push_front((id.into(), Arc::clone(&entry)));
        latest.truncate(REMEMBERED);
        entry
    }
}

/// Tells one showing of a form from every other. It is no secret.
pub fn nonce() -> String {
    format!("{:032x}", fastrand::u128(..))
}
