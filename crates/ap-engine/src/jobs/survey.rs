//! A Surveyor's job: one section of `architecture.md`.

use ap_core::{Outcome, Run};

use super::{Errand, Shop, Stop, boxed};
use crate::commit_files::CommitFiles;
use crate::notes::Section;
use crate::prompts;

pub(super) fn errand(shop: &Shop, run: &Run, aspect: &str) -> Option<Errand> {
    let section = Section::SURVEYED.into_iter().find(|section| section.title() == aspect)?;
    let (base, briefing) = (run.base.clone(), prompts::surveyor(run, section));
    let mut bench = shop.pool.lease(None);
    boxed(move |cx| {
        let shop = cx.shop.clone();
        let site = bench.check_out(cx, &base, None)?;
        // Notes on another goal are no help, and the commit of old notes may be gone.
        let since = shop.notes.surveyed_at(section)?.filter(|_| section != Section::GoalArea);
        let changed = since.and_then(|commit| shop.repo.changed_paths(&commit, &base).ok());
        let briefing = match changed.zip(shop.notes.section(section)?) {
            Some((changed, notes)) => briefing
                .with("old_notes", notes)
                .with("files", prompts::listing(changed.iter().map(String::as_str))),
            None => {
                let files = CommitFiles::new(&shop.repo, &base)?;
                briefing.with("files", prompts::listing(files.below(&shop.prefix())))
            }
        };
        let answer = cx.ask(&site, &briefing.render(&shop.notes, &site.workspace)?, 1)?;
        if answer.text.trim().is_empty() {
            return Err(Stop::failed("the Surveyor wrote no notes"));
        }
        shop.notes.update(section, &shop.clean(&answer.text), Some(&base))?;
        Ok(Outcome::Surveyed)
    })
}
