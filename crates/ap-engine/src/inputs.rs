//! Taking the user's attachments and uncommitted work for a run.

use std::fs;
use std::path::PathBuf;

use ap_core::{Inputs, UsersChanges, limits};
use ap_git::{Repository, Snapshot};
use ap_guard::{Secrets, printable};
use ap_process::Environment;
use ap_store::config::Config;
use ap_store::{At, NewAttachment, Project, Result};

use crate::jobs::{in_core, in_git, violations};
use crate::start::{Start, refusal};

const SUBJECT: &str = "Add the work that was uncommitted when the run began";
const MOST_VIOLATIONS: usize = 10;

/// Copies the files as they are at this moment. `head` is the commit that the checkout has.
pub(crate) fn take(
    project: &Project,
    repo: &Repository,
    config: &Config,
    start: &Start,
    head: &str,
) -> Result<Inputs> {
    let files = read_attachments(&start.attach, 0)?;
    let mut inputs = Inputs::default();
    if start.with_changes {
        let secrets = ap_store::secrets::known(project, config, &Environment::inherited());
        let attached = start.attach.iter().flat_map(fs::canonicalize);
        let never: Vec<PathBuf> = config.copy.iter().map(Into::into).chain(attached).collect();
        inputs.changes = listed(repo, &screened_checkout(repo, &secrets, head, &never)?)?;
    }
    files.into_iter().try_for_each(|file| project.attach(file, &mut inputs.attachments))?;
    Ok(inputs)
}

/// `known` is the number that the run has already.
pub(crate) fn read_attachments(paths: &[PathBuf], known: usize) -> Result<Vec<NewAttachment>> {
    if known + paths.len() > limits::ATTACHMENTS {
        let limit = limits::ATTACHMENTS;
        return Err(refusal(format!("that is over the limit of {limit} attachments; give fewer")));
    }
    paths.iter().map(|path| NewAttachment::read(path)).collect()
}

/// Agents can read the repository's objects, so a refused secret must not be left among them.
fn screened_checkout(
    repo: &Repository,
    secrets: &Secrets,
    head: &str,
    never: &[PathBuf],
) -> Result<Snapshot> {
    let objects = tempfile::tempdir().at(&std::env::temp_dir())?;
    let trial = repo.writing_objects_to(objects.path());
    let screened = trial.snapshot_checkout(head, never).map_err(refusal)?;
    let found = violations(&trial, secrets, &in_core(&screened))?;
    if !found.is_empty() {
        let lines = found.iter().take(MOST_VIOLATIONS).map(|flag| format!("\n  {flag}"));
        return Err(refusal(format!(
            "your uncommitted work cannot go into a commit as it is:{}\nMend that, or have git \
             ignore those files, or start without --with-changes",
            secrets.mask(&printable(&lines.collect::<String>()))
        )));
    }
    let snapshot = repo.snapshot_checkout(head, never)?;
    if snapshot.tree != screened.tree {
        return Err(refusal("your files changed while they were being read; try again"));
    }
    Ok(snapshot)
}

/// `None` if the snapshot changes nothing.
fn listed(repo: &Repository, snapshot: &Snapshot) -> Result<Option<UsersChanges>> {
    let paths = repo.changed_paths(&snapshot.base, &snapshot.tree)?;
    let files: Vec<String> = paths.iter().map(|path| printable(path)).collect();
    Ok((!files.is_empty()).then(|| UsersChanges { snapshot: in_core(snapshot), files }))
}

/// Makes the user's changes a commit on `base`, and returns the commit on which the run starts.
/// For a queued goal, `base` may have gained some or all of them since they were taken.
pub(crate) fn commit_changes(
    repo: &Repository,
    inputs: &mut Inputs,
    base: String,
    run_id: &str,
) -> Result<String> {
    let Some(taken) = inputs.changes.take() else { return Ok(base) };
    let missing = repo.with_missing_work(&base, &in_git(&taken.snapshot))?;
    inputs.changes = listed(repo, &repo.commit_snapshot(&missing, &message(run_id))?)?;
    Ok(inputs.changes.as_ref().map_or(base, |changes| changes.snapshot.commit.clone()))
}

fn message(run_id: &str) -> String {
    let body = "These are the user's own changes, taken with --with-changes. No agent\nwrote them, \
        and no Reviewer read them.";
    format!("{SUBJECT}\n\n{body}\n\nAp-Run: {run_id}\nAp-Changes: uncommitted\n")
}
