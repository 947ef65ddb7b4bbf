//! Lets a confined agent refresh its login without opening the folder that holds its settings.
//!
//! The agent is pointed at a writable folder with a link to the real login file. One that writes
//! through the link needs only that file. One that renames a new file over the link has it
//! carried back by [`Login::save`].

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::durable;

const LARGEST: u64 = 1 << 20;

pub(super) struct Login {
    real: PathBuf,
    stand_in: PathBuf,
}

impl Login {
    /// Makes `real` appear in `folder`. `None` if the user has no such login.
    pub fn lend(real: &Path, folder: &Path) -> io::Result<Option<Self>> {
        let (Some(name), Ok(real)) = (real.file_name(), real.canonicalize()) else {
            return Ok(None);
        };
        if folder.is_symlink() {
            fs::remove_file(folder)?;
        }
        make_private(folder)?;
        let login = Self { real, stand_in: folder.canonicalize()?.join(name) };
        // A runner that was killed may have left the only valid token here.
        login.save()?;
        if !login.stand_in.read_link().is_ok_and(|target| target == login.real) {
            login.link()?;
        }
        Ok(Some(login))
    }

    pub fn file(&self) -> &Path {
        &self.real
    }

    /// Carries a refreshed login back, unless the user has logged in or out since.
    pub fn save(&self) -> io::Result<()> {
        // The agent can write here, so a path that leads anywhere else is not believed.
        if self.stand_in.is_symlink()
            || !self
                .stand_in
                .canonicalize()
                .is_ok_and(|path| path == self.stand_in && path.is_file())
        {
            return Ok(());
        }
        let refreshed = File::open(&self.stand_in)?;
        let written = refreshed.metadata()?.modified()?;
        let is_newer = fs::metadata(&self.real)?.modified()? <= written;
        let mut content = Vec::new();
        refreshed.take(LARGEST).read_to_end(&mut content)?;
        let is_whole =
            serde_json::from_slice::<Map<String, Value>>(&content).is_ok_and(|map| !map.is_empty());
        if is_newer && is_whole {
            durable::write(&self.real, &content)?;
        }
        self.link()
    }

    /// By renaming, so that a parallel job never finds the login missing.
    fn link(&self) -> io::Result<()> {
        let folder = folder_of(&self.stand_in);
        let link = tempfile::Builder::new().make_in(folder, |path| symlink(&self.real, path))?;
        Ok(link.persist(&self.stand_in)?)
    }
}

/// A throwaway home for an agent that must write to its own, with links to the `files` of the
/// real one that exist. Confinement keeps those read-only.
pub(super) fn mirror(real: &Path, stand_in: &Path, files: &[&str]) -> io::Result<()> {
    make_private(stand_in)?;
    let existing = files.iter().filter(|name| real.join(name).exists());
    let mut missing = existing.filter(|name| !stand_in.join(name).is_symlink());
    missing.try_for_each(|name| symlink(real.join(name), stand_in.join(name)))
}

pub(super) fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    const OLD: &str = r#"{"token":"old"}"#;
    const NEW: &str = r#"{"token":"new"}"#;

    /// A lent login whose link the agent has replaced with `content`.
    fn replaced(content: &str) -> (tempfile::TempDir, Login) {
        let home = tempfile::tempdir().unwrap();
        let real = home.path().join("auth.json");
        fs::write(&real, OLD).unwrap();
        let login = Login::lend(&real, &home.path().join("lent")).unwrap().unwrap();
        assert_eq!(fs::read_to_string(&login.stand_in).unwrap(), OLD);
        fs::remove_file(&login.stand_in).unwrap();
        fs::write(&login.stand_in, content).unwrap();
        (home, login)
    }

    fn assert_holds(login: &Login, content: &str) {
        assert_eq!(fs::read_to_string(&login.real).unwrap(), content);
        assert_eq!(login.stand_in.read_link().unwrap(), login.real);
    }

    #[test]
    fn a_whole_refreshed_login_is_carried_back() {
        for (written, kept) in [(NEW, NEW), (r#"{"token":"#, OLD), ("{}", OLD)] {
            let (_home, login) = replaced(written);
            login.save().unwrap();
            assert_holds(&login, kept);
        }
    }

    #[test]
    fn the_next_job_saves_what_a_killed_runner_left() {
        let (_home, login) = replaced(NEW);
        Login::lend(&login.real, folder_of(&login.stand_in)).unwrap();
        assert_holds(&login, NEW);
    }

    #[test]
    fn a_later_login_by_the_user_wins() {
        let (_home, login) = replaced(NEW);
        let later = SystemTime::now() + Duration::from_secs(60);
        File::open(&login.real).unwrap().set_modified(later).unwrap();
        login.save().unwrap();
        assert_holds(&login, OLD);
    }

    #[test]
    fn a_lent_folder_that_became_a_link_is_not_followed() {
        let (home, login) = replaced(NEW);
        fs::remove_dir_all(folder_of(&login.stand_in)).unwrap();
        symlink(home.path(), folder_of(&login.stand_in)).unwrap();
        login.save().unwrap();
        Login::lend(&login.real, folder_of(&login.stand_in)).unwrap();
        assert_holds(&login, OLD);
    }
}
