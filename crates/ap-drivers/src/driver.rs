//! Runs an agent's program under supervision and feeds its output to its protocol.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use ap_core::{Setback, Usage};
use ap_process::{Captured, Child, Denial, Excerpt, Policy, Spec, Stdin, Stream};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::login::{LentLogin, Login, tended_during};
use super::protocol::{AgentExit, MEND_IT, Protocol, Step, conclude};
use super::{AgentJob, AgentResult, Progress, acp, claude, codex};

/// How long an agent may linger after its result.
const GRACE: Duration = Duration::from_secs(2);
const KEPT_STDERR_BYTES: usize = 800;

/// What one kind of agent needs beyond the job itself.
pub(super) struct Launch {
    protocol: Box<dyn Protocol>,
    args: Vec<OsString>,
    input: String,
    /// Standard input stays open after `input`.
    pub converses: bool,
    pub writable: Vec<PathBuf>,
    pub login: Option<Box<dyn Login>>,
}

impl Launch {
    pub fn new(protocol: impl Protocol + 'static, input: String) -> Self {
        let protocol = Box::new(protocol);
        Self { protocol, args: vec![], input, converses: false, writable: vec![], login: None }
    }

    fn policy_for(&self, job: &AgentJob) -> Option<Policy> {
        job.policy.clone().map(|policy| policy.writable(&self.writable).build())
    }

    pub fn args<'a>(&mut self, args: impl IntoIterator<Item = &'a str>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    pub fn option(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.args.extend([name.into(), value.as_ref().into()]);
    }

    pub fn lend(&mut self, login: Option<LentLogin>) {
        if let Some(login) = login {
            self.writable.push(login.writable.clone());
            self.login = Some(Box::new(login));
        }
    }

    /// For a value that is too long or too private for a command line.
    pub fn option_file(
        &mut self,
        name: &str,
        content: &str,
        job: &AgentJob,
    ) -> Result<(), Setback> {
        let path = job.scratch.path().join(name.trim_start_matches('-'));
        std::fs::write(&path, content).map_err(cannot_prepare)?;
        self.option(name, path);
        Ok(())
    }
}

pub(super) fn cannot_prepare(error: io::Error) -> Setback {
    Setback::Broken { cause: format!("cannot prepare the agent's files: {error}") }
}

pub(super) fn run(
    command: Spec,
    mut launch: Launch,
    job: AgentJob,
    report: &mut dyn FnMut(Progress),
) -> Result<AgentResult, Setback> {
    let login = launch.login.take();
    let outcome = tended_during(login.as_deref(), || converse(command, launch, job, report));
    let Some(login) = login else { return outcome };
    if let Err(error) = login.tend() {
        report(Progress::Transcript(format!("[the login could not be kept up to date: {error}]")));
    }
    let mut outcome = outcome?;
    if outcome.result.as_ref().is_err_and(is_refused_login) && login.recover() {
        let cause = "the login was renewed while the agent was using it".into();
        outcome.result = Err(Setback::Crashed { cause });
    }
    Ok(outcome)
}

/// Runs `command` with the rights of the launch, and without its arguments and its input.
pub(super) fn ask(command: Spec, launch: &Launch, job: AgentJob) -> Result<Captured, Setback> {
    let command = command.confine(launch.policy_for(&job)).cwd(job.folder).env(job.env);
    command.total_timeout(job.total_timeout).capture(64 << 10).map_err(setback_of_start)
}

fn is_refused_login(setback: &Setback) -> bool {
    let logins = [claude::LOG_IN, codex::LOG_IN, acp::LOG_IN];
    matches!(setback, Setback::NoAccess { remedy, .. } if logins.contains(&&**remedy))
}

fn converse(
    command: Spec,
    mut launch: Launch,
    job: AgentJob,
    report: &mut dyn FnMut(Progress),
) -> Result<AgentResult, Setback> {
    let policy = launch.policy_for(&job);
    let command = command.confine(policy.clone());
    let mut child = start(command, &mut launch, &job).map_err(setback_of_start)?;
    let mut display = Display::new(&job, policy, report);
    let mut stderr = Excerpt::new(KEPT_STDERR_BYTES);
    let (mut reported, mut is_over_budget) = (Usage::default(), false);
    while let Some(line) = child.next_line() {
        if line.stream == Stream::Stderr {
            stderr.push(&format!("{}\n", line.text));
            display.show(Progress::Transcript(line.text));
            continue;
        }
        let steps = launch.protocol.read(&line.text);
        let usage = launch.protocol.spend().usage;
        if usage != reported {
            reported = usage.clone();
            display.show(Progress::Spent(usage));
        }
        for step in steps {
            match step {
                Step::Show(progress) => display.show(progress),
                Step::Send(line) => child.input().iter().for_each(|input| input.send_line(&line)),
                Step::AskToGoOn if !is_over_budget && (job.may_go_on)() => {}
                Step::AskToGoOn => {
                    is_over_budget = true;
                    dismiss(&mut child, Duration::ZERO);
                    break;
                }
                Step::Finish => dismiss(&mut child, GRACE),
                Step::Stop => dismiss(&mut child, Duration::ZERO),
            }
        }
    }
    let ending = describe(child.wait(), &job);
    let ending = if is_over_budget { AgentExit::Cancelled } else { ending };
    let mut outcome =
        conclude(launch.protocol.as_ref(), &ending, &stderr.to_string(), &local_time(&job));
    let unexplained = match &mut outcome.result {
        Err(Setback::Failed { cause }) => Some(cause),
        Err(Setback::NoAccess { cause, remedy }) if remedy == MEND_IT => Some(cause),
        _ => None,
    };
    if let (Some(cause), Some(denial)) = (unexplained, display.last_denial) {
        *cause += &format!("\n{denial}");
    }
    Ok(outcome)
}

/// As the agent sees it, since Codex states a limit's end without a zone.
fn local_time(job: &AgentJob) -> ZonedDateTime {
    let zone = job.env.get("TZ").and_then(|name| TimeZone::get(name.to_str()?).ok());
    Timestamp::now().to_zoned_datetime(zone.unwrap_or_else(TimeZone::system))
}

fn start(command: Spec, launch: &mut Launch, job: &AgentJob) -> Result<Child, ap_process::Error> {
    let mut spec = command
        .args(&launch.args)
        .cwd(job.folder)
        .env(job.env.clone())
        .stdin(Stdin::Open)
        .idle_timeout(job.idle_timeout)
        .total_timeout(job.total_timeout)
        .cancel(job.cancel);
    if let Some(lock) = job.lock {
        spec = spec.lock(lock);
    }
    let child = spec.spawn()?;
    if let Some(input) = child.input() {
        input.send(std::mem::take(&mut launch.input));
        if !launch.converses {
            input.close();
        }
    }
    Ok(child)
}

fn dismiss(child: &mut Child, grace: Duration) {
    child.input().iter().for_each(ap_process::Input::close);
    child.end_after(grace);
}

fn setback_of_start(error: ap_process::Error) -> Setback {
    use ap_process::Error::{CannotRun, ProgramNotFound, SupervisorLost};
    let cause = error.to_string();
    match error {
        ProgramNotFound { .. } | CannotRun { .. } => Setback::NoAccess {
            cause,
            remedy: "install the agent again, or correct its `command` in the configuration".into(),
        },
        SupervisorLost => Setback::Crashed { cause },
        _ => Setback::Broken { cause },
    }
}

fn describe(ending: ap_process::Ending, job: &AgentJob) -> AgentExit {
    use ap_process::Ending as Process;
    let reached = |limit: Duration, setting: &str| {
        let limit = SignedDuration::try_from(limit).unwrap_or(SignedDuration::MAX);
        format!("the agent {ending} (`limits.{setting}` is {limit:#})")
    };
    match ending {
        Process::Exited(code) => AgentExit::Exited(code),
        Process::Signalled(_) | Process::SupervisorLost => {
            AgentExit::Killed(format!("the agent {ending}"))
        }
        Process::IdleTimeout => AgentExit::Silent(reached(job.idle_timeout, "idle_timeout")),
        Process::TotalTimeout => AgentExit::Overran(reached(job.total_timeout, "job_timeout")),
        Process::Cancelled => AgentExit::Cancelled,
        Process::Dismissed => AgentExit::Dismissed,
    }
}

/// Passes progress on, with short paths and advice on what confinement refused.
struct Display<'a> {
    report: &'a mut dyn FnMut(Progress),
    folder: String,
    /// `None` for a reading role too, which is meant to be refused.
    policy: Option<Policy>,
    last_denial: Option<Denial>,
}

impl<'a> Display<'a> {
    fn new(job: &AgentJob, policy: Option<Policy>, report: &'a mut dyn FnMut(Progress)) -> Self {
        let policy = policy.filter(|_| job.role.may_write());
        Self { report, folder: format!("{}/", job.folder.display()), policy, last_denial: None }
    }

    fn show(&mut self, progress: Progress) {
        let progress = match progress {
            Progress::Activity(text) => Progress::Activity(text.replace(&self.folder, "")),
            Progress::Transcript(text) => Progress::Transcript(self.with_advice(text)),
            other @ (Progress::Todos(_) | Progress::Spent(_)) => other,
        };
        (self.report)(progress);
    }

    fn with_advice(&mut self, text: String) -> String {
        match self.policy.as_ref().and_then(|policy| policy.explain(&text)) {
            Some(denial) if self.last_denial.as_ref() != Some(&denial) => {
                format!("{text}\n[{}]", self.last_denial.insert(denial))
            }
            _ => text,
        }
    }
}
