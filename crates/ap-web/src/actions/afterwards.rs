//! What is done with a run's result, by the same functions and requests as on the command line.

use ap_core::{Dependents, Plan, Preset, Request};
use ap_engine::{Start, Sync};
use ap_store::Error;
use ap_store::hand_overs::HandOver;
use ap_store::user_review::Sent;
use ap_view::afterwards::{LineComment, revision_text};
use serde::Deserialize;

use crate::app::{App, View};
use crate::comparison::{Comparison, Note, Scope};
use crate::error::Problem;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Revise,
    Merge,
    Publish,
    Sync,
    Drop,
    Goal,
    RemoveGoal,
    ReleaseQueue,
}

impl Intent {
    pub fn suits_an_earlier_run(self) -> bool {
        matches!(self, Self::Merge | Self::Publish)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// The run's tip and the user's branch, as the page showed them.
    tip: String,
    target: String,
    dropped: String,
    dependents: Option<Dependents>,
    goal: String,
    /// Each of these three is given or not, as a ticked box is.
    with_plan: Option<String>,
    unasked: Option<String>,
    then_merge: Option<String>,
}

impl Fields {
    pub fn carry_out(
        &self,
        app: &App,
        view: &View,
        intent: Intent,
        id: &str,
        text: &str,
    ) -> Result<(), Problem> {
        let (home, project) = (&app.home, &view.project);
        let steer = |request| ap_ops::steer_once(home, project, id, request).map(drop);
        match intent {
            Intent::Revise => self.revise(app, view, id, text)?,
            Intent::Merge if view.checked_out().as_ref() != Some(&self.target) => {
                let text =
                    "you have checked out another branch since this page was shown; reload it";
                return Err(Problem::refused(text));
            }
            Intent::Merge => self.hand_over(app, view, HandOver::Merge)?,
            Intent::Publish => self.hand_over(app, view, HandOver::PullRequest)?,
            Intent::Sync => match ap_engine::sync(project)? {
                Sync::Needed(request) => steer(request)?,
                Sync::UpToDate(_) | Sync::Merged(_) => {}
            },
            Intent::Drop => {
                steer(Request::Drop { task: self.dropped.clone(), dependents: self.dependents })?
            }
            Intent::Goal if text.is_empty() => return Err(Problem::refused("say what to build")),
            Intent::Goal => {
                let (approve, merge) = (self.unasked.is_some(), self.then_merge.is_some());
                let start = Start { approve, merge, ..Start::new(Preset::Setup, text.into()) };
                ap_engine::start_or_queue(home, project, start)?;
            }
            Intent::RemoveGoal | Intent::ReleaseQueue => {
                project.change_queue(|queue, run| {
                    if intent == Intent::ReleaseQueue {
                        queue.release(run);
                        return Ok(());
                    }
                    let removed = self.goal.parse().ok().and_then(|id| queue.remove(id));
                    removed.map(drop).ok_or(Error::Refused("that goal is no longer waiting".into()))
                })?;
                ap_ops::tend_queue(home, project)?;
                // If this fails, the wake-up finds nothing to do and tries again.
                let _ = ap_ops::waking::retire(home);
            }
        }
        Ok(())
    }

    fn hand_over(&self, app: &App, view: &View, kind: HandOver) -> Result<(), Problem> {
        if self.tip != view.run().tip {
            return Err(Problem::refused(
                "the change is no longer the one that was shown; read it again",
            ));
        }
        Ok(ap_ops::hand_over_in_background(
            &app.home,
            &view.project,
            &view.folder,
            &view.run().id,
            kind,
        )?)
    }

    /// No comment can be added or changed between being read here and being marked as sent.
    fn revise(&self, app: &App, view: &View, id: &str, overall: &str) -> Result<(), Problem> {
        let (home, project, run) = (&app.home, &view.project, view.run());
        view.folder.change_user_review(|review| {
            let comparison = Comparison::new(app, view, Scope::Run)?;
            let comments: Vec<_> = comparison.notes.iter().filter_map(unsent).collect();
            let text = revision_text(overall, &comments);
            if text.is_empty() {
                return Err(Problem::refused("comment on a line, or say what should change"));
            }
            let plan = self.with_plan.is_none().then(|| Plan::of_goal(&text));
            let start = Start { approve: plan.is_some(), plan, ..Start::new(Preset::Setup, text) };
            project.post_once(id, ap_engine::revision(home, project, start)?)?;
            review.comments.iter_mut().for_each(|comment| comment.is_sent = true);
            review.last_sent = Some(Sent { base: run.base.clone(), tip: run.tip.clone() });
            Ok(())
        })?;
        ap_ops::run_in_background(home, project)?;
        Ok(())
    }
}

/// With the number that its line has now.
fn unsent(note: &Note) -> Option<LineComment<'_>> {
    let comment = note.comment().filter(|comment| !comment.is_sent)?;
    let line = comment.line.as_ref();
    Some(LineComment {
        path: &comment.path,
        line: line.map(|seen| (note.line.map_or(seen.number, |now| now.number), &*seen.quote)),
        is_removed: line.is_some_and(|line| line.is_removed),
        text: &comment.text,
    })
}
