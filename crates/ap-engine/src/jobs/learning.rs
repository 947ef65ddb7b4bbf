//! Finding the project's commands: the Architect's look at them, and what a retry takes in.

use std::env::split_paths;

use ap_core::{CommandChoice, Outcome, Run};
use ap_git::RunBranch;
use ap_import::{CommitFiles, detect};

use super::implement::LOG_EXCERPT_BYTES;
use super::{Context, Done, JobBody, SharedResources, Stop, boxed, log};
use crate::prompts::Briefing;
use crate::{answers, prompts};

/// The Architect cannot run anything, so it is told which of these are installed.
const TOOLS: &str = "make cmake ninja meson cc clang cargo go node npm pnpm yarn bun deno corepack \
    python python3 uv poetry tox java mvn gradle ruby bundle rake php composer phpunit dotnet just \
    docker psql pg_ctl redis-server";

pub(super) fn body(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let request = run.learning.request.as_ref()?;
    let read_log = |name: &str| log::excerpt(&shared.log_path(name), LOG_EXCERPT_BYTES);
    let briefing = prompts::command_finder(run, request, &read_log);
    let attempt = request.tries.count + 1;
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let (shared, commit) = (cx.shared.clone(), cx.start.commit.clone());
        let lease = cx.check_out(reservation)?;
        let files = CommitFiles::new(&shared.repo, &commit)?;
        let prompt =
            with_project(briefing, &shared, &files).render(&shared.notes, &lease.workspace)?;
        let answer = cx.ask(&lease, &prompt, attempt)?;
        let found = answers::commands(answer, &|text| shared.clean(text)).map_err(Stop::failed)?;
        Ok(Outcome::FoundCommands(found))
    })
}

/// Adds the project's files, those of them that say how it is tested, and this machine's tools.
pub(super) fn with_project(
    briefing: Briefing,
    shared: &SharedResources,
    files: &CommitFiles,
) -> Briefing {
    let path: Vec<_> = shared.env.get("PATH").into_iter().flat_map(split_paths).collect();
    let (installed, absent): (Vec<&str>, Vec<&str>) = TOOLS
        .split_whitespace()
        .partition(|tool| path.iter().any(|folder| folder.join(tool).is_file()));
    briefing
        .with("files", prompts::listing(files.below(&shared.prefix())))
        .with("guides", detect::guides(files.below(""), &shared.prefix()))
        .with("installed", installed)
        .with("absent", absent)
}

/// What a retry compares with, to learn whether the user has mended something.
pub(super) struct Retry {
    began_on: Option<String>,
    configured: CommandChoice,
}

impl Retry {
    pub(super) fn of(run: &Run) -> Option<Self> {
        run.learning.is_retry.then(|| Self {
            began_on: run.settings.began_on.clone(),
            configured: run.settings.known.configured.clone(),
        })
    }

    /// Nothing has been built yet, so the run can as well begin where a new one would. Only the
    /// branch that it began on counts, since any other may hold unrelated work.
    pub(super) fn take_in(&self, cx: &Context, branch: &RunBranch) -> Done<Option<Outcome>> {
        let (shared, base) = (&cx.shared, &cx.start.commit);
        let mut commit = branch.adopt()?;
        let theirs = match self.began_on.as_deref() {
            None | Some("HEAD") => Some(shared.repo.head()?)
                .filter(|head| head.branch.is_none())
                .and_then(|head| head.commit),
            Some(name) => shared.repo.resolve(&format!("refs/heads/{name}"))?,
        };
        if let Some(theirs) = theirs.filter(|theirs| *theirs != commit)
            && (shared.repo.is_ancestor(&commit, &theirs)?
                || (commit == *base && !holds_work_of_a_run(cx, &theirs, base)?))
            && !shared.repo.is_ancestor(&theirs, &commit)?
        {
            branch.land(&commit, &theirs)?;
            commit = theirs;
        }
        cx.keep(&commit)?;
        let configured = shared.config.commands().or(&shared.project.team_commands()?);
        let is_changed = commit != *base || configured != self.configured;
        Ok(is_changed.then_some(Outcome::StartChanged { commit, configured }))
    }
}

/// An amended start may be left behind, but not an earlier run's result or the uncommitted work
/// that this one began with.
fn holds_work_of_a_run(cx: &Context, since: &str, commit: &str) -> Done<bool> {
    let commits = cx.shared.repo.originals(commit, &[since])?;
    Ok(commits.iter().any(|it| it.message.contains("\nAp-Run: ")))
}
