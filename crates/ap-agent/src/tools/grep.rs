//! `Grep`, on ripgrep's own libraries.

use std::io;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::DirEntry;
use ignore::types::{Types, TypesBuilder};
use serde::Deserialize;

use super::search::{MOST_LINES, Page};
use crate::commands::with_remark;
use crate::session::Session;
use crate::text;

const LONGEST_LINE: u64 = 75;

#[derive(Deserialize)]
pub(super) struct Grep {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    #[serde(rename = "type")]
    file_type: Option<String>,
    output_mode: Option<OutputMode>,
    #[serde(default, rename = "-i", deserialize_with = "super::unquoted")]
    ignore_case: Option<bool>,
    #[serde(default, rename = "-n", deserialize_with = "super::unquoted")]
    line_numbers: Option<bool>,
    #[serde(default, rename = "-A", deserialize_with = "super::unquoted")]
    after: Option<usize>,
    #[serde(default, rename = "-B", deserialize_with = "super::unquoted")]
    before: Option<usize>,
    #[serde(default, rename = "-C", deserialize_with = "super::unquoted")]
    around: Option<usize>,
    #[serde(default, deserialize_with = "super::unquoted")]
    multiline: Option<bool>,
    #[serde(default, deserialize_with = "super::unquoted")]
    head_limit: Option<usize>,
    #[serde(default, deserialize_with = "super::unquoted")]
    offset: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    Content,
    FilesWithMatches,
    Count,
}

impl Grep {
    fn matcher(&self) -> Result<RegexMatcher, String> {
        let spans_lines = self.multiline == Some(true);
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(self.ignore_case == Some(true))
            .multi_line(true)
            .dot_matches_new_line(spans_lines)
            .crlf(true)
            .line_terminator((!spans_lines).then_some(b'\n'))
            .build(&self.pattern);
        matcher.map_err(|error| match error.kind() {
            grep_regex::ErrorKind::NotAllowed(_) => {
                "The pattern holds a line break. Set multiline to search across lines.".into()
            }
            _ => format!("Bad pattern: {error}"),
        })
    }
}

impl Session {
    pub(super) async fn grep(&self, grep: Grep) -> Result<String, String> {
        let (matcher, mode) = (grep.matcher()?, grep.output_mode.unwrap_or_default());
        let [after, before] = [grep.after, grep.before].map(|n| n.or(grep.around).unwrap_or(0));
        let mut options = SearcherBuilder::new();
        options
            .binary_detection(BinaryDetection::quit(0))
            .multi_line(grep.multiline == Some(true))
            .line_number(grep.line_numbers != Some(false))
            .after_context(after)
            .before_context(before);
        let mut walk = self.walk("Grep", grep.path.as_deref(), grep.glob.as_deref())?;
        // Ripgrep's own `--glob` starts at the working folder, and models expect that.
        walk.glob_tops.push(self.shared.places.cwd.clone());
        walk.types =
            grep.file_type.as_deref().filter(|it| !it.is_empty()).map(types).transpose()?;
        walk.page = Page {
            offset: grep.offset.unwrap_or(0),
            limit: grep.head_limit.filter(|limit| *limit > 0),
        };
        let searcher_for_thread = move || {
            let (matcher, mut searcher) = (matcher.clone(), options.build());
            move |entry: &DirEntry| {
                let mut found = Found { mode, lines: Vec::new(), matches: 0 };
                if entry.file_type().is_some_and(|kind| kind.is_file()) {
                    // A file that cannot be read has no matches, as with `grep -s`.
                    let _ = searcher.search_path(&matcher, entry.path(), &mut found);
                }
                found.into_lines()
            }
        };
        let result = walk.run(searcher_for_thread).await;
        if mode != OutputMode::Content && after.max(before) > 0 {
            return with_remark(result, "-A, -B and -C apply only to output_mode content.");
        }
        result
    }
}

fn types(name: &str) -> Result<Types, String> {
    TypesBuilder::new().add_defaults().select(name).build().map_err(|_| {
        format!("There is no type {name}. Use one of ripgrep's, such as rust, py or ts, or a glob.")
    })
}

/// What was found in one file.
struct Found {
    mode: OutputMode,
    lines: Vec<String>,
    matches: usize,
}

impl Found {
    /// Returns whether the search of this file should go on.
    fn add(&mut self, sign: char, first_number: Option<u64>, bytes: &[u8]) -> bool {
        if self.mode != OutputMode::Content {
            return self.mode == OutputMode::Count;
        }
        for (line, later) in String::from_utf8_lossy(bytes).lines().zip(0..).take(MOST_LINES + 1) {
            let line = text::shorten(line.trim_end(), LONGEST_LINE);
            self.lines.push(match first_number {
                Some(first) => format!("{sign}{}{sign}{line}", first + later),
                None => format!("{sign}{line}"),
            });
        }
        self.lines.len() <= MOST_LINES
    }

    /// Returns what to print after the file's name, line by line.
    fn into_lines(self) -> Vec<String> {
        match self.mode {
            _ if self.matches == 0 => Vec::new(),
            OutputMode::Content => self.lines,
            OutputMode::FilesWithMatches => vec![String::new()],
            OutputMode::Count => vec![format!(":{}", self.matches)],
        }
    }
}

impl Sink for Found {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, lines: &SinkMatch<'_>) -> io::Result<bool> {
        self.matches += 1;
        Ok(self.add(':', lines.line_number(), lines.bytes()))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.mode != OutputMode::Content || self.add('-', line.line_number(), line.bytes()))
    }
}
