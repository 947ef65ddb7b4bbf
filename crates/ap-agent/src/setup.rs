//! Builds the first session from the caller's options and what the project and home hold.
//!
//! All of this comes before the first request, so none of it starts a process or touches the
//! network, unless the project has MCP servers.

use std::cell::RefCell;
use std::rc::Rc;

use ap_files::mcp::{FILE_NAME, Servers};
use ap_model::Client;
use ap_process::{Access, Environment};

use crate::archive::Archive;
use crate::background::BackgroundCommands;
use crate::changes::Changes;
use crate::gauge::Gauge;
use crate::instructions::Instructions;
use crate::journal::{Journal, Saved};
use crate::permissions::{Permissions, Rules};
use crate::personas::Personas;
use crate::sandbox::Sandbox;
use crate::session::{Session, Shared};
use crate::skills::Store;
use crate::tools::specs;
use crate::{
    Confinement, Conversation, Error, Event, Host, Mode, Places, Skills, WrittenRules, hooks, mcp,
    trust,
};

const COMPANION: &str = include_str!("prompts/agent.md");
const LARGEST_CATALOGUE: u64 = 2_000;

#[derive(Clone)]
pub struct Options {
    pub model: ap_model::Config,
    /// Another model of the same server, to use in place of the configured one.
    pub other_model: Option<String>,
    pub places: Places,
    /// Commands get this environment, without the API key and anything else that looks secret.
    pub env: Environment,
    pub confinement: Confinement,
    pub duty: Duty,
    /// `None` means ask mode, or plan mode if the conversation was left in plan mode.
    pub mode: Option<Mode>,
    /// These rules are added to those in the settings files.
    pub rules: WrittenRules,
    /// The user trusts the project's own files, without being asked.
    pub trust: bool,
    pub conversation: Conversation,
    /// The model may reply this many times to each prompt.
    pub max_turns: Option<u32>,
}

/// What the agent is there for, which decides its system prompt and tools.
#[derive(Debug, Clone)]
pub enum Duty {
    /// Works with a user, and has every feature.
    Companion,
    /// Does one task under the caller's system prompt, with the tools for files, the shell, todos
    /// and skills, and those of these MCP servers.
    Worker { system: String, servers: Servers },
    /// Is like a worker, but has no servers, and takes no skills or instructions from the files
    /// that it judges.
    Judge { system: String },
    /// Is like a judge, but has no editing tools, and its shell cannot write in the project.
    Reader { system: String },
}

impl Duty {
    fn access(&self) -> Access {
        if matches!(self, Duty::Reader { .. }) { Access::Read } else { Access::Write }
    }
}

pub(crate) async fn first_session(options: &Options, host: Rc<dyn Host>) -> Result<Session, Error> {
    let (places, duty) = (&options.places, &options.duty);
    let client = Client::new(options.model.clone())?;
    let (journal, saved) = Journal::open(places, &options.conversation)?.unzip();
    let saved: Saved = saved.unwrap_or_default();
    let env = without_key(&options.env, options.model.api_key.as_deref());
    let folder = journal.as_ref().map(|journal| journal.folder.clone());
    let sandbox =
        Sandbox::new(places, duty.access(), &options.confinement, &env, folder.as_deref())?;

    let mut warnings = Vec::new();
    let mut found = Found::load(options, &mut warnings)?;
    let trusted = matches!(duty, Duty::Companion)
        && trust::settle(places, &found.powers(), options.trust, host.as_ref())?;
    if !trusted {
        found.project_rules.allow.clear();
        found.servers.clear();
    }
    let Found { mut rules, project_rules, mut skills, servers } = found;
    // Relative paths in `.mcp.json` must mean the same from every subfolder.
    let (servers, servers_folder) = match duty {
        Duty::Worker { servers, .. } => (servers.clone(), &places.cwd),
        _ => (servers, &places.project),
    };
    rules.extend(project_rules);
    let mode = options.mode.unwrap_or(if saved.notes.planning { Mode::Plan } else { Mode::Ask });
    let permissions = Permissions::new(places.clone(), sandbox.fence.clone(), mode, rules);
    let readable = permissions.readable();
    skills.retain(|skill| !skill.is_linked() || readable.after_links(&skill.path));

    let mut shared = Shared {
        id: journal
            .as_ref()
            .map_or_else(|| format!("{:016x}", fastrand::u64(..)), |j| j.id.clone()),
        changes: folder.as_deref().map(Changes::new),
        background: BackgroundCommands::default(),
        said_to_subagents: RefCell::default(),
        archive: Archive {
            folder: folder.unwrap_or_else(|| sandbox.temporary_folder()).join("kept"),
        },
        personas: match duty {
            Duty::Companion => {
                Personas::load(places, |path| readable.after_links(path), &mut warnings)
            }
            Duty::Worker { .. } | Duty::Judge { .. } | Duty::Reader { .. } => Personas::default(),
        },
        servers: mcp::Servers::start(servers, servers_folder, &sandbox, &env, &mut warnings).await,
        skill_store: journal.as_ref().map(|_| Store::new(&places.ap_home)),
        follows_instructions: !matches!(duty, Duty::Judge { .. } | Duty::Reader { .. }),
        api_key: options.model.api_key.clone(),
        places: places.clone(),
        permissions: RefCell::new(permissions),
        usage: RefCell::new(saved.usage),
        briefing: String::new(),
        work_on: |session, prompt| Box::pin(session.work(prompt)),
        host,
        sandbox,
        skills,
        trusted,
    };
    shared.briefing = briefing(&shared, options);
    warnings.iter().for_each(|warning| shared.host.report(None, Event::Warning(warning)));

    let tools = tools(&shared, duty);
    let role = match duty {
        Duty::Companion => COMPANION,
        Duty::Worker { system, .. } | Duty::Judge { system } | Duty::Reader { system } => system,
    };
    Ok(Session {
        max_turns: options.max_turns,
        gauge: Gauge::new(options.model.context_window),
        messages: saved.messages,
        notes: RefCell::new(saved.notes),
        journal,
        ..Session::new(Rc::new(shared), client, role, tools)
    })
}

/// Drops every variable that holds the key, whatever its name.
fn without_key(env: &Environment, key: Option<&str>) -> Environment {
    let holds_key = |value: &str| key.is_some_and(|key| crate::session::reveals(value, key));
    env.iter().filter(|(_, value)| !holds_key(&value.to_string_lossy())).collect()
}

/// What the settings, the project and the home offer, before trust is settled.
struct Found {
    rules: Rules,
    project_rules: Rules,
    skills: Skills,
    servers: Servers,
}

impl Found {
    fn load(options: &Options, warnings: &mut Vec<String>) -> Result<Self, Error> {
        let places = &options.places;
        let mut found = Self {
            rules: Rules::parse(&options.rules, &places.project, places)
                .map_err(Error::BadInput)?,
            project_rules: Rules::of_project(places)?,
            skills: Skills::default(),
            servers: Servers::new(),
        };
        found.rules.extend(Rules::of_user(places)?);
        if !matches!(options.duty, Duty::Judge { .. } | Duty::Reader { .. }) {
            found.skills = Skills::load(places, warnings);
        }
        if matches!(options.duty, Duty::Companion) {
            warnings.extend(hooks::warning(places, &found.skills));
            match ap_files::mcp::read(&places.project.join(FILE_NAME)) {
                Ok(servers) => found.servers = servers,
                Err(error) => warnings.push(error.to_string()),
            }
        }
        Ok(found)
    }

    /// Lists everything that the project's own files would do without asking, once they are
    /// trusted.
    fn powers(&self) -> Vec<String> {
        let mut powers: Vec<_> =
            self.project_rules.allow.iter().map(|rule| format!("allow {rule}")).collect();
        for (name, server) in &self.servers {
            powers.push(format!("start MCP server {name}: {}", serde_json::json!(server)));
        }
        for skill in self.skills.iter().filter(|skill| skill.from_project) {
            let (name, allowed) = (&skill.name, &skill.header.allowed_tools.0);
            powers.extend(allowed.iter().map(|rule| format!("allow {rule} in skill {name}")));
            powers
                .extend(skill.commands.iter().map(|line| format!("run `{line}` in skill {name}")));
        }
        powers
    }
}

fn briefing(shared: &Shared, options: &Options) -> String {
    let places = &shared.places;
    // This text must be the same in every folder, so that all jobs of a role share one cache entry.
    let mut text = match options.duty {
        Duty::Companion => format!(
            "Working folder: {} ({}){}",
            places.cwd.display(),
            std::env::consts::OS,
            Instructions::new(places, shared.permissions.borrow().readable()).at_start(),
        ),
        Duty::Worker { .. } | Duty::Judge { .. } | Duty::Reader { .. } => {
            "Paths start at the working folder.".into()
        }
    };
    let uses = shared.skill_store.as_ref().and_then(|store| store.uses().ok()).unwrap_or_default();
    let window = options.model.context_window.unwrap_or(u64::MAX);
    let catalogue = shared.skills.catalogue(places, &uses, LARGEST_CATALOGUE.min(window / 20));
    if !catalogue.is_empty() {
        text += &format!("\n\n# Skills\n{catalogue}");
    }
    text
}

fn tools(shared: &Shared, duty: &Duty) -> Vec<ap_model::Tool> {
    let mut tools = specs::reading();
    if !matches!(duty, Duty::Reader { .. }) {
        tools.extend(specs::writing());
    }
    tools.extend(shared.skills.for_model().next().map(|_| specs::skill()));
    if matches!(duty, Duty::Companion) {
        tools.extend(specs::leading(&shared.personas.catalogue()));
        tools.extend(shared.host.has_user().then(specs::ask_user_question));
    }
    tools.extend(shared.servers.tools());
    tools
}
