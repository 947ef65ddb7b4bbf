//! `ap doctor`: whether a run would get through the night.

use anyhow::{Context as _, Result};
use ap_ops::doctor::{Finding, Level, examine};

use super::Context;
use crate::exit::Exit;
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
    /// Only open a pseudo-terminal; the doctor runs this as a job
    #[arg(long, hide = true)]
    pseudo_terminal: bool,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    if args.pseudo_terminal {
        ap_process::try_pseudo_terminal().context("openpty")?;
        return Ok(Exit::Done);
    }
    let findings = examine(home, project, &ap_engine::try_jobs);
    let faults = findings.iter().filter(|finding| finding.level == Level::Fault).count();
    if args.json {
        terminal::json(&findings)?;
    } else {
        findings.iter().for_each(show);
        say(match faults {
            0 => "\nNo faults. `ap setup \"GOAL\"` starts a run.".into(),
            _ => format!(
                "\n{} to mend. Then run `ap doctor` again.",
                ap_core::counted(faults, "fault")
            ),
        });
    }
    Ok(if faults == 0 { Exit::Done } else { Exit::Failed })
}

fn show(Finding { topic, level, text }: &Finding) {
    let mark = match level {
        Level::Ok => "ok",
        Level::Warning => "warning",
        Level::Fault => "FAULT",
    };
    let lead = format!("{mark:<8} {topic:<14} ");
    say(format!("{lead}{}", text.replace('\n', &format!("\n{}", " ".repeat(lead.len())))));
}
