//! A Surveyor's job: one section of `architecture.md`.

use std::path::Path;

use ap_core::{Outcome, Run};
use ap_import::CommitFiles;
use ap_store::notes::Section;

use super::{JobBody, SharedResources, Stop, boxed};
use crate::prompts;

pub(super) fn body(shared: &SharedResources, run: &Run, aspect: &str) -> Option<JobBody> {
    let section = Section::SURVEYED.into_iter().find(|section| section.title() == aspect)?;
    let briefing = prompts::surveyor(run, section);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let (shared, base) = (cx.shared.clone(), cx.start.commit.clone());
        // Notes on another goal are no help, and the commit of old notes may be gone.
        let since = shared.notes.surveyed_at(section)?.filter(|_| section != Section::GoalArea);
        let changed = since.and_then(|commit| changed_in_project(&shared, &commit, &base));
        let briefing = match changed.zip(shared.notes.section(section)?) {
            Some((changed, _)) if changed.is_empty() => return Ok(Outcome::Surveyed),
            Some((changed, notes)) => briefing
                .with("old_notes", notes)
                .with("files", prompts::listing(changed.iter().map(String::as_str))),
            None => {
                let files = CommitFiles::new(&shared.repo, &base)?;
                briefing.with("files", prompts::listing(files.below(&shared.prefix())))
            }
        };
        let lease = cx.check_out(reservation)?;
        let answer = cx.ask(&lease, &briefing.render(&shared.notes, &lease.workspace)?, 1)?;
        if answer.text.trim().is_empty() {
            return Err(Stop::failed("the Surveyor wrote no notes"));
        }
        shared.notes.update(section, &shared.clean(&answer.text), Some(&base))?;
        Ok(Outcome::Surveyed)
    })
}

/// Relative to the project, which may be one folder of a large repository.
fn changed_in_project(shared: &SharedResources, from: &str, to: &str) -> Option<Vec<String>> {
    let inside = |path: &String| {
        Some(Path::new(path).strip_prefix(shared.repo.prefix()).ok()?.to_string_lossy().into())
    };
    Some(shared.repo.changed_paths(from, to).ok()?.iter().filter_map(inside).collect())
}
