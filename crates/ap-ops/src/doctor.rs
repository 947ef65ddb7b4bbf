//! Checks of everything that a night's run depends on. None changes a setting or asks a model.

use std::collections::BTreeSet;
use std::time::Duration;

use ap_core::{Pause, Role};
use ap_drivers::{Resolved, Roster};
use ap_git::{Git, Repository};
use ap_process::{Environment, free_space};
use ap_store::config::{self, Config};
use ap_store::{Home, ListedProject, Project};
use jiff::Timestamp;
use serde::Serialize;

use crate::Size;
use crate::notify::Channel;
use crate::waking::{self, WakeUp};

/// Three wake-ups in a row have been missed.
const OVERDUE: Duration = Duration::from_mins(16);

#[derive(Debug, Serialize)]
pub struct Finding {
    pub topic: &'static str,
    pub level: Level,
    /// Unless all is well, it ends with the remedy.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// A run works, but something that the user may count on does not.
    Warning,
    Fault,
}

/// One thing that jobs need, tried as a job would do it.
pub struct Trial {
    pub what: String,
    /// With its remedy, where one is known.
    pub failure: Option<String>,
    /// Whether nearly every run needs it.
    pub is_vital: bool,
}

/// Makes the trials, with the logins of these agents. Only the engine knows how a job is started.
pub type TryJobs<'a> = &'a dyn Fn(&Home, &[Resolved]) -> ap_store::Result<Vec<Trial>>;

struct Doctor<'a> {
    home: &'a Home,
    project: &'a Project,
    env: Environment,
    config: Config,
    /// The agents that a run would use, of those that were found.
    cast: Vec<Resolved>,
    topic: &'static str,
    findings: Vec<Finding>,
}

pub fn examine(home: &Home, project: &Project, try_jobs: TryJobs) -> Vec<Finding> {
    let (env, config) = (Environment::inherited(), Config::default());
    let mut doctor =
        Doctor { home, project, env, config, cast: Vec::new(), topic: "", findings: Vec::new() };
    doctor.about("git").git();
    // Without the user's settings, the rest would describe a setup that they do not have.
    if doctor.about("configuration").configuration() {
        doctor.about("agents").agents();
        if doctor.about("confinement").confinement()
            && Git::new(doctor.env.iter()).version().is_ok()
        {
            doctor.about("jobs").jobs(try_jobs);
        }
        doctor.about("notifications").notifications();
    }
    doctor.about("schedule").schedule();
    doctor.about("disk").disk();
    doctor.about("project").project();
    doctor.findings
}

impl Doctor<'_> {
    fn git(&mut self) {
        let git = Git::new(self.env.iter());
        if !self.check(git.version().map(|version| format!("version {version}"))) {
            return;
        }
        let repo = match Repository::discover(&git, self.project.root()) {
            Ok(repo) => repo,
            Err(error @ ap_git::Error::NotARepository(_)) => {
                return self.note(
                    Level::Warning,
                    format!("{error}. Identity and signing were not checked"),
                );
            }
            Err(error) => return self.note(Level::Fault, error),
        };
        if self.check(
            repo.identity().map(|you| format!("commits are by {} <{}>", you.name, you.email)),
        ) {
            let signing =
                |signs| if signs { "commits are signed" } else { "commits are not signed" };
            self.check(repo.probe_signing().map(signing));
        }
    }

    fn configuration(&mut self) -> bool {
        let loaded = match config::load(self.home.path(), Some(self.project.root())) {
            Ok(loaded) => loaded,
            Err(error) => {
                self.note(Level::Fault, error);
                return false;
            }
        };
        let files = [self.home.path(), &self.project.dir()].map(|it| it.join("config.toml"));
        let read: BTreeSet<_> = files.iter().filter(|file| file.exists()).collect();
        if read.is_empty() {
            self.note(Level::Ok, "no file, so the defaults apply");
        }
        read.iter().for_each(|file| self.note(Level::Ok, file.display()));
        loaded.warnings.iter().for_each(|warning| self.note(Level::Warning, warning));
        self.config = loaded.config;
        true
    }

    /// Only an agent that a run would use can be a fault.
    fn agents(&mut self) {
        let config = self.config.clone();
        let roster = Roster::new(config.agents.clone(), self.env.clone(), self.home.path());
        let roles = &config.roles;
        let mut cast: BTreeSet<String> = [&roles.light, &roles.middle, &roles.fallback]
            .into_iter()
            .flatten()
            .map(|it| it.name.clone())
            .collect();
        let usual = config.agent.clone().map_or_else(|| roster.default_agent(), Ok);
        let playing = |role| roles.playing(role).cloned().map_or_else(|| usual.clone(), Ok);
        match Role::ALL.into_iter().map(playing).collect::<Result<Vec<_>, _>>() {
            Ok(agents) => cast.extend(agents.into_iter().map(|agent| agent.name)),
            Err(none) => self.note(Level::Fault, none),
        }
        let mut names = roster.names();
        names.retain(|name| config.agents.contains_key(*name) || roster.is_present(name));
        names.extend(cast.iter().map(String::as_str));
        // Each may start its program to ask about the login.
        let resolved: Vec<_> = std::thread::scope(|scope| {
            let roster = &roster;
            let probe = |name| scope.spawn(move || (name, roster.resolve(name)));
            let probes: Vec<_> = names.into_iter().map(probe).collect();
            probes.into_iter().flat_map(|probe| probe.join()).collect()
        });
        for (name, agent) in resolved {
            match (agent, cast.contains(name)) {
                (Ok(agent), in_use) => self.agent(&agent, in_use),
                (Err(error), true) => self.note(Level::Fault, format!("{name}: {error}")),
                (Err(error), false) => {
                    self.note(Level::Warning, format!("{name} (not in use): {error}"))
                }
            }
        }
    }

    fn agent(&mut self, agent: &Resolved, in_use: bool) {
        self.cast.extend(in_use.then(|| agent.clone()));
        let Resolved { name, billing, .. } = agent;
        let program = agent.program().map_or("built in".into(), |path| path.display().to_string());
        let usage = if in_use { "" } else { " (not in use)" };
        self.note(Level::Ok, format!("{name}{usage}: {program}, {billing}"));
        let is_stored =
            |key: &str| self.config.agents.get(name).is_some_and(|it| it.env.contains_key(key));
        if let Some(key) = agent.key_variable().filter(|key| in_use && !is_stored(key)) {
            let text = format!(
                "a scheduled wake-up will not have {key}, and will ask you instead of going on; \
                 to avoid that, put it under `env` in `[agents.{name}]`"
            );
            self.note(Level::Warning, text);
        }
    }

    /// Says whether jobs can be started.
    fn confinement(&mut self) -> bool {
        if !self.config.sandbox.enabled {
            let text =
                "off, so agents can change whatever you can; remove `sandbox.enabled = false`";
            self.note(Level::Warning, text);
            return true;
        }
        match self.home.grants(self.project) {
            Err(error) => self.note(Level::Fault, error),
            Ok(grants) => grants.iter().map(ap_view::grant_text).for_each(|grant| {
                let file = self.home.grants_path();
                self.note(Level::Ok, format!("jobs may {grant}, as {} says", file.display()));
            }),
        }
        self.check(ap_process::probe().map(|support| match &support.gaps[..] {
            [] => support.mechanism.to_owned(),
            gaps => format!(
                "{}. A newer system would also stop: {}",
                support.mechanism,
                gaps.join("; ")
            ),
        }))
    }

    fn jobs(&mut self, try_jobs: TryJobs) {
        let trials = match try_jobs(self.home, &self.cast) {
            Ok(trials) => trials,
            Err(error) => return self.note(Level::Fault, error),
        };
        let passed = trials.iter().filter(|trial| trial.failure.is_none());
        let passed: Vec<&str> = passed.map(|trial| trial.what.as_str()).collect();
        if !passed.is_empty() {
            self.note(Level::Ok, format!("these work in a job: {}", passed.join(", ")));
        }
        for Trial { what, failure, is_vital } in trials {
            let level = if is_vital { Level::Fault } else { Level::Warning };
            failure.iter().for_each(|it| self.note(level, format!("{what} fails in a job: {it}")));
        }
    }

    fn notifications(&mut self) {
        let settings = self.config.notify.clone();
        let channels = Channel::all(&settings);
        if channels.is_empty() {
            self.note(Level::Ok, "none; `[notify]` can tell you when a run needs you or ends");
        }
        for channel in channels {
            let has = |program: &str| match program.contains('/') {
                true => self.project.root().join(self.env.expand_home(program)).is_file(),
                false => self.env.find_program(program).is_some(),
            };
            let missing = match channel {
                Channel::Desktop => {
                    (!has("osascript") && !has("notify-send")).then_some("notify-send")
                }
                Channel::Command { program, .. } => (!has(program)).then_some(program),
                Channel::Webhook(_) => None,
            };
            let remedy = |program| {
                format!("{channel} needs `{program}`; install it, or correct the setting")
            };
            self.check(missing.map(remedy).map_or(Ok(channel), Err));
        }
        let log = self.project.notify_log();
        if log.exists() {
            self.note(
                Level::Warning,
                format!("some of this run's were not delivered; see {}", log.display()),
            );
        }
    }

    fn schedule(&mut self) {
        let schedule = waking::schedule(self.home);
        let listing = self.home.overview().unwrap_or_default();
        let is_needed = listing.iter().any(waking::is_needed_by);
        match (schedule.status(), waking::recorded(self.home)) {
            (Err(error), _) => self
                .note(Level::Fault, format!("{error}; mend that, or run `ap tick --all` yourself")),
            (Ok(Some(_)), Some(WakeUp { program, .. })) if !program.exists() => {
                let text = format!(
                    "it runs {}, which is gone; run `ap schedule install`",
                    program.display()
                );
                self.note(Level::Fault, text);
            }
            (Ok(Some(_)), Some(wake_up)) if !wake_up.denied.is_empty() => {
                self.note(Level::Warning, wake_up.denial_text().unwrap_or_default());
            }
            (Ok(Some(scheduler)), Some(wake_up)) if is_overdue(&wake_up, &schedule.log()) => {
                let text = format!(
                    "installed with {scheduler}, but it has not fired lately; unless the machine \
                     has just woken, start that service"
                );
                self.note(Level::Warning, text);
            }
            (Ok(Some(scheduler)), _) => self.note(Level::Ok, format!("installed with {scheduler}")),
            (Ok(None), Some(WakeUp { failure: Some(cause), .. })) => {
                self.note(Level::Warning, format!("{cause}. `ap schedule install` tries again"));
            }
            (Ok(None), _) => match schedule.available() {
                None => self.note(Level::Warning, ap_process::Error::NoScheduler),
                Some(_) if is_needed => {
                    let text = "nothing would wake the unfinished runs; run `ap schedule install`";
                    self.note(Level::Warning, text);
                }
                Some(scheduler) => self
                    .note(Level::Ok, format!("no run needs a wake-up; {scheduler} is available")),
            },
        }
    }

    fn disk(&mut self) {
        let needed = self.config.limits.min_free_disk_mb.saturating_mul(1 << 20);
        for path in [self.project.root(), self.home.path()] {
            let place = path.display();
            self.check(match free_space(path) {
                Ok(free) if free >= needed => Ok(format!("{} free at {place}", Size(free))),
                Ok(free) => Err(format!(
                    "{} free at {place}, and a run pauses below {}; free some (`ap clean --all` \
                     may help), or lower `limits.min_free_disk_mb`",
                    Size(free),
                    Size(needed)
                )),
                Err(error) => {
                    Err(format!("cannot measure {place} ({error}); check its permissions"))
                }
            });
        }
    }

    fn project(&mut self) {
        match self.project.current().state() {
            Err(error) => self.note(Level::Fault, error),
            Ok(None) => self.note(Level::Ok, "no run yet"),
            Ok(Some(state)) => {
                let view = self.project.view(&state.run);
                let standing = view.standing().label();
                match state.run.pause.filter(|_| !state.run.is_finished()) {
                    Some(pause @ Pause::User) => self.note(Level::Ok, ap_view::pause_text(pause)),
                    Some(pause) => self.note(Level::Warning, ap_view::pause_text(pause)),
                    None if state.needs_runner() && !view.runner_is_alive => self.note(
                        Level::Warning,
                        format!("{standing}. The run has no runner; to go on, run `ap resume`."),
                    ),
                    None => self.note(Level::Ok, standing),
                }
            }
        }
        match self.home.overview() {
            Err(error) => self.note(Level::Fault, error),
            Ok(listing) => {
                for ListedProject { project, state } in listing {
                    if let (Err(trouble), false) = (state, project == *self.project) {
                        let (path, forget) = (project.root().display(), project.forget_command());
                        self.note(
                            Level::Warning,
                            format!("{path}: {trouble}; `{forget}` forgets it"),
                        );
                    }
                }
            }
        }
    }

    fn about(&mut self, topic: &'static str) -> &mut Self {
        self.topic = topic;
        self
    }

    /// Says whether it passed.
    fn check(&mut self, result: Result<impl ToString, impl ToString>) -> bool {
        let passed = result.is_ok();
        match result {
            Ok(text) => self.note(Level::Ok, text),
            Err(error) => self.note(Level::Fault, error),
        }
        passed
    }

    fn note(&mut self, level: Level, text: impl ToString) {
        self.findings.push(Finding { topic: self.topic, level, text: text.to_string() });
    }
}

/// Every wake-up rewrites the log.
fn is_overdue(wake_up: &WakeUp, log: &std::path::Path) -> bool {
    let fired = log.metadata().and_then(|log| log.modified()).ok();
    let last = fired.and_then(|time| Timestamp::try_from(time).ok()).max(Some(wake_up.since));
    last.is_some_and(|last| last + OVERDUE < Timestamp::now())
}
