//! `ap diff`: what the run, a task or an attempt changed.

use std::io::{self, IsTerminal};

use anyhow::Result;
use ap_core::{Attempt, Task, TaskStatus};
use ap_git::{Change, FileDiff};
use ap_store::diffs::Span;
use ap_view::words::counted;

use super::Context;
use super::which_run::{WhichRun, find_task};
use crate::exit::{Exit, refusal};
use crate::terminal::{self, Line, Tone};

#[derive(clap::Args)]
pub struct Args {
    /// Only this task: its commit, or its last attempt if it has not landed
    task: Option<String>,
    /// One attempt of the task, counted from 1
    #[arg(long, value_name = "N", requires = "task")]
    attempt: Option<u32>,
    /// Only the files, with the lines added and removed
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    let (_, run) = args.which.open(project)?;
    let task = args.task.as_deref().map(|id| find_task(&run, id)).transpose()?;
    let span = match (task, args.attempt) {
        (Some(task), Some(number)) => Some(attempt_span(task, number)?),
        (Some(task), None) => task_span(task),
        (None, _) => Some(Span::of_run(&run)).filter(|span| span.from != span.to),
    };
    let Some(span) = span else {
        terminal::note(match task {
            Some(task) => format!("{} has no change to show", task.id()),
            None => "nothing has landed; `ap diff TASK` shows a task's last attempt".into(),
        });
        return Ok(Exit::Done);
    };
    let is_its_span =
        |attempt: &&Attempt| Span::of_attempt(attempt).is_some_and(|own| own.to == span.to);
    let attempt = task.and_then(|task| task.history.iter().rfind(is_its_span));
    // A pipe gets the exact patch, unless the screen has refused it: it may hold a credential.
    let was_refused = attempt.is_some_and(|attempt| !attempt.inspection.violations.is_empty());
    if args.stat {
        terminal::show(stat(&project.diff(&span)?));
    } else if io::stdout().is_terminal() || was_refused {
        project.diff(&span)?.iter().for_each(|file| terminal::show(coloured(&file.patch)));
    } else {
        terminal::pipe(&project.repository()?.patch(&span.from, &span.to)?)?;
    }
    Ok(Exit::Done)
}

fn task_span(task: &Task) -> Option<Span> {
    let span = Span::of_task(task)?;
    if task.commit.is_none() {
        let why =
            if task.status == TaskStatus::Completed { "has no commit" } else { "has not landed" };
        terminal::note(format!("{} {why}; this is its last attempt", task.id()));
    }
    Some(span)
}

/// An attempt that was interrupted shares its number with the one that took over.
fn attempt_span(task: &Task, number: u32) -> Result<Span> {
    let mut numbered = task.history.iter().rev().filter(|attempt| attempt.number == number);
    numbered.find_map(Span::of_attempt).ok_or_else(|| {
        let (id, had) = (task.id(), counted(task.attempts as usize, "attempt"));
        refusal(format!("there are no files from attempt {number} of {id}, which has had {had}"))
    })
}

fn coloured(patch: &str) -> impl Iterator<Item = Line> {
    let mut in_hunks = false;
    patch.lines().map(move |line| {
        in_hunks = line.starts_with("@@") || (in_hunks && !line.starts_with("diff "));
        let tone = match line.bytes().next() {
            _ if !in_hunks => Tone::Strong,
            Some(b'@') => Tone::Accent,
            Some(b'+') => Tone::Good,
            Some(b'-') => Tone::Bad,
            _ => Tone::Plain,
        };
        Line::of(tone, line.replace('\t', "    "))
    })
}

fn stat(files: &[FileDiff]) -> Vec<Line> {
    let changes = || files.iter().map(|file| &file.change);
    let row = |change: &Change| {
        let from = change.renamed_from.as_ref().map(|from| format!("{from} -> "));
        let name = Line::plain(from.unwrap_or_default() + &change.path);
        if change.binary {
            [name, Line::of(Tone::Faint, "binary")]
        } else {
            [name, line_counts(change.added_lines, change.removed_lines)]
        }
    };
    let added = changes().map(|change| change.added_lines).sum();
    let removed = changes().map(|change| change.removed_lines).sum();
    let total = [Line::of(Tone::Strong, counted(files.len(), "file")), line_counts(added, removed)];
    terminal::table(changes().map(row).chain([total]))
}

fn line_counts(added: u64, removed: u64) -> Line {
    Line::of(Tone::Good, format!("+{added} ")).then(Tone::Bad, format!("-{removed}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_that_looks_like_a_header_is_coloured_as_a_change() {
        let lines = [
            (Tone::Strong, "diff --git a/q.sql b/q.sql"),
            (Tone::Strong, "--- a/q.sql"),
            (Tone::Accent, "@@ -1,2 +1,2 @@"),
            (Tone::Plain, " diff kept"),
            (Tone::Bad, "--- a comment"),
            (Tone::Good, "+++ more"),
        ];
        let patch = lines.map(|(_, text)| text).join("\n");

        assert_eq!(
            Vec::from_iter(coloured(&patch)),
            lines.map(|(tone, text)| Line::of(tone, text))
        );
    }
}
