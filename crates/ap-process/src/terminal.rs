//! Opening a pseudo-terminal, to find out whether a job can.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;

/// Opens both ends of one, and closes them again.
#[allow(unsafe_code, reason = "std has no `openpty`")]
pub fn try_pseudo_terminal() -> io::Result<()> {
    let (mut outer, mut inner) = (-1, -1);
    // SAFETY: it writes one descriptor through each of the first two pointers, and skips null ones.
    if unsafe { libc::openpty(&raw mut outer, &raw mut inner, null_mut(), null_mut(), null_mut()) }
        != 0
    {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: both are open, and nothing else has them.
    drop([outer, inner].map(|end| unsafe { OwnedFd::from_raw_fd(end) }));
    Ok(())
}
