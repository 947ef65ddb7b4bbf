//! The Architect's job: a first plan, a revision, a replan or fixes.

use ap_core::{Outcome, Purpose, Run};
use ap_import::CommitFiles;

use super::implement::LOG_EXCERPT_BYTES;
use super::{JobBody, SharedResources, Stop, answer, boxed, log};
use crate::prompts;
use crate::start::branch_for;

pub(super) fn body(shared: &SharedResources, run: &Run) -> Option<JobBody> {
    let planning = run.planning.as_ref()?;
    let read_log = |name: &str| log::excerpt(&shared.log_path(name), LOG_EXCERPT_BYTES);
    let briefing = prompts::architect(run, planning, &read_log);
    let (tip, goal, attempt) = (run.tip.clone(), run.goal.clone(), planning.tries.count + 1);
    let branch = shared.branch(run).filter(|_| planning.purpose != Purpose::Start);
    let reservation = shared.pool.reserve(run, None);
    boxed(move |cx| {
        let shared = cx.shared.clone();
        let tip = branch.map(|branch| branch.with_additions(&tip)).transpose()?.unwrap_or(tip);
        let mut lease = cx.open(reservation)?;
        lease.check_out(&tip, None)?;
        let files = prompts::listing(CommitFiles::new(&shared.repo, &tip)?.below(&shared.prefix()));
        let prompt = briefing.with("files", files).render(&shared.notes, &lease.workspace)?;
        let plan =
            answer::plan(&shared, cx.ask(&lease, &prompt, attempt)?).map_err(Stop::failed)?;

        let to_read = plan.tasks.iter().flat_map(|task| &task.read_first);
        let folder = lease.workspace.project_dir();
        let absent = to_read.filter(|file| !folder.join(file).exists()).cloned().collect();
        Ok(Outcome::Planned { branch: branch_for(&shared.repo, &plan, &goal)?, plan, absent })
    })
}
