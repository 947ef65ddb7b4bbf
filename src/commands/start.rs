//! `ap setup`, `ap adopt` and `ap dispatch`: three presets of one command.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use ap_core::{AgentRef, Preset, limits};
use ap_engine::config::{parse_agent, parse_cost, parse_duration, parse_jobs};
use ap_engine::{Start, import, user_file};

use super::Context;
use crate::exit::{Exit, refusal};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// What to build, in your own words
    goal: Option<String>,
    /// Read the goal from a file; `-` is standard input
    #[arg(long, short, value_name = "FILE", conflicts_with = "goal")]
    file: Option<PathBuf>,
    /// Run this plan instead of having one written
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Approve the plan without asking
    #[arg(long, short)]
    yes: bool,
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    detach: bool,
    /// How many tasks may be in progress at once
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<usize>,
    /// The agent for every role that the configuration does not name, as NAME or NAME:MODEL
    #[arg(long, value_name = "NAME", value_parser = parse_agent)]
    agent: Option<AgentRef>,
    /// A command that must pass before any task lands; repeat it for several
    #[arg(long = "gate", value_name = "CMD")]
    gates: Vec<String>,
    /// Go without the Reviewer and the Auditor
    #[arg(long)]
    no_review: bool,
    /// Give simpler tasks to cheaper models
    #[arg(long)]
    eco: bool,
    /// Pause once the run has cost this many dollars
    #[arg(long, value_name = "USD", value_parser = parse_cost)]
    max_cost: Option<f64>,
    /// Pause after this much working time, such as 90m or 8h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_time: Option<Duration>,
    /// Bring the result into your branch when the run completes
    #[arg(long)]
    merge: bool,
}

pub fn run(context: &Context, preset: Preset, args: Args) -> Result<Exit> {
    let goal = match &args.file {
        Some(path) => read_goal(path)?,
        None => args.goal.unwrap_or_default(),
    };
    let root = context.project.root();
    let imported = args.plan.as_deref().map(|path| import::read(path, root)).transpose()?;
    let (plan, mut notices) = imported.map_or_else(Default::default, |i| (Some(i.plan), i.notices));
    let start = Start {
        preset,
        goal,
        plan,
        input_files: args.file.into_iter().chain(args.plan).collect(),
        approve: args.yes,
        merge: args.merge,
        no_review: args.no_review,
        eco: args.eco,
        jobs: args.jobs,
        agent: args.agent,
        gates: Some(args.gates).filter(|gates| !gates.is_empty()),
        max_cost_usd: args.max_cost,
        max_time: args.max_time,
    };
    notices.extend(ap_engine::start(&context.home, &context.project, start)?);
    notices.iter().for_each(terminal::note);
    if args.detach {
        return super::resume::detach(context);
    }
    terminal::run_in_foreground(&context.home, &context.project)
}

fn read_goal(path: &Path) -> Result<String> {
    let source = if path == "-" { Path::new("/dev/stdin") } else { path };
    user_file::read(source, limits::GOAL_BYTES)?
        .ok_or_else(|| refusal(format!("there is no file {}; check --file", path.display())))
}
