//! The commands: one module each, with its arguments and a `run`.

mod agent;
mod background_runner;
mod clean;
mod demo;
mod doctor;
mod interact;
mod kill;
mod projects;
mod resume;
mod schedule;
mod serve;
mod skills;
mod start;
mod status;
mod tick;

use std::path::PathBuf;

use anyhow::Result;
use ap_core::Preset;
use ap_engine::{Home, Project};
use clap::{Parser, Subcommand};

use crate::exit::{Exit, refusal};

/// Turns a software requirement into reviewed, tested commits while you are away
#[derive(Parser)]
#[command(name = "ap", version)]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    folder: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Plan a goal, ask for your approval, and build it
    Setup(start::Args),
    /// Survey an existing codebase, then plan and build a goal if you give one
    Adopt(start::Args),
    /// Build a small goal: a few tasks, one at a time, without review
    Dispatch(start::Args),
    /// Show where the run stands
    Status(status::Args),
    /// Pause the run and stop its agents; all progress stays
    #[command(visible_alias = "pause")]
    Kill,
    /// Go on with the run, or follow it if it is running
    Resume(resume::Args),
    /// Answer a question, approve the plan, or steer a task
    Interact(interact::Args),
    /// Watch and steer every project from a browser or a phone
    Serve(serve::Args),
    /// Do what can be done now, without waiting or asking; for schedulers
    Tick(tick::Args),
    /// Install, remove or show the wake-up that revives runs after a crash or a restart
    Schedule(schedule::Args),
    /// Check git, the agents, confinement and the schedule, and say how to mend each fault
    Doctor(doctor::Args),
    /// Free disk space; unlanded work is kept
    Clean(clean::Args),
    /// Work with the built-in agent alone, on something too small for a run
    Agent(agent::Args),
    /// List the skills that the built-in agent can use, and tend their archive
    Skills(skills::Args),
    /// Watch a real run with a replayed agent; needs no account
    Demo(demo::Args),
    #[command(hide = true)]
    DemoAgent(demo::replay::Args),
    #[command(hide = true)]
    BackgroundRunner,
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        if let Some(folder) = &self.folder {
            std::env::set_current_dir(folder).map_err(|cause| {
                refusal(format!("cannot enter {}: {cause}; check -C", folder.display()))
            })?;
        }
        let context = &Context::here()?;
        let Some(command) = self.command else { return projects::overview(context) };
        match command {
            Command::Setup(args) => start::run(context, Preset::Setup, args),
            Command::Adopt(args) => start::run(context, Preset::Adopt, args),
            Command::Dispatch(args) => start::run(context, Preset::Dispatch, args),
            Command::Status(args) => status::run(context, args),
            Command::Kill => kill::run(context),
            Command::Resume(args) => resume::run(context, args),
            Command::Interact(args) => interact::run(context, args),
            Command::Serve(args) => serve::run(context, args),
            Command::Tick(args) => tick::run(context, args),
            Command::Schedule(args) => schedule::run(context, args),
            Command::Doctor(args) => doctor::run(context, args),
            Command::Clean(args) => clean::run(context, args),
            Command::Agent(args) => agent::run(context, args),
            Command::Skills(args) => skills::run(context, args),
            Command::Demo(args) => demo::run(args),
            Command::DemoAgent(args) => demo::replay::run(&args).map(|()| Exit::Done),
            Command::BackgroundRunner => background_runner::run(context),
        }
    }
}

/// Where a command runs.
pub struct Context {
    pub home: Home,
    /// The one around the current folder. It may have no run yet.
    pub project: Project,
}

impl Context {
    fn here() -> Result<Self> {
        let home = Home::from_env()?;
        let folder = std::env::current_dir().map_err(|cause| {
            refusal(format!("cannot use the current folder: {cause}; change to one that exists"))
        })?;
        let project = Project::find(&home, &folder)?;
        Ok(Self { home, project })
    }
}
