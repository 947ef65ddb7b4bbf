//! Turns the bytes of a pipe into whole characters and lines, in bounded memory.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Output as it arrived. No character is split between two chunks; invalid bytes become U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub stream: Stream,
    pub text: String,
}

/// A line without its line ending.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub stream: Stream,
    pub text: String,
    /// How many bytes were dropped from its end, past [`Spec::max_line`](crate::Spec::max_line).
    pub cut: usize,
}

/// Holds back the start of a character until the rest arrives.
#[derive(Debug, Default)]
pub(crate) struct Decoder(Vec<u8>);

impl Decoder {
    pub fn decode(&mut self, bytes: &[u8]) -> String {
        self.0.extend_from_slice(bytes);
        let invalid = self.0.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let unfinished = str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none());
        let held = self.0.split_off(self.0.len() - if unfinished { invalid.len() } else { 0 });
        String::from_utf8_lossy(&std::mem::replace(&mut self.0, held)).into_owned()
    }

    pub fn finish(self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

/// Gathers the chunks of both streams into lines.
#[derive(Debug)]
pub(crate) struct Lines {
    limit: usize,
    unfinished: [Line; 2],
    ready: VecDeque<Line>,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            unfinished: [Stream::Stdout, Stream::Stderr].map(Line::empty),
            ready: VecDeque::new(),
        }
    }

    pub fn push(&mut self, chunk: &Chunk) {
        let line = &mut self.unfinished[chunk.stream as usize];
        for (index, piece) in chunk.text.split('\n').enumerate() {
            if index > 0 {
                self.ready.push_back(line.take());
            }
            let room = if line.cut > 0 {
                0
            } else {
                piece.floor_char_boundary(self.limit - line.text.len())
            };
            line.text.push_str(&piece[..room]);
            line.cut += piece.len() - room;
        }
    }

    /// A last line needs no line ending.
    pub fn finish(&mut self) {
        self.ready.extend(
            self.unfinished
                .iter_mut()
                .filter(|line| line.text.len() + line.cut > 0)
                .map(Line::take),
        );
    }

    pub fn pop(&mut self) -> Option<Line> {
        self.ready.pop_front()
    }
}

impl Line {
    fn empty(stream: Stream) -> Self {
        Self { stream, text: String::new(), cut: 0 }
    }

    fn take(&mut self) -> Self {
        if self.text.ends_with('\r') {
            self.text.pop();
        }
        std::mem::replace(self, Self::empty(self.stream))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_reads_end_never_changes_the_text() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces: [&[u8]; 7] =
            [b"a", b"\n", "é".as_bytes(), "語".as_bytes(), "🦀".as_bytes(), b"\xff", b"\xf0\x9f"];
        for _ in 0..500 {
            let bytes: Vec<u8> =
                (0..30).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
            let mut decoder = Decoder::default();
            let text: String =
                bytes.chunks(random.usize(1..6)).map(|read| decoder.decode(read)).collect();
            assert_eq!(text + &decoder.finish(), String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn a_long_line_is_cut_between_characters_and_the_next_is_whole() {
        let mut lines = Lines::new(5);
        for text in ["ab🦀", "c\nok\r", "\n\nend"] {
            lines.push(&Chunk { stream: Stream::Stdout, text: text.into() });
        }
        lines.finish();
        let got: Vec<_> =
            std::iter::from_fn(|| lines.pop()).map(|line| (line.text, line.cut)).collect();
        assert_eq!(
            got,
            [("ab".into(), 5), ("ok".into(), 0), (String::new(), 0), ("end".into(), 0)]
        );
    }
}
