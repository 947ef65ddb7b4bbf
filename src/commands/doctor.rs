//! `ap doctor`: whether a run would get through the night.

use anyhow::Result;
use ap_ops::doctor::{Finding, Level, examine};

use super::Context;
use crate::exit::Exit;
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    let findings = examine(home, project);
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
