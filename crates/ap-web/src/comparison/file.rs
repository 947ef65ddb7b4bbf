//! One changed file: its names on a page, what changed apart from its lines, and its parts.

use std::ops::Range;

use ap_files::digest;
use ap_git::{Change, FileDiff, Mode, Version};
use ap_store::diffs::{CARRIAGE_RETURN, Span};
use ap_store::user_review::ReadMark;
use ap_store::{Project, Result};

use super::rows::{self, Kind, Line, Row, Side};

/// A browser fetches and draws a file in parts of at most this size, or of one long line.
const PART_ROWS: usize = 300;
const PART_BYTES: usize = 40_000;

pub struct File {
    pub change: Change,
    /// The id of its place on a page.
    pub anchor: String,
    patch: String,
    /// The bytes of a binary file, before and after.
    sizes: [Option<u64>; 2],
}

/// Folder by folder.
pub fn read_all(project: &Project, span: &Span) -> Result<Vec<File>> {
    let file = |FileDiff { change, patch }| File {
        anchor: anchor(&change.path, None),
        change,
        patch,
        sizes: [None; 2],
    };
    let mut files: Vec<File> = project.diff(span)?.into_iter().map(file).collect();
    files.sort_by(|a, b| a.folder().cmp(b.folder()));
    let binary = files.iter_mut().filter(|file| file.change.binary);
    let sides =
        binary.flat_map(|it| [&it.change.old, &it.change.new].into_iter().zip(&mut it.sizes));
    let (ids, sizes): (Vec<_>, Vec<_>) =
        sides.filter_map(|(version, size)| Some((&version.as_ref()?.id, size))).unzip();
    if !ids.is_empty() {
        for (size, blob) in sizes.into_iter().zip(project.repository()?.read_blobs(&ids, 0)?) {
            *size = blob.map(|blob| blob.size);
        }
    }
    Ok(files)
}

/// It depends on nothing but the path and the line, so a link holds as the change grows.
pub fn anchor(path: &str, line: Option<Line>) -> String {
    line_anchor(&format!("f-{}", &digest::of([path])[..10]), line)
}

pub fn line_anchor(of_file: &str, line: Option<Line>) -> String {
    match line {
        Some(Line { side: Side::Old, number }) => format!("{of_file}-old{number}"),
        Some(Line { side: Side::New, number }) => format!("{of_file}-new{number}"),
        None => of_file.into(),
    }
}

impl File {
    pub fn path(&self) -> &str {
        &self.change.path
    }

    pub fn folder(&self) -> &str {
        self.path().rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn name(&self) -> &str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn blob(&self, side: Side) -> Option<&str> {
        let version = if side == Side::Old { &self.change.old } else { &self.change.new };
        version.as_ref().map(|version| version.id.as_str())
    }

    pub fn size(&self, side: Side) -> Option<u64> {
        self.sizes[usize::from(side == Side::New)]
    }

    /// What the user's mark on this very change of the file looks like.
    pub fn read_mark(&self) -> ReadMark {
        let side = |it: &Version| format!("{:?} {}", it.mode, it.id);
        let sides = [&self.change.old, &self.change.new].map(|it| it.as_ref().map(side));
        let version = digest::of(sides.map(Option::unwrap_or_default))[..12].into();
        ReadMark { path: self.path().into(), version }
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        rows::parse(&self.patch)
    }

    /// Few people read a deleted file or a lock file, so these begin folded.
    pub fn is_worth_reading(&self) -> bool {
        let endings = [".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css"];
        self.change.new.is_some() && !endings.iter().any(|ending| self.path().ends_with(ending))
    }

    /// All that has changed and that its lines would not show.
    pub fn facts(&self, rows: &[Row]) -> Vec<String> {
        let [old, new] = [&self.change.old, &self.change.new].map(|it| it.as_ref().map(|v| v.mode));
        let kind = match (old, new) {
            (None, Some(Mode::File)) => Some("new".into()),
            (None, Some(mode)) => Some(format!("new {}", mode_name(mode))),
            (_, None) => Some("deleted".into()),
            (Some(Mode::File), Some(Mode::Executable)) => Some("made executable".into()),
            (Some(Mode::Executable), Some(Mode::File)) => Some("no longer executable".into()),
            (Some(old), Some(new)) if old != new => {
                Some(format!("{} → {}", mode_name(old), mode_name(new)))
            }
            (_, Some(mode @ (Mode::Symlink | Mode::Submodule))) => Some(mode_name(mode).into()),
            _ => None,
        };
        let endings = match [Kind::Added, Kind::Removed].map(|other| line_endings(rows, other)) {
            [Some(old), Some(new)] if old != new => Some(format!("line endings {old} → {new}")),
            [None, Some(new)] if new != "LF" => Some(format!("line endings {new}")),
            _ => None,
        };
        let renamed = self.change.renamed_from.as_ref().map(|_| "renamed".into());
        let binary = self.change.binary.then(|| "binary".into());
        [renamed, kind, binary, endings].into_iter().flatten().collect()
    }
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "file",
        Mode::Executable => "executable",
        Mode::Symlink => "symbolic link",
        Mode::Submodule => "submodule",
    }
}

/// Of the side that lacks the rows of the kind `other`. It is `None` if that side has no line.
fn line_endings(rows: &[Row], other: Kind) -> Option<&'static str> {
    let is_ended = |at: usize| rows.get(at + 1).is_none_or(|next| next.kind != Kind::Unterminated);
    let is_own =
        |&(at, row): &(usize, &Row)| row.line().is_some() && row.kind != other && is_ended(at);
    let mut returns =
        rows.iter().enumerate().filter(is_own).map(|it| it.1.text.ends_with(CARRIAGE_RETURN));
    let first = returns.next()?;
    Some(match returns.all(|has_return| has_return == first) {
        false => "mixed",
        true if first => "CRLF",
        true => "LF",
    })
}

pub fn parts(rows: &[Row]) -> Vec<Range<usize>> {
    let (mut parts, mut bytes) = (Vec::<Range<usize>>::new(), 0);
    for (at, row) in rows.iter().enumerate() {
        bytes += row.text.len();
        match parts.last_mut() {
            // A gap or a remark on the last line is not worth a part of its own.
            Some(part) if row.line().is_none() || part.len() < PART_ROWS && bytes <= PART_BYTES => {
                part.end += 1;
            }
            _ => {
                parts.push(at..at + 1);
                bytes = row.text.len();
            }
        }
    }
    parts
}
