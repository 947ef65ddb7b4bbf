//! `ap clean`: frees disk space, and says what it kept.

use std::path::PathBuf;

use anyhow::Result;
use ap_ops::{Clean, Item, Size};
use ap_store::{Home, ListedProject, Project, Trouble};

use super::Context;
use crate::exit::Exit;
use crate::terminal::{self, note, say};

#[derive(clap::Args)]
pub struct Args {
    /// Clean every project, and forget those that are gone
    #[arg(long, short)]
    all: bool,
    /// Also drop the files of attempts, in runs that have ended and projects that are gone
    #[arg(long)]
    attempts: bool,
    /// Take a project off the list; its own files stay
    #[arg(long, value_name = "DIR", conflicts_with = "all")]
    forget: Option<PathBuf>,
    /// Say what would be freed, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    let clean = Clean { attempts: args.attempts, dry_run: args.dry_run };
    let items = match &args.forget {
        Some(folder) => forget(clean, home, &Project::at(ap_process::real_path(folder)))?,
        None if args.all => with_leftovers(clean, home, everywhere(clean, home)?),
        None => with_leftovers(clean, home, clean.project(home, project)),
    };
    if args.json {
        terminal::json(&items)?;
    } else {
        show(&items, clean);
    }
    Ok(Exit::Done)
}

fn everywhere(clean: Clean, home: &Home) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for ListedProject { project, state } in home.overview()? {
        match state {
            Err(Trouble::Gone) => items.extend(forget(clean, home, &project)?),
            _ => items.extend(clean.project(home, &project)),
        }
    }
    Ok(items)
}

/// Adds what belongs to no project, unless it has just been dealt with.
fn with_leftovers(clean: Clean, home: &Home, items: Vec<Item>) -> Vec<Item> {
    let mut leftovers = clean.leftovers(home);
    leftovers.retain(|leftover| !items.iter().any(|item| item.path == leftover.path));
    items.into_iter().chain(leftovers).collect()
}

fn forget(clean: Clean, home: &Home, project: &Project) -> Result<Vec<Item>> {
    let items = clean.forget(home, project)?;
    let verb = if clean.dry_run { "would forget" } else { "forgot" };
    note(format!("{verb} {}; resuming a run there lists it again", project.root().display()));
    Ok(items)
}

fn show(items: &[Item], clean: Clean) {
    let (freed, kept) =
        if clean.dry_run { ("Would free", "Would keep") } else { ("Freed", "Kept") };
    let mut total = 0;
    for Item { what, path, bytes, kept: why, pinned } in items {
        let size = bytes.map(|bytes| Size(bytes).to_string()).unwrap_or_default();
        let remark = why
            .clone()
            .or(pinned.as_ref().map(|pin| format!("its unlanded work is pinned as {pin}")));
        let remark = remark.map(|remark| format!(": {remark}")).unwrap_or_default();
        let verb = if why.is_some() { kept } else { freed };
        say(format!("{verb:<0$} {size:>9}  {what} in {1}{remark}", freed.len(), path.display()));
        total += bytes.filter(|_| why.is_none()).unwrap_or(0);
    }
    let nothing = items.iter().all(|item| item.kept.is_some());
    say(if nothing {
        "Nothing to free.".into()
    } else {
        format!("{freed} {} in all.", Size(total))
    });
    terminal::show_next(&[match clean.dry_run && !nothing {
        true => ("clean", "free it: give the same flags, without --dry-run"),
        false => ("status --all", "see where each project stands"),
    }]);
}
