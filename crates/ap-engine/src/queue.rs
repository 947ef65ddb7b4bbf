//! Queueing a goal, and starting it when `ap-core` says that its turn has come.

use ap_core::{Cast, GoalId, Inputs, QueueTurn, limits};
use ap_files::text::shortened;
use ap_git::{Head, Repository};
use ap_guard::printable;
use ap_ops::NotifierThread;
use ap_process::Environment;
use ap_store::{Home, Launch, Project, Result, config, stored};
use serde::{Deserialize, Serialize};

use crate::inputs;
use crate::start::{self, Start, refusal};

/// What became of a goal.
pub struct Submitted {
    /// What its user should be told.
    pub notices: Vec<String>,
    /// Its id in the queue, or `None` if it has started.
    pub queued_as: Option<GoalId>,
}

/// What is settled when a goal is queued, since a wake-up may start it from a bare environment.
#[derive(Serialize, Deserialize)]
pub(crate) struct Queued {
    pub(crate) id: GoalId,
    start: Start,
    /// The user's branch; `None` if they had none checked out.
    branch: Option<String>,
    pub(crate) cast: Cast,
    pub(crate) launch: Launch,
    #[serde(default)]
    pub(crate) inputs: Inputs,
}

impl stored::Stored for Queued {}

impl Queued {
    /// The user's branch as it now stands, whatever they have checked out meanwhile.
    pub(crate) fn head(&self, repo: &Repository) -> Result<Head> {
        let now = repo.head()?;
        let Some(name) = self.branch.as_ref().filter(|_| self.branch != now.branch) else {
            return Ok(now);
        };
        let commit = repo.resolve(&format!("refs/heads/{name}"))?;
        let gone = || refusal(format!("the branch {name}, on which it was queued, is gone"));
        Ok(Head { commit: Some(commit.ok_or_else(gone)?), branch: Some(name.clone()) })
    }
}

/// Starts the goal in the background, or queues it if a run is unfinished or other goals wait.
pub fn start_or_queue(home: &Home, project: &Project, start: Start) -> Result<Submitted> {
    if !must_wait(project)? {
        match start::start(home, project, start.clone()) {
            Ok(notices) => {
                ap_ops::run_in_background(home, project)?;
                return Ok(Submitted { notices, queued_as: None });
            }
            // Another goal was quicker.
            Err(error) if error.is_bad_input() && must_wait(project)? => {}
            Err(error) => return Err(error),
        }
    }
    let submitted = enqueue(home, project, start)?;
    ap_ops::tend_queue(home, project)?;
    Ok(submitted)
}

fn must_wait(project: &Project) -> Result<bool> {
    let Some(state) = project.current().state()? else { return Ok(false) };
    let has_goals = !project.queue(&state.run)?.goals.is_empty();
    Ok(has_goals || !state.run.is_finished() || project.runner_is_alive())
}

/// Whatever can be refused is refused now, while the user is there to hear it.
fn enqueue(home: &Home, project: &Project, start: Start) -> Result<Submitted> {
    start::check_input(&start)?;
    let config::Loaded { config, warnings: notices } =
        config::load(home.path(), Some(project.root()))?;
    let (cast, launch) = start::find_agents(home, &config, &start)?;
    let env = Environment::inherited();
    ap_store::mcp::choose(home, project, &config, &env, &cast, start.approve)?;
    let repo = start::open_repository(&env, project.root(), false)?;
    let (branch, title) = (repo.head()?.branch, title(project, &start));
    let inputs = inputs::take(project, &repo, &config, &start, &repo.starting_commit()?)?;
    if let Some(commit) = inputs.changes.as_ref().map(|changes| &changes.snapshot.commit) {
        repo.pin(&format!("queued/{commit}"), commit)?;
    }
    home.register(project)?;
    let id = project.change_queue(|queue, run| {
        let id = queue.add(run, title);
        stored::write(
            &project.queued_goal_path(id),
            &Queued { id, start, branch, cast, launch, inputs },
        )?;
        Ok(id)
    })?;
    Ok(Submitted { notices, queued_as: Some(id) })
}

fn title(project: &Project, start: &Start) -> String {
    let plan = start.plan.iter();
    let names = plan.flat_map(|plan| {
        [&plan.brief.name].into_iter().chain(plan.tasks.first().map(|task| &task.title))
    });
    let mut lines = [&start.goal].into_iter().chain(names).flat_map(|name| name.lines());
    let title = lines.find(|line| !line.trim().is_empty()).unwrap_or("Survey");
    shortened(&project.secrets().mask(&printable(title.trim())), 200)
}

/// Saves a run for the first goal of the queue if its turn has come, and says whether it did. A
/// goal that cannot start holds the queue.
pub fn start_next_goal(home: &Home, project: &Project) -> Result<bool> {
    let mut failures = 0;
    loop {
        let state = project.state()?;
        let QueueTurn::Starts(id) = project.queue_turn(&state.run) else { return Ok(false) };
        // Whoever has the lock looks at the queue when they give it up.
        if project.runner_is_alive() {
            return Ok(false);
        }
        // The run's ending can only be told while it is the current run.
        drop(NotifierThread::start(home, project, &state));
        let Err(error) = start_goal(home, project, id) else { return Ok(true) };
        if project.state()?.run.queued_as == Some(id) {
            return Ok(true);
        }
        failures += 1;
        if failures >= limits::BREAKDOWNS {
            let cause = project.secrets().mask(&printable(&error.to_string())).into_owned();
            project.change_queue(|queue, _| {
                queue.could_not_start(id, &cause);
                Ok(())
            })?;
            return ap_ops::tend_queue(home, project).map(|()| false);
        }
    }
}

fn start_goal(home: &Home, project: &Project, id: GoalId) -> Result<()> {
    let path = project.queued_goal_path(id);
    let queued: Queued = stored::read(&path, || "Queue the goal again".into())?
        .ok_or_else(|| refusal(format!("{} is gone", path.display())))?;
    start::begin(home, project, queued.start.clone(), Some(&queued)).map(drop)
}
