//! Which login Claude Code uses, and the part of the user's settings that says how to reach a model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ap_process::{Environment, looks_secret, matches_any};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{LOG_IN, OWN};
use crate::profile::{Account, Profile, host_of, read_settings};
use crate::protocol::Fields;
use crate::{Billing, Unavailable};

const API_KEY: &str = "ANTHROPIC_API_KEY";
const GATEWAY_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
pub(super) const SUBSCRIPTION_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
pub(super) const KEYS: [&str; 3] = [API_KEY, GATEWAY_TOKEN, SUBSCRIPTION_TOKEN];
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// A switch, the cloud's name, and the variables of its login.
const CLOUDS: [(&str, &str, &[&str]); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock", &["AWS_*"]),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI", &["GOOGLE_*", "CLOUD_ML_*", "VERTEX_*"]),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry", &["AZURE_*"]),
];

/// Jobs load no settings file, because hooks would come with it. These parts are handed over.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    env: BTreeMap<String, Value>,
    api_key_helper: Option<String>,
    aws_auth_refresh: Option<String>,
    aws_credential_export: Option<String>,
    gcp_auth_refresh: Option<String>,
    model: Option<String>,
}

/// The user's shell, their Claude settings and the definition, each overriding the one before.
pub(super) struct Connection<'a> {
    profile: &'a Profile,
    settings: Settings,
    variables: BTreeMap<String, String>,
}

pub(super) fn config_folder(profile: &Profile) -> PathBuf {
    profile.folder("CLAUDE_CONFIG_DIR", ".claude")
}

impl<'a> Connection<'a> {
    pub fn of(profile: &'a Profile) -> Result<Self, Unavailable> {
        let path = config_folder(profile).join("settings.json");
        let settings: Settings = read_settings(&path, |text| serde_json::from_str(text))?;
        let mut this = Self { profile, settings, variables: BTreeMap::new() };
        this.gather(OWN);
        if let Some((_, _, login)) = this.cloud() {
            this.gather(login);
        }
        let key = profile.definition.api_key_env.as_ref().and_then(|name| profile.variable(name));
        this.variables.extend(key.map(|key| (API_KEY.into(), key.into())));
        this.variables.retain(|_, value| !value.is_empty());
        Ok(this)
    }

    fn gather(&mut self, own: &[&str]) {
        const THE_JOBS_OWN: &[&str] =
            &["PATH", "HOME", "TMPDIR", "TMP", "TEMP", "TMPPREFIX", "PORT"];
        let shell = self.profile.matching(own).map(|(name, value)| (name.into(), value.into()));
        let set = self.settings.env.iter().filter(|(name, _)| {
            matches_any(name, own)
                || !(looks_secret(name)
                    || matches_any(name, THE_JOBS_OWN)
                    || matches_any(name, OWN))
        });
        let set = set.map(|(name, value)| {
            (name.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into))
        });
        self.variables.extend(shell.chain(set).chain(self.profile.definition.env.clone()));
    }

    fn cloud(&self) -> Option<(&'static str, &'static str, &'static [&'static str])> {
        let is_on = |switch| self.variables.get(switch).is_some_and(|on| on == "1" || on == "true");
        CLOUDS.into_iter().find(|(switch, ..)| is_on(*switch))
    }

    fn gateway(&self) -> Option<&str> {
        let url = self.variables.get("ANTHROPIC_BASE_URL")?;
        (host_of(url) != "api.anthropic.com").then_some(url)
    }

    /// The model that the user has chosen for Claude Code.
    pub fn model(&self) -> Option<&str> {
        self.variables.get("ANTHROPIC_MODEL").or(self.settings.model.as_ref()).map(String::as_str)
    }

    /// Whether a key comes before a subscription. It does when it was set up for a gateway: that
    /// gateway would refuse the subscription's token, and a remote one should never see it.
    fn key_comes_first(&self) -> bool {
        let in_settings =
            self.settings.api_key_helper.is_some() || self.settings.env.contains_key(API_KEY);
        let is_remote = |url| {
            let host = host_of(url);
            !["localhost:", "127.0.0.1:", "[::1]:"].iter().any(|local| host.starts_with(local))
        };
        self.profile.prefers_key(&[API_KEY])
            || self.variables.contains_key(GATEWAY_TOKEN)
            || self.gateway().is_some_and(|url| in_settings || is_remote(url))
    }

    /// The account of a key, if there is one.
    fn keyed(&self) -> Option<Account> {
        let variable =
            [GATEWAY_TOKEN, API_KEY].into_iter().find(|name| self.variables.contains_key(*name));
        let variable = self.profile.definition.api_key_env.as_deref().or(variable);
        let place = variable.or(self.settings.api_key_helper.as_ref().map(|_| "`apiKeyHelper`"))?;
        Some(Account {
            billing: self.gateway().map_or_else(|| Billing::key_in(place), Billing::gateway),
            key_variable: variable.and_then(|name| self.unless_in_settings(name)),
        })
    }

    fn unless_in_settings(&self, name: &str) -> Option<String> {
        (!self.settings.env.contains_key(name)).then(|| name.into())
    }

    /// Puts the connection into `env`, and returns the settings to pass along, if any.
    pub fn apply(&self, env: &mut Environment, with_key: bool) -> Option<Value> {
        env.extend(&self.variables);
        if !with_key {
            env.remove(API_KEY);
            env.remove(GATEWAY_TOKEN);
        }
        let settings = &self.settings;
        let commands = [
            ("apiKeyHelper", settings.api_key_helper.as_ref().filter(|_| with_key)),
            ("awsAuthRefresh", settings.aws_auth_refresh.as_ref()),
            ("awsCredentialExport", settings.aws_credential_export.as_ref()),
            ("gcpAuthRefresh", settings.gcp_auth_refresh.as_ref()),
        ];
        let set: Map<_, _> = commands
            .iter()
            .filter_map(|(key, line)| Some((key.to_string(), json!((*line)?))))
            .collect();
        (!set.is_empty()).then_some(set.into())
    }

    /// What `claude auth status` says when it is shown no key. `Null` if it is not understood.
    fn status(&self, program: &Path) -> Result<Value, Unavailable> {
        let mut env = self.profile.env.clone();
        self.apply(&mut env, false);
        let asked = self.profile.command(program).args(["--setting-sources", "", "auth", "status"]);
        let answer = asked.cwd("/").env(env).total_timeout(PROBE_TIMEOUT).capture(64 << 10);
        let answer =
            answer.map_err(|error| Unavailable::new(error.to_string(), "install it again"))?;
        Ok(serde_json::from_str(&answer.stdout).unwrap_or_default())
    }
}

pub(crate) fn probe(profile: &Profile, program: &Path) -> Result<Account, Unavailable> {
    let connection = Connection::of(profile)?;
    if let Some((_, cloud, _)) = connection.cloud() {
        return Ok(Billing::Gateway { through: cloud.into() }.into());
    }
    match connection.keyed() {
        Some(account) if connection.key_comes_first() => return Ok(account),
        None if profile.definition.use_api_key => {
            let key_variable = Some(API_KEY.into());
            return Ok(Account { billing: Billing::key_in(API_KEY), key_variable });
        }
        _ => {}
    }
    let status = connection.status(program)?;
    let plan = format!("Claude {}", status.text("subscriptionType"));
    let subscription = Billing::Subscription { plan: plan.trim_end().into() };
    match (status.text("authMethod"), connection.keyed()) {
        ("claude.ai", _) => Ok(subscription.into()),
        ("oauth_token", _) if connection.variables.contains_key(SUBSCRIPTION_TOKEN) => {
            let key_variable = connection.unless_in_settings(SUBSCRIPTION_TOKEN);
            Ok(Account { billing: subscription, key_variable })
        }
        (_, Some(account)) => Ok(account),
        ("none", None) => Err(Unavailable::new("Claude Code is not logged in", LOG_IN)),
        ("", None) => Ok(Billing::Unknown.into()),
        (_, None) => Ok(Billing::key_in("Claude Code's own login").into()),
    }
}
