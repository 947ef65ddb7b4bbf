//! `Grep` and `Glob`, on ripgrep's own libraries.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use ap_process::Cancel;
use globset::GlobSet;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::{DirEntry, WalkBuilder, WalkState};
use serde::Deserialize;

use crate::front_matter::split_list;
use crate::permissions::{Need, Readable};
use crate::sandbox::CancelOnDrop;
use crate::session::Session;
use crate::{Places, globs, text};

/// The search stops here: nobody reads more, so the pattern has to be narrowed.
const MOST_LINES: usize = 2_000;
const LONGEST_LINE: u64 = 75;

/// Models that know Claude Code also send its options, which cost no words to accept.
#[derive(Deserialize)]
pub(super) struct Grep {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    output_mode: Option<String>,
    #[serde(default, rename = "-i", deserialize_with = "super::unquoted")]
    ignore_case: Option<bool>,
    #[serde(default, rename = "-A", deserialize_with = "super::unquoted")]
    after: Option<usize>,
    #[serde(default, rename = "-B", deserialize_with = "super::unquoted")]
    before: Option<usize>,
    #[serde(default, rename = "-C", deserialize_with = "super::unquoted")]
    around: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct Glob {
    pattern: String,
    path: Option<String>,
}

impl Session {
    pub(super) async fn grep(&self, grep: Grep) -> Result<String, String> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(grep.ignore_case == Some(true))
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&grep.pattern)
            .map_err(|error| format!("Bad pattern: {error}"))?;
        let mut options = SearcherBuilder::new();
        options
            .binary_detection(BinaryDetection::quit(0))
            .after_context(grep.after.or(grep.around).unwrap_or(0))
            .before_context(grep.before.or(grep.around).unwrap_or(0));
        let names_only = grep.output_mode.as_deref() == Some("files_with_matches");
        let mut walk = self.walk("Grep", grep.path.as_deref(), grep.glob.as_deref())?;
        // That is where ripgrep's own `--glob` starts.
        walk.glob_tops.push(self.shared.places.cwd.clone());
        let searcher_for_thread = move || {
            let (matcher, mut searcher) = (matcher.clone(), options.build());
            move |entry: &DirEntry| {
                let mut found = Found { lines: Vec::new(), names_only };
                if entry.file_type().is_some_and(|kind| kind.is_file()) {
                    // A file that cannot be read has no matches, as with `grep -s`.
                    let _ = searcher.search_path(&matcher, entry.path(), &mut found);
                }
                found.lines
            }
        };
        walk.run(searcher_for_thread).await
    }

    pub(super) async fn glob(&self, Glob { pattern, path }: Glob) -> Result<String, String> {
        // Starting below the pattern's fixed folders is quicker, and enters ignored ones too.
        let fixed = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        let (folders, rest) = pattern.split_at(pattern[..fixed].rfind('/').map_or(0, |at| at + 1));
        let start = Path::new(path.as_deref().unwrap_or("")).join(folders);
        let rest = if folders.is_empty() { rest.to_owned() } else { format!("./{rest}") };
        let mark_folder = |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            vec![if is_folder { "/" } else { "" }.to_owned()]
        };
        self.walk("Glob", start.to_str(), Some(&rest))?.run(move || mark_folder).await
    }

    fn walk(&self, tool: &str, path: Option<&str>, glob: Option<&str>) -> Result<Walk, String> {
        let written = path.filter(|path| !path.is_empty()).unwrap_or(".");
        let root = self.shared.places.locate(written);
        self.permit(tool, &Need::Read(root.clone()), written, || None)?;
        if !root.real.exists() {
            return Err(format!("{written} does not exist."));
        }
        Ok(Walk {
            glob_tops: vec![root.real.clone()],
            root: root.real,
            filter: glob.filter(|glob| !glob.is_empty()).map(Filter::new).transpose()?,
            readable: self.shared.permissions.borrow().readable(),
            places: self.shared.places.clone(),
        })
    }
}

struct Filter {
    glob: GlobSet,
    excludes: bool,
}

impl Filter {
    fn new(written: &str) -> Result<Self, String> {
        let pattern = written.trim_start_matches('!');
        // A name may hold what looks like a list or a class, as in `app/[id]/page.tsx`.
        let readings = [pattern.to_owned(), pattern.replace('[', "[[]")];
        let listed = split_list(pattern).into_iter().filter(|_| pattern.contains(','));
        let glob = globs::of(readings.into_iter().chain(listed))
            .map_err(|error| format!("Bad glob: {}.", error.kind()))?;
        Ok(Self { glob, excludes: pattern != written })
    }
}

struct Walk {
    root: PathBuf,
    filter: Option<Filter>,
    /// The folders at which the filter's pattern may start.
    glob_tops: Vec<PathBuf>,
    readable: Readable,
    places: Places,
}

impl Walk {
    /// Each thread makes an inspector, which gives what to print after a file's name, line by line.
    async fn run<I>(self, inspector: impl Fn() -> I + Send + 'static) -> Result<String, String>
    where
        I: FnMut(&DirEntry) -> Vec<String> + Send,
    {
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        let walking = tokio::task::spawn_blocking(move || self.run_here(inspector, &cancel));
        walking.await.map_err(|error| error.to_string())
    }

    fn run_here<I>(&self, inspector: impl Fn() -> I, cancel: &Cancel) -> String
    where
        I: FnMut(&DirEntry) -> Vec<String> + Send,
    {
        let (sender, receiver) = mpsc::channel();
        let count = &AtomicUsize::new(0);
        // Only when it requires git does the walker stop looking for rules at a repository's top.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let walker =
            WalkBuilder::new(&self.root).hidden(false).require_git(in_repository).build_parallel();
        walker.run(|| {
            let (sender, mut inspect) = (sender.clone(), inspector());
            Box::new(move |entry| {
                let Ok(entry) = entry else { return WalkState::Continue };
                if cancel.is_cancelled() || count.load(Ordering::Relaxed) > MOST_LINES {
                    return WalkState::Quit;
                }
                let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
                let path = entry.path();
                if entry.depth() > 0
                    && (entry.file_name() == ".git" || (!is_file && !self.readable.allows(path)))
                {
                    return WalkState::Skip;
                }
                let is_wanted = (is_file || entry.depth() > 0) && self.wants(path);
                let lines = if is_wanted { inspect(&entry) } else { Vec::new() };
                // Checking a path costs as much as searching a small file, so it comes last.
                if !lines.is_empty() && (entry.depth() == 0 || self.readable.allows(path)) {
                    count.fetch_add(lines.len(), Ordering::Relaxed);
                    let _ = sender.send((self.places.show(path), lines));
                }
                WalkState::Continue
            })
        });
        listing(receiver.try_iter().collect())
    }

    fn wants(&self, path: &Path) -> bool {
        let Some(Filter { glob, excludes }) = &self.filter else { return true };
        let from = |top: &Path| path.strip_prefix(top).is_ok_and(|rest| glob.is_match(rest));
        path == self.root || self.glob_tops.iter().any(|top| from(top)) != *excludes
    }
}

fn listing(mut files: Vec<(String, Vec<String>)>) -> String {
    files.sort();
    let all =
        files.iter().flat_map(|(name, lines)| lines.iter().map(move |l| format!("{name}{l}")));
    let mut lines: Vec<_> = all.take(MOST_LINES + 1).collect();
    if let Some(last) = lines.get_mut(MOST_LINES) {
        *last = format!("[Stopped after {MOST_LINES} lines. Narrow the search.]");
    }
    if lines.is_empty() { "No matches.".into() } else { lines.join("\n") }
}

struct Found {
    lines: Vec<String>,
    names_only: bool,
}

impl Found {
    fn add(&mut self, sign: char, number: Option<u64>, bytes: &[u8]) -> io::Result<bool> {
        if self.names_only {
            self.lines.push(String::new());
            return Ok(false);
        }
        let line = text::shorten(String::from_utf8_lossy(bytes).trim_end(), LONGEST_LINE);
        self.lines.push(format!("{sign}{}{sign}{line}", number.unwrap_or(0)));
        Ok(self.lines.len() <= MOST_LINES)
    }
}

impl Sink for Found {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.add(':', line.line_number(), line.bytes())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.add('-', line.line_number(), line.bytes())
    }
}
