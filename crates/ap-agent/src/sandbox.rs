//! Confines commands, and gives the same limits to the file tools, which run inside this process.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ap_process::{Access, Cancel, Environment, Policy, PolicyBuilder, Scratch, Scrub, Spec};

use crate::{Error, Places};

/// These are kept, because the agent works in the checkout whose Python environment they name.
const PYTHON_ENVIRONMENT: [&str; 2] = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"];
const OTHER_AGENTS_LOGINS: [&str; 2] = ["~/.claude/.credentials.json", "~/.codex/auth.json"];

#[derive(Debug, Clone)]
pub enum Confinement {
    /// The agent makes its own policy and temporary folder.
    Own(SandboxSettings),
    /// The caller has made them, and has scrubbed the environment. `TMPDIR` names the folder.
    Given { policy: Box<Policy>, enforced: bool },
}

#[derive(Debug, Clone, Default)]
pub struct SandboxSettings {
    /// If this is set, commands run unconfined. The file tools still keep to their limits.
    pub disabled: bool,
    pub writable: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub pass_env: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Fence(Arc<Policy>);

impl Fence {
    /// `path` must hold no links.
    pub fn may_read(&self, path: &Path) -> bool {
        // This process's own memory and environment hold the API key.
        let is_ours = path.starts_with("/proc") || path.starts_with("/dev");
        !is_ours && self.0.allows(path, Access::Read)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.0.allows(path, Access::Write)
    }
}

pub(crate) struct Sandbox {
    pub fence: Fence,
    enforced: bool,
    env: Environment,
    pub places: Places,
    /// This is what the policy was made from. It is `None` if the caller gave the policy.
    own: Option<(PolicyBuilder, Scratch)>,
}

impl Sandbox {
    /// `access` is the most that may be done in the project. Of `$AP_HOME`, only the skills, the
    /// instructions and the folder of this `conversation` can be read.
    pub fn new(
        places: &Places,
        access: Access,
        confinement: &Confinement,
        env: &Environment,
        conversation: Option<&Path>,
    ) -> Result<Self, Error> {
        let (policy, enforced, env, own) = match confinement {
            Confinement::Given { policy, enforced } => {
                (Policy::clone(policy), *enforced, env.clone(), None)
            }
            Confinement::Own(settings) => {
                let scratch = Scratch::new()?;
                let mut keep = settings.pass_env.clone();
                keep.extend(PYTHON_ENVIRONMENT.map(String::from));
                let env = env.for_job(&scratch, &Scrub { keep, ..Scrub::default() })?;
                let builder = Policy::builder(&env)
                    .scratch(&scratch)
                    .writable(&settings.writable)
                    .readable(&settings.readable)
                    .unreadable(OTHER_AGENTS_LOGINS)
                    .unreadable([&places.ap_home])
                    .readable(["skills", "AGENTS.md"].map(|name| places.ap_home.join(name)))
                    .readable(conversation);
                let policy = builder.clone().workspace(&places.project, access).build();
                (policy, !settings.disabled, env, Some((builder, scratch)))
            }
        };
        Ok(Self { fence: Fence(Arc::new(policy)), enforced, env, places: places.clone(), own })
    }

    pub fn temporary_folder(&self) -> PathBuf {
        self.env.get("TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from)
    }

    /// `access` can narrow what the program may do in the project.
    pub fn spec(&self, program: &str, access: Access, more_env: &[(String, String)]) -> Spec {
        let policy = self.enforced.then(|| match (&self.own, access) {
            (Some((builder, _)), Access::Read) => {
                builder.clone().workspace(&self.places.project, access).build()
            }
            _ => Policy::clone(&self.fence.0),
        });
        let mut env = self.env.clone();
        env.extend(more_env.iter().cloned());
        Spec::new(program).cwd(&self.places.cwd).env(env).confine(policy)
    }

    /// Runs a script in bash, or in `sh` where there is no bash.
    pub fn shell(&self, script: &str, access: Access, more_env: &[(String, String)]) -> Spec {
        let shell = if self.env.find_program("bash").is_some() { "bash" } else { "/bin/sh" };
        self.spec(shell, access, more_env).args(["-c", script])
    }

    /// Advice for a failed command whose output shows that the sandbox stopped it.
    pub fn explain(&self, output: &str) -> Option<String> {
        self.fence.0.explain(output).filter(|_| self.enforced).map(|denial| denial.to_string())
    }
}

#[derive(Default)]
pub(crate) struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
