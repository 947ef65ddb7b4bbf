//! Renders a reply's Markdown as it streams in, one finished line at a time.

use ap_guard::printable;
use termimad::crossterm::style::{Attribute, Color};
use termimad::{CompoundStyle, MadSkin};

/// Narrower than this, the library cannot lay out a list or a table.
const LEAST_WIDTH: usize = 20;

#[derive(Default)]
pub struct Markdown {
    /// The line that is still streaming in.
    unfinished: String,
    /// A table is held back until its last row, which may be its widest.
    table: String,
    /// The fence that opened the code block that we are in.
    fence: Option<String>,
}

impl Markdown {
    pub fn render(text: &str, width: usize) -> String {
        let mut markdown = Self::default();
        markdown.push(text, width) + &markdown.finish(width)
    }

    /// Returns the lines that can be printed now that `text` has come.
    pub fn push(&mut self, text: &str, width: usize) -> String {
        self.unfinished += text;
        let Some(end) = self.unfinished.rfind('\n') else { return String::new() };
        let finished: String = self.unfinished.drain(..=end).collect();
        finished.lines().map(|line| self.line(&printable(line), width)).collect()
    }

    /// Returns all that was held back, and gets ready for the next reply.
    pub fn finish(&mut self, width: usize) -> String {
        let last = if self.unfinished.is_empty() { String::new() } else { self.push("\n", width) };
        last + &lay_out(&std::mem::take(self).table, width)
    }

    /// Returns the text that has come and is not printed yet, as the model wrote it.
    pub fn held_back(&self) -> String {
        printable(&format!("{}{}", self.table, self.unfinished))
    }

    fn line(&mut self, line: &str, width: usize) -> String {
        let bare = line.trim();
        if let Some(fence) = &self.fence {
            if bare.starts_with(fence) && bare.trim_matches(['`', '~']).is_empty() {
                self.fence = None;
                return String::new();
            }
            // Code is neither wrapped nor padded, so that it can be copied as it is.
            return format!("{}\n", console::style(line).cyan());
        }
        if bare.starts_with('|') {
            self.table += &format!("{bare}\n");
            return String::new();
        }
        let table = lay_out(&std::mem::take(&mut self.table), width);
        self.fence = opening_fence(bare);
        match self.fence {
            Some(_) => table,
            None if bare.is_empty() => table + "\n",
            None if line.starts_with("    ") => table + &lay_out_indented(line, width),
            None => table + &lay_out(&keep_lone_stars(line), width),
        }
    }
}

/// The library takes any deeply indented line for code, and drops its indentation.
fn lay_out_indented(line: &str, width: usize) -> String {
    let (indent, text) = line.split_at(line.len() - line.trim_start().len());
    if !(text.starts_with("- ") || text.starts_with("* ")) {
        return format!("{line}\n");
    }
    let item = lay_out(&keep_lone_stars(text), width.saturating_sub(indent.len()));
    item.lines().map(|row| format!("{indent}{row}\n")).collect()
}

fn opening_fence(line: &str) -> Option<String> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains('`')).then(|| fence.into())
}

/// The library takes every star for emphasis, and would drop those of `*.rs` and `2 * 3`. A star
/// that CommonMark leaves as text is therefore escaped first.
fn keep_lone_stars(line: &str) -> String {
    use pulldown_cmark::{Event, Parser};
    let indent = line.len() - line.trim_start().len();
    let mut escaped = line.to_owned();
    let texts = Parser::new(&line[indent..]).into_offset_iter();
    let texts = texts.filter(|(event, _)| matches!(event, Event::Text(_)));
    let stars = texts.flat_map(|(_, range)| range.map(|at| at + indent));
    let stars = stars.filter(|at| line.as_bytes()[*at] == b'*' && !line[..*at].ends_with('\\'));
    stars.collect::<Vec<_>>().into_iter().rev().for_each(|at| escaped.insert(at, '\\'));
    escaped
}

fn lay_out(markdown: &str, width: usize) -> String {
    if markdown.is_empty() {
        return String::new();
    }
    skin().text(markdown, Some(width.max(LEAST_WIDTH))).to_string()
}

/// Uses only the terminal's own colours, which suit both light and dark backgrounds.
fn skin() -> MadSkin {
    let mut skin = MadSkin::no_style();
    if console::colors_enabled() {
        skin.bold = CompoundStyle::with_attr(Attribute::Bold);
        skin.italic = CompoundStyle::with_attr(Attribute::Italic);
        skin.strikeout = CompoundStyle::with_attr(Attribute::CrossedOut);
        skin.inline_code = CompoundStyle::with_fg(Color::DarkCyan);
        skin.headers.iter_mut().for_each(|header| header.add_attr(Attribute::Bold));
    }
    skin
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str, width: usize) -> String {
        let rendered = printable(&Markdown::render(text, width));
        rendered.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn prose_is_wrapped_at_words_and_code_is_left_alone() {
        let text = "# Title\nSome **bold** words and `code` to wrap.\n```sh\nls  *.rs # a long line of code\n```";
        assert_eq!(
            plain(text, 24),
            "Title\nSome bold words and code\nto wrap.\nls  *.rs # a long line of code"
        );
    }

    #[test]
    fn deep_indentation_stays() {
        assert_eq!(
            plain("- a\n    - **b**\n\n        x = *y", 80),
            "• a\n    • b\n\n        x = *y"
        );
    }

    #[test]
    fn stars_that_are_no_emphasis_stay() {
        assert_eq!(plain("Use *.rs, *.ts and 2 * 3.", 80), "Use *.rs, *.ts and 2 * 3.");
        assert_eq!(plain("- `a*b` is *so* snake_case_", 80), "• a*b is so snake_case_");
    }

    #[test]
    fn the_pieces_of_a_stream_make_no_difference_and_hide_no_escape() {
        let text = "| a | b |\n|---|---|\n| one | two |\n\n1. \x1b]0;owned\x07First\nEnd";
        let mut markdown = Markdown::default();
        let pieces: String = text.chars().map(|c| markdown.push(&c.to_string(), 40)).collect();
        let streamed = pieces + &markdown.finish(40);
        assert_eq!(streamed, Markdown::render(text, 40));
        assert!(printable(&streamed).contains("│one│two│") && !streamed.contains("owned"));
    }
}
