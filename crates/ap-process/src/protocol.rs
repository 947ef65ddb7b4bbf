//! What runner and supervisor say over the control socket, which is the supervisor's standard
//! input.
//!
//! The runner sends descriptors and one [`Order`]. After that, end of file means "stop": a runner
//! that wants the job gone and a runner that has died look the same.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, FdFlags};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::{Deserialize, Serialize};

use crate::confine::Policy;
use crate::tree::Mark;

/// Set for the supervisor alone.
pub(crate) const SUPERVISOR_VARIABLE: &str = "AP_INTERNAL_SUPERVISOR";

/// The job's standard input, and its lock if it has one.
const DESCRIPTOR_SPACE: usize = rustix::cmsg_space!(ScmRights(2));

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: OsString,
    pub env: Vec<(OsString, OsString)>,
    pub policy: Option<Policy>,
    pub mark: Option<Mark>,
}

/// The supervisor's first message.
#[derive(Serialize, Deserialize)]
pub(crate) enum Start {
    Running { pid: u32 },
    NotFound,
    NotConfined(String),
    Failed(String),
}

/// The supervisor's last message, sent when all of the job's processes are gone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Finish {
    Exited(i32),
    Signalled(i32),
    /// The runner asked.
    Stopped,
    /// Someone else told the supervisor to go.
    Interrupted,
}

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    socket.write_all(&[&body.len().to_ne_bytes(), &body[..]].concat())
}

pub(crate) fn receive<T: serde::de::DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = 0_usize.to_ne_bytes();
    socket.read_exact(&mut length)?;
    let mut body = Vec::new();
    socket.take(usize::from_ne_bytes(length) as u64).read_to_end(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}

pub(crate) fn send_descriptors(
    socket: &UnixStream,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, net::SendFlags::empty())?;
    Ok(())
}

pub(crate) fn receive_descriptors(socket: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, net::RecvFlags::empty())?;
    let Some(RecvAncillaryMessage::ScmRights(descriptors)) = control.drain().next() else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    descriptors.map(|fd| Ok(rustix::io::fcntl_setfd(&fd, FdFlags::CLOEXEC).map(|()| fd)?)).collect()
}

/// Waits until a source can be read or has closed, and says which. A signal or the timeout ends the
/// wait early.
pub(crate) fn readable(
    sources: &[BorrowedFd<'_>],
    timeout: Option<Duration>,
) -> io::Result<Vec<bool>> {
    let mut polled: Vec<_> =
        sources.iter().map(|source| PollFd::new(source, PollFlags::IN)).collect();
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match rustix::event::poll(&mut polled, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => {
            Ok(polled.iter().map(|source| !source.revents().is_empty()).collect())
        }
        Err(error) => Err(error.into()),
    }
}
