//! The Architect's job: a first plan, a revision, a replan or fixes.

use ap_core::{Outcome, Run};
use ap_import::CommitFiles;

use super::implement::LOG_EXCERPT_BYTES;
use super::{JobBody, SharedResources, Stop, boxed, log};
use crate::start::branch_for;
use crate::{answers, prompts};

pub(super) fn body(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let planning = run.planning.as_ref()?;
    let read_log = |name: &str| log::excerpt(&shared.log_path(name), LOG_EXCERPT_BYTES);
    let briefing = prompts::architect(run, planning, &read_log);
    let (goal, attempt) = (run.goal.clone(), planning.tries.count + 1);
    let branch = shared.branch(run).filter(|_| run.has_begun_building());
    let implementer = run.settings.cast.implementer.clone();
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let (shared, tip) = (cx.shared.clone(), cx.start.commit.clone());
        let tip = branch.map(|branch| branch.with_additions(&tip)).transpose()?.unwrap_or(tip);
        let mut lease = cx.open(reservation)?;
        lease.check_out(&tip, None)?;
        let files = CommitFiles::new(&shared.repo, &tip)?;
        let window = shared.roster.context_window(&implementer);
        let prompt = super::learning::with_project(briefing, &shared, &files)
            .with("window", window)
            .render(&shared.notes, &lease.workspace)?;
        let answer = cx.ask(&lease, &prompt, attempt)?;
        let unwanted = answers::tasks_to_drop(&answer);
        let plan = answers::plan(answer, &|text| shared.clean(text)).map_err(Stop::failed)?;

        let to_read = plan.tasks.iter().flat_map(|task| &task.read_first);
        let folder = lease.workspace.project_dir();
        let absent = to_read.filter(|file| !folder.join(file).exists()).cloned().collect();
        Ok(Outcome::Planned {
            branch: branch_for(&shared.repo, &plan, &goal)?,
            plan,
            absent,
            unwanted,
        })
    })
}
