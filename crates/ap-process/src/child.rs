//! A running job, as its runner sees it.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, PipeReader, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::clock::{AwakeClock, SLICE};
use crate::lock::Record;
use crate::output::{Decoder, Lines};
use crate::protocol::{self, Finish};
use crate::tree::{Family, Mark};
use crate::{Cancel, Chunk, Input, Line, Stream, Subscription};

/// How long a supervisor that was told to stop may take before it is killed in its turn.
const SUPERVISOR_PATIENCE: Duration = Duration::from_secs(5);

const READ_SIZE: usize = 64 << 10;

/// How a job ended. In every case all of its processes are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// The program died of a signal that its supervisor did not send.
    Signalled(i32),
    IdleTimeout,
    TotalTimeout,
    Cancelled,
    /// It outstayed the grace of [`Child::end_after`].
    Dismissed,
    /// The supervisor was killed, which says nothing about the job.
    SupervisorLost,
}

impl Ending {
    pub fn success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
            Self::IdleTimeout => f.write_str("was silent for too long"),
            Self::TotalTimeout => f.write_str("ran out of time"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::Dismissed => f.write_str("was ended after it gave its result"),
            Self::SupervisorLost => f.write_str("lost its supervisor"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub idle: Option<Duration>,
    pub total: Option<Duration>,
    pub line: usize,
}

/// The runner's hold on a supervisor. Once it is dropped, the job's processes are gone.
#[derive(Debug)]
pub(crate) struct Supervisor {
    pub control: Arc<UnixStream>,
    process: std::process::Child,
    mark: Option<Mark>,
    /// The job's first process, once it runs.
    pub leader: Option<u32>,
    finish: Option<Finish>,
    _record: Option<Record>,
}

impl Supervisor {
    pub fn new(
        process: std::process::Child,
        control: UnixStream,
        mark: Option<Mark>,
        record: Option<Record>,
    ) -> Self {
        Self {
            control: Arc::new(control),
            process,
            mark,
            leader: None,
            finish: None,
            _record: record,
        }
    }

    fn ask_to_stop(control: &UnixStream) {
        let _ = control.shutdown(Shutdown::Write);
    }

    /// Takes the last report, or does the supervisor's work if there is none.
    fn conclude(&mut self) -> Finish {
        *self.finish.get_or_insert_with(|| {
            Self::ask_to_stop(&self.control);
            let _ = self.control.set_read_timeout(Some(SUPERVISOR_PATIENCE));
            let finish = protocol::receive(&self.control).unwrap_or_else(|_| {
                let _ = self.process.kill();
                Family::new(self.mark).led_by(self.leader).sweep();
                Finish::Interrupted
            });
            let _ = self.process.wait();
            finish
        })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.conclude();
    }
}

#[derive(Debug)]
struct Pipe {
    stream: Stream,
    reader: PipeReader,
    decoder: Decoder,
}

/// A supervised job. Dropping it ends the job and waits until its processes are gone.
///
/// Read either lines or chunks, not both. Nothing is buffered beyond one read, so a job that nobody
/// reads from blocks on its output; timeouts run while someone is reading or waiting.
#[derive(Debug)]
pub struct Child {
    supervisor: Supervisor,
    pid: u32,
    pipes: Vec<Pipe>,
    input: Option<Input>,
    chunks: VecDeque<Chunk>,
    lines: Lines,
    limits: Limits,
    clock: AwakeClock,
    last_heard: Duration,
    dismissal: Option<Duration>,
    /// Why and when the supervisor was told to stop.
    stopping: Option<(Ending, Duration)>,
    ending: Option<Ending>,
    cancel: Cancel,
    _on_cancel: Subscription,
}

impl Child {
    pub(crate) fn new(
        supervisor: Supervisor,
        pid: u32,
        pipes: Vec<(Stream, PipeReader)>,
        input: Option<Input>,
        limits: Limits,
        cancel: &Cancel,
    ) -> Self {
        let control = Arc::clone(&supervisor.control);
        Self {
            supervisor,
            pid,
            pipes: pipes
                .into_iter()
                .map(|(stream, reader)| Pipe { stream, reader, decoder: Decoder::default() })
                .collect(),
            input,
            chunks: VecDeque::new(),
            lines: Lines::new(limits.line),
            limits,
            clock: AwakeClock::start(Instant::now()),
            last_heard: Duration::ZERO,
            dismissal: None,
            stopping: None,
            ending: None,
            cancel: cancel.clone(),
            _on_cancel: cancel.on_cancel(move || Supervisor::ask_to_stop(&control)),
        }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn supervisor_pid(&self) -> u32 {
        self.supervisor.process.id()
    }

    /// `Some` if the job was started with [`Stdin::Open`](crate::Stdin::Open).
    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    /// The job has delivered its result: it may take `grace` to exit by itself, and no timeout
    /// applies any more.
    pub fn end_after(&mut self, grace: Duration) {
        let at = self.now().saturating_add(grace);
        self.dismissal = Some(self.dismissal.map_or(at, |earlier| earlier.min(at)));
    }

    /// The next output of either stream; `None` when the job is over.
    pub fn next_chunk(&mut self) -> Option<Chunk> {
        self.next(|child| child.chunks.pop_front())
    }

    /// The next line of either stream; `None` when the job is over.
    pub fn next_line(&mut self) -> Option<Line> {
        self.next(|child| {
            child.chunks.drain(..).for_each(|chunk| child.lines.push(&chunk));
            if child.ending.is_some() {
                child.lines.finish();
            }
            child.lines.pop()
        })
    }

    /// Waits for the end, dropping any output that has not been read.
    pub fn wait(&mut self) -> Ending {
        loop {
            self.chunks.clear();
            match self.ending {
                Some(ending) => return ending,
                None => self.advance(),
            }
        }
    }

    fn next<T>(&mut self, take: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        loop {
            match take(self) {
                None if self.ending.is_none() => self.advance(),
                taken => return taken,
            }
        }
    }

    fn now(&mut self) -> Duration {
        self.clock.read(Instant::now())
    }

    /// Waits for one thing to happen: output, the supervisor's report or a deadline.
    fn advance(&mut self) {
        let now = self.now();
        let until_deadline = self.deadline().map_or(SLICE, |(at, _)| at.saturating_sub(now));
        let mut sources: Vec<_> = self.pipes.iter().map(|pipe| pipe.reader.as_fd()).collect();
        sources.push(self.supervisor.control.as_fd());
        let Ok(mut ready) = protocol::readable(&sources, Some(until_deadline.min(SLICE))) else {
            return self.conclude();
        };
        if ready.pop() == Some(true) {
            return self.conclude();
        }
        for index in (0..ready.len()).rev().filter(|&index| ready[index]) {
            self.read(index);
        }
        self.enforce_deadline();
    }

    /// When the job is next due to be ended, and why.
    fn deadline(&self) -> Option<(Duration, Ending)> {
        if let Some((_, since)) = self.stopping {
            return Some((since + SUPERVISOR_PATIENCE, Ending::SupervisorLost));
        }
        let idle = self
            .limits
            .idle
            .map(|idle| (self.last_heard.saturating_add(idle), Ending::IdleTimeout));
        let total = self.limits.total.map(|total| (total, Ending::TotalTimeout));
        let timeout = idle.into_iter().chain(total).min_by_key(|(at, _)| *at);
        self.dismissal.map(|at| (at, Ending::Dismissed)).or(timeout)
    }

    fn enforce_deadline(&mut self) {
        let now = self.now();
        let due = self.deadline().filter(|(at, _)| *at <= now).map(|(_, reason)| reason);
        match (self.stopping, due) {
            (Some(_), Some(_)) => drop(self.supervisor.process.kill()),
            (None, _) if self.cancel.is_cancelled() => {
                self.stopping = Some((Ending::Cancelled, now))
            }
            (None, Some(reason)) => {
                self.stopping = Some((reason, now));
                Supervisor::ask_to_stop(&self.supervisor.control);
            }
            (_, None) => {}
        }
    }

    fn read(&mut self, index: usize) {
        let pipe = &mut self.pipes[index];
        let mut bytes = vec![0; READ_SIZE];
        match pipe.reader.read(&mut bytes) {
            Ok(count @ 1..) => {
                let (stream, text) = (pipe.stream, pipe.decoder.decode(&bytes[..count]));
                self.queue(stream, text);
                self.last_heard = self.now();
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.close(index),
        }
    }

    fn close(&mut self, index: usize) {
        let pipe = self.pipes.remove(index);
        self.queue(pipe.stream, pipe.decoder.finish());
    }

    fn queue(&mut self, stream: Stream, text: String) {
        if !text.is_empty() {
            self.chunks.push_back(Chunk { stream, text });
        }
    }

    fn conclude(&mut self) {
        let asked = self.stopping.map(|(reason, _)| reason);
        self.ending = Some(match self.supervisor.conclude() {
            Finish::Exited(code) => Ending::Exited(code),
            Finish::Signalled(signal) => Ending::Signalled(signal),
            Finish::Stopped => asked.unwrap_or(Ending::Cancelled),
            Finish::Interrupted => asked.unwrap_or(Ending::SupervisorLost),
        });
        // Take what is there and no more: end of file may never come if the job gave its pipe to an
        // outsider.
        while let Some(pipe) = self.pipes.first() {
            let waiting = rustix::io::ioctl_fionread(&pipe.reader).unwrap_or(0);
            let mut bytes = Vec::new();
            let _ = (&pipe.reader).take(waiting).read_to_end(&mut bytes);
            let (stream, text) = (pipe.stream, self.pipes[0].decoder.decode(&bytes));
            self.queue(stream, text);
            self.close(0);
        }
        self.input.iter().for_each(Input::close);
    }
}
