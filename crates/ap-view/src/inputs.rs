//! What the user gave a run besides its goal.

use ap_core::Run;

use crate::words::counted;

const MOST_FILES: usize = 40;

/// A sentence on the user's uncommitted work and then its files, or nothing if the run has none.
pub fn users_changes_lines(run: &Run) -> Vec<String> {
    let Some(changes) = &run.inputs.changes else { return Vec::new() };
    let (files, count) = (&changes.files, counted(changes.files.len(), "file"));
    let mut lines =
        vec![format!("your uncommitted work in {count} is a commit on the run's branch:")];
    lines.extend(files.iter().take(MOST_FILES).cloned());
    if files.len() > MOST_FILES {
        let (rest, commit) = (files.len() - MOST_FILES, &changes.snapshot.commit);
        lines.push(format!("and {rest} more; `git show --stat {commit:.12}` lists all"));
    }
    lines
}

pub fn attachment_names(run: &Run) -> impl Iterator<Item = &str> {
    run.inputs.attachments.iter().map(|attachment| attachment.name.as_str())
}
