//! `ap demo`: a real run, with real git and gates, in which only the agent is replayed.

pub mod replay;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use ap_core::Preset;
use ap_engine::{Home, Project, Start};
use ap_git::{Git, Repository};

use self::replay::Replay;
use crate::exit::{Exit, refusal};
use crate::terminal::{self, note, say};

/// The run has 22 steps on its longest path.
const STEP_MILLIS: u64 = 850;

#[derive(clap::Args)]
pub struct Args {
    /// An empty or new folder to build in; by default a temporary one
    #[arg(value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Leave out the pauses that make it watchable
    #[arg(long)]
    fast: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let project = Project::at(empty_folder(args.dir)?);
    // A home of its own, so that the demo neither reads the user's settings nor leaves a trace.
    let home_folder = tempfile::Builder::new().prefix("ap-demo-home-").tempdir()?;
    let home = Home::at(home_folder.path());
    configure(&home, if args.fast { 0 } else { STEP_MILLIS })?;
    create_repository(project.root())?;

    let goal = Replay::load()?.goal;
    say("This demo's agent is replayed: no model is called, and no account is needed.");
    say("The scheduling, workspaces, gates and commits are real.\n");
    say(format!("Goal: {goal}\n"));
    let start = Start { approve: true, ..Start::new(Preset::Setup, goal) };
    ap_engine::start(&home, &project, start)?.into_iter().for_each(note);
    let exit = terminal::run_in_foreground(&home, &project)?;

    let folder = shlex::try_quote(&project.root().to_string_lossy())?.into_owned();
    if project.state()?.run.is_finished() {
        say(format!("\nLook around:   cd {folder} && git log && ap report"));
        say("Try it:        sh tally.sh .ap/summary.md");
        say("Your own goal: ap setup \"what you want built\"");
    } else {
        let home = shlex::try_quote(&home_folder.keep().to_string_lossy())?.into_owned();
        say(format!(
            "\nThe demo has its own settings, so go on with: AP_HOME={home} ap -C {folder} resume"
        ));
    }
    Ok(exit)
}

fn empty_folder(chosen: Option<PathBuf>) -> Result<PathBuf> {
    let folder = match chosen {
        Some(folder) => folder,
        None => tempfile::Builder::new().prefix("ap-demo-").tempdir()?.keep(),
    };
    let entries = fs::create_dir_all(&folder).and_then(|()| fs::read_dir(&folder));
    let name = folder.display();
    match entries.map(|mut entries| entries.next()) {
        Ok(None) => Ok(folder.canonicalize()?),
        Ok(Some(_)) => Err(refusal(format!("{name} is not empty; name a new folder, or none"))),
        Err(cause) => Err(refusal(format!("cannot use {name}: {cause}; name another folder"))),
    }
}

fn configure(home: &Home, step_millis: u64) -> Result<()> {
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let pace = format!("--step-millis={step_millis}");
    // The replayed agent is harmless, so the demo may run where a real run would refuse to.
    let confined = ap_process::probe().is_ok();
    if !confined {
        note("Confinement does not work here, so the demo goes without; `ap doctor` says why");
    }
    let config = toml::toml! {
        agent = "replayed"
        [agents.replayed]
        kind = "command"
        command = [program, "demo-agent", pace]
        [sandbox]
        enabled = confined
        [schedule]
        auto = false
    };
    Ok(fs::write(home.path().join("config.toml"), config.to_string())?)
}

/// Its own settings let it commit with no identity, and without the user's key or hooks.
fn create_repository(folder: &Path) -> Result<()> {
    let git = Git::new(std::env::vars_os());
    git.version().map_err(refusal)?;
    let repo = Repository::init(&git, folder)?;
    let identity = [("user.name", "ap demo"), ("user.email", "demo@example.invalid")];
    let identity = identity.into_iter().filter(|_| repo.identity().is_err());
    for (key, value) in
        identity.chain([("commit.gpgsign", "false"), ("core.hooksPath", "/dev/null")])
    {
        let mut set = Command::new("git");
        set.args(["config", "--file"]).arg(repo.git_dir().join("config")).args([key, value]);
        ensure!(set.status().context("cannot run git")?.success(), "cannot set {key} in the demo");
    }
    Ok(())
}
