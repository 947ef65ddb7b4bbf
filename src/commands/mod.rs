//! The commands: one module each, with its arguments and a `run`.

mod adjust;
mod agent;
mod background_hand_over;
mod background_runner;
mod clean;
mod completions;
mod demo;
mod diff;
mod doctor;
mod hand_over;
mod help;
mod interact;
mod kill;
mod logs;
mod merge;
mod open;
mod plan;
mod pr;
mod projects;
mod queue;
#[cfg(test)]
mod reference;
mod report;
mod resume;
mod revise;
mod rewrite;
mod schedule;
mod serve;
mod skills;
mod skills_install;
mod start;
mod status;
mod tick;
mod unmerged;
mod which_run;

use std::path::PathBuf;

use anyhow::Result;
use ap_core::Preset;
use ap_store::{Home, Project};
use clap::{Parser, Subcommand};

pub use self::help::with_grouped_help;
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
    /// List or remove the goals that wait for the run to end
    Queue(queue::Args),
    /// Show where the run stands
    Status(status::Args),
    /// Pause the run and stop its agents; all progress stays
    #[command(visible_alias = "pause")]
    Kill,
    /// Go on with the run, or follow it if it is running
    Resume(resume::Args),
    /// Answer a question, approve the plan, or steer a task
    Interact(interact::Args),
    /// Get a folder with a task's latest files, to finish it by hand
    Open(open::Args),
    /// Show, change or check a plan
    Plan(plan::Args),
    /// Watch and steer every project from a browser or a phone
    Serve(serve::Args),
    /// Show the timeline, or what a task's agents and gates wrote
    Logs(logs::Args),
    /// Show what the run or a task changed
    Diff(diff::Args),
    /// Sum the run up: the outcome, where to look first, the evidence and the cost
    Report(report::Args),
    /// Go on with the last run: have its result changed or added to, on the same branch
    Revise(revise::Args),
    /// Rebase the run's branch onto the branch on which it began
    Sync(rewrite::SyncArgs),
    /// Take a task off the run's branch, or out of its plan
    Drop(rewrite::DropArgs),
    /// Bring the run's work into the branch that you have checked out
    Merge(merge::Args),
    /// Push the run's branch and open a pull request with the report
    Pr(pr::Args),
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
    /// List and tend the built-in agent's skills, or teach other agents to use ap
    Skills(skills::Args),
    /// Watch a real run with a replayed agent; needs no account
    Demo(demo::Args),
    #[command(hide = true)]
    DemoAgent(demo::replay::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
    /// Print the manual page
    Man(completions::ManArgs),
    #[command(hide = true)]
    BackgroundRunner,
    #[command(hide = true)]
    BackgroundHandOver(background_hand_over::Args),
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        if let Some(folder) = &self.folder {
            std::env::set_current_dir(folder).map_err(|cause| {
                refusal(format!("cannot enter {}: {cause}; check -C", folder.display()))
            })?;
        }
        let mut context = Context::here()?;
        // In a folder from `ap open`, only these two mean the folder and not its project.
        if !matches!(self.command, Some(Command::Agent(_) | Command::Skills(_))) {
            let owner = context.home.project_that_opened(context.project.root());
            context.project = owner.unwrap_or(context.project);
        }
        let context = &context;
        let Some(command) = self.command else { return projects::overview(context) };
        match command {
            Command::Setup(args) => start::run(context, Preset::Setup, args),
            Command::Adopt(args) => start::run(context, Preset::Adopt, args),
            Command::Dispatch(args) => start::run(context, Preset::Dispatch, args),
            Command::Queue(args) => queue::run(context, args),
            Command::Status(args) => status::run(context, args),
            Command::Kill => kill::run(context),
            Command::Resume(args) => resume::run(context, args),
            Command::Interact(args) => interact::run(context, args),
            Command::Open(args) => open::run(context, args),
            Command::Plan(args) => plan::run(context, args),
            Command::Serve(args) => serve::run(context, args),
            Command::Logs(args) => logs::run(context, args),
            Command::Diff(args) => diff::run(context, args),
            Command::Report(args) => report::run(context, args),
            Command::Revise(args) => revise::run(context, args),
            Command::Sync(args) => rewrite::sync(context, args),
            Command::Drop(args) => rewrite::drop_task(context, args),
            Command::Merge(args) => merge::run(context, args),
            Command::Pr(args) => pr::run(context, args),
            Command::Tick(args) => tick::run(context, args),
            Command::Schedule(args) => schedule::run(context, args),
            Command::Doctor(args) => doctor::run(context, args),
            Command::Clean(args) => clean::run(context, args),
            Command::Agent(args) => agent::run(context, args),
            Command::Skills(args) => skills::run(context, args),
            Command::Demo(args) => demo::run(args),
            Command::DemoAgent(args) => demo::replay::run(&args).map(|()| Exit::Done),
            Command::Completions(args) => completions::run(args),
            Command::Man(args) => completions::man(args),
            Command::BackgroundHandOver(args) => background_hand_over::run(context, args),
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
