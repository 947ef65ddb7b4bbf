//! Reads single keys while the agent works, when the line editor does not have the terminal.

use std::io::{self, Write};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::termios::{
    LocalFlags, SetArg, SpecialCharacterIndices, Termios, tcgetattr, tcsetattr,
};

use crate::terminal::is_interactive;

const ESCAPE: u8 = 0x1b;
const MARK_PASTES: &str = "\x1b[?2004h";
const STOP_MARKING_PASTES: &str = "\x1b[?2004l";
const PASTE_START: &[u8] = b"200~";
const PASTE_END: &[u8] = b"201~";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// Alt-Enter and a pasted line break are the character `\n`.
    Char(char),
    Enter,
    Tab,
    Escape,
    Backspace,
    DeleteWord,
    DeleteLine,
    EndOfInput,
}

/// While this exists, the terminal neither echoes keys nor waits for Enter. Ctrl-C is still a
/// signal.
pub struct Keys {
    usual_settings: Termios,
    decoder: Decoder,
}

impl Keys {
    pub fn listen() -> Option<Self> {
        let usual_settings = tcgetattr(io::stdin()).ok().filter(|_| is_interactive())?;
        let keys = Self { usual_settings, decoder: Decoder::default() };
        keys.take_terminal();
        Some(keys)
    }

    fn take_terminal(&self) {
        let mut settings = self.usual_settings.clone();
        settings.local_flags.remove(LocalFlags::ICANON | LocalFlags::ECHO);
        settings.control_chars[SpecialCharacterIndices::VMIN as usize] = 1;
        settings.control_chars[SpecialCharacterIndices::VTIME as usize] = 0;
        let _ = tcsetattr(io::stdin(), SetArg::TCSANOW, &settings);
        send(MARK_PASTES);
    }

    /// Returns the keys pressed since the last call, without waiting for any.
    pub fn pressed(&mut self) -> Vec<Key> {
        // After Ctrl-Z and `bg` the keyboard is the shell's, and after `fg` so are the settings.
        if !is_interactive() {
            return Vec::new();
        }
        let stdin = io::stdin();
        if tcgetattr(&stdin).is_ok_and(|now| now.local_flags.contains(LocalFlags::ICANON)) {
            self.take_terminal();
        }
        let (mut bytes, mut buffer) = (Vec::new(), [0; 4096]);
        while poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(1)
            && let Ok(count @ 1..) = nix::unistd::read(&stdin, &mut buffer)
        {
            bytes.extend(&buffer[..count]);
        }
        self.decoder.decode(&bytes)
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        if is_interactive() {
            send(STOP_MARKING_PASTES);
            let _ = tcsetattr(io::stdin(), SetArg::TCSANOW, &self.usual_settings);
        }
    }
}

fn send(sequence: &str) {
    if !console::is_dumb() {
        let _ = io::stdout().write_all(sequence.as_bytes()).and_then(|()| io::stdout().flush());
    }
}

#[derive(Default)]
struct Decoder {
    /// The start of a character or an escape sequence whose rest has not come yet.
    pending: Vec<u8>,
    is_pasting: bool,
}

impl Decoder {
    /// An arrow key begins with the same byte as Esc, so that byte counts as Esc only when the
    /// next call brings nothing to follow it.
    fn decode(&mut self, bytes: &[u8]) -> Vec<Key> {
        if bytes.is_empty() && self.pending == [ESCAPE] && !self.is_pasting {
            self.pending.clear();
            return vec![Key::Escape];
        }
        let all = [&self.pending, bytes].concat();
        let (mut keys, mut rest) = (Vec::new(), all.as_slice());
        while let Some((key, length)) = self.first_key(rest) {
            keys.extend(key);
            rest = &rest[length..];
        }
        self.pending = rest.to_vec();
        keys
    }

    /// Returns the key, if it is one that we use, and its length. `None` means it is incomplete.
    fn first_key(&mut self, bytes: &[u8]) -> Option<(Option<Key>, usize)> {
        let key = match bytes {
            [] | [ESCAPE] | [ESCAPE, b'O'] => return None,
            [ESCAPE, b'[', rest @ ..] => {
                let length = rest.iter().position(|byte| (b'@'..=b'~').contains(byte))? + 1;
                match &rest[..length] {
                    PASTE_START => self.is_pasting = true,
                    PASTE_END => self.is_pasting = false,
                    _ => {}
                }
                return Some((None, length + 2));
            }
            [ESCAPE, b'O', ..] => return Some((None, 3)),
            [ESCAPE, b'\r' | b'\n', ..] => return Some((Some(Key::Char('\n')), 2)),
            [ESCAPE, ESCAPE, ..] => (!self.is_pasting).then_some(Key::Escape),
            [b'\r' | b'\n', ..] if self.is_pasting => Some(Key::Char('\n')),
            [b'\t', ..] if self.is_pasting => Some(Key::Char('\t')),
            [..b' ' | 0x7f, ..] if self.is_pasting => None,
            [b'\r' | b'\n', ..] => Some(Key::Enter),
            [b'\t', ..] => Some(Key::Tab),
            [0x08 | 0x7f, ..] => Some(Key::Backspace),
            [0x17, ..] => Some(Key::DeleteWord),
            [0x15, ..] => Some(Key::DeleteLine),
            [0x04, ..] => Some(Key::EndOfInput),
            [..b' ', ..] => None,
            [first, ..] => {
                let length = (first.leading_ones() as usize).clamp(1, 4);
                return Some(match str::from_utf8(bytes.get(..length)?) {
                    Ok(text) => (text.chars().next().map(Key::Char), length),
                    Err(_) => (None, 1),
                });
            }
        };
        Some((key, 1))
    }
}

#[cfg(test)]
mod tests {
    use super::Key::*;
    use super::*;

    fn decode(reads: &[&[u8]]) -> Vec<Key> {
        let mut decoder = Decoder::default();
        reads.iter().flat_map(|bytes| decoder.decode(bytes)).collect()
    }

    #[test]
    fn only_a_lone_escape_byte_is_esc() {
        assert_eq!(decode(&[b"\x1b", b""]), [Escape]);
        assert_eq!(decode(&[b"\x1b", b"[A", b"\x1bOP\x1b[1;5C", b""]), []);
        assert_eq!(decode(&[b"a\x1b\r\r"]), [Char('a'), Char('\n'), Enter]);
    }

    #[test]
    fn a_character_may_be_split_between_reads() {
        let bytes = "字".as_bytes();
        assert_eq!(decode(&[&bytes[..1], b"", &bytes[1..], b"\x80!"]), [Char('字'), Char('!')]);
    }

    #[test]
    fn a_paste_is_only_text() {
        let keys = decode(&[b"\x1b[200~y\n\x04\x1b", b"", b"[201~\n"]);
        assert_eq!(keys, [Char('y'), Char('\n'), Enter]);
    }
}
