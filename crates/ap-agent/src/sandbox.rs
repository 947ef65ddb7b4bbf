//! Where commands run, and the same limits for the tools that work inside this process.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ap_process::{Access, Cancel, Captured, Environment, Policy, Scratch, Scrub, Spec};

use crate::{Error, Places};

const MOST_OUTPUT_BYTES: usize = 4 << 20;
/// The agent works in the checkout that these belong to.
const PYTHON_ENVIRONMENT: [&str; 2] = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"];
const OTHER_AGENTS_LOGINS: [&str; 2] = ["~/.claude/.credentials.json", "~/.codex/auth.json"];

/// The user's `[sandbox]` settings.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Confinement {
    /// Commands then run unconfined. The file tools keep to their limits.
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
    pub scratch: Scratch,
    /// `None` when commands are not confined.
    builder: Option<ap_process::PolicyBuilder>,
    env: Environment,
    places: Places,
}

impl Sandbox {
    /// `access` is the most that may be done in the project. `own_files` are the only ones of
    /// `$AP_HOME` that may be read; `None` hides none of it.
    pub fn new(
        places: &Places,
        access: Access,
        settings: &Confinement,
        inherited: &Environment,
        own_files: Option<&[PathBuf]>,
    ) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let keep = settings.pass_env.iter().cloned().chain(PYTHON_ENVIRONMENT.map(String::from));
        let env =
            inherited.for_job(&scratch, &Scrub { keep: keep.collect(), ..Scrub::default() })?;
        let builder = Policy::builder(&env)
            .scratch(&scratch)
            .writable(&settings.writable)
            .readable(settings.readable.iter().chain(own_files.unwrap_or_default()))
            .unreadable(OTHER_AGENTS_LOGINS)
            .unreadable(own_files.map(|_| &places.ap_home));
        let policy = builder.clone().workspace(&places.project, access).build();
        Ok(Self {
            fence: Fence(Arc::new(policy)),
            builder: Some(builder).filter(|_| !settings.disabled),
            scratch,
            env,
            places: places.clone(),
        })
    }

    /// `access` can narrow what the program may do in the project.
    pub fn spec(&self, program: &str, access: Access, more_env: &[(String, String)]) -> Spec {
        let policy = self.builder.clone().map(|builder| match access {
            Access::Write => Policy::clone(&self.fence.0),
            Access::Read => builder.workspace(&self.places.project, access).build(),
        });
        let mut env = self.env.clone();
        env.extend(more_env.iter().cloned());
        Spec::new(program).cwd(&self.places.cwd).env(env).confine(policy)
    }

    /// Dropping the future ends the command and all that it started.
    pub async fn run(
        &self,
        script: &str,
        access: Access,
        timeout: Duration,
    ) -> Result<Captured, String> {
        let shell = if self.env.find_program("bash").is_some() { "bash" } else { "/bin/sh" };
        let guard = CancelOnDrop::default();
        let spec = self.spec(shell, access, &[]).args(["-c", script]);
        let spec = spec.merge_stderr().total_timeout(timeout).cancel(&guard.0);
        let captured = tokio::task::spawn_blocking(|| spec.capture(MOST_OUTPUT_BYTES)).await;
        captured.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
    }

    /// Advice for a failed command whose output shows that the sandbox stopped it.
    pub fn explain(&self, output: &str) -> Option<String> {
        self.builder.as_ref()?;
        self.fence.0.explain(output).map(|denial| denial.to_string())
    }
}

#[derive(Default)]
pub(crate) struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
