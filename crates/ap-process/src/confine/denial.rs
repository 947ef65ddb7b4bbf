//! Recognises the confinement's refusals in a job's output, and says what would lift them.

use std::fmt;
use std::path::{Path, PathBuf};

use super::policy::{Access, Policy};
use crate::real_path;

const REFUSALS: &[&str] =
    &["permission denied", "operation not permitted", "eacces", "eperm", "read-only file system"];
const TERMINAL_REFUSALS: &[&str] = &["out of pty devices", "openpty", "forkpty", "pseudo-terminal"];

/// Cargo and uv name the path some lines above the cause.
const LINES_ABOVE_A_CAUSE: usize = 3;
const LONGEST_LINE: usize = 8 << 10;

/// A path that a job was refused. It displays as advice for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub path: PathBuf,
    pub remedy: Remedy,
    /// If the path to make writable is missing, whether the job wanted a file there, not a folder.
    pub wants_a_file: bool,
    /// How the remedy would undo the confinement, if it would, as the end of a sentence.
    pub danger: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Add this to `sandbox.writable`.
    Writable(PathBuf),
    /// Add this to `sandbox.readable`.
    Readable(PathBuf),
    /// It is one of the user's own files, which jobs are meant to do without.
    Private(PathBuf),
    /// The program has tried to start a sandbox of its own, which macOS refuses within another.
    NoInnerSandbox,
    /// No list opens it.
    Protected,
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Quoted with escapes, since the path comes from a job's output.
        write!(f, "The sandbox kept this command from {:?}. ", self.path)?;
        let (setting, grant) = match &self.remedy {
            Remedy::Writable(grant) => ("writable", grant),
            Remedy::Readable(grant) => ("readable", grant),
            Remedy::Private(_) => {
                return f.write_str(
                    "Jobs work in a copy of the project, and do not see your own files. If one is \
                     needed, add it to `copy`, or to `sandbox.readable` in your own config.toml.",
                );
            }
            Remedy::NoInnerSandbox => {
                return f.write_str(
                    "One sandbox cannot start within another. Turn the program's own off: for \
                     `swift build` and `swift test`, add `--disable-sandbox`.",
                );
            }
            Remedy::Protected => {
                return f
                    .write_str("It is protected, and stays so unless `sandbox.enabled = false`.");
            }
        };
        if grant.ends_with("tmp") {
            f.write_str("Temporary files belong in $TMPDIR. ")?;
        }
        let create = if grant.exists() { "" } else { "create it and " };
        write!(
            f,
            "To allow it, {create}add {grant:?} to `sandbox.{setting}` in your own config.toml."
        )?;
        self.danger.iter().try_for_each(|danger| write!(f, " Then {danger}."))
    }
}

impl Policy {
    /// The first refusal in `output` that this policy accounts for. Give it the output of a job
    /// that failed: many tools complain of a path and then do well without it.
    pub fn explain(&self, output: &str) -> Option<Denial> {
        let lines: Vec<&str> =
            output.lines().map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)]).collect();
        lines.iter().enumerate().find_map(|(index, line)| {
            let lower = line.trim().to_ascii_lowercase();
            let refused = REFUSALS.iter().any(|words| lower.contains(words));
            let of_terminal = TERMINAL_REFUSALS.iter().any(|words| lower.contains(words));
            if refused && lower.contains("sandbox_apply") {
                let program = Path::new("/usr/bin/sandbox-exec");
                return Some(self.denial_with(program, Remedy::NoInnerSandbox, false));
            }
            if of_terminal && (refused || lower.contains(TERMINAL_REFUSALS[0])) {
                return self
                    .denial(Path::new("/dev/pts"), line)
                    .filter(|_| cfg!(target_os = "linux"));
            }
            if let Some(socket) = self.closed_socket_in(line) {
                return Some(self.denial_with(&socket, Remedy::Writable(socket.clone()), false));
            }
            let cause = lower.trim_start_matches("caused by: ");
            let bare_cause =
                REFUSALS.iter().any(|words| cause.starts_with(words)) && lower.contains("os error");
            let above = if bare_cause { LINES_ABOVE_A_CAUSE } else { 0 };
            let context = &lines[index.saturating_sub(above)..=index];
            let mut named = context
                .iter()
                .rev()
                .filter(|_| refused)
                .flat_map(|line| paths(line).into_iter().rev());
            named.find_map(|path| self.denial(Path::new(path), &context.concat()))
        })
    }

    /// To a client, a socket that was covered looks like a service that is down.
    fn closed_socket_in(&self, line: &str) -> Option<PathBuf> {
        let address = line.split_once("unix://").filter(|_| line.contains("connect"))?.1;
        let socket = real_path(address.split([' ', ':']).next()?.trim_end_matches('.').as_ref());
        self.closed_sockets.contains(&socket).then_some(socket)
    }

    fn denial(&self, named: &Path, message: &str) -> Option<Denial> {
        let path = real_path(named);
        let remedy = match self.read.denying(&path) {
            Some(hidden) if self.sealed.contains(hidden) => Remedy::Protected,
            Some(hidden) if self.private.contains(hidden) => Remedy::Private(path.clone()),
            Some(hidden) => Remedy::Readable(hidden.into()),
            None if self.allows(&path, Access::Write) || !user_may_write(&path) => return None,
            None if self.write.denying(&path).is_some() => Remedy::Protected,
            None => Remedy::Writable(self.narrowest_grant(&path)),
        };
        let is_whole_path = remedy == Remedy::Writable(path.clone());
        Some(self.denial_with(named, remedy, is_whole_path && means_a_file(&path, message)))
    }

    fn denial_with(&self, path: &Path, remedy: Remedy, wants_a_file: bool) -> Denial {
        Denial { path: path.into(), danger: self.danger_of(&remedy), remedy, wants_a_file }
    }

    /// The folder that a tool works in, unless it is one that many share, such as `~` or
    /// `~/.cache`.
    fn narrowest_grant(&self, path: &Path) -> PathBuf {
        let is_missing = |path: &&Path| !path.exists() && !self.holds_settings(path);
        let outermost_missing = path.ancestors().take_while(is_missing).last();
        let entry = outermost_missing.unwrap_or(path);
        let shared = |folder: &Path| {
            let mut ruled = self.write.allowed.iter().chain(&self.write.denied);
            folder.components().count() <= 2 || ruled.any(|path| path.starts_with(folder))
        };
        match entry.parent() {
            // Names there are made up anew each time.
            Some(folder)
                if folder == real_path(Path::new("/tmp")) && outermost_missing.is_some() =>
            {
                folder.into()
            }
            Some(folder) if !entry.is_dir() && !shared(folder) => folder.into(),
            _ => entry.into(),
        }
    }
}

/// If not, no grant would help, and it is not the confinement that has refused.
fn user_may_write(path: &Path) -> bool {
    let existing = path.ancestors().find(|above| above.exists());
    path.starts_with("/dev")
        || existing.is_some_and(|it| rustix::fs::access(it, rustix::fs::Access::WRITE_OK).is_ok())
}

fn means_a_file(path: &Path, message: &str) -> bool {
    let message = message.replace(&*path.to_string_lossy(), "").to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
    let looks_like_one = path.extension().is_some() || says(&["touch", "open", "cannot create"]);
    path.metadata().map_or(looks_like_one && !says(&["mkdir", "directory"]), |it| !it.is_dir())
}

/// The absolute paths in a message, but for the name of the program that speaks.
fn paths(line: &str) -> Vec<&str> {
    let starts = line.match_indices('/').map(|(start, _)| (&line[..start], &line[start..]));
    let found = starts.filter_map(|(before, rest)| match before.chars().next_back()? {
        '\'' | '"' | '`' | '‘' => rest.split(['\'', '"', '`', '’']).next(),
        '(' => rest.split(')').next(),
        ' ' => rest.split_once(": ").map(|(path, _)| path).or_else(|| rest.split(' ').next()),
        _ => None,
    });
    found.collect()
}
