//! `ap skills`: the skills that the built-in agent can use, and the archive of unused ones.

use anyhow::Result;
use ap_agent::{Places, Skill, Skills, Store};
use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Context, agent, skills_install};
use crate::exit::Exit;
use crate::terminal::{self, say};

const NO_SKILLS: &str =
    "No skills. Add .agents/skills/NAME/SKILL.md, or use /save-skill in `ap agent`.";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the skills of this project and of your home
    List(List),
    /// Archive the skills that ap saved and that have gone unused; nothing is deleted
    Curate {
        /// Days without use
        #[arg(long, value_name = "N", default_value_t = Store::IDLE_DAYS)]
        days: u32,
        /// Only say which would be archived
        #[arg(long)]
        dry_run: bool,
    },
    /// Bring a skill back from the archive
    Restore {
        /// As `ap skills list --archived` shows it
        name: String,
    },
    /// Teach Claude Code, Codex and Hermes when and how to use ap
    Install(skills_install::InstallArgs),
    /// Remove what `install` wrote
    Uninstall(skills_install::UninstallArgs),
    /// What the start-up hook runs
    #[command(hide = true)]
    Hook,
}

#[derive(clap::Args)]
struct List {
    /// Print each one's name, description and path as JSON
    #[arg(long)]
    json: bool,
    /// List the archive instead
    #[arg(long)]
    archived: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let store = Store::new(context.home.path());
    match args.action.unwrap_or(Action::List(args.list)) {
        Action::List(options) => list(&agent::places(context)?, &store, &options)?,
        Action::Curate { days, dry_run } => {
            curate(&store, days, dry_run).map_err(agent::failure)?
        }
        Action::Install(args) => return skills_install::install(args),
        Action::Uninstall(args) => return skills_install::uninstall(args),
        Action::Hook => return skills_install::report_unfinished_runs(context),
        Action::Restore { name } => {
            let path = store.restore(&name, Timestamp::now()).map_err(agent::failure)?;
            say(format!("Restored {}", path.display()));
        }
    }
    Ok(Exit::Done)
}

fn list(places: &Places, store: &Store, options: &List) -> Result<()> {
    let mut warnings = Vec::new();
    let (skills, if_none) = if options.archived {
        (store.archived(&mut warnings), "The archive is empty.")
    } else {
        (Skills::load(places, &mut warnings), NO_SKILLS)
    };
    warnings.iter().for_each(terminal::note);
    if options.json {
        let entry = |Skill { name, description, path, .. }: &Skill| json!({"name": name, "description": description, "path": path.to_string_lossy()});
        terminal::json(&Value::from_iter(skills.iter().map(entry)))?;
    } else if let Some(width) = skills.iter().map(|skill| measure_text_width(&skill.name)).max() {
        let columns = Term::stdout().size_checked().map_or(usize::MAX, |(_, wide)| wide.into());
        for skill in skills.iter() {
            let name = pad_str(&skill.name, width, Alignment::Left, None);
            say(truncate_str(&format!("{name}  {}", skill.description), columns, "…"));
        }
    } else {
        say(if_none);
    }
    Ok(())
}

fn curate(store: &Store, days: u32, dry_run: bool) -> Result<(), ap_agent::Error> {
    let now = Timestamp::now();
    let names = if dry_run { store.idle(days, now)? } else { store.curate(days, now)? };
    for name in &names {
        if dry_run {
            say(format!("Would archive {name}"));
        } else {
            say(format!("Archived {name}. To undo: ap skills restore {name}"));
        }
    }
    if names.is_empty() {
        say(format!("No skill that ap saved has gone unused for {days} days."));
    }
    Ok(())
}
