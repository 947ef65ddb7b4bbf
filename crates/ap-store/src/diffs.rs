//! What a run, a landed task or an attempt changed.

use ap_core::{Attempt, Run, Task};
use ap_git::{Blob, FileDiff, Git, Repository, side_by_side};
use ap_guard::{LineMasker, Secrets, is_harmless, printable};

use crate::Project;
use crate::error::{Error, Result};

/// Two revisions to compare.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub from: String,
    pub to: String,
}

impl Span {
    /// All that has landed.
    pub fn of_run(run: &Run) -> Self {
        Self { from: run.base.clone(), to: run.tip.clone() }
    }

    /// Its commit, or else its last attempt that left files. `None` if there is neither.
    pub fn of_task(task: &Task) -> Option<Self> {
        match &task.commit {
            Some(commit) => Some(Self { from: format!("{commit}^"), to: commit.clone() }),
            None => task.history.iter().rev().find_map(Self::of_attempt),
        }
    }

    /// `None` until its files have been pinned.
    pub fn of_attempt(attempt: &Attempt) -> Option<Self> {
        let snapshot = attempt.snapshot.as_ref()?;
        Some(Self { from: snapshot.base.clone(), to: snapshot.commit.clone() })
    }
}

impl Project {
    pub fn repository(&self) -> Result<Repository> {
        Ok(Repository::discover(&Git::new(std::env::vars_os()), self.root())?)
    }

    /// What changed from one attempt to another. Work that landed between them is left out, unless
    /// it conflicts with the first.
    pub fn span_between(&self, first: &Span, second: &Span) -> Result<Span> {
        let carried = self.repository()?.carry(&first.from, &first.to, &second.from)?;
        let from = if carried.conflicts.is_empty() { carried.tree } else { first.to.clone() };
        Ok(Span { from, to: second.to.clone() })
    }

    /// A diff for people: printable, and with secrets masked, since an attempt may have been sent
    /// back for holding one. [`Repository::patch`] gives the exact bytes.
    pub fn diff(&self, span: &Span) -> Result<Vec<FileDiff>> {
        let read = || Ok::<_, Error>(self.repository()?.diff(&span.from, &span.to)?);
        let (files, secrets) = side_by_side(read, || self.secrets());
        let mask = |files: &mut [FileDiff]| {
            for FileDiff { change, patch } in files {
                *patch = fit_to_show(patch, &secrets);
                for path in change.renamed_from.iter_mut().chain([&mut change.path]) {
                    *path = fit_to_show(path, &secrets).replace('\n', " ");
                }
            }
        };
        // A reviewer waits for this, and a large change has tens of thousands of lines.
        let mut files = files?;
        let half = files.len() / 2;
        let (first, second) = files.split_at_mut(half);
        side_by_side(|| mask(first), || mask(second));
        Ok(files)
    }

    /// The text of blobs, line for line as [`Self::diff`] shows it. One that is missing or has more
    /// than `cap` bytes gives `None`.
    pub fn texts(&self, blobs: &[&str], cap: u64) -> Result<Vec<Option<String>>> {
        let secrets = self.secrets();
        let text = |blob: Option<Blob>| {
            Some(fit_to_show(&String::from_utf8_lossy(&blob?.contents?), &secrets))
        };
        Ok(self.repository()?.read_blobs(blobs, cap)?.into_iter().map(text).collect())
    }
}

/// Stands for a carriage return in a diff.
pub const CARRIAGE_RETURN: char = '\u{240d}';

fn fit_to_show(text: &str, secrets: &Secrets) -> String {
    let mut masker = LineMasker::default();
    let shown = |line: &str| {
        if line.chars().all(is_harmless) {
            return masker.mask(secrets, line).into_owned();
        }
        // A colour code may have split a secret in two, so it is looked for without them.
        let stripped = printable(line);
        let masked = masker.mask(secrets, &stripped);
        if masked == stripped { line.chars().map(visible).collect() } else { masked.into_owned() }
    };
    text.split('\n').map(shown).collect::<Vec<_>>().join("\n")
}

/// A control character is part of the change, so it is shown as its symbol and not left out.
fn visible(c: char) -> char {
    const SYMBOL_FOR_NULL: u32 = 0x2400;
    match c {
        _ if is_harmless(c) => c,
        ..' ' => char::from_u32(SYMBOL_FOR_NULL + u32::from(c)).unwrap_or_default(),
        _ => char::REPLACEMENT_CHARACTER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_unless_they_hide_a_secret() {
        let mut secrets = Secrets::default();
        secrets.add_value("k9x2m7q4w8z1p5");
        let shown = fit_to_show("a\r\n\x1b[1mb\u{202e}\nk9x2m7\x1b[0mq4w8z1p5", &secrets);
        assert_eq!(shown, format!("a{CARRIAGE_RETURN}\n␛[1mb\u{fffd}\n[masked]"));
    }
}
