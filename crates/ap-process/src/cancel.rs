//! A token that stops work at once, from any thread.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// All clones share one flag, which is never cleared.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    cancelled: bool,
    next_id: u64,
    callbacks: BTreeMap<u64, Box<dyn FnOnce() + Send>>,
}

impl Cancel {
    pub fn new() -> Self {
        Self::default()
    }

    /// Wakes every sleeper and stops every job that was given this token, whether or not anyone is
    /// reading from it.
    pub fn cancel(&self) {
        let callbacks = {
            let mut state = self.state();
            state.cancelled = true;
            std::mem::take(&mut state.callbacks)
        };
        self.0.changed.notify_all();
        callbacks.into_values().for_each(|callback| callback());
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    /// Sleeps for `duration` or until cancelled, and says whether it was cancelled.
    pub fn wait(&self, duration: Duration) -> bool {
        let woken =
            self.0.changed.wait_timeout_while(self.state(), duration, |state| !state.cancelled);
        woken.unwrap_or_else(PoisonError::into_inner).0.cancelled
    }

    /// Runs `callback` on the thread that cancels, or now if that has happened.
    pub fn on_cancel(&self, callback: impl FnOnce() + Send + 'static) -> Subscription {
        let mut state = self.state();
        let id = state.next_id;
        state.next_id += 1;
        if state.cancelled {
            drop(state);
            callback();
        } else {
            state.callbacks.insert(id, Box::new(callback));
        }
        Subscription { token: self.clone(), id }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

/// Withdraws its callback when dropped.
#[derive(Debug)]
#[must_use]
pub struct Subscription {
    token: Cancel,
    id: u64,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // Bound to a name so that what the callback owns is dropped after the mutex is released.
        let _callback = self.token.state().callbacks.remove(&self.id);
    }
}
