//! The folders that the agent works in and takes its settings from.

use std::path::{Path, PathBuf};

use ap_process::{normal_path, real_path};

#[derive(Debug, Clone)]
pub struct Places {
    /// Where commands start and relative paths begin.
    pub cwd: PathBuf,
    /// The repository that holds `cwd`, or else `cwd` itself.
    pub project: PathBuf,
    pub home: PathBuf,
    pub ap_home: PathBuf,
}

impl Places {
    /// Every path must be absolute.
    pub fn new(cwd: &Path, home: &Path, ap_home: &Path) -> Self {
        let (cwd, home) = (real_path(cwd), real_path(home));
        // A repository of dotfiles must not turn the whole home into one project.
        let mut candidates = cwd.ancestors().take_while(|folder| *folder != home);
        let project = candidates.find(|folder| folder.join(".git").exists()).unwrap_or(&cwd).into();
        Self { cwd, project, home, ap_home: real_path(ap_home) }
    }

    /// The folders from `cwd` up to the project's top, nearest first.
    pub(crate) fn project_folders(&self) -> impl Iterator<Item = &Path> {
        self.cwd.ancestors().take_while(|folder| folder.starts_with(&self.project))
    }

    pub(crate) fn locate(&self, written: &str) -> Located {
        self.locate_from(&self.cwd, written)
    }

    pub(crate) fn locate_from(&self, folder: &Path, written: &str) -> Located {
        let path = match Path::new(written).strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => folder.join(written),
        };
        Located { real: real_path(&path), named: normal_path(&path) }
    }

    /// Spells a path for people and models: from the working folder or the home if it is inside
    /// one.
    pub(crate) fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.home)) {
            (Ok(rest), _) if rest.as_os_str().is_empty() => ".".into(),
            (Ok(rest), _) => rest.display().to_string(),
            (_, Ok(rest)) => format!("~/{}", rest.display()),
            _ => path.display().to_string(),
        }
    }
}

/// An absolute path, before and after its links are followed. A rule that forbids either form
/// applies.
#[derive(Debug, Clone)]
pub(crate) struct Located {
    pub named: PathBuf,
    pub real: PathBuf,
}

impl Located {
    pub fn either(&self, test: impl Fn(&Path) -> bool) -> bool {
        test(&self.named) || test(&self.real)
    }
}
