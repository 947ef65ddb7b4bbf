//! Kind `codex`: `codex exec`, on the user's own login and provider.

pub(super) mod mcp;
mod stream;

use std::collections::BTreeMap;
use std::path::PathBuf;

use ap_core::Setback;
use serde::Deserialize;
use serde_json::Value;

pub(super) use self::stream::Stream;
use self::stream::Tariff;
use super::catalog::OPENAI;
use super::driver::{Launch, cannot_prepare};
use super::login::{LentLogin, make_private, mirror_home};
use super::profile::{Account, Profile, read_settings};
use super::{AgentJob, Billing, Resolved, Unavailable};

pub(super) const LOG_IN: &str = "run `codex login`, or correct the key that Codex is given";

pub(super) const OWN: &[&str] = &["CODEX_HOME", BASE_URL, "OPENAI_ORG*", "OPENAI_PROJECT*"];
const CONFIG: &str = "config.toml";
const BASE_URL: &str = "OPENAI_BASE_URL";
/// `codex exec` reads only the first.
const KEYS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];

const UNATTENDED: &str = "exec --json --ephemeral --ignore-rules --skip-git-repo-check";
/// Features go by `-c`, since `--disable` fails on a name that an older version does not know.
const OVERRIDES: &[&str] = &[
    "approval_policy=\"never\"",
    "agents.enabled=false",
    "web_search=\"disabled\"",
    "notify=[]",
    "check_for_update_on_startup=false",
    // Sending them holds up its exit.
    "analytics.enabled=false",
    // Hides the API key from commands.
    "shell_environment_policy.ignore_default_excludes=false",
    // A login shell's profile would replace PATH.
    "allow_login_shell=false",
    "sandbox_workspace_write.network_access=true",
    "features.unbounded_connection_retries=false",
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
];

/// Linux refuses an argument of more than 128 KiB.
const LONGEST_INSTRUCTIONS: usize = 32 << 10;

/// The parts of the user's `config.toml` that matter here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: Option<String>,
    model_provider: Option<String>,
    openai_base_url: Option<String>,
    model_providers: BTreeMap<String, Provider>,
    mcp_servers: BTreeMap<String, toml::Value>,
    cli_auth_credentials_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Provider {
    base_url: Option<String>,
    env_key: Option<String>,
    env_http_headers: BTreeMap<String, String>,
}

impl Settings {
    fn read(profile: &Profile) -> Result<Self, Unavailable> {
        read_settings(&home(profile).join(CONFIG), |text| toml::from_str(text))
    }

    /// The name of the provider, if it is not OpenAI.
    fn other_provider(&self) -> Option<&str> {
        self.model_provider.as_deref().filter(|name| *name != "openai")
    }

    fn provider(&self) -> Option<&Provider> {
        self.model_providers.get(self.other_provider()?)
    }
}

fn home(profile: &Profile) -> PathBuf {
    profile.folder("CODEX_HOME", ".codex")
}

pub(super) fn login_files(profile: &Profile) -> Vec<PathBuf> {
    vec![home(profile).join("auth.json")]
}

pub(super) fn probe(profile: &Profile) -> Result<Account, Unavailable> {
    let settings = Settings::read(profile)?;
    if let Some(name) = settings.other_provider() {
        let provider = settings.provider();
        let url = provider.and_then(|provider| provider.base_url.as_deref());
        let key_variable = provider.and_then(|provider| provider.env_key.clone());
        return Ok(Account { billing: Billing::gateway(url.unwrap_or(name)), key_variable });
    }
    let login: Value =
        read_settings(&home(profile).join("auth.json"), |text| serde_json::from_str(text))?;
    let gateway = settings.openai_base_url.as_deref().or(profile.variable(BASE_URL));
    let per_token = |place: &str| gateway.map_or_else(|| Billing::key_in(place), Billing::gateway);
    let keyed = |key: &str| Account { billing: per_token(key), key_variable: Some(key.into()) };
    let key = profile.key_variable(&KEYS);
    let in_keyring = settings.cli_auth_credentials_store.is_some_and(|store| store != "file");
    if profile.prefers_key(&KEYS) {
        Ok(keyed(key.unwrap_or(KEYS[1])))
    } else if login["tokens"].is_object() && login["auth_mode"] != "apikey" {
        Ok(Billing::Subscription { plan: "ChatGPT".into() }.into())
    } else if login["OPENAI_API_KEY"].is_string() {
        Ok(per_token("Codex's own login").into())
    } else if in_keyring || profile.definition.command.len() > 1 {
        // The keyring may hold a subscription, and the arguments may name another provider.
        Ok(Billing::Unknown.into())
    } else {
        key.map(keyed).ok_or_else(|| Unavailable::new("Codex is not logged in", LOG_IN))
    }
}

pub(super) fn launch(
    profile: &Profile,
    agent: &Resolved,
    job: &mut AgentJob,
) -> Result<Launch, Setback> {
    let settings = Settings::read(profile)?;
    let asked_for = profile.key_variable(&KEYS).filter(|_| profile.prefers_key(&KEYS));
    let key = asked_for.or(agent.key_variable.as_deref());
    // Another provider's key goes by its own name.
    let key = key.filter(|_| settings.other_provider().is_none());
    let chosen = profile.model(job);
    // Left to itself, Codex takes its strongest model, whichever the provider.
    let default = (profile.definition.command.len() <= 1).then_some(OPENAI.strong);
    let model = chosen.or(settings.model.as_deref()).or(default).map(Into::into);
    let stream = Stream::new(Tariff { model, prices: profile.definition.prices });
    let fits = job.instructions.len() <= LONGEST_INSTRUCTIONS;
    let mut launch = Launch::new(stream, if fits { job.prompt.into() } else { job.whole_prompt() });
    launch.args(UNATTENDED.split_whitespace());
    // A key from the shell goes to the server that the shell names.
    let server = key.and(profile.variable(BASE_URL)).filter(|_| settings.openai_base_url.is_none());
    let texts = [
        ("developer_instructions", fits.then_some(job.instructions)),
        ("model_reasoning_effort", profile.definition.effort.as_deref()),
        ("model", chosen),
        ("openai_base_url", server),
    ];
    configure(&mut launch, &texts);
    if job.mcp_servers.is_empty() {
        for server in settings.mcp_servers.keys() {
            launch.option("-c", format!("mcp_servers.{server}.enabled=false"));
        }
    }
    if let Some(schema) = job.schema {
        launch.option_file("--output-schema", &schema.to_string(), job)?;
    }
    launch.option("--sandbox", sandbox(job));
    launch.args(["-"]);
    pass_keys(profile, &settings, key, job);
    if job.policy.is_some() || !job.mcp_servers.is_empty() {
        lend_home(&mut launch, profile, job).map_err(cannot_prepare)?;
    }
    Ok(launch)
}

fn configure(launch: &mut Launch, texts: &[(&str, Option<&str>)]) {
    OVERRIDES.iter().for_each(|setting| launch.option("-c", setting));
    for (name, text) in texts.iter().filter_map(|(name, text)| Some((name, (*text)?))) {
        launch.option("-c", format!("{name}={}", toml::Value::from(text)));
    }
}

/// Codex's own sandbox fails without a word inside ours, so exactly one of the two is on.
fn sandbox(job: &AgentJob) -> &'static str {
    match (job.policy.is_some(), job.role.may_write()) {
        (true, _) => "danger-full-access",
        (false, true) => "workspace-write",
        (false, false) => "read-only",
    }
}

fn pass_keys(profile: &Profile, settings: &Settings, key: Option<&str>, job: &mut AgentJob) {
    job.env.extend(profile.matching(OWN));
    if let Some(provider) = settings.provider() {
        let names = provider.env_key.iter().chain(provider.env_http_headers.values());
        job.env.extend(profile.matching(&Vec::from_iter(names.map(String::as_str))));
    }
    job.env.remove(KEYS[0]);
    job.env.extend(key.and_then(|key| profile.variable(key)).map(|key| (KEYS[0], key)));
}

/// Codex cannot start without writing to its home, where its settings and skills are.
fn lend_home(launch: &mut Launch, profile: &Profile, job: &mut AgentJob) -> std::io::Result<()> {
    let (real, stand_in) = (home(profile), job.scratch.path().join("codex"));
    let names = std::fs::read_dir(&real).into_iter().flatten().flatten();
    let names: Vec<_> = names.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let settings = names.iter().filter(|name| name.ends_with(CONFIG) || *name == "AGENTS.md");
    let settings = Vec::from_iter(settings.map(String::as_str));
    let login = LentLogin::lend(&real.join("auth.json"), &profile.logins)?;
    mirror_home(&real, &stand_in, &settings, login.as_ref())?;
    launch.lend(login);
    if !job.mcp_servers.is_empty() {
        mcp::pass_on(&stand_in, job)?;
    }
    job.env.set("CODEX_HOME", stand_in);
    // It refuses to put its helper programs into a home that lies inside TMPDIR.
    let temporary = job.scratch.path().join("tmp");
    job.env.set("TMPDIR", &temporary);
    make_private(&temporary)
}
