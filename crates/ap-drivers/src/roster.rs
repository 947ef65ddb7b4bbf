//! The agents that the user can name, and running a job with one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ap_core::{AgentRef, Setback};
use ap_files::mcp::Server;
use ap_process::{Environment, PACKAGE_FOLDERS, Spec, looks_secret};
use serde::{Deserialize, Serialize};

use super::catalog::{self, Models};
use super::driver::Launch;
use super::profile::{Account, Profile};
use super::{
    AgentJob, AgentResult, Api, Billing, CostReports, Definition, Kind, Progress, Unavailable, acp,
    builtin, claude, codex, command, driver,
};

/// The ready-made agents and the user's own.
#[derive(Debug, Clone)]
pub struct Roster {
    configured: BTreeMap<String, Definition>,
    pub(super) env: Environment,
    home: PathBuf,
}

/// What a run keeps of an agent, so that a wake-up with a bare environment finds it again. It
/// holds no secrets. The definition is read afresh, so a corrected one takes effect on resuming.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resolved {
    pub name: String,
    pub billing: Billing,
    #[serde(default, skip_serializing_if = "CostReports::are_prompt")]
    pub cost_reports: CostReports,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    program: Option<Program>,
    /// The agent's own variables that are no secret, such as a gateway's address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<String, String>,
    /// Without it, the agent would fall back on another login than the one that was approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) key_variable: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Program {
    named: String,
    path: PathBuf,
}

impl Resolved {
    /// The variable that holds its login, if one does.
    pub fn key_variable(&self) -> Option<&str> {
        self.key_variable.as_deref()
    }

    pub fn program(&self) -> Option<&Path> {
        self.program.as_ref().map(|program| program.path.as_path())
    }
}

impl Roster {
    /// `env` is the user's whole environment, and `home` is `AP_HOME`.
    pub fn new(configured: BTreeMap<String, Definition>, env: Environment, home: &Path) -> Self {
        Self { configured, env, home: home.into() }
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.configured.keys().map(String::as_str).chain(catalog::READY_MADE).collect()
    }

    /// A configured table replaces the ready-made entry of its name.
    pub fn definition(&self, name: &str) -> Result<Definition, Unavailable> {
        let definition = self.configured.get(name).cloned().or_else(|| catalog::ready_made(name));
        definition.ok_or_else(|| {
            let names = Vec::from_iter(self.names()).join(", ");
            let remedy = format!("use one of {names}, or add {}", self.table_of(name));
            Unavailable::new(format!("there is no agent called `{name}`"), remedy)
        })
    }

    /// Whether its program is installed or its key is set. Starts nothing.
    pub fn is_present(&self, name: &str) -> bool {
        self.profile(name, None).is_ok_and(|profile| match &profile.definition {
            Definition { kind: Kind::Builtin, api_key_env, .. } => {
                api_key_env.iter().all(|key| profile.variable(key).is_some())
            }
            _ => self.find_program(name, &profile, None).is_ok(),
        })
    }

    /// The agent for a user who has named none.
    pub fn default_agent(&self) -> Result<AgentRef, Unavailable> {
        let usual = ["claude", "codex", "anthropic", "openai"];
        usual.into_iter().find(|name| self.is_present(name)).map(AgentRef::from).ok_or_else(|| {
            Unavailable::new(
                "no coding agent was found",
                "install Claude Code (`npm install -g @anthropic-ai/claude-code`) or Codex \
                 (`npm install -g @openai/codex`) and log in, set ANTHROPIC_API_KEY or \
                 OPENAI_API_KEY, or name another with `--agent`. `ap demo` needs none",
            )
        })
    }

    /// The light and the middle model of an agent for `--eco`, where they are known.
    pub fn eco(&self, agent: &Resolved) -> (Option<AgentRef>, Option<AgentRef>) {
        let Ok(definition) = self.definition(&agent.name) else { return (None, None) };
        let known = known_models(&definition, &agent.billing);
        let pick = |configured: Option<String>, known: Option<&str>| {
            let model = configured.or(known.map(Into::into))?;
            Some(AgentRef { name: agent.name.clone(), model: Some(model) })
        };
        (
            pick(definition.light_model, known.map(|models| models.light)),
            pick(definition.middle_model, known.map(|models| models.middle)),
        )
    }

    /// Finds the program and the login, without asking any model.
    pub fn resolve(&self, name: &str) -> Result<Resolved, Unavailable> {
        let profile = self.profile(name, None)?;
        let kind = profile.definition.kind;
        let program =
            (kind != Kind::Builtin).then(|| self.find_program(name, &profile, None)).transpose()?;
        let (account, own): (Account, &[&str]) = match (kind, &program) {
            (Kind::Claude, Some(program)) => (claude::probe(&profile, &program.path)?, claude::OWN),
            (Kind::Codex, _) => (codex::probe(&profile)?, codex::OWN),
            (Kind::Acp, _) => (acp::account(name), acp::own(&profile.definition)),
            (Kind::Builtin, _) => (builtin_account(&profile), &[]),
            _ => (Billing::Unknown.into(), &[]),
        };
        let from_shell = |name: &str| !profile.definition.env.contains_key(name);
        let variables = profile
            .matching(own)
            .filter(|(name, value)| from_shell(name) && is_safe_to_keep(name, value))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let Account { billing, key_variable } = account;
        let cost_reports = match kind {
            Kind::Claude | Kind::Builtin => CostReports::AfterEachReply,
            Kind::Codex => CostReports::WhenAJobEnds,
            Kind::Acp => acp::cost_reports(&profile.definition),
            Kind::Command => CostReports::Never,
        };
        let resolved =
            Resolved { name: name.into(), billing, cost_reports, program, variables, key_variable };
        self.require_key(&resolved, &profile)?;
        Ok(resolved)
    }

    /// Runs one job to its end, on the calling thread.
    pub fn run(
        &self,
        agent: &Resolved,
        job: AgentJob,
        report: &mut dyn FnMut(Progress),
    ) -> AgentResult {
        self.try_run(agent, job, report).unwrap_or_else(AgentResult::from)
    }

    fn try_run(
        &self,
        agent: &Resolved,
        mut job: AgentJob,
        report: &mut dyn FnMut(Progress),
    ) -> Result<AgentResult, Setback> {
        let (command, launch) = self.prepare(agent, &mut job)?;
        driver::run(command, launch, job, report)
    }

    /// Starts the agent as `job` would, but only asks it whether it finds its login. `None` if it
    /// has no such question, or has a key, which it can only try on a model.
    pub fn try_login(&self, agent: &Resolved, mut job: AgentJob) -> Result<Option<()>, Setback> {
        let question: &[&str] = match self.definition(&agent.name)?.kind {
            Kind::Claude => &["--setting-sources", "", "auth", "status"],
            Kind::Codex => &["login", "status"],
            Kind::Acp | Kind::Command | Kind::Builtin => return Ok(None),
        };
        if !agent.billing.is_subscription() {
            return Ok(None);
        }
        let (command, launch) = self.prepare(agent, &mut job)?;
        let answer = driver::ask(command.args(question), &launch, job)?;
        let status: serde_json::Value = serde_json::from_str(&answer.stdout).unwrap_or_default();
        if answer.ending.success() && status["authMethod"] != "none" {
            return Ok(Some(()));
        }
        let words = format!("it does not find its login there. {}", answer.stderr.trim());
        Err(Setback::Failed { cause: words.trim_end_matches(['.', ' ']).into() })
    }

    fn prepare(&self, agent: &Resolved, job: &mut AgentJob) -> Result<(Spec, Launch), Setback> {
        let profile = self.profile(&agent.name, Some(agent))?;
        self.require_key(agent, &profile)?;
        let definition = &profile.definition;
        job.env.extend(&definition.env);
        job.env.extend(profile.matching(definition.api_key_env.as_deref().as_slice()));
        job.env.set("AP_ROLE", job.role.name());
        job.env.set("AP_TASK", job.task.unwrap_or_default());
        job.env.set("AP_ATTEMPT", job.attempt.to_string());
        job.env.extend(profile.model(job).map(|model| ("AP_MODEL", model)));
        if definition.kind == Kind::Builtin {
            let launch = builtin::launch(&profile, agent, job)?;
            return Ok((builtin::command()?, launch));
        }
        let program = self.find_program(&agent.name, &profile, agent.program.as_ref())?.path;
        // On macOS, Claude Code keeps its login there, and others do when it is in no file.
        let has_no_file = login_files(&profile).is_none_or(|all| !all.iter().any(|it| it.exists()));
        let in_keychain =
            agent.key_variable.is_none() && (definition.kind == Kind::Claude || has_no_file);
        let logins = login_files(&profile).unwrap_or_else(|| self.login_files([agent]));
        let own_files = program_files(&program, definition);
        job.policy = job
            .policy
            .take()
            .map(|policy| policy.keychain(in_keychain).readable(logins).readable(own_files));
        let launch = match definition.kind {
            Kind::Claude => claude::launch(&profile, &program, &agent.billing, job)?,
            Kind::Codex => codex::launch(&profile, agent, job)?,
            Kind::Acp => acp::launch(&profile, job)?,
            Kind::Command | Kind::Builtin => command::launch(job),
        };
        Ok((profile.command(&program), launch))
    }

    /// Where the logins of all known agents are. `in_use` may have recorded other folders than this
    /// shell names. [`Self::run`] opens an agent's own to it, so any job's policy may hide them all.
    pub fn login_files<'a>(&self, in_use: impl IntoIterator<Item = &'a Resolved>) -> Vec<PathBuf> {
        let named = self.names().into_iter().map(|name| self.profile(name, None));
        let recorded = in_use.into_iter().map(|agent| self.profile(&agent.name, Some(agent)));
        let files = named.chain(recorded).flatten().filter_map(|profile| login_files(&profile));
        let distinct: BTreeSet<_> = files.flatten().chain([self.home.join("logins")]).collect();
        distinct.into_iter().collect()
    }

    /// The user's own definition of an MCP server in the settings of Claude Code or Codex, and the
    /// file that holds it.
    pub fn mcp_server(
        &self,
        name: &str,
        project: &Path,
    ) -> Result<Option<(PathBuf, Server)>, Unavailable> {
        for profile in self.names().into_iter().flat_map(|agent| self.profile(agent, None)) {
            let found = match profile.definition.kind {
                Kind::Claude => claude::mcp::find(&profile, name, project)?,
                Kind::Codex => codex::mcp::find(&profile, name)?,
                Kind::Acp | Kind::Command | Kind::Builtin => None,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The user's configuration of `ap`.
    pub fn config_file(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    fn profile(&self, name: &str, recorded: Option<&Resolved>) -> Result<Profile, Unavailable> {
        let definition = self.definition(name)?;
        let mut env: Environment = recorded.iter().flat_map(|agent| &agent.variables).collect();
        env.extend(self.env.iter());
        env.extend(&definition.env);
        Ok(Profile { definition, env, logins: self.home.join("logins") })
    }

    fn find_program(
        &self,
        name: &str,
        profile: &Profile,
        recorded: Option<&Program>,
    ) -> Result<Program, Unavailable> {
        let table = self.table_of(name);
        let named = match (profile.definition.command.first(), profile.definition.kind) {
            (Some(program), _) => program.as_str(),
            (None, Kind::Claude) => "claude",
            (None, Kind::Codex) => "codex",
            (None, _) => {
                let remedy = format!("add `command = [\"PROGRAM\"]` to {table}");
                return Err(Unavailable::new(format!("agent `{name}` has no command"), remedy));
            }
        };
        let recorded = recorded.filter(|known| known.named == named && known.path.exists());
        let path = recorded.map(|known| known.path.clone()).or_else(|| locate(named, profile));
        path.map(|path| Program { named: named.into(), path }).ok_or_else(|| {
            let remedy = format!("install it, or give its full path as `command` in {table}");
            Unavailable::new(format!("the program `{named}` was not found"), remedy)
        })
    }

    fn require_key(&self, agent: &Resolved, profile: &Profile) -> Result<(), Unavailable> {
        match &agent.key_variable {
            Some(key) if profile.variable(key).is_none() => Err(Unavailable::new(
                format!("agent `{}` needs {key}, which is not set", agent.name),
                format!(
                    "export it, or put it under `env` in {}, where a scheduled wake-up finds it too",
                    self.table_of(&agent.name)
                ),
            )),
            _ => Ok(()),
        }
    }

    fn table_of(&self, name: &str) -> String {
        format!("`[agents.{name}]` in {}", self.config_file().display())
    }
}

/// `None` if the program is not known, and so may be a wrapper around any other agent.
fn login_files(profile: &Profile) -> Option<Vec<PathBuf>> {
    match profile.definition.kind {
        Kind::Claude => Some(claude::login_files(profile)),
        Kind::Codex => Some(codex::login_files(profile)),
        Kind::Acp => acp::login_files(profile),
        Kind::Builtin => Some(Vec::new()),
        Kind::Command => None,
    }
}

/// The program and the files that its command names, which may lie in the user's hidden checkout.
/// An installed program needs the packages beside it as well.
fn program_files(program: &Path, definition: &Definition) -> Vec<PathBuf> {
    let args = definition.command.iter().skip(1).map(Path::new);
    let named = args.filter(|path| path.is_absolute() && path.is_file()).chain([program]);
    let with_packages = |file: &Path| {
        let is_installed =
            |folder: &&Path| PACKAGE_FOLDERS.iter().any(|name| folder.ends_with(name));
        file.ancestors().filter(is_installed).last().unwrap_or(file).to_owned()
    };
    named.map(with_packages).collect()
}

/// Links are not followed: an update moves a program's link and deletes the old version.
fn locate(named: &str, profile: &Profile) -> Option<PathBuf> {
    if !named.contains('/') {
        return profile.env.find_program(named);
    }
    std::path::absolute(profile.env.expand_home(named)).ok().filter(|path| path.is_file())
}

fn is_safe_to_keep(name: &str, value: &str) -> bool {
    // Headers, a URL's login or query, and inline JSON all carry keys under innocent names.
    !looks_secret(name) && !name.ends_with("_HEADERS") && !value.contains(['@', '?', '{'])
}

fn known_models(definition: &Definition, billing: &Billing) -> Option<&'static Models> {
    match (definition.kind, definition.api, billing) {
        (Kind::Claude, ..) => Some(&catalog::CLAUDE_CODE),
        (.., Billing::Gateway { .. } | Billing::Unknown) => None,
        (Kind::Builtin, Some(Api::Anthropic), _) => Some(&catalog::ANTHROPIC),
        (Kind::Codex, ..) | (Kind::Builtin, Some(Api::OpenaiResponses), _) => {
            Some(&catalog::OPENAI)
        }
        _ => None,
    }
}

fn builtin_account(profile: &Profile) -> Account {
    let Definition { api, base_url, api_key_env, .. } = &profile.definition;
    // The vendor's usual key goes to the vendor alone, never to a server that was merely named.
    let usual = api.filter(|_| base_url.is_none()).map(Api::default_key_env);
    let key = api_key_env.as_deref().or(usual);
    let billing = match (base_url, key) {
        (Some(url), _) => Billing::gateway(url),
        (None, Some(key)) => Billing::key_in(key),
        (None, None) => Billing::Unknown,
    };
    Account { billing, key_variable: key.map(Into::into) }
}
