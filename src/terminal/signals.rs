//! The signals that ask `ap` to stop.

use std::io;
use std::sync::LazyLock;

use nix::sys::signal::{SigHandler, Signal, signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Asked once, since the answer is gone as soon as a handler is installed.
static UNDER_NOHUP: LazyLock<bool> = LazyLock::new(|| {
    // SAFETY: no handler is installed here, and the previous one is compared, never called.
    #[allow(unsafe_code, reason = "no safe call tells whether a signal is ignored")]
    let previous = unsafe { signal(Signal::SIGHUP, SigHandler::SigIgn) };
    matches!(previous, Ok(SigHandler::SigIgn))
});

/// From now on these signals no longer end the process; they are collected here.
pub fn catch() -> io::Result<Signals> {
    let hang_up = (!*UNDER_NOHUP).then_some(SIGHUP);
    Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))
}
