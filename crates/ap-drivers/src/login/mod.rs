//! Keeps the user's login alive while a confined agent works with it.
//!
//! A refresh token works only once, and a confined agent cannot write to the folder that holds its
//! login, because its settings and hooks are there too. So each kind of agent needs some help.

mod lent;

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub(super) use self::lent::{LentLogin, make_private, mirror_home};

pub(super) trait Login: Sync {
    /// How long the login may be left alone between two calls of [`Self::tend`].
    fn interval(&self) -> Duration;

    /// Does whatever is due to keep both the user's login and the job's view of it valid.
    fn tend(&self) -> io::Result<()>;

    /// Called when the provider has refused the job. Says whether there is now a newer login than
    /// the one that the job began with, so that the job is worth starting again.
    fn recover(&self) -> bool;
}

/// Tends `login` for as long as `work` takes, since an agent may be silent for minutes.
pub(super) fn tended_during<T>(login: Option<&dyn Login>, work: impl FnOnce() -> T) -> T {
    let Some(login) = login else { return work() };
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(login.interval()) == Err(RecvTimeoutError::Timeout) {
                // The caller tends it once more at the end, and reports a failure that lasts.
                let _ = login.tend();
            }
        });
        work()
    })
}
