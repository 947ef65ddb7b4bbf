//! `ap plan`: shows, changes or checks a plan.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ap_core::{Request, TaskSpec};
use ap_import::plans::{self, Imported, Reading, Unclear};
use ap_store::{Project, State};

use super::Context;
use crate::exit::{Exit, refusal};
use crate::terminal::plan::{self, Depth};
use crate::terminal::{self, Line, Tone};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the plan as JSON, in the form that --plan reads
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the run's plan, or one of its tasks
    Show {
        /// The task to show
        task: Option<String>,
        /// Print JSON, in the form that --plan reads
        #[arg(long)]
        json: bool,
    },
    /// Change the plan in your editor, also mid-run; completed tasks are fixed
    Edit,
    /// Add a task, also mid-run
    Add(NewTask),
    /// Print the run's setup and gates as an ap-commands.toml, for your team to commit
    Commands,
    /// Show what ap makes of a plan file, or what is wrong with it
    Check {
        /// A plan in any format that --plan reads
        file: PathBuf,
        /// Print it as JSON, in ap's own format
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct NewTask {
    /// What to do, in one line
    title: String,
    /// Its id; by default task-N
    #[arg(long)]
    id: Option<String>,
    /// All that an agent needs to know to do it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The tasks that it needs first
    #[arg(long, alias = "depends-on", value_name = "ID,ID", value_delimiter = ',')]
    after: Vec<String>,
    /// Something that must be true when it is done; repeat it for several
    #[arg(long = "criterion", value_name = "TEXT")]
    criteria: Vec<String>,
    /// A command that must pass for it; repeat it for several
    #[arg(long = "check", value_name = "CMD")]
    checks: Vec<String>,
    /// A file or folder that it changes; repeat it for several
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// Make it a step that you do yourself
    #[arg(long)]
    mine: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = &context.project;
    match args.command.unwrap_or(Command::Show { task: None, json: args.json }) {
        Command::Show { task, json } => show(&planned(project)?, task, json)?,
        Command::Commands => {
            terminal::say(ap_store::commands::team_file(&planned(project)?.run).trim_end())
        }
        Command::Edit => edit(context)?,
        Command::Add(task) => add(context, task)?,
        Command::Check { file, json } => check(project, &file, json)?,
    }
    Ok(Exit::Done)
}

fn check(project: &Project, file: &Path, json: bool) -> Result<()> {
    let name = file.display();
    match plans::read(file, project.root())? {
        Reading::ByRule(Imported { plan, format, notices }) => {
            notices.iter().for_each(terminal::note);
            if json {
                return Ok(terminal::json(&plan)?);
            }
            terminal::say(format!("{name} is a plan in {format} format.\n"));
            terminal::show(plan::preview(&plan));
            terminal::show_next(&[("setup --plan FILE", "run it")]);
        }
        Reading::ForArchitect(Unclear { doubt, file, .. }) => {
            let text = format!(
                "{doubt}.\nap does not guess, so with --plan the Architect converts this file. You \
                 see its tasks before they run, unless you give --yes."
            );
            if json {
                return Err(refusal(format!("{text} Until then there is no JSON to print.")));
            }
            terminal::say(text);
            file.documents.iter().for_each(|it| terminal::say(format!("Agents also get {it}")));
        }
    }
    Ok(())
}

fn planned(project: &Project) -> Result<State> {
    let state = project.state()?;
    if state.run.tasks.is_empty() {
        return Err(refusal("this run has no plan; `ap status` shows where it stands"));
    }
    Ok(state)
}

fn show(state: &State, task: Option<String>, json: bool) -> Result<()> {
    let plan = state.run.plan();
    let find = |id: String| {
        let task = plan.tasks.iter().find(|task| task.id == id);
        task.ok_or_else(|| refusal(format!("there is no task {id:?}; `ap status` lists them")))
    };
    match task.map(find).transpose()? {
        Some(task) if json => terminal::json(task)?,
        None if json => terminal::json(&plan)?,
        Some(task) => {
            let id = Line::of(Tone::Accent, format!("{}  ", task.id));
            terminal::show(plan::task(id, task, Depth::Full));
        }
        None => terminal::show(plan::proposal(state, Depth::Full)),
    }
    Ok(())
}

fn edit(Context { home, project }: &Context) -> Result<()> {
    // Refused later too, but by then the user would have done the editing.
    planned(project)?.run.require_open_plan().map_err(refusal)?;
    if terminal::edit_plan(project, &|request| ap_ops::steer(home, project, request))? {
        terminal::show_receipt(project, &project.state()?, "The plan is changed.");
    }
    Ok(())
}

fn add(Context { home, project }: &Context, new: NewTask) -> Result<()> {
    let task = TaskSpec {
        description: new.description.unwrap_or_default(),
        depends_on: new.after.iter().map(|id| id.trim().into()).collect(),
        criteria: new.criteria,
        checks: new.checks,
        files: new.files,
        delegate: !new.mine,
        ..TaskSpec::new(new.id.unwrap_or_default(), &new.title)
    };
    let state = ap_ops::steer(home, project, Request::AddTasks { tasks: vec![task] })?;
    let added = state.run.tasks.iter().rfind(|task| task.spec.title == new.title);
    let id = added.map_or(&*new.title, |task| task.id());
    terminal::show_receipt(project, &state, &format!("Added {id}."));
    Ok(())
}
