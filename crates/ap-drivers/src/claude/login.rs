//! Has Claude Code's login refreshed outside the confinement, under Claude Code's own lock.
//!
//! Claude Code refreshes a token only while it holds a lock in the folder of its login. A confined
//! job cannot take that lock, so it never spends a refresh token; it reads the user's real file
//! again whenever that changes. When the token is due, `ap` starts one more Claude Code, which gets
//! no prompt and does what every start does. It takes turns with the user's own sessions.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

use ap_process::Environment;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::UNATTENDED;
use crate::login::Login;

pub(super) const FILE: &str = ".credentials.json";
pub(super) const REFRESH_LOCK: &str = ".oauth_refresh.lock";

/// Claude Code refreshes within five minutes of the expiry, and no earlier.
const DUE_BEFORE_EXPIRY: SignedDuration = SignedDuration::from_mins(4);
const TIME_TO_BEGIN: Duration = Duration::from_secs(10);
const TIME_TO_FINISH: Duration = Duration::from_secs(90);
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

/// A subscription's login that is kept in a file.
pub(super) struct StoredLogin {
    folder: PathBuf,
    /// The program and its first arguments.
    command: Vec<PathBuf>,
    env: Environment,
    at_start: Option<Tokens>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    access_token: String,
    refresh_token: String,
    /// In milliseconds of Unix time.
    expires_at: Option<i64>,
}

impl Tokens {
    /// `None` if the user is logged out. Claude Code empties the tokens of a login that has ended.
    fn read(folder: &Path) -> Option<Self> {
        let file: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
        Self::deserialize(&file["claudeAiOauth"]).ok().filter(|it| !it.refresh_token.is_empty())
    }

    fn is_due(&self) -> bool {
        let soon = (Timestamp::now() + DUE_BEFORE_EXPIRY).as_millisecond();
        self.expires_at.is_some_and(|expiry| expiry < soon)
    }
}

impl StoredLogin {
    /// Refreshes the login first if it is due. `None` if `folder` holds no login.
    pub fn open(folder: PathBuf, command: Vec<PathBuf>, env: Environment) -> Option<Self> {
        Tokens::read(&folder)?;
        let login = Self { folder, command, env, at_start: None };
        // The job may still get by on the old token, and will report it if not.
        let _ = login.tend();
        Some(Self { at_start: Tokens::read(&login.folder), ..login })
    }

    fn replace(&self, old: &Tokens) -> io::Result<()> {
        // Parallel jobs find the token due together, and one extra Claude Code serves them all.
        static TURN: Mutex<()> = Mutex::new(());
        let is_replaced = || Tokens::read(&self.folder).as_ref() != Some(old);
        let asked = Instant::now();
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // A long wait with no new token means that another job has just tried in vain.
        if is_replaced() || asked.elapsed() > TIME_TO_BEGIN / 2 {
            return Ok(());
        }
        let mut claude = self.start_without_a_prompt()?;
        // Ending it while its request is under way would lose the only valid token.
        wait_while(&mut claude, |waited| match self.folder.join(REFRESH_LOCK).exists() {
            true => waited < TIME_TO_FINISH,
            false => waited < TIME_TO_BEGIN && !is_replaced(),
        });
        drop(claude.stdin.take());
        wait_while(&mut claude, |waited| waited < TIME_TO_EXIT);
        claude.kill()?;
        claude.wait().map(drop)
    }

    /// It has no supervisor, which would kill it in mid-refresh if the runner died. It then finds
    /// its input closed, gives the refresh two more seconds, and exits.
    fn start_without_a_prompt(&self) -> io::Result<Child> {
        let (program, args) = self.command.split_first().ok_or(io::ErrorKind::NotFound)?;
        Command::new(program)
            .args(args)
            .args(UNATTENDED.split_whitespace())
            .arg("--safe-mode")
            .args(["--setting-sources", "", "--tools", "", "--input-format", "stream-json"])
            .current_dir("/")
            .env_clear()
            .envs(self.env.iter())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    }
}

/// Returns early if the child exits. `condition` is told how long the wait has lasted.
fn wait_while(child: &mut Child, condition: impl Fn(Duration) -> bool) {
    let began = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && condition(began.elapsed()) {
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Login for StoredLogin {
    fn interval(&self) -> Duration {
        Duration::from_secs(5)
    }

    fn tend(&self) -> io::Result<()> {
        Tokens::read(&self.folder).filter(Tokens::is_due).map_or(Ok(()), |due| self.replace(&due))
    }

    fn recover(&self) -> bool {
        // The provider may refuse a token before its time. Claude Code finds that out as it starts.
        if let Some(refused) = &self.at_start {
            let _ = self.replace(refused);
        }
        Tokens::read(&self.folder).is_some_and(|now| Some(now) != self.at_start)
    }
}
