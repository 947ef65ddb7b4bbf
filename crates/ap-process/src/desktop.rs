//! What the user's desktop can do for a run: stay awake, and show a notification.

use std::time::Duration;

use crate::{Child, Environment, Error, Spec, Stdin};

const LONGEST_TEXT: usize = 500;

/// Keeps the machine from sleeping until it is dropped or this process dies. Closing a laptop's lid
/// still works.
#[derive(Debug)]
pub struct KeepAwake {
    _inhibitor: Child,
}

impl KeepAwake {
    /// `None` where the system offers no way. `reason` shows in the system's list of inhibitors.
    pub fn start(env: &Environment, reason: &str) -> Option<Self> {
        let why = format!("--why={reason}");
        let ways = [
            Spec::new("systemd-inhibit").args([
                "--what=idle:sleep",
                "--mode=block",
                "--who=ap",
                &why,
            ]),
            Spec::new("caffeinate").arg("-i"),
        ];
        // Both hold for as long as their command runs, and `cat` runs for as long as we hold its
        // input.
        let start = |way: Spec| {
            way.arg("/bin/cat").cwd("/").env(env.clone()).stdin(Stdin::Open).spawn().ok()
        };
        ways.into_iter().find_map(start).map(|inhibitor| Self { _inhibitor: inhibitor })
    }
}

/// Shows a desktop notification. Neither text is ever read as an option, as markup or as script.
pub fn notify(env: &Environment, title: &str, body: &str) -> Result<(), Error> {
    let (title, body) = (plain(title), plain(body));
    let (program, options, body) = if env.find_program("osascript").is_some() {
        let show = "display notification (item 2 of argv) with title (item 1 of argv)";
        ("osascript", vec!["-e", "on run argv", "-e", show, "-e", "end run"], body)
    } else {
        // notify-send expands backslashes in the body, and the desktop then reads it as markup.
        ("notify-send", vec!["--app-name=ap"], escape_markup(&body).replace('\\', r"\\"))
    };
    let spec = Spec::new(program)
        .args(options)
        .args(["--", &title, &body])
        .cwd("/")
        .env(env.clone().with_session());
    let shown = spec.total_timeout(Duration::from_secs(10)).capture(1024)?;
    let reason = format!("it {}. {}", shown.ending, shown.stderr.trim());
    if shown.ending.success() {
        Ok(())
    } else {
        Err(Error::ToolFailed { program: program.into(), reason })
    }
}

fn plain(text: &str) -> String {
    text.chars()
        .take(LONGEST_TEXT)
        .map(|c| if c.is_control() && c != '\n' { ' ' } else { c })
        .collect()
}

pub(crate) fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
