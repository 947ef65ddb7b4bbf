//! The process between the runner and a job. It outlives both, and leaves nothing of the job
//! behind.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::confine::Restriction;
use crate::protocol::{self, Finish, Order, SUPERVISOR_VARIABLE, Start};
use crate::tree::{self, Family};

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);

static CAN_SUPERVISE: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`, before any thread starts. It returns unless this process was started
/// as a supervisor.
pub fn supervise_if_asked() {
    if std::env::var_os(SUPERVISOR_VARIABLE).is_some() {
        // An error means that the runner is gone or will find the supervisor lost; there is nobody
        // else to tell.
        std::process::exit(i32::from(supervise().is_err()));
    }
    CAN_SUPERVISE.store(true, Ordering::Relaxed);
}

/// Lets a test binary, whose `main` belongs to the test harness, be its own supervisor.
///
/// Write `ap_process::supervisor_in_tests!();` once at the top level of `tests/NAME/main.rs`, or
/// under `#[cfg(test)]` in a library's root.
#[macro_export]
macro_rules! supervisor_in_tests {
    () => {
        #[allow(unsafe_code, reason = "only a link section runs code before the test harness")]
        const _: () = {
            extern "C" fn before_main() {
                $crate::supervise_if_asked();
            }
            #[used]
            #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
            #[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array"))]
            static BEFORE_MAIN: extern "C" fn() = before_main;
        };
    };
}

pub(crate) fn can_supervise() -> bool {
    CAN_SUPERVISE.load(Ordering::Relaxed)
}

fn supervise() -> io::Result<()> {
    // With no controlling terminal, neither Ctrl-C nor a hang-up can get here before the runner has
    // decided.
    rustix::process::setsid()?;
    crate::detach::withhold_inherited_descriptors();
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut descriptors = protocol::receive_descriptors(&control)?.into_iter();
    let stdin = descriptors.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let lock = descriptors.next().map(File::from);
    let order: Order = protocol::receive(&control)?;

    let deaths = signal_socket(&[SIGCHLD])?;
    let interruptions = signal_socket(&[SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    tree::adopt_orphans(order.mark)?;
    let child = match start(&order, &stdin) {
        Ok(child) => child,
        Err(failure) => return protocol::send(&control, &failure),
    };
    drop(stdin);
    let family = Family::new(order.mark).led_by(Some(child.id()));
    let mut job = Supervised { leader: Pid::from_child(&child), family, deaths, finish: None };
    let finish = protocol::send(&control, &Start::Running { pid: child.id() })
        .and_then(|()| job.watch(&control, &interruptions, lock.as_ref()));
    job.end_all();
    protocol::send(&control, &finish?)
}

/// A socket that becomes readable when one of `signals` arrives.
fn signal_socket(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}

/// Only trying shows which way of confining works here.
fn start(order: &Order, stdin: &OwnedFd) -> Result<std::process::Child, Start> {
    let Some(policy) = &order.policy else { return spawn(order, stdin, None) };
    let mut failure = Start::NotFound;
    for restriction in Restriction::ways(policy) {
        match spawn(order, stdin, Some(restriction.map_err(Start::NotConfined)?)) {
            Ok(child) => return Ok(child),
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

fn spawn(
    order: &Order,
    stdin: &OwnedFd,
    mut restriction: Option<Restriction>,
) -> Result<std::process::Child, Start> {
    let stdin = stdin.try_clone().map_err(|error| Start::Failed(error.to_string()))?;
    let mut command = match &restriction {
        Some(restriction) => restriction.command(&order.program),
        None => Command::new(&order.program),
    };
    command
        .args(&order.args)
        .current_dir(&order.cwd)
        .env_clear()
        .envs(order.env.iter().cloned())
        .stdin(stdin);
    if let Some(mark) = order.mark {
        tree::label(&mut command, mark);
    }
    let supervisor = rustix::process::getpid();
    let prepare = move || {
        // A session of its own, so that the job's `kill 0` spares the supervisor.
        rustix::process::setsid()?;
        restriction.take().map_or(Ok(()), Restriction::enforce)?;
        tree::die_with(supervisor)
    };
    // SAFETY: the supervisor has one thread, so no lock can be held by another at the moment of the
    // fork.
    #[allow(unsafe_code, reason = "`pre_exec` has no safe form")]
    unsafe {
        command.pre_exec(prepare)
    };
    command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Start::NotFound,
        _ => Start::Failed(error.to_string()),
    })
}

struct Supervised {
    leader: Pid,
    family: Family,
    deaths: UnixStream,
    finish: Option<Finish>,
}

impl Supervised {
    /// Waits for the first reason to end the job.
    fn watch(
        &mut self,
        control: &UnixStream,
        interruptions: &UnixStream,
        lock: Option<&File>,
    ) -> io::Result<Finish> {
        loop {
            let ready = protocol::readable(
                &[interruptions.as_fd(), control.as_fd(), self.deaths.as_fd()],
                tree::LOOK_EVERY,
            )?;
            self.reap();
            match (ready[0], self.finish.take(), ready[1]) {
                // A shutdown signals job and supervisor together, and the job is not to blame for
                // that.
                (true, ..) => return Ok(Finish::Interrupted),
                (_, Some(finish), _) => return Ok(finish),
                (.., true) => return Ok(Finish::Stopped),
                _ if ready[2] || tree::LOOK_EVERY.is_none() => {}
                _ => {
                    let new = self.family.look(rustix::process::getpid());
                    lock.into_iter().for_each(|file| crate::lock::note_processes(file, &new));
                }
            }
        }
    }

    /// Collects the dead, and says whether any child is left.
    fn reap(&mut self) -> bool {
        let _ = (&self.deaths).read(&mut [0; 512]);
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.leader => {
                    let signalled = status.terminating_signal().map(Finish::Signalled);
                    self.finish = status.exit_status().map(Finish::Exited).or(signalled);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Where orphans come to the supervisor, having no child proves that nothing is left, and saves
    /// a search.
    fn anything_left(&mut self) -> bool {
        self.reap() || (!tree::ADOPTS_ORPHANS && !self.members().is_empty())
    }

    fn members(&mut self) -> Vec<tree::Process> {
        self.family.members(Some(rustix::process::getpid()))
    }

    fn end_all(&mut self) {
        if !self.anything_left() {
            return;
        }
        for process in self.members() {
            process.signal(Signal::TERM);
            // A stopped process cannot act on TERM.
            process.signal(Signal::CONT);
        }
        let asked = Instant::now();
        while self.anything_left() && asked.elapsed() < GRACE {
            let _ = protocol::readable(&[self.deaths.as_fd()], Some(GRACE / 10));
        }
        tree::kill_until_none(|| self.anything_left().then(|| self.members()));
    }
}
