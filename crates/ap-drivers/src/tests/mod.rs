mod accounts;
mod jobs;
mod logins;
mod objects;
mod recordings;

use std::collections::BTreeMap;
use std::time::Duration;

use ap_core::Role;
use ap_process::{Access, Cancel, Environment, Policy, Scrub};
use ap_testkit::Scratch;

use super::{AgentJob, AgentResult, Progress, Resolved, Roster};

/// A user with a home, a project and `[agents]` tables.
struct User {
    scratch: Scratch,
    config: String,
}

impl User {
    fn with(config: &str) -> Self {
        let mut scratch = Scratch::empty();
        for program in ["cat", "env", "sleep", "mv", "head", "tr", "grep", "mkdir", "rmdir"] {
            scratch.link_program(program);
        }
        scratch.set_env("PATH", scratch.bin());
        Self { scratch, config: config.into() }
    }

    fn install(&self, program: &str, script: &str) {
        self.scratch.script(self.scratch.bin().join(program), script);
    }

    fn save(&self, path_in_home: &str, text: &str) {
        self.scratch.write(self.scratch.home().join(path_in_home), text);
    }

    fn env(&self) -> Environment {
        self.scratch.env().iter().collect()
    }

    fn roster(&self) -> Roster {
        let configured: BTreeMap<_, _> = toml::from_str(&self.config).unwrap();
        Roster::new(configured, self.env(), &self.scratch.home().join(".ap"))
    }

    fn resolve(&self, name: &str) -> Resolved {
        self.roster().resolve(name).unwrap()
    }

    /// Runs a confined Implementer's job, and returns its transcript too.
    fn run(&self, agent: &Resolved, adjust: impl FnOnce(&mut AgentJob)) -> (AgentResult, String) {
        let (scratch, cancel) = (ap_process::Scratch::new().unwrap(), Cancel::new());
        let folder = self.scratch.project();
        let env = self.env().for_job(&scratch, &Scrub::default()).unwrap();
        let policy = Policy::builder(&env).workspace(folder, Access::Write).scratch(&scratch);
        let mut job = AgentJob {
            role: Role::Implementer,
            task: Some("api"),
            attempt: 2,
            model: None,
            instructions: "You implement.",
            prompt: "Add a route.",
            schema: None,
            mcp_servers: BTreeMap::new(),
            folder,
            scratch: &scratch,
            policy: Some(policy.private(self.roster().login_files([agent]))),
            env,
            lock: None,
            idle_timeout: Duration::from_secs(120),
            total_timeout: Duration::from_secs(120),
            cancel: &cancel,
            budget_usd: None,
            may_go_on: &|| true,
            allow_overage: false,
        };
        adjust(&mut job);
        let mut transcript = String::new();
        let outcome = self.roster().run(agent, job, &mut |progress| {
            if let Progress::Transcript(text) = progress {
                transcript += &format!("{text}\n");
            }
        });
        (outcome, transcript)
    }
}

/// Shell lines with which a stand-in for Claude Code succeeds.
const CLAUDE_SUCCEEDS: &str = r#"
echo '{"type":"assistant","message":{"id":"m","model":"some-model","content":[]}}'
echo '{"type":"result","is_error":false,"result":"Done."}'"#;
