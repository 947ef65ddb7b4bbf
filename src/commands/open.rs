//! `ap open`: a folder with a task's latest files, for the user to work in.

use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use ap_core::{Run, Task, TaskStatus};
use ap_view::words::masked;
use ap_workspaces::TaskFolders;

use super::Context;
use super::which_run::{WhichRun, find_task};
use crate::exit::Exit;
use crate::terminal::{self, note};

#[derive(clap::Args)]
pub struct Args {
    /// The task's id
    task: String,
    /// Only print the folder's path, also on a terminal
    #[arg(long)]
    path: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    let (_, run) = args.which.open(project)?;
    let task = find_task(&run, &args.task)?;
    let folder = TaskFolders::of(home, project, &run, task)?.open()?;
    if folder.has_edits {
        note("this folder has edits of yours that are not handed in, so it is as you left it");
    }
    if !run.brief.setup.is_empty() {
        note(format!("to set it up, run `{}`", masked(run.brief.setup.join(" && "))));
    }
    let way_on = way_on(&run, task, project.past(&run.id).is_some());
    // Standard output has the path alone, for `cd "$(ap open TASK)"`.
    terminal::say(folder.path.display().to_string());
    if !args.path && terminal::is_interactive() {
        note(format!("this is a shell in that folder, and `exit` leaves it; {way_on}"));
        run_shell(&folder.path)?;
        note(format!("your files stay in {}", folder.path.display()));
    } else {
        note(way_on);
    }
    Ok(Exit::Done)
}

fn way_on(run: &Run, task: &Task, is_past: bool) -> String {
    let hand_in = format!("`ap interact --task {} --done`", task.id());
    match task.status {
        _ if is_past || run.ending.aborted => {
            "its run is over, so copy what you want to keep into your checkout".into()
        }
        TaskStatus::Completed => "the task is completed, so `ap revise` is how to change it".into(),
        TaskStatus::InProgress => format!(
            "the task is still being worked on; {hand_in} stops that, and takes your files through \
             the gates instead"
        ),
        _ => format!("{hand_in} takes your files through the gates"),
    }
}

fn run_shell(folder: &Path) -> Result<()> {
    let shell = std::env::var_os("SHELL").filter(|it| !it.is_empty()).unwrap_or("/bin/sh".into());
    // Ctrl-C is for the shell, and must not end this process under it.
    signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
    let ended = Command::new(&shell).current_dir(folder).env("PWD", folder).status();
    ended.map(drop).with_context(|| format!("cannot start {}; check SHELL", shell.display()))
}
