//! Runs shell commands for the model, the user and skills, and words their results.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ap_process::{Access, Ending, Spec};
use tempfile::NamedTempFile;

use crate::process::{Ended, Process};
use crate::session::Session;
use crate::{Event, Mode};

pub(crate) const USUAL_TIMEOUT: Duration = Duration::from_secs(120);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The script reaches the shell in a variable. That keeps our additions out of its error
/// messages, and keeps a command such as `pkill -f server` from matching its own shell.
const TAKE_SCRIPT: &str = "__ap_script=$AP_SCRIPT __ap_note=$AP_NOTE; unset AP_SCRIPT AP_NOTE";
const RUN: &str = r#"eval "$__ap_script""#;
const RUN_AND_NOTE_FOLDER: &str =
    r#"trap '{ pwd -P >|"$__ap_note"; } 2>/dev/null' EXIT; eval "$__ap_script""#;
/// Models often end a background command with `&` as well, and it must not end there.
const RUN_AND_WAIT: &str = r#"eval "$__ap_script"; __ap_status=$?; wait; exit $__ap_status"#;

impl Session {
    /// What a command may do in the project unless the user makes an exception. The kernel thus
    /// backs up the judgement that a command only reads.
    pub(crate) fn usual_access(&self) -> Access {
        let only_reads = self.only_reads || self.shared.permissions.borrow().mode() == Mode::Plan;
        if only_reads { Access::Read } else { Access::Write }
    }

    /// The folder in which the last command left the shell.
    pub(crate) fn shell_folder(&self) -> Result<PathBuf, String> {
        let (places, mut notes) = (&self.shared.places, self.notes.borrow_mut());
        match notes.shell_folder.take_if(|folder| !folder.is_dir()) {
            Some(gone) => Err(format!(
                "Not run: the shell was in {}, which no longer exists. It is back in the working \
                 folder.",
                places.show(&gone)
            )),
            None => Ok(notes.shell_folder.clone().unwrap_or_else(|| places.cwd.clone())),
        }
    }

    fn shell(&self, run: &str, script: &str, access: Access, note: Option<&Path>) -> Spec {
        let note = note.map(|path| path.to_string_lossy().into_owned()).unwrap_or_default();
        let variables = [
            ("AP_SCRIPT".to_owned(), script.to_owned()),
            ("AP_NOTE".to_owned(), note),
            // Python holds back what it prints to a pipe, so a server would seem silent.
            ("PYTHONUNBUFFERED".to_owned(), "1".to_owned()),
        ];
        self.shared.sandbox.shell(&format!("{TAKE_SCRIPT}; {run}"), access, &variables)
    }

    pub(crate) fn background_shell(&self, script: &str, access: Access) -> Spec {
        self.shell(RUN_AND_WAIT, script, access, None)
    }

    /// Runs a script in the working folder, out of the user's sight.
    pub(crate) async fn run_script(
        &self,
        script: &str,
        access: Access,
        timeout: Duration,
    ) -> Result<String, String> {
        let process = Process::start(self.shell(RUN, script, access, None).total_timeout(timeout));
        let ended = process.wait().await;
        self.word_result(ended, process.printed.take(), timeout)
    }

    /// Runs a command where the last one left the shell, and reports its output as it comes.
    pub(crate) async fn run_in_shell(
        &self,
        command: &str,
        access: Access,
        timeout: Duration,
    ) -> Result<String, String> {
        let folder = self.shell_folder()?;
        let note = NamedTempFile::new_in(self.shared.sandbox.temporary_folder()).ok();
        let shell =
            self.shell(RUN_AND_NOTE_FOLDER, command, access, note.as_ref().map(|n| n.path()));
        let process = Process::start(shell.cwd(&folder).total_timeout(timeout));
        self.round.printed.replace(Some(process.printed.clone()));
        let ended = loop {
            if let Ok(ended) = tokio::time::timeout(PROGRESS_INTERVAL, process.wait()).await {
                break ended;
            }
            self.report(Event::Progress(&self.shared.hide_key(process.printed.tail())));
        };
        self.round.printed.take();

        let last_folder =
            note.filter(|_| matches!(ended, Ok(Ending::Exited(_)))).and_then(read_note);
        let result = self.word_result(ended, process.printed.take(), timeout);
        match last_folder.filter(|last| *last != folder) {
            Some(last) => with_remark(result, &self.move_shell(last)),
            None => result,
        }
    }

    /// Returns a remark that tells the model where the shell is now.
    fn move_shell(&self, folder: PathBuf) -> String {
        let places = &self.shared.places;
        let moved = Some(folder).filter(|folder| *folder != places.cwd);
        let remark = match &moved {
            Some(folder) => format!(
                "The shell is now in {}. Other tools' paths still start at the working folder.",
                places.show(folder)
            ),
            None => "The shell is back in the working folder.".into(),
        };
        self.notes.borrow_mut().shell_folder = moved;
        remark
    }

    fn word_result(
        &self,
        ended: Ended,
        output: String,
        timeout: Duration,
    ) -> Result<String, String> {
        let verdict = match ended? {
            Ending::Exited(0) if output.is_empty() => return Ok("(no output)".into()),
            Ending::Exited(0) => return Ok(output),
            Ending::TotalTimeout => format!(
                "It was stopped after {} ms. Give it a longer timeout, or run_in_background.",
                timeout.as_millis()
            ),
            ending => match self.shared.sandbox.explain(&output) {
                Some(advice) => format!("It {ending}. {advice}"),
                None => format!("It {ending}."),
            },
        };
        with_remark(Err(output), &verdict)
    }
}

/// Adds a line in brackets to a result, be it a success or a failure.
pub(crate) fn with_remark(result: Result<String, String>, remark: &str) -> Result<String, String> {
    let add = |text: String| match text.as_str() {
        "" => format!("[{remark}]"),
        text => format!("{text}\n[{remark}]"),
    };
    result.map(add).map_err(add)
}

/// Reads through our own handle, since the command could have put a link in the file's place.
fn read_note(note: NamedTempFile) -> Option<PathBuf> {
    const LONGEST_PATH: u64 = 8 << 10;
    let mut text = String::new();
    note.as_file().take(LONGEST_PATH).read_to_string(&mut text).ok()?;
    Some(PathBuf::from(text.strip_suffix('\n')?)).filter(|path| path.is_absolute() && path.is_dir())
}
