//! The requests behind `ap revise` and `ap sync`, which need facts from git and the configuration.
//!
//! Whoever posts one of them has to see to a runner, as `ap_ops::steer` does.

use ap_core::{Adjustment, Brief, Cast, Plan, Request, Revision, RevisionPlan};
use ap_store::config;
use ap_store::{Home, Launch, Project, Result, State, Store, commits_to_catch_up, merged_into};

use crate::inputs;
use crate::start::{Start, find_agents, refusal};

/// The request that goes on with the project's run. `start.goal` says what should change, and
/// `start.preset` is not read.
pub fn revision(home: &Home, project: &Project, start: Start) -> Result<Request> {
    let state = project.state()?;
    let (run, repo) = (&state.run, project.repository()?);
    if start.with_changes {
        let branch = run.branch.as_deref().unwrap_or("the run's branch");
        return Err(refusal(format!(
            "a revision goes on from {branch}; commit your changes there, and leave --with-changes out"
        )));
    }
    let mut attachments = run.inputs.attachments.clone();
    for file in inputs::read_attachments(&start.attach, attachments.len())? {
        project.attach(file, &mut attachments)?;
    }
    repo.identity().and_then(|_| repo.probe_signing()).map_err(refusal)?;
    let is_merged_at = |name: &String| name != "HEAD" && Some(&**name) == run.starting_branch();
    let merged_into = merged_into(&repo, run)?.filter(is_merged_at);
    let cast = new_cast(home, project, &state, &start)?;
    let Brief { gates, documents, .. } =
        start.plan.as_ref().map(|it| it.brief.clone()).unwrap_or_default();
    let plan = match start.plan {
        None => RevisionPlan::ByArchitect,
        Some(plan) if plan == Plan::of_goal(&start.goal) => RevisionPlan::OneTask,
        Some(plan) => RevisionPlan::Tasks(plan.tasks),
    };
    Ok(Request::Revise(Box::new(Revision {
        text: start.goal,
        issue: start.issue,
        plan,
        auto_approve: start.approve,
        merge: start.merge,
        no_review: start.no_review,
        eco: start.eco,
        cast,
        gates: start.gates.unwrap_or(gates),
        documents: start.plan_file.map_or(documents, |file| file.documents),
        limits: Adjustment {
            jobs: start.jobs,
            max_cost_usd: start.max_cost_usd,
            max_seconds: start.max_time.map(|time| time.as_secs()),
        },
        merged_into,
        attachments,
    })))
}

/// The cast, if the user asks for another. Its agents are added to those that the run can start.
fn new_cast(home: &Home, project: &Project, state: &State, start: &Start) -> Result<Option<Cast>> {
    if start.agent.is_none() && !start.eco {
        return Ok(None);
    }
    let config = config::load(home.path(), Some(project.root()))?.config;
    let settings = &state.run.settings;
    let agent = start.agent.clone().or(Some(settings.cast.implementer.clone()));
    let start = Start { agent, eco: start.eco || settings.eco, ..start.clone() };
    let (cast, Launch { agents, .. }) = find_agents(home, &config, &start)?;
    if agents.keys().any(|name| !state.launch.agents.contains_key(name)) {
        let mut store = Store::for_a_moment(project)?.ok_or_else(|| {
            refusal(
                "a run cannot take on another agent while it works; pause it with `ap kill` first",
            )
        })?;
        store.add_agents(agents)?;
    }
    Ok(Some(cast))
}

/// What `ap sync` has to do.
pub enum Sync {
    Needed(Request),
    /// The run has all of the branch with this name.
    UpToDate(String),
    /// The run has ended, and the branch with this name has all of it.
    Merged(String),
}

pub fn sync(project: &Project) -> Result<Sync> {
    let (run, repo) = (project.state()?.run, project.repository()?);
    // A run that began on no branch keeps up with the one that the user has now.
    let checked_out = repo.head()?.branch.filter(|name| Some(name) != run.branch.as_ref());
    let onto = run.starting_branch().map(String::from).or(checked_out).ok_or_else(|| {
        refusal("the run began on no branch; check out the one that it should go on top of")
    })?;
    let Some(theirs) = repo.branch_tip(&onto)? else {
        return Err(refusal(format!(
            "the run began on {onto}, which has no commit or no longer exists; `git branch {onto} \
             COMMIT` makes it again"
        )));
    };
    if run.is_finished() && merged_into(&repo, &run)?.as_ref() == Some(&onto) {
        return Ok(Sync::Merged(onto));
    }
    // After a rebase by hand only the run's base and its baseline are out of date.
    if theirs == run.fork_point() && commits_to_catch_up(&repo, &run, &onto)?.is_none() {
        return Ok(Sync::UpToDate(onto));
    }
    repo.identity().and_then(|_| repo.probe_signing()).map_err(refusal)?;
    Ok(Sync::Needed(Request::Sync { onto }))
}
