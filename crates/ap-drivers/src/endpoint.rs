//! Which model a built-in agent talks to, and with which key.

use ap_core::AgentRef;
use ap_process::Environment;
use serde::{Deserialize, Serialize};

use super::{Api, Definition, Kind, Roster, Unavailable};

/// The model behind a built-in agent. It has no `Debug`, so that the key is never printed.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    definition: Definition,
    key: Option<String>,
}

impl Endpoint {
    pub(super) fn new(definition: &Definition, model: Option<&str>, key: Option<&str>) -> Self {
        let mut definition = Definition { env: Default::default(), ..definition.clone() };
        definition.model = model.map(Into::into).or(definition.model);
        Self { definition, key: key.map(Into::into) }
    }

    /// For `ap agent` alone: the agent that is `named`, else the `usual` one if it is built in,
    /// else the user's first built-in one, else the first vendor whose key is set.
    pub fn choose(
        roster: &Roster,
        env: &Environment,
        named: Option<&AgentRef>,
        usual: Option<&AgentRef>,
    ) -> Result<(AgentRef, Self), Unavailable> {
        let is_builtin = |agent: &AgentRef| {
            roster.definition(&agent.name).is_ok_and(|found| found.kind == Kind::Builtin)
        };
        let is_vendor =
            |agent: &AgentRef| super::catalog::READY_MADE.contains(&agent.name.as_str());
        let mut offers: Vec<AgentRef> = roster.names().into_iter().map(Into::into).collect();
        // A table that lacks its key is an error, and no reason to send the work to a vendor.
        offers.retain(|it| is_builtin(it) && (!is_vendor(it) || roster.is_present(&it.name)));
        offers.sort_by_key(|agent| (is_vendor(agent), !roster.is_present(&agent.name)));
        let agent = named.or(usual.filter(|agent| is_builtin(agent))).or(offers.first());
        let agent = agent.ok_or_else(|| {
            Unavailable::new(
                "the built-in agent has no model",
                "set ANTHROPIC_API_KEY or OPENAI_API_KEY, or add an `[agents.NAME]` table with \
                 `kind = \"builtin\"` to your config.toml",
            )
        })?;
        let definition = roster.definition(&agent.name)?;
        if definition.kind != Kind::Builtin {
            let cause = format!("agent `{}` is a program of its own", agent.name);
            return Err(Unavailable::new(
                cause,
                "run that directly, or name one of kind `builtin`",
            ));
        }
        let key = roster.resolve(&agent.name)?.key_variable.and_then(|name| {
            definition.env.get(&name).map(String::as_str).or_else(|| env.get(name)?.to_str())
        });
        Ok((agent.clone(), Self::new(&definition, agent.model.as_deref(), key)))
    }
}

impl Roster {
    /// The context window of an agent's model in tokens, where it is configured or can be found out.
    pub fn context_window(&self, agent: &AgentRef) -> Option<u64> {
        /// No model that Claude Code or Codex uses by default has less.
        const VENDORS_LEAST: u64 = 200_000;
        let definition = self.definition(&agent.name).ok()?;
        match definition.kind {
            Kind::Builtin => {
                let (_, endpoint) = Endpoint::choose(self, &self.env, Some(agent), None).ok()?;
                let client = ap_model::Client::new(endpoint.into()).ok()?;
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                runtime.ok()?.block_on(client.window())
            }
            Kind::Claude | Kind::Codex => definition.context_window.or(Some(VENDORS_LEAST)),
            Kind::Acp | Kind::Command => definition.context_window,
        }
    }
}

impl From<Endpoint> for ap_model::Config {
    fn from(Endpoint { definition, key }: Endpoint) -> Self {
        Self {
            base_url: definition.base_url,
            api_key: key.map(|key| key.trim().into()),
            model: definition.model,
            context_window: definition.context_window,
            effort: definition.effort,
            prices: definition.prices,
            ..Self::new(definition.api.unwrap_or(Api::OpenaiChat))
        }
    }
}
