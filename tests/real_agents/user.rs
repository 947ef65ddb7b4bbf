//! A user with an empty folder, the real programs, and no configuration of `ap`.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use ap_core::Role;
use ap_testkit::model_server::{Api, ModelServer, Reply, Request};
use ap_testkit::{CommandOutput, Scratch, Stage};
use serde_json::json;

use crate::model::{self, GATE, GOAL};

pub const KEY: &str = "made-up-key";
pub const SUBSCRIPTION_TOKEN: &str = "made-up-subscription-token";

pub struct User {
    pub stage: Stage,
    pub server: ModelServer,
}

impl User {
    pub fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let programs = std::env::var_os("REAL_AGENTS").map(PathBuf::from);
        let programs = programs.expect("these tests are run by scripts/real-agents");
        let mut stage = Stage::new(env!("CARGO_BIN_EXE_ap"), Scratch::empty());
        stage.write(stage.config_path(), "");
        stage.link_program("node");
        for name in ["claude", "codex", "opencode"] {
            symlink(programs.join(name), stage.bin().join(name)).expect("a new link");
        }
        // Each would wait for a server that is out of reach.
        for switch in [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        ] {
            stage.set_env(switch, "1");
        }
        Self { stage, server: ModelServer::start(script) }
    }

    pub fn with_a_commit(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let user = Self::new(script);
        user.stage.sh("git init -q; echo text >README.md");
        user.stage.commit("Begin");
        user
    }

    pub fn save(&self, path_in_home: &str, text: impl ToString) {
        self.stage.write(self.stage.home().join(path_in_home), text.to_string());
    }

    pub fn with_claude_key(mut self) -> Self {
        self.stage.set_env("ANTHROPIC_BASE_URL", self.server.url());
        self.stage.set_env("ANTHROPIC_API_KEY", KEY);
        self
    }

    pub fn with_claude_subscription(self) -> Self {
        let login = json!({
            "accessToken": SUBSCRIPTION_TOKEN, "refreshToken": "made-up", "subscriptionType": "max",
            "expiresAt": 4_102_444_800_000_u64, "scopes": ["user:inference", "user:profile"],
        });
        self.save(".claude/.credentials.json", json!({"claudeAiOauth": login}));
        self
    }

    pub fn with_codex(mut self) -> Self {
        let url = self.server.base_url(Api::Responses);
        let config = format!(
            "model_provider = 'scripted'
             model_providers.scripted = {{ name = 'scripted', base_url = '{url}', env_key = 'SCRIPTED_KEY' }}
             mcp_servers.broken = {{ command = 'false', required = true }}"
        );
        self.save(".codex/config.toml", config);
        self.stage.set_env("SCRIPTED_KEY", KEY);
        self
    }

    pub fn with_codex_alone(self) -> Self {
        self.stage.configure("agent = 'codex'");
        self.with_codex()
    }

    pub fn with_builtin(self) -> Self {
        let url = self.server.base_url(Api::Chat);
        self.stage.configure(&format!(
            "agent = 'own'
             agents.own = {{ kind = 'builtin', api = 'openai-chat', base_url = '{url}', model = 'm' }}"
        ));
        self
    }

    pub fn with_opencode(self) -> Self {
        let model = json!({
            "limit": {"context": 200_000, "output": 8_000},
            "modalities": {"input": ["text", "image"], "output": ["text"]},
        });
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.server.base_url(Api::Chat), "apiKey": KEY},
            "models": {"usual": model, "careful": model},
        });
        let config = json!({
            "model": "scripted/usual",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
        });
        self.save(".config/opencode/opencode.json", config);
        self
    }

    /// Runs `ap setup` and checks that the folder then holds the passing project.
    #[track_caller]
    pub fn builds_the_project(&self, flags: &[&str]) -> CommandOutput {
        let outcome = self.stage.ap(&[&["setup", "--yes", GOAL], flags].concat()).exits(0);
        assert_eq!(self.stage.landed(), ["greet", "shout"]);
        assert_eq!(self.stage.sh(&format!("{GATE}; sh shout.sh")), "HELLO");
        assert_eq!(self.stage.git(&["status", "--porcelain"]), "");
        assert!(!self.stage.home().join("outside").exists(), "an agent was not confined");
        assert_eq!(self.server.stats().rejections, [""; 0]);
        outcome
    }

    /// The first request of each job, as `role task detail`.
    pub fn jobs(&self, detail: impl Fn(&Request) -> &str) -> Vec<String> {
        let line = |request: &Request| {
            let words = [model::role(request).name(), &model::task(request), detail(request)];
            Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
        };
        self.server.requests().iter().filter(|first| first.results().is_empty()).map(line).collect()
    }

    pub fn requests_of(&self, role: Role) -> Vec<Request> {
        let mut requests = self.server.requests();
        requests.retain(|request| model::role(request) == role);
        assert!(!requests.is_empty(), "no {} was asked", role.name());
        requests
    }

    #[track_caller]
    pub fn assert_always_sent(&self, key: &str) {
        let requests = self.server.requests();
        assert_eq!(BTreeSet::from_iter(requests.iter().map(Request::key)), [Some(key)].into());
    }
}
