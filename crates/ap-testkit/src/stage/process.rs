//! Commands that a test starts, and waiting for things.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;

/// Only there to end a test that hangs, so it is long enough for a heavily loaded machine.
const PATIENCE: Duration = Duration::from_secs(180);

pub(super) fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        let pause = start.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
    true
}

#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "gave up waiting until {what}");
}

/// A command in the background. Dropping it kills it.
pub struct Running {
    child: Child,
    command: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub(super) fn start(command: &mut Command, folder: &Path) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new_in(folder).expect("a new file"));
        command.stdout(stdout.reopen().expect("our own file"));
        command.stderr(stderr.reopen().expect("our own file"));
        let child = command.spawn().expect("the program starts");
        let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        Self { child, command: words.join(" "), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal, such as `INT` or `KILL`, to this process alone.
    #[track_caller]
    pub fn signal(&mut self, name: &str) {
        assert!(self.is_alive(), "it has already ended: {}", self.outcome(None));
        let mut kill = Command::new("/bin/sh");
        kill.arg("-c").arg(format!("kill -s {name} {}", self.id()));
        assert!(kill.status().expect("sh starts").success(), "{name} was not sent");
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().expect("our own child").is_none()
    }

    /// Standard output so far.
    pub fn stdout(&self) -> String {
        text_of(&self.stdout)
    }

    /// Waits until it has printed `text` on either stream.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        comes_true(|| !self.is_alive() || self.outcome(None).text().contains(text));
        self.outcome(None).says(text);
    }

    #[track_caller]
    pub fn wait(mut self) -> CommandOutput {
        assert!(comes_true(|| !self.is_alive()), "it never ended: {}", self.outcome(None));
        let status = self.child.wait().expect("our own child");
        self.outcome(status.code())
    }

    fn outcome(&self, code: Option<i32>) -> CommandOutput {
        let (stdout, stderr) = (text_of(&self.stdout), text_of(&self.stderr));
        CommandOutput { command: self.command.clone(), code, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("In the background: {}", self.outcome(None));
        }
        // Supervisors see the runner die and end whatever it had started.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned()
}

/// How a command ended. The checks panic with all that it printed, and can be chained.
#[derive(Debug, Clone)]
pub struct CommandOutput {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}, not {:?}, of {self}", self.code);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "did not expect {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} from {self}"))
    }
}

impl fmt::Display for CommandOutput {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}`:\n{}", self.command, self.text())
    }
}
