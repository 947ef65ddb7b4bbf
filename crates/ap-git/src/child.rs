//! Feeds and drains one child process, on the calling thread, under a deadline.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, Output};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, Signal, kill_process_group};

/// How often to look whether git has ended while something that it started, such as a signing
/// agent, keeps its pipes open.
const EXIT_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Runs `child`, the leader of a process group, to its end. Past `limit` the group is killed and
/// the error is [`ErrorKind::TimedOut`].
pub(crate) fn finish(mut child: Child, input: &[u8], limit: Duration) -> io::Result<Output> {
    let streams = exchange(&mut child, input, Instant::now() + limit);
    if streams.is_err() {
        // The child has not been reaped, so the id is still its own.
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let status = child.wait()?;
    streams.map(|[stdout, stderr]| Output { status, stdout, stderr })
}

fn exchange(child: &mut Child, mut input: &[u8], deadline: Instant) -> io::Result<[Vec<u8>; 2]> {
    let mut writer = nonblocking(child.stdin.take())?;
    let mut readers = [nonblocking(child.stdout.take())?, nonblocking(child.stderr.take())?];
    let mut streams = [Vec::new(), Vec::new()];
    let mut ended = false;
    loop {
        feed(&mut writer, &mut input);
        for (reader, stream) in readers.iter_mut().zip(&mut streams) {
            drain(reader, stream);
        }
        if ended || readers.iter().all(Option::is_none) {
            return Ok(streams);
        }
        if Instant::now() >= deadline {
            return Err(ErrorKind::TimedOut.into());
        }
        let reads = readers.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let writes = writer.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        match poll(&mut reads.chain(writes).collect::<Vec<_>>(), Some(&EXIT_CHECK)) {
            Ok(0) => ended = child.try_wait()?.is_some(),
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

fn nonblocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe else { return Ok(None) };
    let pipe = File::from(pipe.into());
    ioctl_fionbio(&pipe, true)?;
    Ok(Some(pipe))
}

/// Writes what fits. A child that stops reading has its say through its exit status.
fn feed(writer: &mut Option<File>, input: &mut &[u8]) {
    while let Some(pipe) = writer {
        match pipe.write(input) {
            Ok(written) if written < input.len() => *input = &input[written..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => return,
            _ => *writer = None,
        }
    }
}

fn drain(reader: &mut Option<File>, stream: &mut Vec<u8>) {
    let Some(pipe) = reader else { return };
    if !pipe.read_to_end(stream).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        *reader = None;
    }
}
