use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use ap_process::{Captured, Environment, Spec};

pub const SHORT: Duration = Duration::from_millis(100);
/// Longer than any test may take.
pub const FOREVER: Duration = Duration::from_secs(600);

pub struct Folder {
    pub root: PathBuf,
    _removed_on_drop: tempfile::TempDir,
}

impl Folder {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _removed_on_drop: folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// A stand-in in `bin`, which starts in this folder and can use the system's tools.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let text =
            format!("#!/bin/sh\nPATH=/usr/bin:/bin; cd '{}'\n{script}\n", self.root.display());
        let draft = self.write(&format!("bin/{name}.txt"), text);
        let path = draft.with_extension("");
        // Copied by another process: a file that this one has open for writing during a fork cannot
        // be executed.
        assert!(Command::new("/bin/cp").arg(&draft).arg(&path).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Finds the stand-ins and nothing else.
    pub fn private_env(&self) -> Environment {
        Environment::default()
            .with("HOME", &self.root)
            .with("PATH", self.path("bin"))
            .with("XDG_RUNTIME_DIR", &self.root)
    }
}

pub fn sh(script: &str) -> Spec {
    Spec::shell(script).env(Environment::default().with("PATH", "/usr/bin:/bin"))
}

pub fn run(spec: Spec) -> Captured {
    spec.capture(1 << 20).unwrap()
}
