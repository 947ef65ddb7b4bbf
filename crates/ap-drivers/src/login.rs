//! Lets a confined agent refresh its login without opening the folder that holds its settings.
//!
//! Agents save a login by renaming a new file into that folder. So they are pointed at a stand-in,
//! which all jobs share, and [`Login::sync`] carries what they save back to the real file.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ap_files::durable;
use serde_json::{Map, Value};

const LARGEST: u64 = 1 << 20;

/// What stands in for the real file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Never out of date, but of use only with an agent that replaces the link itself.
    Link,
    Copy,
}

pub(super) struct Login {
    real: PathBuf,
    /// The agent may write here: the stand-in's folder, and room for a lock beside that.
    pub writable: PathBuf,
    pub stand_in: PathBuf,
    form: Form,
}

impl Login {
    /// Makes a stand-in for `real` below `logins`. `None` if the user has no such login.
    pub fn lend(real: &Path, logins: &Path, form: Form) -> io::Result<Option<Self>> {
        let writable =
            logins.join(real.to_string_lossy().trim_start_matches('/').replace('/', "-"));
        let (Some(name), Ok(real)) = (real.file_name(), real.canonicalize()) else {
            // No token outlasts the user's logging out.
            let _ = fs::remove_dir_all(writable);
            return Ok(None);
        };
        let folder = writable.join("login");
        if folder.is_symlink() {
            fs::remove_file(&folder)?;
        }
        make_private(&folder)?;
        let login = Self { real, writable, stand_in: folder.canonicalize()?.join(name), form };
        // A runner that was killed may have left the only valid token here.
        login.sync()?;
        Ok(Some(login))
    }

    pub fn folder(&self) -> &Path {
        self.stand_in.parent().unwrap_or(&self.writable)
    }

    /// Saves a refreshed login, unless the user has logged in since, and renews the stand-in.
    pub fn sync(&self) -> io::Result<()> {
        // The agent can write here, so a path that leads anywhere else is not believed.
        if self.folder().canonicalize()? != self.folder() {
            return Err(io::Error::other("its folder was replaced with a link"));
        }
        if self.form == Form::Link && self.stand_in.read_link().is_ok_and(|to| to == self.real) {
            return Ok(());
        }
        let mut real = Version::read(&self.real)?;
        let is_file = self.stand_in.symlink_metadata().is_ok_and(|found| found.is_file());
        match is_file.then(|| Version::read(&self.stand_in)).transpose()? {
            Some(lent) if lent.content == real.content && self.form == Form::Copy => return Ok(()),
            Some(lent) if lent.written >= real.written && lent.is_whole() => {
                durable::write(&self.real, &lent.content)?;
                real = lent;
            }
            _ => {}
        }
        self.renew(&real.content)
    }

    /// By renaming, so that a parallel job never finds the login missing.
    fn renew(&self, content: &[u8]) -> io::Result<()> {
        let temporary = tempfile::Builder::new();
        if self.form == Form::Link {
            let link = temporary.make_in(self.folder(), |path| symlink(&self.real, path))?;
            return Ok(link.persist(&self.stand_in)?);
        }
        let mut copy = temporary.tempfile_in(self.folder())?;
        copy.write_all(content)?;
        // Never to be taken for a refresh.
        copy.as_file().set_modified(SystemTime::UNIX_EPOCH)?;
        Ok(copy.persist(&self.stand_in).map(drop)?)
    }
}

struct Version {
    content: Vec<u8>,
    written: SystemTime,
}

impl Version {
    fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut version = Self { content: Vec::new(), written: file.metadata()?.modified()? };
        file.take(LARGEST).read_to_end(&mut version.content)?;
        Ok(version)
    }

    fn is_whole(&self) -> bool {
        serde_json::from_slice::<Map<String, Value>>(&self.content).is_ok_and(|map| !map.is_empty())
    }
}

/// A throwaway home for an agent that must write to its own. It holds links to those `settings`
/// of the `real` one that exist, which confinement keeps read-only, and to the lent `login`.
pub(super) fn mirror_home(
    real: &Path,
    home: &Path,
    settings: &[&str],
    login: Option<&Login>,
) -> io::Result<()> {
    // An earlier job may have had the same temporary folder.
    let _ = fs::remove_dir_all(home);
    make_private(home)?;
    let settings = settings.iter().map(|name| real.join(name)).filter(|file| file.exists());
    let mut files = settings.chain(login.map(|login| login.stand_in.clone()));
    files.try_for_each(|file| symlink(&file, home.join(file.file_name().unwrap_or_default())))
}

pub(super) fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tempfile::TempDir;

    use super::*;

    const OLD: &str = r#"{"token":"old"}"#;
    const NEW: &str = r#"{"token":"new"}"#;
    const FORMS: [Form; 2] = [Form::Link, Form::Copy];

    fn lend(home: &TempDir, form: Form) -> Option<Login> {
        Login::lend(&home.path().join("auth.json"), &home.path().join("logins"), form).unwrap()
    }

    /// A lent login over which the agent has renamed `content`.
    fn refreshed(form: Form, content: &str) -> (TempDir, Login) {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("auth.json"), OLD).unwrap();
        let login = lend(&home, form).unwrap();
        assert_holds(&login, OLD);
        durable::write(&login.stand_in, content.as_bytes()).unwrap();
        (home, login)
    }

    fn assert_holds(login: &Login, content: &str) {
        assert_eq!(fs::read_to_string(&login.real).unwrap(), content);
        assert_eq!(fs::read_to_string(&login.stand_in).unwrap(), content);
        assert_eq!(login.stand_in.is_symlink(), login.form == Form::Link);
    }

    #[test]
    fn a_whole_refreshed_login_is_carried_back() {
        for form in FORMS {
            for (written, kept) in [(NEW, NEW), (r#"{"token":"#, OLD), ("{}", OLD)] {
                let (_home, login) = refreshed(form, written);
                login.sync().unwrap();
                assert_holds(&login, kept);
            }
        }
    }

    #[test]
    fn the_next_job_saves_what_a_killed_runner_left() {
        for form in FORMS {
            let (home, _) = refreshed(form, NEW);
            assert_holds(&lend(&home, form).unwrap(), NEW);
        }
    }

    #[test]
    fn a_later_login_or_logout_by_the_user_wins() {
        for form in FORMS {
            let (home, login) = refreshed(form, NEW);
            let later = SystemTime::now() + Duration::from_secs(60);
            File::open(&login.real).unwrap().set_modified(later).unwrap();
            login.sync().unwrap();
            assert_holds(&login, OLD);

            fs::remove_file(&login.real).unwrap();
            assert!(lend(&home, form).is_none() && !login.writable.exists());
        }
    }

    #[test]
    fn a_lent_folder_that_became_a_link_is_not_followed() {
        let (home, login) = refreshed(Form::Link, NEW);
        fs::remove_dir_all(login.folder()).unwrap();
        symlink(home.path(), login.folder()).unwrap();
        assert!(login.sync().is_err());
        assert_holds(&lend(&home, Form::Link).unwrap(), OLD);
    }
}
