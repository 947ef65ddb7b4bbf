//! For `ap doctor`: what jobs need, tried in a real workspace of an empty project.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ap_core::{Cast, Preset, Run, Settings, Work};
use ap_drivers::Resolved;
use ap_git::{Git, Repository};
use ap_ops::doctor::Trial;
use ap_process::{Access, Environment, Occupant, Spec, own_executable, remove_folder};
use ap_store::{At, Error, Home, Launch, Project, Result, State};
use ap_workspaces::Lease;

use super::commands::Room;
use super::{Context, Done, SharedResources, Stop};

const PATIENCE: Duration = Duration::from_secs(60);

/// The system's own tools are found even on a sparse PATH.
const HERE_DOCUMENT: &str = "PATH=$PATH:/usr/bin:/bin; cat <<END\ntext\nEND";
const SCRIPTS: [(&str, &str); 3] = [
    (
        "mktemp",
        r#"PATH=$PATH:/usr/bin:/bin; made=$(mktemp -d) && : >"$made/file" && rm -r "$made""#,
    ),
    ("a cache in the home folder", r#": >"$HOME/.cache/ap-doctor""#),
    ("git", "git status && git commit --allow-empty --no-verify -m Trial && git log"),
];

/// It leaves nothing behind, and asks no model.
pub fn try_jobs(home: &Home, agents: &[Resolved]) -> Result<Vec<Trial>> {
    let folder = home.path().join(format!("doctor-{:08x}", fastrand::u32(..)));
    let root = folder.join("project");
    fs::create_dir_all(&root).at(&root)?;
    let project = Project::at(root.canonicalize().at(&root)?);
    let trials = try_in(home, &project, agents);
    [folder, home.workspaces(&project)].iter().for_each(|folder| remove_folder(folder));
    trials
}

fn try_in(home: &Home, project: &Project, agents: &[Resolved]) -> Result<Vec<Trial>> {
    // The doctor checks the user's identity and signing key by itself.
    let mut env = Environment::inherited().with("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        env.extend(["NAME", "EMAIL"].map(|part| (format!("GIT_{role}_{part}"), "ap")));
    }
    let base = Repository::init(&Git::new(env.iter()), project.root())?.starting_commit()?;
    let settings = Settings::new(Preset::Setup, Cast::of_one("none".into()));
    let run = Run::new("doctor".into(), String::new(), base, settings, jiff::Timestamp::now());
    let named = agents.iter().map(|agent| (agent.name.clone(), agent.clone())).collect();
    let state = State { run, launch: Launch::new(named, &Environment::inherited(), &[]) };
    let shared = Arc::new(SharedResources::open(home, project, &state, home.workspaces(project))?);
    shared.pool.copy(&[]);
    let context = Context::outside_a_runner(&shared, &state.run, Work::Prepare);
    let trials = context.check_out(shared.pool.reserve(&state.run, None)).and_then(|lease| {
        let mut trials = context.try_commands(&lease)?;
        for agent in agents {
            trials.extend(context.try_login(&lease, agent)?);
        }
        Ok(trials)
    });
    trials.map_err(|Stop(setback)| Error::Refused(shared.clean(&setback.to_string())))
}

impl Context {
    fn try_commands(&self, lease: &Lease) -> Done<Vec<Trial>> {
        let found = ["bash", "zsh"].into_iter().flat_map(|name| self.shared.env.find_program(name));
        let mut trials = Vec::new();
        for shell in [PathBuf::from("/bin/sh")].into_iter().chain(found) {
            let what =
                format!("a here-document in {}", shell.file_name().unwrap_or_default().display());
            trials.push(self.try_command(
                lease,
                &what,
                Spec::new(shell).args(["-c", HERE_DOCUMENT]),
            )?);
        }
        for (what, script) in SCRIPTS {
            trials.push(self.try_command(lease, what, Spec::shell(script))?);
        }
        let ap =
            Spec::new(own_executable().at(Path::new("ap"))?).args(["doctor", "--pseudo-terminal"]);
        trials.push(Trial { is_vital: false, ..self.try_command(lease, "a pseudo-terminal", ap)? });
        Ok(trials)
    }

    fn try_command(&self, lease: &Lease, what: &str, spec: Spec) -> Done<Trial> {
        let Room { scratch: _scratch, env, policy } =
            self.room(lease, Access::Write, Occupant::Commands, false)?;
        let policy = policy.map(|policy| policy.build());
        let spec = spec.cwd(lease.workspace.project_dir()).env(env).confine(policy.clone());
        let done = spec.total_timeout(PATIENCE).lock(&lease.lock).capture(600)?;
        let failure = (!done.ending.success()).then(|| {
            let denial = policy.and_then(|policy| policy.explain(&done.stderr));
            let remedy = denial.map_or(IF_IN_DOUBT.into(), |denial| denial.to_string());
            self.shared.clean(&format!("it {} ({}). {remedy}", done.ending, done.stderr.trim()))
        });
        Ok(Trial { what: what.into(), failure, is_vital: true })
    }

    /// `None` if the agent cannot be asked about its login without asking a model.
    fn try_login(&self, lease: &Lease, agent: &Resolved) -> Done<Option<Trial>> {
        let Room { scratch, env, policy } =
            self.room(lease, Access::Write, Occupant::Implementers, false)?;
        let job = ap_drivers::AgentJob {
            role: ap_core::Role::Implementer,
            task: None,
            attempt: 1,
            model: None,
            instructions: "",
            prompt: "",
            schema: None,
            mcp_servers: ap_files::mcp::Servers::default(),
            folder: &lease.workspace.project_dir(),
            scratch: &scratch,
            env,
            policy,
            lock: Some(&lease.lock),
            idle_timeout: PATIENCE,
            total_timeout: PATIENCE,
            cancel: &self.cancel,
            budget_usd: None,
            may_go_on: &|| false,
            allow_overage: false,
        };
        Ok(self.shared.roster.try_login(agent, job).transpose().map(|outcome| Trial {
            what: format!("the login of {}", agent.name),
            failure: outcome.err().map(|it| self.shared.clean(&format!("{it}. {IF_IN_DOUBT}"))),
            is_vital: true,
        }))
    }
}

const IF_IN_DOUBT: &str = "If it works in your own shell, please report this; \
    `sandbox.enabled = false` in your own config.toml runs jobs unconfined meanwhile";
