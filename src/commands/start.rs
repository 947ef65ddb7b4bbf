//! `ap setup`, `ap adopt` and `ap dispatch`: three presets of one command.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ap_core::{AgentRef, Plan, Preset, limits};
use ap_engine::Start;
use ap_files::user_file;
use ap_import::plans::{self, Reading, Unclear};
use ap_store::Project;
use ap_store::config::parse_agent;

use super::Context;
use super::adjust::Adjustable;
use crate::exit::{Exit, refusal};
use crate::terminal;
use crate::terminal::plan::{self, Depth};

#[derive(clap::Args)]
pub struct Args {
    /// What to build, in your own words
    pub(super) goal: Option<String>,
    /// Read the goal from a file; `-` is standard input
    #[arg(long, short, value_name = "FILE", conflicts_with = "goal")]
    file: Option<PathBuf>,
    /// Take the goal from this issue and its writers' comments, through gh or glab; GOAL is then added to it
    #[arg(long, value_name = "N", conflicts_with = "file", value_parser = parse_issue)]
    issue: Option<u64>,
    /// Run this plan; the Architect converts a file that no rule can read
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Make the goal the one task, without an Architect
    #[arg(long, conflicts_with = "plan")]
    no_plan: bool,
    /// Make your uncommitted work the run's first commit; your checkout stays as it is
    #[arg(long)]
    with_changes: bool,
    /// A design, screenshot or log for every role to read; never committed. Repeat it for up to 20 files of 20 MiB each
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Approve the plan without asking
    #[arg(long, short)]
    yes: bool,
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    pub(super) detach: bool,
    /// Wait for the current run to end, and then start in the background
    #[arg(long)]
    pub(super) queue: bool,
    /// The agent for every role that the configuration does not name, as NAME or NAME:MODEL
    #[arg(long, value_name = "NAME", value_parser = parse_agent)]
    agent: Option<AgentRef>,
    /// A command that must pass before any task lands; repeat it for several
    #[arg(long = "gate", value_name = "CMD", value_parser = parse_gate)]
    gates: Vec<String>,
    /// Go without the Reviewer and the Auditor
    #[arg(long)]
    no_review: bool,
    /// Give simpler tasks to cheaper models
    #[arg(long)]
    eco: bool,
    #[command(flatten)]
    adjustable: Adjustable,
    /// Bring the result into your branch when the run completes
    #[arg(long)]
    merge: bool,
}

pub fn run(context: &Context, preset: Preset, args: Args) -> Result<Exit> {
    let (queue, in_background) = (args.queue, args.detach);
    let (start, mut notices) = read(args, context, preset)?;
    if queue {
        notices.iter().for_each(terminal::note);
        return super::queue::add(context, start);
    }
    notices.extend(super::unmerged::before_starting(&context.project, !start.approve)?);
    notices.extend(ap_engine::start(&context.home, &context.project, start)?);
    notices.iter().for_each(terminal::note);
    if in_background {
        return detach(context);
    }
    terminal::run_in_foreground(&context.home, &context.project)
}

/// What the flags ask for, and what the user should be told of the files that they name.
pub(super) fn read(args: Args, context: &Context, preset: Preset) -> Result<(Start, Vec<String>)> {
    let root = context.project.root();
    let mut goal = match (&args.file, args.issue) {
        (Some(path), _) => read_goal(path)?,
        (None, Some(number)) => goal_from_issue(number, &context.project, args.goal)?,
        (None, None) => typed_goal(args.goal.unwrap_or_default())?,
    };
    let mut plan_file = None;
    let (plan, notices) = match &args.plan {
        Some(path) => match plans::read(path, root)? {
            Reading::ByRule(read) => (Some(read.plan), read.notices),
            Reading::ForArchitect(Unclear { doubt, text, file }) => {
                goal = plan_file.insert(file).goal(&goal, &text);
                (None, vec![format!("{doubt}, so the Architect converts the file")])
            }
        },
        None if args.no_plan && goal.trim().is_empty() => {
            return Err(refusal("--no-plan needs a goal; give one in quotes, or with --file"));
        }
        None => (args.no_plan.then(|| Plan::of_goal(&goal)), Vec::new()),
    };
    let start = Start {
        preset,
        goal,
        plan,
        plan_file,
        issue: args.issue,
        input_files: args.file.into_iter().chain(args.plan).collect(),
        attach: args.attach,
        with_changes: args.with_changes,
        approve: args.yes,
        merge: args.merge,
        no_review: args.no_review,
        eco: args.eco,
        jobs: args.adjustable.jobs,
        agent: args.agent,
        gates: Some(args.gates).filter(|gates| !gates.is_empty()),
        max_cost_usd: args.adjustable.max_cost,
        max_time: args.adjustable.max_time,
    };
    Ok((start, notices))
}

/// Whoever is at a terminal gets to approve the plan first.
pub(super) fn detach(context: &Context) -> Result<Exit> {
    let state = context.project.state()?;
    let run = &state.run;
    let only_surveys = run.goal.is_empty() && run.tasks.is_empty();
    if terminal::is_interactive() && !run.settings.auto_approve && !only_surveys {
        if let ControlFlow::Break(exit) =
            terminal::run_until_approved(&context.home, &context.project)?
        {
            return Ok(exit);
        }
    } else if run.tasks.is_empty() || run.planning.is_some() {
        terminal::show(plan::terms(&state));
    } else if run.settings.auto_approve {
        terminal::show(plan::proposal(&state, Depth::Brief));
    }
    super::resume::detach(context)
}

/// Agents would get the bare name, of a file that their workspace may not even have.
fn typed_goal(goal: String) -> Result<String> {
    if Path::new(&goal).is_file() {
        return Err(refusal(format!(
            "the goal {goal:?} is the name of a file; use --file if it holds the goal, or --plan \
             if it holds a plan"
        )));
    }
    Ok(goal)
}

/// An unset shell variable must not become a gate that always passes.
fn parse_gate(command: &str) -> Result<String, &'static str> {
    if command.trim().is_empty() {
        Err("give a command, such as \"npm test\"")
    } else {
        Ok(command.into())
    }
}

fn parse_issue(text: &str) -> Result<u64, &'static str> {
    text.trim_start_matches('#').parse().map_err(|_| "give the issue's number, such as 42")
}

fn goal_from_issue(number: u64, project: &Project, addition: Option<String>) -> Result<String> {
    let issue = ap_forge::issue(project, number)?;
    terminal::say(format!("Issue {number}: {}", issue.text.lines().next().unwrap_or_default()));
    issue.notes.iter().for_each(terminal::note);
    Ok(issue.followed_by(addition))
}

fn read_goal(path: &Path) -> Result<String> {
    let source = if path == "-" { Path::new("/dev/stdin") } else { path };
    match user_file::read(source, limits::GOAL_BYTES)? {
        None => Err(refusal(format!("there is no file {}; check --file", path.display()))),
        // With `--plan` or `adopt` the run would start, and be held to no goal.
        Some(goal) if goal.trim().is_empty() => {
            Err(refusal(format!("{} is empty; write the goal into it", source.display())))
        }
        Some(goal) => Ok(goal),
    }
}
