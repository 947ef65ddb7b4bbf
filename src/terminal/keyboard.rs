//! Reading what the user types.

use std::io::{self, BufRead, IsTerminal};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{FlushArg, tcflush};
use nix::unistd::{getpgrp, tcgetpgrp};
use signal_hook::iterator::Signals;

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

#[derive(Clone, Copy)]
pub(super) enum Reply<T> {
    Chose(T),
    Later,
    /// Ctrl-C, the end of input, or a signal.
    Left,
    /// What was asked about has changed meanwhile, as from the dashboard.
    Outdated,
}

/// One of `choices`, or to leave the question open.
pub(super) fn choose<T: Copy>(
    choices: &[Choice<T>],
    is_outdated: impl FnMut() -> bool,
) -> io::Result<Reply<T>> {
    let effect = "leave it open; `ap interact` asks again";
    let later = Choice { value: Reply::Later, key: "l", name: "later", effect };
    let replies = choices.iter().map(|&Choice { value, key, name, effect }| Choice {
        value: Reply::Chose(value),
        key,
        name,
        effect,
    });
    pick(&replies.chain([later]).collect::<Vec<_>>(), is_outdated)
}

/// Asks `question`, with what each answer does. `None` if the user leaves.
pub fn confirm(question: &str, yes: &'static str, no: &'static str) -> io::Result<Option<bool>> {
    show(Line::default().hanging(Tone::Plain, question, width()));
    let choices = [
        Choice { value: Reply::Chose(true), key: "y", name: "yes", effect: yes },
        Choice { value: Reply::Chose(false), key: "n", name: "no", effect: no },
    ];
    Ok(match pick(&choices, || false)? {
        Reply::Chose(answer) => Some(answer),
        _ => None,
    })
}

/// Ctrl-C does as well.
pub fn wait_for_enter(prompt: &str) -> io::Result<()> {
    Keyboard::listen()?.read_line(prompt, &mut || false);
    Ok(())
}

/// There is no default: a stray Enter must not approve anything.
fn pick<T: Copy>(
    choices: &[Choice<Reply<T>>],
    mut is_outdated: impl FnMut() -> bool,
) -> io::Result<Reply<T>> {
    let mut keyboard = Keyboard::listen()?;
    show_menu(choices);
    let keys: Vec<&str> = choices.iter().map(|choice| choice.key).collect();
    let prompt = format!("Your choice ({}):", keys.join("/"));
    loop {
        let typed = match keyboard.read_line(&prompt, &mut is_outdated) {
            Reply::Chose(line) => line.trim().to_lowercase(),
            Reply::Outdated => return Ok(Reply::Outdated),
            Reply::Later | Reply::Left => return Ok(Reply::Left),
        };
        if let Some(choice) = choices.iter().find(|c| typed == c.key || typed == c.name) {
            return Ok(choice.value);
        }
    }
}

/// What was typed before a question appeared is no answer to it, so every prompt calls this first.
pub fn discard_typed_ahead() {
    let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
}

struct Keyboard(Signals);

impl Keyboard {
    fn listen() -> io::Result<Self> {
        Ok(Self(signals::catch()?))
    }

    fn read_line(&mut self, prompt: &str, is_outdated: &mut dyn FnMut() -> bool) -> Reply<String> {
        const PATIENCE_MILLIS: u8 = 200;
        discard_typed_ahead();
        write(&(paint(&Line::of(Tone::Strong, prompt)) + " "));
        let stdin = io::stdin();
        while poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], PATIENCE_MILLIS) != Ok(1) {
            let left = self.0.pending().next().is_some();
            if left || is_outdated() {
                write("\n");
                return if left { Reply::Left } else { Reply::Outdated };
            }
        }
        let mut typed = Vec::new();
        if stdin.lock().read_until(b'\n', &mut typed).unwrap_or(0) == 0 {
            write("\n");
            return Reply::Left;
        }
        Reply::Chose(String::from_utf8_lossy(&typed).into())
    }
}

fn show_menu<T>(choices: &[Choice<T>]) {
    let rows = choices.iter().map(|&Choice { key, name, effect, .. }| {
        let key = Line::of(Tone::Accent, format!("  {key}"));
        [key, Line::plain(name), Line::of(Tone::Faint, effect)]
    });
    show([Line::default()].into_iter().chain(table(rows)).map(|line| line.cut(width())));
}

/// A line of text, with editing. `None` if the user backs out with Ctrl-C or Ctrl-D.
pub(super) fn read_text(prompt: &str) -> Option<String> {
    discard_typed_ahead();
    let typed = rustyline::DefaultEditor::new().and_then(|mut editor| editor.readline(prompt));
    typed.ok().map(|text| text.trim().to_owned())
}
