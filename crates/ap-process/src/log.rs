//! Output of any length, kept within a cap: its start and its end, which is where causes and
//! verdicts are.

use std::fmt;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Text in memory. Past the cap it displays as its start, a line that says how much was cut, and
/// its end.
#[derive(Clone, Debug)]
pub struct Excerpt {
    cap: usize,
    total: usize,
    head: String,
    /// Grows to twice its share before it is trimmed, so that each byte is moved about once.
    tail: String,
}

impl Excerpt {
    pub fn new(cap: usize) -> Self {
        Self { cap, total: 0, head: String::new(), tail: String::new() }
    }

    pub fn push(&mut self, text: &str) {
        let head_is_open = self.total == self.head.len();
        let room =
            if head_is_open { text.floor_char_boundary(self.cap / 2 - self.head.len()) } else { 0 };
        self.total += text.len();
        self.head.push_str(&text[..room]);
        self.tail.push_str(&text[room..]);
        if self.tail.len() / 2 > self.tail_share() {
            self.tail = self.kept_tail().to_owned();
        }
    }

    /// How many bytes are missing from the middle.
    pub fn cut(&self) -> usize {
        self.total - self.head.len() - self.kept_tail().len()
    }

    /// At most the last `bytes`, from the start of a line if one starts among them.
    pub fn tail(&self, bytes: usize) -> String {
        let whole = if self.cut() == 0 {
            [self.head.as_str(), &self.tail].concat()
        } else {
            self.kept_tail().into()
        };
        let end = last_bytes(&whole, bytes);
        let starts_mid_line =
            end.len() < self.total && !whole[..whole.len() - end.len()].ends_with('\n');
        match end.split_once('\n') {
            Some((_, lines)) if starts_mid_line && !lines.is_empty() => lines.into(),
            _ => end.into(),
        }
    }

    fn tail_share(&self) -> usize {
        self.cap - self.head.len()
    }

    fn kept_tail(&self) -> &str {
        last_bytes(&self.tail, self.tail_share())
    }

    fn after_head(&self) -> String {
        match self.cut() {
            0 => self.kept_tail().into(),
            cut => cut_mark(cut) + self.kept_tail(),
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.head, self.after_head())
    }
}

const CUT_MARK: [&str; 2] = ["\n[... ", " bytes cut ...]\n"];

pub(crate) fn cut_mark(bytes: usize) -> String {
    format!("{}{bytes}{}", CUT_MARK[0], CUT_MARK[1])
}

/// The number of bytes in the mark that `text` starts with.
pub(crate) fn read_cut_mark(text: &str) -> Option<usize> {
    text.strip_prefix(CUT_MARK[0])?.split_once(CUT_MARK[1])?.0.parse().ok()
}

fn last_bytes(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// A log file that only its owner can read. Text reaches the file at once, so it can be followed
/// and survives a crash; whenever the file has grown to one and a half times the cap, and at the
/// end, its middle is cut out.
#[derive(Debug)]
pub struct BoundedLog {
    path: PathBuf,
    file: File,
    length: usize,
    kept: Excerpt,
}

impl BoundedLog {
    /// Creates the file and its folder, replacing an older file.
    pub fn create(path: impl Into<PathBuf>, cap: usize) -> io::Result<Self> {
        let path = path.into();
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = create_private(&path)?;
        Ok(Self { path, file, length: 0, kept: Excerpt::new(cap) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The tail stays available even if the disk refuses the text.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.kept.push(text);
        if self.length + text.len() > self.kept.cap.saturating_add(self.kept.cap / 2) {
            return self.cut_middle();
        }
        self.file.write_all_at(text.as_bytes(), self.length as u64)?;
        self.length += text.len();
        Ok(())
    }

    /// See [`Excerpt::tail`].
    pub fn tail(&self, bytes: usize) -> String {
        self.kept.tail(bytes)
    }

    /// Brings the file within its cap, and gives what it now holds.
    pub fn finish(mut self) -> io::Result<Excerpt> {
        if self.kept.cut() > 0 {
            self.cut_middle()?;
        }
        Ok(self.kept)
    }

    /// By way of a new file, so that a reader never sees half of a cut.
    fn cut_middle(&mut self) -> io::Result<()> {
        let (text, draft) = (self.kept.to_string(), self.path.with_extension("new"));
        let file = create_private(&draft)?;
        file.write_all_at(text.as_bytes(), 0)?;
        fs::rename(&draft, &self.path)?;
        (self.file, self.length) = (file, text.len());
        Ok(())
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}
