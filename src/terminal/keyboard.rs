//! Reading what the user types.

use std::io::{self, BufRead, IsTerminal};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{FlushArg, tcflush};
use nix::unistd::{getpgrp, tcgetpgrp};

use super::output::{paint, write};
use super::{Line, Tone, show, signals, table, width};

/// Whether there is someone to ask.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && has_the_terminal()
}

/// False for a shell's background job, which is stopped if it reads from or sets up the terminal.
pub(super) fn has_the_terminal() -> bool {
    io::stdout().is_terminal() && !tcgetpgrp(io::stdout()).is_ok_and(|group| group != getpgrp())
}

pub(super) struct Choice<T> {
    pub value: T,
    /// What picks it, beside its name.
    pub key: &'static str,
    pub name: &'static str,
    pub effect: &'static str,
}

pub(super) enum Reply<T> {
    Chose(T),
    Later,
    /// Ctrl-C, the end of input, or a signal.
    Left,
    /// What was asked about has changed meanwhile, as from the dashboard.
    Outdated,
}

/// There is no default: a stray Enter must not approve anything.
pub(super) fn choose<T: Copy>(
    choices: &[Choice<T>],
    mut is_outdated: impl FnMut() -> bool,
) -> io::Result<Reply<T>> {
    const PATIENCE_MILLIS: u8 = 200;
    let mut signals = signals::catch()?;
    // What was typed before the question appeared is no answer to it.
    let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
    show_menu(choices);
    loop {
        let keys: Vec<&str> = choices.iter().map(|choice| choice.key).chain(["l"]).collect();
        write(
            &(paint(&Line::of(Tone::Strong, format!("Your choice ({}):", keys.join("/")))) + " "),
        );
        let stdin = io::stdin();
        while poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], PATIENCE_MILLIS) != Ok(1) {
            let left = signals.pending().next().is_some();
            if left || is_outdated() {
                write("\n");
                return Ok(if left { Reply::Left } else { Reply::Outdated });
            }
        }
        let mut typed = Vec::new();
        if stdin.lock().read_until(b'\n', &mut typed).unwrap_or(0) == 0 {
            write("\n");
            return Ok(Reply::Left);
        }
        let typed = String::from_utf8_lossy(&typed).trim().to_lowercase();
        match choices.iter().find(|choice| typed == choice.key || typed == choice.name) {
            Some(choice) => return Ok(Reply::Chose(choice.value)),
            None if typed == "l" || typed == "later" => return Ok(Reply::Later),
            None => {}
        }
    }
}

fn show_menu<T>(choices: &[Choice<T>]) {
    let rows = choices.iter().map(|choice| (choice.key, choice.name, choice.effect));
    let rows = rows.chain([("l", "later", "leave it open; `ap interact` asks again")]);
    let rows = rows.map(|(key, name, effect)| {
        let key = Line::of(Tone::Accent, format!("  {key}"));
        [key, Line::plain(name), Line::of(Tone::Faint, effect)]
    });
    show([Line::default()].into_iter().chain(table(rows)).map(|line| line.cut(width())));
}

/// A line of text, with editing. `None` if the user backs out with Ctrl-C or Ctrl-D.
pub(super) fn read_text(prompt: &str) -> Option<String> {
    let typed = rustyline::DefaultEditor::new().and_then(|mut editor| editor.readline(prompt));
    typed.ok().map(|text| text.trim().to_owned())
}
