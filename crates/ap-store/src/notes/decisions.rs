//! What earlier runs decided. It enters the notes once their work is merged.

use std::path::PathBuf;

use ap_core::{Amendment, Run};
use ap_files::text::{one_line, shortened};
use serde::{Deserialize, Serialize};

use super::{Notes, Section, sections};
use crate::{Result, stored};

/// For all runs together. The oldest give way.
const SECTION_BYTES: usize = 6 << 10;
const RUN_BYTES: usize = 3 << 10;
const ARCHITECTURE_BYTES: usize = 1_500;
const DECISION_BYTES: usize = 300;
/// Runs whose branch may yet be merged.
const UNMERGED_RUNS: usize = 10;

/// The decisions of one finished run, and the work that they belong to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decisions {
    pub run: String,
    pub base: String,
    pub tip: String,
    /// Markdown, under a heading that ends with the run's id.
    text: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Unmerged {
    runs: Vec<Decisions>,
}

impl stored::Stored for Unmerged {}

impl Decisions {
    /// `None` if the run landed nothing, or decided nothing.
    fn of(run: &Run) -> Option<Self> {
        let line = |text: &str, bytes| format!("- {}\n", shortened(&one_line(text), bytes));
        let landed = || run.tasks.iter().filter(|task| task.commit.is_some());
        let is_answer = |amendment: &&Amendment| matches!(amendment, Amendment::Answered { .. });
        let answers = run.amendments.iter().filter(is_answer).map(ap_view::amendment_text);
        let assumed = run.brief.questions.iter().map(ap_view::assumption_text);
        let reported = landed().flat_map(|task| task.decisions()).map(String::from);
        let choices = answers.chain(assumed).chain(reported).map(|it| line(&it, DECISION_BYTES));
        let planned = Some(run.brief.architecture.trim()).filter(|text| !text.is_empty());
        let mut list = planned.map(|text| line(text, ARCHITECTURE_BYTES)).unwrap_or_default();
        for choice in choices {
            if list.len() + choice.len() <= RUN_BYTES && !list.contains(&choice) {
                list += &choice;
            }
        }
        let title = shortened(&one_line(run.title()), 80);
        (landed().next().is_some() && !list.is_empty()).then(|| Self {
            run: run.id.clone(),
            base: run.base.clone(),
            tip: run.tip.clone(),
            text: format!("### {title} ({})\n\n{list}", run.id),
        })
    }
}

impl Notes {
    /// Takes note of what `finished` decided, and moves the decisions of every run that `is_merged`
    /// into the notes. It is safe to repeat.
    pub fn remember(&self, finished: &Run, is_merged: impl Fn(&Decisions) -> bool) -> Result<()> {
        let path = self.unmerged_path();
        let way_out = || "delete it; only the decisions of unmerged runs are lost".into();
        let before = stored::read::<Unmerged>(&path, way_out)?.unwrap_or_default().runs;
        let others = before.iter().filter(|it| it.run != finished.id).cloned();
        let (merged, mut runs): (Vec<_>, Vec<_>) =
            others.chain(Decisions::of(finished)).partition(is_merged);
        for decisions in &merged {
            self.rewrite(Section::Decisions, |old| with_run(old, decisions))?;
        }
        runs.drain(..runs.len().saturating_sub(UNMERGED_RUNS));
        if runs != before {
            self.save_json(&path, &Unmerged { runs })?;
        }
        Ok(())
    }

    fn unmerged_path(&self) -> PathBuf {
        self.folder.join(".unmerged.json")
    }
}

/// Newest first, so that a prompt with too little room loses the oldest.
fn with_run(section: &str, Decisions { run, text, .. }: &Decisions) -> String {
    let runs = section.split("\n\n### ").map(|it| it.trim_start_matches("### ").trim());
    let is_other = |it: &&str| it.lines().next().is_some_and(|heading| !heading.contains(run));
    let mut kept = text.trim().to_owned();
    for older in runs.filter(is_other).map(|it| format!("\n\n### {it}")) {
        if kept.len() + older.len() > SECTION_BYTES {
            break;
        }
        kept += &older;
    }
    sections::closed(&kept)
}
