//! The jobs that put commits on the run's branch, and hand that branch over.

use ap_core::{Conflict, Outcome, Run, Snapshot, Stacked, Task, TaskId};
use ap_files::text::{one_line, shortened};
use ap_git::RunBranch;
use ap_guard::printable;
use ap_store::crash;

use super::{Context, Done, JobBody, SharedResources, boxed};

pub(super) fn stack(shared: &SharedResources, run: &Run, tasks: &[TaskId]) -> Option<JobBody> {
    let branch = shared.branch(run)?;
    let candidate = |id: &TaskId| {
        let task = run.task(id)?;
        Some((id.clone(), in_git(task.latest()?.snapshot.as_ref()?), final_message(run, task)))
    };
    let candidates = tasks.iter().map(candidate).collect::<Option<Vec<_>>>()?;
    let run_base = run.base.clone();
    boxed(move |cx| {
        let base = cx.adopt(&branch, &run_base)?;
        let repo = &cx.shared.repo;
        let changes: Vec<_> =
            candidates.iter().map(|(_, snapshot, message)| (snapshot, &**message)).collect();
        let results = repo.stack(&base, &changes)?;
        let (mut entries, mut conflicts) = (Vec::<Stacked>::new(), Vec::new());
        for ((task, ..), result) in candidates.into_iter().zip(results) {
            match result {
                ap_git::Stacked::Committed(ap_git::Commit { id, tree }) => {
                    entries.push(Stacked { task, commit: id, tree, adds_nothing: false });
                }
                ap_git::Stacked::Empty => {
                    let commit = entries.last().map_or(&base, |below| &below.commit).clone();
                    entries.push(Stacked {
                        task,
                        tree: repo.tree_of(&commit)?,
                        commit,
                        adds_nothing: true,
                    });
                }
                ap_git::Stacked::Conflict(files) => conflicts.push(Conflict { task, files }),
            }
        }
        crash::point("stacked");
        Ok(Outcome::Stacked { base, entries, conflicts })
    })
}

pub(super) fn land(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let (branch, batch) = (shared.branch(run)?, run.batch.clone()?);
    boxed(move |cx| {
        crash::point("before-land");
        let landed = branch.land(&batch.base, batch.commit_at(batch.entries.len()));
        crash::point("after-land");
        match landed {
            Ok(()) => Ok(Outcome::Landed),
            Err(ap_git::Error::Moved { .. }) => Ok(Outcome::BranchMoved),
            Err(_) if cx.shared.repo.resolve(batch.commit_at(batch.entries.len()))?.is_none() => {
                Ok(Outcome::BranchMoved)
            }
            Err(error) => Err(error.into()),
        }
    })
}

impl Context {
    /// Takes in what the user has done to the branch, and returns its tip. `base` is the run's.
    pub(super) fn adopt(&mut self, branch: &RunBranch, base: &str) -> Done<String> {
        let (tip, repo) = (branch.adopt()?, &self.shared.repo);
        if !repo.is_ancestor(&self.start.commit, &tip)? {
            let own = format!("Ap-Run: {}", self.shared.run_id);
            let mut tasks = Vec::new();
            for (commit, message) in repo.messages(base, &tip)? {
                // A squashed commit has the trailers of several tasks.
                let ids = message.lines().filter_map(|line| line.strip_prefix("Ap-Task: "));
                tasks.extend(
                    ids.filter(|_| message.contains(&own)).map(|id| (id.into(), commit.clone())),
                );
            }
            self.rewritten_branch = Some(tasks);
        }
        Ok(tip)
    }
}

/// [`commit_message`] as the repository's hooks left it, with any trailer that they dropped put back.
fn final_message(run: &Run, task: &Task) -> String {
    let mut checks = task.latest().into_iter().flat_map(|attempt| &attempt.checks).flatten();
    let Some(edited) = checks.find_map(|result| result.commit_message.as_deref()) else {
        return commit_message(run, task);
    };
    let trailers = trailers(run, task);
    if trailers.lines().all(|trailer| edited.lines().any(|line| line == trailer)) {
        return edited.into();
    }
    format!("{}\n\n{trailers}", edited.trim_end())
}

fn trailers(run: &Run, task: &Task) -> String {
    format!("Ap-Run: {}\nAp-Task: {}\n", run.id, task.id())
}

/// No text of an agent's can pose as one of the trailers.
pub(super) fn commit_message(run: &Run, task: &Task) -> String {
    let report = task.latest().and_then(|attempt| attempt.report.as_ref());
    let chosen = report.and_then(|report| report.commit_subject.as_deref());
    let subject = chosen.filter(|subject| !subject.trim().is_empty()).unwrap_or(&task.spec.title);
    let summary = one_line(report.map_or("", |report| &report.summary));
    let body = textwrap::fill(
        &summary.replace("Ap-Task:", "Ap-Task").replace("Ap-Run:", "Ap-Run"),
        textwrap::Options::new(72).break_words(false),
    );
    let parts = [shortened(&one_line(&printable(subject)), 200), body, trailers(run, task)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn in_core(snapshot: &ap_git::Snapshot) -> Snapshot {
    let ap_git::Snapshot { base, commit, tree } = snapshot.clone();
    Snapshot { base, commit, tree }
}

pub(crate) fn in_git(snapshot: &Snapshot) -> ap_git::Snapshot {
    let Snapshot { base, commit, tree } = snapshot.clone();
    ap_git::Snapshot { base, commit, tree }
}
