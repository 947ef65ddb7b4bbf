//! Kind `claude`: Claude Code in print mode, on the user's own login.

mod account;
mod login;
pub(super) mod mcp;
mod stream;

use std::path::{Path, PathBuf};

use ap_core::Setback;
use ap_files::text::quoted;

pub(super) use self::account::probe;
use self::account::{Connection, config_folder};
use self::login::StoredLogin;
pub(super) use self::stream::Stream;
use super::catalog::CLAUDE_CODE;
use super::driver::{Launch, cannot_prepare};
use super::profile::Profile;
use super::{AgentJob, Billing};

pub(super) const LOG_IN: &str =
    "run `claude auth login`, or correct the key that Claude Code is given";

const LOGIN_FOLDER: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";

/// The variables that say where Claude Code finds its model and its login.
pub(super) const OWN: &[&str] = &[
    "ANTHROPIC_*",
    "CLAUDE_CONFIG_DIR",
    LOGIN_FOLDER,
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_CLIENT_*",
];

const UNATTENDED: &str = "-p --output-format stream-json --verbose --no-session-persistence \
    --strict-mcp-config --disable-slash-commands --permission-prompts none";
const READING: &str = "--restricted --tools Read,Grep,Glob --permission-mode dontAsk";
/// `bypassPermissions` would be refused for root.
const WRITING: &str = "--tools Bash,Read,Edit,Write --permission-mode acceptEdits";

pub(super) fn launch(
    profile: &Profile,
    program: &Path,
    billing: &Billing,
    job: &mut AgentJob,
) -> Result<Launch, Setback> {
    let connection = Connection::of(profile)?;
    let mut launch = Launch::new(Stream::new(job.allow_overage), prompt(job.prompt));
    launch.args(UNATTENDED.split_whitespace());
    launch.option("--setting-sources", "");
    let with_key = !billing.is_subscription() || profile.definition.use_api_key;
    if let Some(settings) = connection.apply(&mut job.env, with_key) {
        launch.option_file("--settings", &settings.to_string(), job)?;
    }
    mcp::pass_on(&mut launch, job)?;
    permit(&mut launch, job);
    let model = profile.model(job).or(connection.model()).unwrap_or(CLAUDE_CODE.strong);
    launch.option("--model", model);
    if let Some(effort) = &profile.definition.effort {
        launch.option("--effort", effort);
        job.env.remove("CLAUDE_CODE_EFFORT_LEVEL");
    }
    if let Some(budget) = job.budget_usd {
        // The flag refuses 0.
        launch.option("--max-budget-usd", format!("{:.4}", budget.max(0.0001)));
        // Only these tell how long each reply was, which the run's shared budget has to know.
        launch.args(["--include-partial-messages"]);
    }
    if let Some(schema) = job.schema {
        launch.option("--json-schema", schema.to_string());
    }
    launch.option_file("--append-system-prompt-file", job.instructions, job)?;
    keep_to_one_turn(job);
    keep_path(job)?;
    // On macOS it ignores TMPDIR.
    job.env.set("CLAUDE_CODE_TMPDIR", job.scratch.path());
    if job.policy.is_some() && cfg!(target_os = "macos") {
        share_locks(&mut launch, profile);
    } else if job.policy.is_some() && uses_stored_login(billing, job) {
        launch.login = stored_login(profile, program, &connection).map(|it| Box::new(it) as _);
    }
    Ok(launch)
}

/// Claude Code takes a prompt that starts with a slash for one of its own commands.
fn prompt(text: &str) -> String {
    if text.trim_start().starts_with('/') { format!("Your job:\n\n{text}") } else { text.into() }
}

fn permit(launch: &mut Launch, job: &AgentJob) {
    if !job.role.may_write() {
        return launch.args(READING.split_whitespace());
    }
    launch.args(WRITING.split_whitespace());
    // Under confinement the kernel decides, so that `sandbox.writable` holds for every tool.
    let allowed = if job.policy.is_some() { "Bash,Read,Edit,Write" } else { "Bash,Read" };
    let servers = job.servers_for_tools().into_keys().map(|name| format!(",mcp__{name}"));
    launch.option("--allowedTools", allowed.to_owned() + &String::from_iter(servers));
}

/// No second turn from a background task, no `@path` inlined, and waiting is left to the run.
fn keep_to_one_turn(job: &mut AgentJob) {
    job.env.set("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    job.env.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    job.env.remove("CLAUDE_CODE_RETRY_WATCHDOG");
    if job.env.get("CLAUDE_CODE_MAX_RETRIES").is_none() {
        job.env.set("CLAUDE_CODE_MAX_RETRIES", "3");
    }
}

/// A confined Claude Code cannot save its snapshot of the shell, and then starts a login shell for
/// each command, whose profile replaces PATH. It runs this file after that profile.
fn keep_path(job: &mut AgentJob) -> Result<(), Setback> {
    const FILE: &str = "CLAUDE_ENV_FILE";
    let quoted_value = |name| Some(quoted(&job.env.get(name)?.to_string_lossy()));
    let users_own = quoted_value(FILE).map(|file| format!("[ ! -r {file} ] || . {file}\n"));
    let path = quoted_value("PATH").map(|path| format!("export PATH={path}\n"));
    let file = job.scratch.path().join("environment.sh");
    std::fs::write(&file, String::from_iter(users_own.into_iter().chain(path)))
        .map_err(cannot_prepare)?;
    job.env.set(FILE, file);
    Ok(())
}

fn login_folder(profile: &Profile) -> PathBuf {
    profile.variable(LOGIN_FOLDER).map_or_else(|| config_folder(profile), Into::into)
}

fn state_file(profile: &Profile) -> PathBuf {
    profile.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

/// Its settings count too, since they may hold an API key.
pub(super) fn login_files(profile: &Profile) -> Vec<PathBuf> {
    vec![
        login_folder(profile).join(login::FILE),
        config_folder(profile).join("settings.json"),
        state_file(profile),
    ]
}

fn uses_stored_login(billing: &Billing, job: &AgentJob) -> bool {
    !billing.is_per_token() && job.env.get(account::SUBSCRIPTION_TOKEN).is_none()
}

fn stored_login(profile: &Profile, program: &Path, connection: &Connection) -> Option<StoredLogin> {
    let mut env = profile.env.clone();
    connection.apply(&mut env, false);
    let args = profile.definition.command.iter().skip(1).map(PathBuf::from);
    let command = [program.to_owned()].into_iter().chain(args).collect();
    StoredLogin::open(login_folder(profile), command, env)
}

/// On macOS a policy can name files that do not exist yet, so a job takes Claude Code's real locks
/// and refreshes the login in the keychain by itself.
fn share_locks(launch: &mut Launch, profile: &Profile) {
    let folder = login_folder(profile);
    let locks = [login::REFRESH_LOCK, ".storage-write.lock"].map(|lock| folder.join(lock));
    launch.writable.extend(locks);
    launch.writable.push(folder.with_added_extension("lock"));
}
