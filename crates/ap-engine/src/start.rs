//! Starting a run. Everything that can be refused is checked before anything is changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ap_core::{
    AgentRef, Cast, CommandChoice, Event, Plan, PlanFile, Preset, Role, Run, Settings, apply,
    faults, limits,
};
use ap_drivers::{Resolved, Roster, Unavailable};
use ap_git::{Git, Repository};
use ap_import::CommitFiles;
use ap_process::Environment;
use ap_store::config::{self, Config};
use ap_store::notes::{Notes, Section};
use ap_store::{At, Error, Home, Launch, Project, Result, State, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::inputs;
use crate::queue::Queued;

const UNCOMMITTED_WORK: &str = "The run begins from HEAD, without your uncommitted work, which stays as it is; \
    --with-changes would take it along";
const NOTHING_COMMITTED: &str = "Nothing is committed yet, so agents see none of your files. To \
    build on them, end this run with `ap interact --abort`, and start again with --with-changes";
const NOTHING_TO_TAKE: &str = "You have no uncommitted work, so the run begins from HEAD";

/// What the user asked for. An option that is not set comes from the configuration.
/// A queued goal is stored with these fields, so give a new one `#[serde(default)]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub preset: Preset,
    pub goal: String,
    pub plan: Option<Plan>,
    /// Set if the goal holds a plan for the Architect to convert.
    pub plan_file: Option<PlanFile>,
    pub issue: Option<u64>,
    /// The files that the goal and the plan came from. A folder with only these counts as empty.
    #[serde(skip)]
    pub input_files: Vec<PathBuf>,
    /// Files for every role to read. These and the uncommitted work are copied at once.
    #[serde(skip)]
    pub attach: Vec<PathBuf>,
    /// Make the user's uncommitted work the run's first commit.
    #[serde(skip)]
    pub with_changes: bool,
    pub approve: bool,
    pub merge: bool,
    pub no_review: bool,
    pub eco: bool,
    pub jobs: Option<usize>,
    pub agent: Option<AgentRef>,
    pub gates: Option<Vec<String>>,
    pub max_cost_usd: Option<f64>,
    pub max_time: Option<Duration>,
}

impl Start {
    pub fn new(preset: Preset, goal: String) -> Self {
        Self {
            preset,
            goal,
            plan: None,
            plan_file: None,
            issue: None,
            input_files: Vec::new(),
            attach: Vec::new(),
            with_changes: false,
            approve: false,
            merge: false,
            no_review: false,
            eco: false,
            jobs: None,
            agent: None,
            gates: None,
            max_cost_usd: None,
            max_time: None,
        }
    }
}

/// Saves a new run, and returns what its user should be told. A [`crate::Runner`] does the rest.
pub fn start(home: &Home, project: &Project, start: Start) -> Result<Vec<String>> {
    begin(home, project, start, None)
}

/// `queued` says how things stood when the goal was queued, if it was.
pub(crate) fn begin(
    home: &Home,
    project: &Project,
    start: Start,
    queued: Option<&Queued>,
) -> Result<Vec<String>> {
    check_input(&start)?;
    let earlier = project.current().state()?.map(|state| state.run);
    earlier.iter().try_for_each(Store::refuse_unfinished)?;
    let config::Loaded { config, warnings: mut notices } =
        config::load(home.path(), Some(project.root()))?;
    let (cast, launch) = match queued {
        Some(queued) => (queued.cast.clone(), queued.launch.clone()),
        None => find_agents(home, &config, &start)?,
    };
    let env = launch.restore(&Environment::inherited());
    if config.sandbox.enabled {
        ap_process::probe().map_err(refusal)?;
    }

    let was_empty = is_empty(project.root(), &[&start.input_files[..], &start.attach].concat())?;
    let repo = open_repository(&env, project.root(), was_empty)?;
    let head = queued.map_or_else(|| Ok(repo.head()?), |queued| queued.head(&repo))?;
    let unborn = head.commit.is_none();
    let base = head.commit.clone().map_or_else(|| repo.starting_commit(), Ok)?;
    let mut inputs = match queued {
        Some(queued) => queued.inputs.clone(),
        None => inputs::take(project, &repo, &config, &start, &base)?,
    };
    let now = Timestamp::now();
    let id = format!("{}-{:04x}", now.strftime("%Y%m%d-%H%M%S"), fastrand::u16(..));
    let base = inputs::commit_changes(&repo, &mut inputs, base, &id)?;
    if start.with_changes {
        notices.extend(inputs.changes.is_none().then(|| NOTHING_TO_TAKE.into()));
    } else if !(unborn && was_empty) && repo.is_dirty()? {
        notices.push(if unborn { NOTHING_COMMITTED } else { UNCOMMITTED_WORK }.into());
    }
    let files = CommitFiles::new(&repo, &base)?;
    let per_token = launch.agents.values().any(|agent| agent.billing.is_per_token());
    let mut settings = settings(&start, &config, cast, per_token);
    settings.merge |= unborn && was_empty;
    settings.began_on = Some(head.branch.unwrap_or("HEAD".into()));
    settings.folder = Some(repo.prefix().to_string_lossy().into());
    let choice =
        ap_store::mcp::choose(home, project, &config, &env, &settings.cast, start.approve)?;
    settings.mcp = choice.servers;
    notices.extend(choice.notices);
    settings.new_project = !files.hold_code();
    let folder = repo.prefix().to_string_lossy();
    crate::known_commands::fill_in(&mut settings, project, &config, &files, &folder)?;

    let notes = Notes::new(project.root());
    let surveys = undescribed_aspects(&start, &notes, &base)?;
    if let Some(earlier) = &earlier {
        crate::remember::merged_work(&notes, &repo, earlier, &base)?;
        notes.retire_plan()?;
    }
    let branch = |plan: &Plan| branch_for(&repo, plan, &start.goal);
    let plan = start.plan.map(|plan| branch(&plan).map(|branch| (plan, branch))).transpose()?;
    let mut run = Run::new(id, start.goal, base, settings, now);
    run.inputs = inputs;
    run.queued_as = queued.map(|queued| queued.id);
    apply(&mut run, Event::Began { surveys, plan }, now);

    // The commit may be on no branch: a new project's first one, or a detached HEAD.
    repo.pin(&format!("{}/base", run.id), &run.base)?;
    home.register(project)?;
    Store::begin(project, State { run, launch })?;
    repo.shield(&project.dir())?;
    notes.offer_role_prompts()?;
    Ok(notices)
}

pub(crate) fn branch_for(repo: &Repository, plan: &Plan, goal: &str) -> ap_git::Result<String> {
    let first_title = plan.tasks.first().map_or("", |task| &task.title);
    let names = [plan.brief.name.trim(), goal.trim(), first_title];
    let name = names.into_iter().find_map(|name| name.lines().next());
    repo.unused_branch_name(name.unwrap_or_default())
}

pub(crate) fn refusal(cause: impl ToString) -> Error {
    Error::Refused(cause.to_string())
}

pub(crate) fn check_input(start: &Start) -> Result<()> {
    if start.goal.len() > limits::GOAL_BYTES {
        return Err(refusal(
            "the goal is over the limit of 1 MiB; commit the detail as files and name them in the goal",
        ));
    }
    match &start.plan {
        Some(plan) => faults(&plan.tasks).first().map_or(Ok(()), |fault| Err(refusal(fault))),
        None if start.goal.trim().is_empty() && !start.preset.surveys_first() => {
            Err(refusal("there is no goal; give one in quotes, or with --file or --plan"))
        }
        None => Ok(()),
    }
}

/// Who plays each role, and what of this shell a runner needs in order to start them.
pub(crate) fn find_agents(home: &Home, config: &Config, start: &Start) -> Result<(Cast, Launch)> {
    let env = Environment::inherited();
    let roster = Roster::new(config.agents.clone(), env.clone(), home.path());
    let (cast, agents) = cast(&roster, config, start).map_err(refusal)?;
    Ok((cast, Launch::new(agents, &env, &config.sandbox.pass_env)))
}

fn cast(
    roster: &Roster,
    config: &Config,
    start: &Start,
) -> Result<(Cast, BTreeMap<String, Resolved>), Unavailable> {
    let roles = &config.roles;
    let playing = |role| {
        let named = roles.playing(role).or(start.agent.as_ref()).or(config.agent.as_ref());
        named.cloned().map_or_else(|| roster.default_agent(), Ok)
    };
    let eco = start.eco || config.eco;
    let mut cast = Cast {
        surveyor: playing(Role::Surveyor)?,
        architect: playing(Role::Architect)?,
        implementer: playing(Role::Implementer)?,
        reviewer: playing(Role::Reviewer)?,
        auditor: playing(Role::Auditor)?,
        light: roles.light.clone().filter(|_| eco),
        middle: roles.middle.clone().filter(|_| eco),
        fallback: roles.fallback.clone(),
    };
    let mut agents = BTreeMap::new();
    let stand_ins = [&cast.light, &cast.middle, &cast.fallback].into_iter().flatten();
    for agent in Role::ALL.into_iter().map(|role| cast.playing(role)).chain(stand_ins) {
        if !agents.contains_key(&agent.name) {
            agents.insert(agent.name.clone(), roster.resolve(&agent.name)?);
        }
    }
    if eco {
        let (light, middle) = roster.eco(&agents[&cast.implementer.name]);
        (cast.light, cast.middle) = (cast.light.or(light), cast.middle.or(middle));
        if cast.light.is_none() && cast.middle.is_none() {
            return Err(Unavailable::new(
                format!("eco mode knows no cheaper model for `{}`", cast.implementer),
                "name one as `light` under `[roles]`, or run without it",
            ));
        }
    }
    Ok((cast, agents))
}

fn settings(start: &Start, config: &Config, cast: Cast, per_token: bool) -> Settings {
    let configured = Settings {
        preset: start.preset,
        cast,
        jobs: config.jobs,
        attempts: config.limits.attempts,
        review: config.review && !start.no_review,
        eco: start.eco || config.eco,
        on_failure: config.on_failure,
        auto_approve: start.approve,
        merge: start.merge,
        new_project: false,
        began_on: None,
        folder: None,
        plan_file: start.plan_file.clone(),
        issues: start.issue.into_iter().collect(),
        max_cost_usd: start.max_cost_usd.or(config.limits.cost_cap(per_token)),
        max_seconds: start.max_time.or(config.limits.max_time).map(|time| time.as_secs()),
        quota_reserve: config.limits.quota_reserve,
        mcp: Default::default(),
        chosen: CommandChoice {
            setup: config.setup.clone(),
            gates: start.gates.clone().or(config.gates.clone()),
            final_gates: config.final_gates.clone(),
        },
        detected: CommandChoice::default(),
        known: Default::default(),
    };
    configured.under_preset(start.jobs)
}

/// The aspects of the codebase that the notes do not describe as of this commit.
fn undescribed_aspects(start: &Start, notes: &Notes, base: &str) -> Result<Vec<String>> {
    let mut due = Vec::new();
    for section in Section::SURVEYED {
        let needed = match section {
            Section::GoalArea => !start.goal.trim().is_empty(),
            _ => notes.surveyed_at(section)?.as_deref() != Some(base),
        };
        due.extend(needed.then(|| section.title().to_owned()));
    }
    Ok(due)
}

fn is_empty(folder: &Path, input_files: &[PathBuf]) -> Result<bool> {
    let inputs: Vec<PathBuf> = input_files.iter().flat_map(fs::canonicalize).collect();
    let mut entries = fs::read_dir(folder).at(folder)?.flatten();
    Ok(entries.all(|entry| {
        [".ap", ".git", ".DS_Store"].iter().any(|name| entry.file_name() == *name)
            || inputs.contains(&entry.path())
    }))
}

/// Also proves that commits can be made, so that the run does not find out hours later.
pub(crate) fn open_repository(
    env: &Environment,
    folder: &Path,
    may_create: bool,
) -> Result<Repository> {
    let git = Git::new(env.iter());
    let (repo, created) = match Repository::discover(&git, folder) {
        Err(ap_git::Error::NotARepository(_)) if may_create && !folder.join(".git").exists() => {
            (Repository::init(&git, folder)?, true)
        }
        found => (found.map_err(refusal)?, false),
    };
    if let Err(cause) = repo.identity().and_then(|_| repo.probe_signing()) {
        if created {
            fs::remove_dir_all(repo.git_dir()).at(repo.git_dir())?;
        }
        return Err(refusal(cause));
    }
    Ok(repo)
}
