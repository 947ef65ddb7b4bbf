//! A line of coloured text. It is built from plain text, which it makes harmless, and it measures
//! in columns, so that Chinese and emoji align.

use std::fmt::Display;

use ap_guard::printable;
use console::Style;
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    /// Needs a look, or an answer.
    Attention,
    Bad,
    /// A name or a command.
    Accent,
}

impl Tone {
    fn style(self) -> Style {
        let style = Style::new();
        match self {
            Self::Plain => style,
            Self::Strong => style.bold(),
            Self::Faint => style.dim(),
            Self::Good => style.green(),
            Self::Attention => style.yellow(),
            Self::Bad => style.red(),
            Self::Accent => style.cyan(),
        }
    }
}

impl From<ap_view::Tone> for Tone {
    fn from(tone: ap_view::Tone) -> Self {
        match tone {
            ap_view::Tone::Asks | ap_view::Tone::Off => Self::Attention,
            ap_view::Tone::Bad => Self::Bad,
            ap_view::Tone::Busy => Self::Strong,
            ap_view::Tone::Idle => Self::Faint,
            ap_view::Tone::Unreviewed => Self::Plain,
            ap_view::Tone::Good => Self::Good,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line(Vec<(Tone, String)>);

impl Line {
    /// Line breaks and tabs become spaces.
    pub fn of(tone: Tone, text: impl Display) -> Self {
        Self(vec![(tone, printable(&text.to_string()).replace(['\n', '\t'], " "))])
    }

    pub fn plain(text: impl Display) -> Self {
        Self::of(Tone::Plain, text)
    }

    pub fn then(self, tone: Tone, text: impl Display) -> Self {
        self.join(Self::of(tone, text))
    }

    pub fn join(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.then(Tone::Plain, " ".repeat(missing))
    }

    /// At most `width` columns, with an ellipsis if there was more.
    pub fn cut(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let Some(mut room) = width.checked_sub(1) else { return Self::default() };
        let mut kept = Vec::new();
        for (tone, text) in self.0 {
            if text.width() > room {
                kept.push((tone, format!("{}…", start_of(&text, room))));
                break;
            }
            room -= text.width();
            kept.push((tone, text));
        }
        Self(kept)
    }

    /// This line followed by all of `text`, whose further lines align under its first.
    pub fn hanging(self, tone: Tone, text: &str, width: usize) -> Vec<Self> {
        const NARROWEST: usize = 20;
        let indent = self.width();
        let options = textwrap::Options::new(width.saturating_sub(indent).max(NARROWEST))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let text = printable(text.trim_end()).replace('\t', "    ");
        let starts = [self].into_iter().chain(std::iter::repeat(Self::default().padded(indent)));
        let pieces = textwrap::wrap(&text, options);
        starts.zip(pieces).map(|(start, piece)| start.then(tone, piece)).collect()
    }

    pub(super) fn render(&self, colour: bool) -> String {
        let spans = self.0.iter().filter(|(_, text)| !text.is_empty());
        let painted = spans.map(|(tone, text)| tone.style().force_styling(colour).apply_to(text));
        painted.map(|span| span.to_string()).collect::<String>().trim_end().into()
    }
}

/// Whole prefixes are measured, since an emoji's width is not the sum of its characters'.
fn start_of(text: &str, width: usize) -> &str {
    let ends = text.char_indices().map(|(at, character)| at + character.len_utf8());
    let starts = ends.map(|end| &text[..end]);
    starts.take_while(|start| start.width() <= width).last().unwrap_or_default()
}

/// Aligns cells in columns, two spaces apart. A column that is empty throughout takes no room.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [Line; N]>) -> Vec<Line> {
    let rows: Vec<[Line; N]> = rows.into_iter().collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let aligned = |row: [Line; N]| {
        let cells = row.into_iter().zip(widths).enumerate();
        cells.fold(Line::default(), |line, (at, (cell, width))| {
            line.join(if at + 1 < N && width > 0 { cell.padded(width + 2) } else { cell })
        })
    };
    rows.into_iter().map(aligned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(lines: &[Line]) -> Vec<String> {
        lines.iter().map(|line| line.render(false)).collect()
    }

    #[test]
    fn text_cannot_drive_the_terminal_or_add_a_line() {
        let line = Line::of(Tone::Good, "a\x1b[2J\x1b]0;title\x07b\nc\u{202e}\r");
        assert_eq!(line.render(false), "ab c");
        assert_eq!(line.render(true), "\x1b[32mab c\x1b[0m");
    }

    #[test]
    fn a_cut_line_fits_wherever_the_cut_falls() {
        let line = Line::plain("登录 ").then(Tone::Faint, "👨‍👩‍👧❤️🚀e\u{301} 页面");
        for width in 0..=line.width() {
            assert!(line.clone().cut(width).width() <= width, "at {width} columns");
        }
        assert_eq!(line.clone().cut(4).render(false), "登…");
        assert_eq!(line.clone().cut(line.width()), line);
    }

    #[test]
    fn columns_align_by_width() {
        let rows = [["登录", "", "x"], ["abc", "", "y"], ["🚀", "", "z"]];
        let lines = table(rows.map(|row| row.map(Line::plain)));
        assert_eq!(texts(&lines), ["登录  x", "abc   y", "🚀    z"]);
    }

    #[test]
    fn wrapped_text_hangs_under_its_start() {
        let lines =
            Line::plain("q1  ").hanging(Tone::Plain, "请提供数据库的连接地址和密码\nok", 24);
        assert_eq!(texts(&lines), ["q1  请提供数据库的连接地", "    址和密码", "    ok"]);
    }
}
