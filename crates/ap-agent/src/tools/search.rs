//! `Glob`, and the walk through the project's files that it shares with `Grep`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use ap_process::Cancel;
use globset::GlobSet;
use ignore::types::Types;
use ignore::{DirEntry, WalkBuilder, WalkState};
use serde::Deserialize;

use crate::front_matter::split_list;
use crate::permissions::{Need, Readable};
use crate::sandbox::CancelOnDrop;
use crate::session::Session;
use crate::{Places, globs};

/// A search stops at this many lines. Nobody reads more, so the pattern has to be narrowed.
pub(super) const MOST_LINES: usize = 2_000;

#[derive(Deserialize)]
pub(super) struct Glob {
    pattern: String,
    path: Option<String>,
}

impl Session {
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

    pub(super) fn walk(
        &self,
        tool: &str,
        path: Option<&str>,
        glob: Option<&str>,
    ) -> Result<Walk, String> {
        let written = path.filter(|path| !path.is_empty()).unwrap_or(".");
        let root = self.locate(written);
        self.permit(tool, &Need::Read(root.clone()), written, || None)?;
        if !root.real.exists() {
            return Err(format!("{written} does not exist.{}", self.hint_at_shell_folder(written)));
        }
        Ok(Walk {
            glob_tops: vec![root.real.clone()],
            root: root.real,
            filter: glob.filter(|glob| !glob.is_empty()).map(Filter::new).transpose()?,
            types: None,
            page: Page::default(),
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

/// The part of a listing that the model asked for, in lines.
#[derive(Clone, Copy, Default)]
pub(super) struct Page {
    pub offset: usize,
    pub limit: Option<usize>,
}

pub(super) struct Walk {
    root: PathBuf,
    filter: Option<Filter>,
    /// The folders at which the filter's pattern may start.
    pub glob_tops: Vec<PathBuf>,
    pub types: Option<Types>,
    pub page: Page,
    readable: Readable,
    places: Places,
}

impl Walk {
    /// Each thread calls `inspector` once. The function that it gets returns the lines to print for
    /// a file, without the file's name.
    pub async fn run<I>(self, inspector: impl Fn() -> I + Send + 'static) -> Result<String, String>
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
        // Unless it is told to require git, the walker also obeys ignore files above the
        // repository.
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
        listing(receiver.try_iter().collect(), self.page)
    }

    fn wants(&self, path: &Path) -> bool {
        if self.types.as_ref().is_some_and(|types| !types.matched(path, false).is_whitelist()) {
            return false;
        }
        let Some(Filter { glob, excludes }) = &self.filter else { return true };
        let from = |top: &Path| path.strip_prefix(top).is_ok_and(|rest| glob.is_match(rest));
        path == self.root || self.glob_tops.iter().any(|top| from(top)) != *excludes
    }
}

fn listing(mut files: Vec<(String, Vec<String>)>, Page { offset, limit }: Page) -> String {
    files.sort();
    let total: usize = files.iter().map(|(_, lines)| lines.len()).sum();
    let all =
        files.iter().flat_map(|(name, lines)| lines.iter().map(move |l| format!("{name}{l}")));
    let mut lines: Vec<_> =
        all.take(MOST_LINES).skip(offset).take(limit.unwrap_or(MOST_LINES)).collect();
    let next = offset.saturating_add(lines.len());
    match total {
        0 => lines.push("No matches.".into()),
        _ if total > MOST_LINES => {
            lines.push(format!("[Stopped after {MOST_LINES} lines. Narrow the search.]"));
        }
        _ if lines.is_empty() => lines.push(format!("[There are only {total} lines.]")),
        _ if next < total => {
            lines.push(format!("[{total} lines in all: go on with offset {next}.]"))
        }
        _ => {}
    }
    lines.join("\n")
}
