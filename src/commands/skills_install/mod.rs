//! `ap skills install`: teaches other agents when and how to use `ap`.

mod hook;
mod settings;
mod skill;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context as _, Result};
use ap_files::durable;
use clap::ValueEnum;

pub use self::hook::report_unfinished_runs;
use self::settings::Settings;
use crate::exit::{Exit, refusal};
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct InstallArgs {
    /// [default: those on this machine]
    agents: Vec<Agent>,
    /// Add the start-up hook that reports unfinished runs, without asking
    #[arg(long)]
    hook: bool,
    /// Do not ask about the hook
    #[arg(long, conflicts_with = "hook")]
    no_hook: bool,
    /// Replace a skill that you have edited, keeping yours beside it
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// [default: all]
    agents: Vec<Agent>,
    /// Remove only the start-up hook
    #[arg(long)]
    hook: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Agent {
    Claude,
    Codex,
    Hermes,
}

impl Agent {
    /// Its own folder, and whether there is a sign of it on this machine.
    fn locate(self, home: &Path) -> (PathBuf, bool) {
        let (program, variable) = match self {
            Self::Claude => ("claude", "CLAUDE_CONFIG_DIR"),
            Self::Codex => ("codex", "CODEX_HOME"),
            Self::Hermes => ("hermes", "HERMES_HOME"),
        };
        let chosen = env::var_os(variable).filter(|path| !path.is_empty());
        let folder = chosen.map_or_else(|| home.join(format!(".{program}")), PathBuf::from);
        let is_present = folder.is_dir() || which::which(program).is_ok();
        (folder, is_present)
    }

    fn skill_file(self, home: &Path) -> PathBuf {
        let folder = if self == Self::Codex { home.join(".agents") } else { self.locate(home).0 };
        folder.join("skills/ap/SKILL.md")
    }

    fn hooks_file(self, home: &Path) -> Option<PathBuf> {
        match self {
            Self::Claude => Some(self.locate(home).0.join("settings.json")),
            Self::Codex => Some(self.locate(home).0.join("hooks.json")),
            Self::Hermes => None,
        }
    }
}

pub fn install(args: InstallArgs) -> Result<Exit> {
    let home = user_home()?;
    let mut agents = args.agents.clone();
    if agents.is_empty() {
        agents.extend(Agent::value_variants().iter().filter(|agent| agent.locate(&home).1));
    }
    let mut may_ask = terminal::is_interactive();
    Ok(for_each(&agents, |agent| {
        skill::install(&agent.skill_file(&home), args.force)?;
        match agent.hooks_file(&home) {
            Some(path) if !args.no_hook => offer_hook(agent, &path, args.hook, &mut may_ask),
            _ => Ok(()),
        }
    }))
}

pub fn uninstall(args: UninstallArgs) -> Result<Exit> {
    let home = user_home()?;
    let mut found = false;
    let exit = for_each(&args.agents, |agent| {
        found |= !args.hook && skill::remove(&agent.skill_file(&home))?;
        let Some(path) = agent.hooks_file(&home) else { return Ok(()) };
        let mut settings = Settings::read(&path)?;
        if settings.remove_hook() {
            settings.save()?;
            say(format!("Removed the start-up hook from {}", path.display()));
            found = true;
        }
        Ok(())
    });
    if !found && exit == Exit::Done {
        say("There was nothing to remove.");
    }
    Ok(exit)
}

/// For all agents if there are none. Trouble with one does not hold back the others.
fn for_each(agents: &[Agent], mut act: impl FnMut(Agent) -> Result<()>) -> Exit {
    let mut exit = Exit::Done;
    for &agent in if agents.is_empty() { Agent::value_variants() } else { agents } {
        if let Err(error) = act(agent) {
            terminal::error(format!("{error:#}"));
            exit = Exit::Failed;
        }
    }
    exit
}

fn offer_hook(agent: Agent, path: &Path, agreed: bool, may_ask: &mut bool) -> Result<()> {
    let shown = path.display();
    let is_there = Settings::read(path).is_ok_and(|settings| settings.has_hook());
    if !(agreed || is_there || ask_about_hook(path, may_ask)?) {
        say(format!(
            "Left {shown} alone. `--hook` adds a start-up hook that reports unfinished runs."
        ));
        return Ok(());
    }
    // Read again, since the agent may have saved its settings while the question was open.
    let mut settings = Settings::read(path)?;
    if !settings.set_hook(&env::current_exe()?)? {
        say(format!("The start-up hook in {shown} is up to date."));
        return Ok(());
    }
    settings.save()?;
    say(format!("Wrote the start-up hook to {shown}. To undo: ap skills uninstall --hook"));
    if agent == Agent::Codex {
        terminal::note("Codex runs a new hook only after you have trusted it there");
    }
    Ok(())
}

/// Ctrl-C clears `may_ask`, so that the question does not come again for the next agent.
fn ask_about_hook(path: &Path, may_ask: &mut bool) -> Result<bool> {
    if !*may_ask {
        return Ok(false);
    }
    let question = format!(
        "Add a start-up hook to {}? It tells the agent of unfinished runs, so that it asks you \
         whether to go on. It never starts one.",
        path.display()
    );
    let answer = terminal::confirm(&question, "add the hook", "leave the file alone")?;
    *may_ask = answer.is_some();
    Ok(answer == Some(true))
}

fn user_home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| refusal("there is no home folder; set HOME"))
}

/// Writes a file of the user's whole or not at all. A link stays a link, and permissions stay.
fn save(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let target = if path.is_symlink() { path.canonicalize()? } else { path.into() };
        let permissions = target.metadata().map(|file| file.permissions()).ok();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::other("it is read-only"));
        }
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        durable::write(&target, text.as_bytes())?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(&target, permissions))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
