//! Running a gate, a check, a hook or a `setup` command in a workspace.

use std::env::{join_paths, split_paths};
use std::time::{Duration, Instant};

use ap_core::{Command, CommandResult, Setback, TIMED_OUT, Work};
use ap_guard::printable;
use ap_import::{TestOutput, detect};
use ap_process::{
    Access, Denial, Ending, Environment, Occupant, Policy, PolicyBuilder, Remedy, Scratch, Scrub,
    Spec,
};
use ap_store::{At, log_stem};
use ap_workspaces::Lease;

use super::log::Log;
use super::{Context, Done, Stop, wants};

/// The most that is kept of one line of output.
const LINE_BYTES: usize = 64 << 10;
/// How much of a failed command's output is searched for its cause.
const CAUSE_BYTES: usize = 16 << 10;

/// What a process in a workspace may see and do.
pub(super) struct Room {
    pub(super) scratch: Scratch,
    pub(super) env: Environment,
    /// `None` when confinement is off.
    pub(super) policy: Option<PolicyBuilder>,
}

/// How one command differs from an ordinary gate.
#[derive(Default)]
pub(super) struct Manner<'a> {
    pub(super) is_setup: bool,
    pub(super) hook: Option<&'a ap_git::HookCommand>,
    pub(super) timeout: Option<Duration>,
}

impl Context {
    pub(super) fn room(
        &self,
        lease: &Lease,
        access: Access,
        occupant: Occupant,
        is_setup: bool,
    ) -> Done<Room> {
        let (shared, sandbox) = (&self.shared, &self.shared.config.sandbox);
        self.require_passed_variables()?;
        let scratch = Scratch::new()?;
        let checkout = Some(shared.repo.top().to_owned());
        let scrub = Scrub { keep: sandbox.pass_env.clone(), checkout, setup: is_setup };
        let mut env = shared.env.for_job(&scratch, &scrub)?;
        let home = shared.home_of(occupant)?;
        let policy = sandbox.enabled.then(|| {
            shared
                .keep_private(Policy::builder(&env))
                .workspace(lease.workspace.files(), access)
                .scratch(&scratch)
                .home(home.as_deref())
                .needs_own_tmp(shared.job_homes.needs_own_tmp())
                .writable(&sandbox.writable)
                .readable(&sandbox.readable)
                // An agent's key may be kept in the configuration, for wake-ups to find.
                .unreadable([shared.home.secrets(), shared.home.path().join("config.toml")])
                .setup(is_setup)
        });
        home.iter().try_for_each(|it| it.enter(&mut env, &scratch, lease.workspace.files()))?;
        // After the policy, which would protect this folder like any other on PATH.
        let own_python = lease.workspace.project_dir().join(".venv/bin");
        let folders =
            [own_python].into_iter().chain(env.get("PATH").into_iter().flat_map(split_paths));
        env.extend(join_paths(folders).map(|path| ("PATH", path)));
        // Python judges its cache by whole seconds, and would miss a quick change of files.
        env.set("PYTHONDONTWRITEBYTECODE", "1");
        Ok(Room { scratch, env, policy })
    }

    /// Under cron they are missing, and work that fails for want of them is not at fault.
    fn require_passed_variables(&self) -> Done<()> {
        match self.shared.missing_variables.as_slice() {
            [] => Ok(()),
            names => Err(Stop::needs_user(format!(
                "jobs are to get {} (`sandbox.pass_env`), but this runner lacks it, and ap stores \
                 no secrets; run `ap interact --retry` from a shell that has it",
                names.join(", ")
            ))),
        }
    }

    /// Anything can fail on a full disk, so a failure then says nothing about the work.
    pub(super) fn rule_out_full_disk(&self) -> Done<()> {
        if self.shared.is_short_of_disk() {
            Err(Stop::broken("the disk is nearly full"))
        } else {
            Ok(())
        }
    }

    /// Runs them in turn, up to the first failure that counts.
    pub(super) fn run_until_failure(
        &mut self,
        lease: &Lease,
        commands: &[Command],
    ) -> Done<Vec<CommandResult>> {
        let mut results: Vec<CommandResult> = Vec::new();
        for command in commands {
            if !results.last().is_some_and(CommandResult::blocks) {
                results.push(self.run_command(lease, command, &Manner::default())?);
            }
        }
        Ok(results)
    }

    pub(super) fn run_command(
        &mut self,
        lease: &Lease,
        command: &Command,
        manner: &Manner,
    ) -> Done<CommandResult> {
        self.commands_run += 1;
        let log_name = format!("{}-{}.log", log_stem(&self.job), self.commands_run);
        let shared = self.shared.clone();
        let mut log = Log::create(&shared, &log_name)?;
        log.write(&format!("$ {}", command.line));
        self.shared.show_doing(self.job.id, &command.line);

        let Room { scratch: _scratch, mut env, policy } =
            self.room(lease, Access::Write, Occupant::Commands, manner.is_setup)?;
        let for_hook = manner.hook.map(|_| self.shared.files_for_hooks()).unwrap_or_default();
        let policy = policy.map(|policy| policy.readable(for_hook).build());
        let folder = lease.workspace.project_dir();
        std::fs::create_dir_all(&folder).at(&folder)?;
        // Test runners take this to mean "run once, and ask nothing".
        env.set("CI", "true");
        env.extend(manner.hook.into_iter().flat_map(|hook| hook.env.iter().cloned()));
        let spec = match manner.hook {
            Some(hook) => Spec::new(&hook.program).args(&hook.args).cwd(&hook.folder),
            None => Spec::shell(to_the_end(command)).cwd(&folder),
        };
        let longest = self.shared.config.limits.job_timeout;
        let timeout = manner.timeout.or(self.gate_times.get(&command.line).copied());
        let mut tests = TestOutput::new(&folder);
        let started = Instant::now();
        let mut child = spec
            .env(env)
            .merge_stderr()
            .max_line(LINE_BYTES)
            .confine(policy.clone())
            .total_timeout(timeout.map_or(longest, |timeout| timeout.min(longest)))
            .cancel(&self.cancel)
            .lock(&lease.lock)
            .spawn()?;
        while let Some(line) = child.next_line() {
            log.write(&line.text);
            tests.read(&printable(&line.text));
            if line.cut > 0 {
                log.write(&format!("[{} more bytes of this line were cut]", line.cut));
            }
        }

        let ending = child.wait();
        let mut failure = failure(ending)?;
        let (mut tool_missing, mut refused, mut script_missing) = (false, false, false);
        let (mut output, mut wants) = (String::new(), None);
        if let Some(failure) = &mut failure {
            self.rule_out_full_disk()?;
            output = log.tail(CAUSE_BYTES);
            let code = if let Ending::Exited(code) = ending { Some(code) } else { None };
            let missing = detect::missing_tool(code, &output, &folder);
            tool_missing = missing.is_some();
            let denial = policy.and_then(|policy| policy.explain(&output));
            if denial.as_ref().is_some_and(|it| self.shared.gives_own_tmp_after(it)) {
                log.write("[run again, with a /tmp of its own where the system gives one]");
                log.finish();
                return self.run_command(lease, command, manner);
            }
            // At the start, that is a fault of the command, which the Architect can mend.
            let is_inner = |it: &Denial| it.remedy == Remedy::NoInnerSandbox;
            refused = denial
                .as_ref()
                .is_some_and(|it| !(is_inner(it) && *self.job.work() == Work::Prepare));
            wants = denial.as_ref().and_then(wants::grant_for);
            script_missing = detect::lacks_its_script(&command.line, &output, &folder);
            let hint = denial.map(|denial| denial.to_string()).or(missing);
            failure.extend(hint.map(|hint| format!("; {}", ap_files::text::shortened(&hint, 400))));
            log.write(&format!("[{failure}]"));
        }
        log.finish();
        let mut tests = tests.finish();
        for name in tests.iter_mut().flat_map(|tests| &mut tests.failed) {
            *name = self.shared.clean(name);
        }
        let mut result = CommandResult {
            command: command.line.clone(),
            failure,
            excused: command.excused,
            tool_missing,
            refused,
            wants,
            script_missing,
            tests,
            millis: started.elapsed().as_millis() as u64,
            log: log_name,
            commit_message: None,
        };
        let work = self.job.work();
        if !(result.passed() || refused || matches!(work, Work::TestOldCode { .. })) {
            let is_at_start = *work == Work::Prepare && !manner.is_setup;
            result.wants = self.shared.missed_file(&result, &output, &folder, is_at_start);
        }
        result.wants.take_if(|grant| self.shared.clean(&grant.path) != grant.path);
        Ok(result)
    }
}

/// Cargo stops at the first test program that fails, where an old failure would hide all the rest.
fn to_the_end(Command { line, excused }: &Command) -> String {
    match line.strip_prefix("cargo test") {
        Some(rest) if *excused && !rest.contains("--no-fail-fast") => {
            format!("cargo test --no-fail-fast{rest}")
        }
        _ => line.clone(),
    }
}

fn failure(ending: Ending) -> Done<Option<String>> {
    match ending {
        Ending::Exited(0) => Ok(None),
        Ending::Exited(code) => Ok(Some(format!("exit {code}"))),
        Ending::Signalled(signal) => Ok(Some(format!("killed by signal {signal}"))),
        Ending::IdleTimeout | Ending::TotalTimeout => Ok(Some(TIMED_OUT.into())),
        Ending::Cancelled | Ending::Dismissed => Err(Stop(Setback::Interrupted)),
        Ending::SupervisorLost => Err(Stop::broken("a command's supervisor was killed")),
    }
}

pub(super) fn required(line: impl Into<String>) -> Command {
    Command { line: line.into(), excused: false }
}
