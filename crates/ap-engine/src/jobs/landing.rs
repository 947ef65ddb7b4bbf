//! The jobs that put commits on the run's branch, and hand that branch over.

use ap_core::{Conflict, Outcome, Run, Snapshot, Stacked, Task, TaskId};
use ap_files::text::{one_line, shortened};
use ap_git::{Author, Original, RunBranch};
use ap_guard::printable;
use ap_store::crash;

use super::{Context, Done, JobBody, SharedResources, boxed};

/// A task as it goes on the stack.
struct Candidate {
    task: TaskId,
    files: ap_git::Snapshot,
    message: String,
    trailers: String,
    /// If it has landed before, it keeps that commit's message and author.
    earlier_commit: Option<String>,
    author: Option<Author>,
}

pub(super) fn stack(shared: &SharedResources, run: &Run, tasks: &[TaskId]) -> Option<JobBody> {
    let branch = shared.branch(run)?;
    let candidate = |id: &TaskId| {
        let task = run.task(id)?;
        Some(Candidate {
            task: id.clone(),
            files: in_git(task.latest()?.snapshot.as_ref()?),
            message: hooked_message(run, task),
            trailers: if task.is_users_commit() { String::new() } else { trailers(run, task) },
            earlier_commit: task.earlier_commit.clone(),
            author: None,
        })
    };
    let mut candidates = tasks.iter().map(candidate).collect::<Option<Vec<_>>>()?;
    let run_base = run.base.clone();
    boxed(move |cx| {
        let base = cx.adopt(&branch, &run_base)?;
        let repo = &cx.shared.repo;
        for candidate in &mut candidates {
            if let Some(commit) = &candidate.earlier_commit {
                let Original { author, message, .. } = repo.original(commit)?;
                (candidate.author, candidate.message) = (Some(author), message);
            }
            candidate.message = with_trailers(&candidate.message, &candidate.trailers);
        }
        let changes: Vec<_> =
            candidates.iter().map(|it| (&it.files, &*it.message, it.author.as_ref())).collect();
        let results = repo.stack(&base, &changes)?;
        let (mut entries, mut conflicts) = (Vec::<Stacked>::new(), Vec::new());
        for (Candidate { task, .. }, result) in candidates.into_iter().zip(results) {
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
    let (branch, is_rewrite) = (shared.branch(run)?, run.batch.is_none());
    let (from, to) = match &run.batch {
        Some(batch) => (batch.base.clone(), batch.commit_at(batch.entries.len()).to_owned()),
        None => run.landing_replay().map(|replay| (replay.from.clone(), replay.top.clone()))?,
    };
    boxed(move |cx| {
        crash::point("before-land");
        let landed = if is_rewrite { branch.replace(&from, &to) } else { branch.land(&from, &to) };
        crash::point("after-land");
        match landed {
            Ok(()) => Ok(Outcome::Landed),
            Err(ap_git::Error::Moved { .. }) => Ok(Outcome::BranchMoved),
            Err(_) if cx.shared.repo.resolve(&to)?.is_none() => Ok(Outcome::BranchMoved),
            Err(error) => Err(error.into()),
        }
    })
}

impl Context {
    /// Takes in what the user has done to the branch, and returns its tip. `base` is the run's.
    pub(super) fn adopt(&mut self, branch: &RunBranch, base: &str) -> Done<String> {
        let (tip, repo) = (branch.adopt()?, &self.shared.repo);
        if !repo.is_ancestor(&self.start.commit, &tip)? {
            let mut tasks = Vec::new();
            for Original { change, message, .. } in repo.originals(&tip, &[base])? {
                let ids = tasks_named_in(&message, &self.shared.run_id);
                tasks.extend(ids.map(|id| (id.into(), change.commit.clone())));
            }
            self.rewritten_branch = Some(tasks);
        }
        Ok(tip)
    }
}

/// The tasks of this run in a commit's trailers. A squashed commit has several.
pub(super) fn tasks_named_in<'a>(message: &'a str, run: &str) -> impl Iterator<Item = &'a str> {
    let is_own = message.contains(&format!("Ap-Run: {run}"));
    message.lines().filter_map(|line| line.strip_prefix("Ap-Task: ")).filter(move |_| is_own)
}

/// [`commit_message`] as the repository's hooks left it.
fn hooked_message(run: &Run, task: &Task) -> String {
    let mut checks = task.latest().into_iter().flat_map(|attempt| &attempt.checks).flatten();
    let edited = checks.find_map(|result| result.commit_message.clone());
    edited.unwrap_or_else(|| commit_message(run, task))
}

/// Puts the trailers back if a hook has dropped one.
fn with_trailers(message: &str, trailers: &str) -> String {
    if trailers.lines().all(|trailer| message.lines().any(|line| line == trailer)) {
        return message.into();
    }
    format!("{}\n\n{trailers}", message.trim_end())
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
