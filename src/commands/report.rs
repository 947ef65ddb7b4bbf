//! `ap report`: the outcome of a run and the evidence for it.

use anyhow::Result;
use ap_store::Project;
use ap_view::report::Report;

use super::Context;
use super::which_run::WhichRun;
use crate::exit::Exit;
use crate::terminal::{self, Line, Tone};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
    /// List this project's runs, newest first
    #[arg(long, conflicts_with_all = ["json", "id"])]
    list: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    if args.list {
        return list(project);
    }
    let (_, run) = args.which.open(project)?;
    let report = Report::new(project.view_with_branch(&run), &project.secrets());
    if args.json {
        terminal::json(&report)?;
    } else {
        terminal::say(report.markdown().trim_end());
    }
    Ok(Exit::Done)
}

fn list(project: &Project) -> Result<Exit> {
    let mut runs = vec![project.state()?.run];
    for folder in project.past_runs().iter().filter_map(|id| project.past(id)) {
        match folder.state() {
            Ok(state) => runs.extend(state.map(|state| state.run)),
            Err(error) => terminal::note(error),
        }
    }
    let secrets = project.secrets();
    let rows = runs.iter().map(|run| {
        let name = Line::plain(Report::name_of(run, &secrets));
        [Line::of(Tone::Accent, &run.id), Line::plain(project.view(run).standing().label()), name]
    });
    terminal::show(terminal::table(rows));
    // Standard output has one line for each run and nothing else, for scripts.
    terminal::note("`ap report --run ID` sums one of them up");
    Ok(Exit::Done)
}
