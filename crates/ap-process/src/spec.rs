//! What to run, and starting it.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::child::{Limits, Supervisor};
use crate::protocol::{self, Order, SUPERVISOR_VARIABLE, Start};
use crate::{
    Cancel, Child, Ending, Environment, Error, Excerpt, Input, Lock, Policy, Stream, supervisor,
    tree,
};

#[derive(Clone, Debug, Default)]
pub enum Stdin {
    /// End of file at once.
    #[default]
    None,
    /// These bytes, then end of file.
    Bytes(Vec<u8>),
    /// Kept open for [`Child::input`].
    Open,
}

/// A job to run. It starts with an empty environment, no timeouts and no confinement.
#[derive(Clone, Debug)]
#[must_use]
pub struct Spec {
    program: OsString,
    args: Vec<OsString>,
    cwd: PathBuf,
    env: Environment,
    stdin: Stdin,
    merge_stderr: bool,
    policy: Option<Policy>,
    limits: Limits,
    cancel: Cancel,
    lock: Option<Lock>,
    supervisor: Option<PathBuf>,
}

/// What [`Spec::capture`] gathered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Spec {
    /// A bare name is looked up on the job's own PATH; a relative path starts at the job's folder.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            cwd: ".".into(),
            env: Environment::default(),
            stdin: Stdin::None,
            merge_stderr: false,
            policy: None,
            limits: Limits { idle: None, total: None, line: 32 << 20 },
            cancel: Cancel::new(),
            lock: None,
            supervisor: None,
        }
    }

    /// A command line for `/bin/sh`.
    pub fn shell(script: impl AsRef<OsStr>) -> Self {
        Self::new("/bin/sh").arg("-c").arg(script)
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn cwd(self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), ..self }
    }

    /// The complete environment; nothing is inherited.
    pub fn env(self, env: Environment) -> Self {
        Self { env, ..self }
    }

    pub fn stdin(self, stdin: Stdin) -> Self {
        Self { stdin, ..self }
    }

    /// Gives both streams one pipe, which keeps their order. All output is then [`Stream::Stdout`].
    pub fn merge_stderr(self) -> Self {
        Self { merge_stderr: true, ..self }
    }

    pub fn confine(self, policy: impl Into<Option<Policy>>) -> Self {
        Self { policy: policy.into(), ..self }
    }

    /// Ends the job when it has written nothing for this long.
    pub fn idle_timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.limits.idle = timeout.into();
        self
    }

    pub fn total_timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.limits.total = timeout.into();
        self
    }

    /// The bytes of one line that [`Child::next_line`] keeps; 32 MiB unless set.
    pub fn max_line(mut self, bytes: usize) -> Self {
        self.limits.line = bytes;
        self
    }

    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Keeps `lock` held until the job's last process is gone, even if this process dies first.
    pub fn lock(self, lock: &Lock) -> Self {
        Self { lock: Some(lock.clone()), ..self }
    }

    /// Another executable that calls [`supervise_if_asked`](crate::supervise_if_asked), in place of
    /// this one.
    pub fn supervisor(self, executable: impl Into<PathBuf>) -> Self {
        Self { supervisor: Some(executable.into()), ..self }
    }

    /// Returns once the program is running.
    pub fn spawn(self) -> Result<Child, Error> {
        let order = self.order()?;
        let (stdin, stdin_writer) = io::pipe().map_err(Error::during("make a pipe"))?;
        let executable = self.supervisor_executable()?;
        let (mut supervisor, pipes) =
            self.launch(&executable, &order).map_err(Error::during("start a supervisor"))?;
        let pid = self.hand_over(&supervisor.control, &order, &stdin)?;
        supervisor.leader = Some(pid);
        let feed = || Input::feeding(stdin_writer).map_err(Error::during("start a thread"));
        let input = match self.stdin {
            Stdin::None => None,
            Stdin::Bytes(bytes) => feed().map(|input| input.send(bytes)).map(|()| None)?,
            Stdin::Open => Some(feed()?),
        };
        Ok(Child::new(supervisor, pid, pipes, input, self.limits, &self.cancel))
    }

    /// Runs to the end, keeping about `limit` bytes of each stream: its start and its end.
    pub fn capture(self, limit: usize) -> Result<Captured, Error> {
        let mut child = self.spawn()?;
        let mut kept = [Excerpt::new(limit), Excerpt::new(limit)];
        while let Some(chunk) = child.next_chunk() {
            kept[chunk.stream as usize].push(&chunk.text);
        }
        let [stdout, stderr] = kept.map(|excerpt| excerpt.to_string());
        Ok(Captured { ending: child.wait(), stdout, stderr })
    }

    fn order(&self) -> Result<Order, Error> {
        let cwd = std::path::absolute(&self.cwd).ok().filter(|cwd| cwd.is_dir());
        let cwd = cwd.ok_or_else(|| Error::NoSuchFolder(self.cwd.clone()))?;
        let program = if self.program.as_encoded_bytes().contains(&b'/') {
            Some(cwd.join(&self.program)).filter(|program| program.exists())
        } else {
            self.env.find_program(&self.program)
        };
        let program = program.ok_or_else(|| Error::ProgramNotFound { program: self.name() })?;
        let words = self.args.iter().map(OsString::as_os_str).chain([program.as_os_str()]);
        let words = words.chain(self.env.iter().map(|(_, value)| value));
        let policy = self.policy.clone().map(|policy| policy.showing_what_is_named_in(words));
        Ok(Order {
            program: program.into(),
            args: self.args.clone(),
            cwd: cwd.into(),
            env: self.env.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            policy,
            mark: tree::new_mark(),
        })
    }

    fn supervisor_executable(&self) -> Result<PathBuf, Error> {
        match &self.supervisor {
            Some(executable) => Ok(executable.clone()),
            None if !supervisor::can_supervise() => Err(Error::NoSupervisor),
            None => own_executable().map_err(Error::during("find this executable")),
        }
    }

    fn launch(
        &self,
        executable: &Path,
        order: &Order,
    ) -> io::Result<(Supervisor, Vec<(Stream, PipeReader)>)> {
        let record =
            self.lock.as_ref().zip(order.mark).map(|(lock, mark)| lock.record(mark)).transpose()?;
        let (control, their_control) = UnixStream::pair()?;
        let (stdout, their_stdout) = io::pipe()?;
        let mut pipes = vec![(Stream::Stdout, stdout)];
        let their_stderr = if self.merge_stderr {
            their_stdout.try_clone()?
        } else {
            let (stderr, their_stderr) = io::pipe()?;
            pipes.push((Stream::Stderr, stderr));
            their_stderr
        };
        let mut command = Command::new(executable);
        command.arg0("ap-supervisor").env_clear().env(SUPERVISOR_VARIABLE, "1");
        let process = command
            .stdin(OwnedFd::from(their_control))
            .stdout(their_stdout)
            .stderr(their_stderr)
            .spawn()?;
        Ok((Supervisor::new(process, control, order.mark, record), pipes))
    }

    fn hand_over(
        &self,
        control: &UnixStream,
        order: &Order,
        stdin: &PipeReader,
    ) -> Result<u32, Error> {
        let descriptors: Vec<_> =
            [stdin.as_fd()].into_iter().chain(self.lock.iter().map(Lock::descriptor)).collect();
        let start = protocol::send_descriptors(control, &descriptors)
            .and_then(|()| protocol::send(control, order))
            .and_then(|()| protocol::receive(control));
        let cannot_run = |reason| Error::CannotRun { program: self.name(), reason };
        match start {
            Ok(Start::Running { pid }) => Ok(pid),
            Ok(Start::NotFound) => {
                Err(cannot_run("the interpreter that it names does not exist".into()))
            }
            Ok(Start::NotConfined(reason)) => Err(Error::Confinement(reason)),
            Ok(Start::Failed(reason)) => Err(cannot_run(reason)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(cannot_run(error.to_string()))
            }
            Err(_) => Err(Error::SupervisorLost),
        }
    }

    fn name(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }
}

/// This program. On Linux the name stays good when an upgrade replaces the file in mid-run.
pub fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
