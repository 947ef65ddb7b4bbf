//! `ap agent`: the built-in agent, on a terminal, for one task, or for a job of a run.

mod chat;
mod completion;
mod editor;
mod footer;
mod json;
mod keys;
mod markdown;
mod once;
mod picker;
mod questions;
mod screen;
mod show;
mod typing;
mod user;

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context as _, Result};
use ap_agent::{
    Confinement, Conversation, Duty, Mode, Options, Places, SandboxSettings, WrittenRules,
};
use ap_core::AgentRef;
use ap_drivers::Roster;
use ap_drivers::builtin::{Endpoint, Order};
use ap_process::Environment;
use ap_store::config;
use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;

use super::Context;
use crate::exit::{Exit, refusal};

#[derive(clap::Args)]
pub struct Args {
    /// What to do. Without a terminal, standard input is added to it
    prompt: Vec<String>,
    /// Do one task, print the answer and exit; nothing is asked
    #[arg(short, long)]
    print: bool,
    /// An agent of kind `builtin`, as NAME or NAME:MODEL
    #[arg(long, value_name = "NAME", value_parser = config::parse_agent)]
    agent: Option<AgentRef>,
    /// Use this model of the agent's server in place of the configured one
    #[arg(long, value_name = "MODEL", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// ask: ask before each change; plan: change nothing until a plan is approved; auto: no
    /// questions, inside the sandbox [default: ask]
    #[arg(long, value_name = "ask|plan|auto")]
    mode: Option<Mode>,
    /// Go on with the last conversation in this project
    #[arg(short, long = "continue", conflicts_with = "resume")]
    continue_last: bool,
    /// Go on with this conversation; without an id, pick one from a list
    #[arg(short, long, value_name = "ID")]
    resume: Option<Option<String>>,
    /// Stop after this many replies to one prompt
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: Option<u32>,
    /// Anything but text implies --print
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output_format: Format,
    /// Allow without asking, such as 'Bash(npm test *)' or Edit; repeatable
    #[arg(long, value_name = "RULE", alias = "allowedTools", alias = "allowed-tools")]
    allow: Vec<String>,
    /// Always refuse, such as 'Read(.env)'; repeatable
    #[arg(long, value_name = "RULE", alias = "disallowedTools", alias = "disallowed-tools")]
    deny: Vec<String>,
    /// Trust this project's allow rules, MCP servers and skill commands as they now stand
    #[arg(long)]
    trust: bool,
    /// Read a job of a run from standard input
    #[arg(long, hide = true)]
    order: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    StreamJson,
}

pub fn run(context: &Context, mut args: Args) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    if args.order {
        let (options, prompt) = options_of_order(places(context)?)?;
        return runtime.block_on(once::run(options, &prompt, args.output_format));
    }
    let prompt = args.prompt.join(" ");
    let has_user = io::stdin().is_terminal() && io::stdout().is_terminal();
    if !has_user || args.print || args.output_format != Format::Text {
        let task = options_of_user(context, &args)
            .and_then(|(options, _)| Ok((options, once::with_input(prompt)?)));
        let (options, prompt) = task.inspect_err(|e| once::refuse(e, args.output_format))?;
        return runtime.block_on(once::run(options, &prompt, args.output_format));
    }
    if args.resume == Some(None) {
        let Some(id) = picker::pick(&places(context)?)? else { return Ok(Exit::Done) };
        args.resume = Some(Some(id));
    }
    let (options, agent_for_run) = options_of_user(context, &args)?;
    let Some(plan) = runtime.block_on(chat::run(options, prompt))? else { return Ok(Exit::Done) };
    drop(runtime);
    let mut setup = Command::new(std::env::current_exe()?);
    setup
        .arg("setup")
        .args(agent_for_run.map(|agent| format!("--agent={agent}")))
        .args(["--", &plan]);
    Err(setup.exec()).context("cannot start `ap setup` with the plan")
}

pub fn places(context: &Context) -> Result<Places> {
    let home = std::env::home_dir().ok_or_else(|| refusal("HOME is not set; set it"))?;
    Ok(Places::new(&std::env::current_dir()?, &home, context.home.path()))
}

/// Gives the error its exit code.
pub fn failure(error: ap_agent::Error) -> anyhow::Error {
    if error.is_bad_input() { refusal(error) } else { error.into() }
}

/// Also gives the agent for a run that takes over a plan, unless the configuration names it.
fn options_of_user(context: &Context, args: &Args) -> Result<(Options, Option<AgentRef>)> {
    let places = places(context)?;
    let config = config::load(&places.ap_home, Some(context.project.root()))?.config;
    let env = Environment::inherited();
    let roster = Roster::new(config.agents, env.clone(), &places.ap_home);
    let (agent, endpoint) =
        Endpoint::choose(&roster, &env, args.agent.as_ref(), config.agent.as_ref())
            .map_err(refusal)?;
    let conversation = match &args.resume {
        Some(Some(id)) => Conversation::Id(id.clone()),
        Some(None) => return Err(picker::refuse(&places)),
        None if args.continue_last => Conversation::Latest,
        None => Conversation::New,
    };
    let config::Sandbox { enabled, writable, readable, pass_env } = config.sandbox;
    let settings = SandboxSettings { disabled: !enabled, writable, readable, pass_env };
    let is_chosen_here = args.agent.is_some() || args.model.is_some() || config.agent.is_none();
    let agent_for_run =
        is_chosen_here.then(|| AgentRef { model: args.model.clone().or(agent.model), ..agent });
    let options = Options {
        model: endpoint.into(),
        other_model: args.model.clone(),
        places,
        env,
        confinement: Confinement::Own(settings),
        duty: Duty::Companion,
        mode: args.mode,
        rules: WrittenRules::from_flags(&args.allow, &args.deny),
        trust: args.trust,
        conversation,
        max_turns: args.max_turns,
    };
    Ok((options, agent_for_run))
}

fn options_of_order(places: Places) -> Result<(Options, String)> {
    let line = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let Order { endpoint, system, prompt, role, policy, confined, servers } =
        serde_json::from_str(&line).context("cannot read the job")?;
    let options = Options {
        model: endpoint.into(),
        other_model: None,
        places,
        env: Environment::inherited(),
        confinement: Confinement::Given { policy: Box::new(policy), enforced: confined },
        duty: match role {
            ap_core::Role::Implementer => Duty::Worker { system, servers },
            ap_core::Role::Reviewer | ap_core::Role::Auditor => Duty::Judge { system },
            ap_core::Role::Surveyor | ap_core::Role::Architect => Duty::Reader { system },
        },
        mode: Some(Mode::Auto),
        rules: WrittenRules::default(),
        trust: false,
        conversation: Conversation::Unsaved,
        max_turns: None,
    };
    Ok((options, prompt))
}

/// Returns `None` if Ctrl-C comes first, which drops `work` and so stops it.
async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => None,
        ended = work => Some(ended),
    }
}
