//! `ap demo`: a real run, with real git and gates, in which only the agent is replayed.

pub mod replay;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use ap_core::{Preset, Run};
use ap_engine::Start;
use ap_git::{Git, Repository};
use ap_store::{Home, Project, State};

use self::replay::Replay;
use crate::exit::{Exit, refusal};
use crate::terminal::{self, Line, Tone, fact, note, say, show};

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
    let mut home_folder = tempfile::Builder::new().prefix("ap-demo-home-").tempdir()?;
    let home = Home::at(home_folder.path());
    configure(&home, if args.fast { 0 } else { STEP_MILLIS })?;
    create_repository(project.root())?;

    let goal = Replay::load()?.goal;
    say("This demo's agent is replayed: no model is called, and no account is needed.");
    say("The scheduling, workspaces, gates and commits are real.\n");
    show(fact("Goal", Tone::Plain, [&goal]));
    let start = Start { approve: true, ..Start::new(Preset::Setup, goal) };
    ap_engine::start(&home, &project, start)?.into_iter().for_each(note);
    let has_dashboard = offer_dashboard(&home);
    let (folder, settings) = (quoted(project.root())?, quoted(home.path())?);
    let advice = |_: &Project, state: &State| next_steps(&state.run, &folder, &settings);
    let exit = terminal::run_advising(&home, &project, &advice)?;

    if !project.state()?.run.is_finished() {
        home_folder.disable_cleanup(true);
    } else if has_dashboard && terminal::is_interactive() {
        say("");
        terminal::wait_for_enter("The dashboard stays open until you press Enter.")?;
    }
    Ok(exit)
}

/// Says whether it is open. The demo does as well without.
fn offer_dashboard(home: &Home) -> bool {
    let link = ap_web::serve_in_background(home);
    match &link {
        // Never wrapped, so that it can be clicked and copied.
        Ok(link) => say(format!("\nWatch it in a browser too:\n{link}\n")),
        Err(cause) => note(format!("The demo goes without its dashboard: {cause}")),
    }
    link.is_ok()
}

/// The usual advice takes the user to be in the project, and the run to have their settings.
fn next_steps(run: &Run, folder: &str, settings: &str) -> Vec<Line> {
    let others = if run.is_finished() {
        vec![
            ("ap report".into(), "what was done, and where to look"),
            ("git log".into(), "one commit for each task"),
            ("sh tally.sh .ap/summary.md".into(), "try what was built"),
            ("ap setup \"GOAL\"".into(), "build your own, here or anywhere"),
        ]
    } else {
        vec![(format!("AP_HOME={settings} ap resume"), "go on")]
    };
    terminal::steps(Some(format!("cd {folder}")), others)
}

fn quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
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
