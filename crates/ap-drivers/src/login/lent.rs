//! Lends an agent a copy of its login, and carries what it saves there back to the real file.
//!
//! This is for agents that take no lock to refresh. All jobs share one copy, so that each of them
//! finds the token that another has been issued.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ap_files::durable;
use serde_json::Value;

use super::Login;

const LARGEST: u64 = 1 << 20;
/// An agent may write its login in place, so a younger file that is cut short may yet be finished.
const TIME_TO_WRITE: Duration = Duration::from_secs(2);

pub(crate) struct LentLogin {
    real: PathBuf,
    /// The agent may write here: the copy's folder, and room for a lock beside that.
    pub writable: PathBuf,
    copy: PathBuf,
    at_start: Vec<u8>,
}

impl LentLogin {
    /// Makes a copy of `real` below `logins`. `None` if the user has no such login.
    pub fn lend(real: &Path, logins: &Path) -> io::Result<Option<Self>> {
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
        let copy = folder.canonicalize()?.join(name);
        let login = Self { real, writable, copy, at_start: Vec::new() };
        // A runner that was killed may have left the only valid token here.
        login.tend()?;
        Ok(Some(Self { at_start: Version::read(&login.real)?.content, ..login }))
    }

    fn folder(&self) -> &Path {
        self.copy.parent().unwrap_or(&self.writable)
    }

    /// By renaming, so that a parallel job never finds the login missing.
    fn renew_copy(&self, content: &[u8]) -> io::Result<()> {
        let mut copy = tempfile::NamedTempFile::new_in(self.folder())?;
        copy.write_all(content)?;
        // Never to be taken for a refresh.
        copy.as_file().set_modified(SystemTime::UNIX_EPOCH)?;
        Ok(copy.persist(&self.copy).map(drop)?)
    }
}

impl Login for LentLogin {
    /// Until a refreshed login is carried back, the user's own file holds a spent token.
    fn interval(&self) -> Duration {
        Duration::from_millis(25)
    }

    fn tend(&self) -> io::Result<()> {
        // The agent can write here, so a path that leads anywhere else is not believed.
        if self.folder().canonicalize()? != self.folder() {
            return Err(io::Error::other("its folder was replaced with a link"));
        }
        let real = Version::read(&self.real)?;
        let is_file = self.copy.symlink_metadata().is_ok_and(|found| found.is_file());
        match is_file.then(|| Version::read(&self.copy)).transpose()? {
            Some(lent) if lent.content == real.content => Ok(()),
            Some(lent) if lent.is_being_written() || real.is_being_written() => Ok(()),
            Some(lent) if lent.supersedes(&real) => durable::write(&self.real, &lent.content),
            _ => self.renew_copy(&real.content),
        }
    }

    fn recover(&self) -> bool {
        Version::read(&self.real).is_ok_and(|now| now.content != self.at_start && now.is_usable())
    }
}

struct Version {
    content: Vec<u8>,
    written: SystemTime,
}

impl Version {
    fn read(path: &Path) -> io::Result<Self> {
        let (file, mut content) = (File::open(path)?, Vec::new());
        (&file).take(LARGEST).read_to_end(&mut content)?;
        // The time is read last, so that it is never older than the content.
        Ok(Self { content, written: file.metadata()?.modified()? })
    }

    fn json(&self) -> Option<Value> {
        serde_json::from_slice(&self.content).ok()
    }

    fn is_being_written(&self) -> bool {
        self.json().is_none() && self.written.elapsed().is_ok_and(|age| age < TIME_TO_WRITE)
    }

    fn is_usable(&self) -> bool {
        let is_filled = |json: &Value| json.as_object().is_some_and(|fields| !fields.is_empty());
        self.json().is_some_and(|json| is_filled(&json) && !has_emptied_token(&json))
    }

    /// A login that the user made later wins. One that was emptied because its token had just been
    /// spent does not.
    fn supersedes(&self, real: &Self) -> bool {
        let is_refreshed = self.written != SystemTime::UNIX_EPOCH && self.is_usable();
        let is_emptied = real.json().is_some_and(|json| has_emptied_token(&json));
        is_refreshed && (self.written >= real.written || is_emptied)
    }
}

fn has_emptied_token(json: &Value) -> bool {
    let mut fields = json.as_object().into_iter().flatten();
    fields.any(|(name, value)| (name == "refresh_token" && value == "") || has_emptied_token(value))
}

/// A throwaway home for an agent that must write to its own. It holds links to those `settings`
/// of the `real` one that exist, which confinement keeps read-only, and to the lent `login`.
pub(crate) fn mirror_home(
    real: &Path,
    home: &Path,
    settings: &[&str],
    login: Option<&LentLogin>,
) -> io::Result<()> {
    // An earlier job may have had the same temporary folder.
    let _ = fs::remove_dir_all(home);
    make_private(home)?;
    let settings = settings.iter().map(|name| real.join(name)).filter(|file| file.exists());
    let mut files = settings.chain(login.map(|login| login.copy.clone()));
    files.try_for_each(|file| symlink(&file, home.join(file.file_name().unwrap_or_default())))
}

pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const OLD: &str = r#"{"tokens":{"refresh_token":"old"}}"#;
    const NEW: &str = r#"{"tokens":{"refresh_token":"new"}}"#;
    const EMPTIED: &str = r#"{"tokens":{"refresh_token":""}}"#;
    const CUT: &str = r#"{"tokens":"#;

    fn lend(home: &TempDir) -> Option<LentLogin> {
        LentLogin::lend(&home.path().join("auth.json"), &home.path().join("logins")).unwrap()
    }

    /// Writes the file as of `seconds` into the year 2001, so that no test depends on the clock.
    fn write_at(path: &Path, content: &str, seconds: u64) {
        fs::write(path, content).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + seconds);
        File::open(path).unwrap().set_modified(time).unwrap();
    }

    /// A lent login over which the agent has written `content`.
    fn refreshed(content: &str) -> (TempDir, LentLogin) {
        let home = tempfile::tempdir().unwrap();
        write_at(&home.path().join("auth.json"), OLD, 0);
        let login = lend(&home).unwrap();
        assert_holds(&login, OLD);
        write_at(&login.copy, content, 1);
        (home, login)
    }

    fn assert_holds(login: &LentLogin, content: &str) {
        assert_eq!(fs::read_to_string(&login.real).unwrap(), content);
        assert_eq!(fs::read_to_string(&login.copy).unwrap(), content);
    }

    #[test]
    fn only_a_usable_login_is_carried_back() {
        for (written, kept) in [(NEW, NEW), (CUT, OLD), ("{}", OLD), (EMPTIED, OLD)] {
            let (_home, login) = refreshed(written);
            login.tend().unwrap();
            assert_holds(&login, kept);
            assert_eq!(login.recover(), kept == NEW);
        }
    }

    #[test]
    fn a_login_that_is_half_written_is_left_to_its_writer() {
        let (_home, login) = refreshed(OLD);
        let mut file = File::create(&login.copy).unwrap();
        file.write_all(CUT.as_bytes()).unwrap();
        login.tend().unwrap();
        file.write_all(&NEW.as_bytes()[CUT.len()..]).unwrap();
        login.tend().unwrap();
        assert_holds(&login, NEW);
    }

    #[test]
    fn the_next_job_saves_what_a_killed_runner_left() {
        let (home, _) = refreshed(NEW);
        assert_holds(&lend(&home).unwrap(), NEW);
    }

    #[test]
    fn a_later_login_or_logout_by_the_user_wins_but_an_emptied_login_does_not() {
        for (users, kept) in [(OLD, OLD), (EMPTIED, NEW)] {
            let (home, login) = refreshed(NEW);
            write_at(&login.real, users, 2);
            login.tend().unwrap();
            assert_holds(&login, kept);

            fs::remove_file(&login.real).unwrap();
            assert!(lend(&home).is_none() && !login.writable.exists());
        }
    }

    #[test]
    fn a_lent_folder_that_became_a_link_is_not_followed() {
        let (home, login) = refreshed(NEW);
        fs::remove_dir_all(login.folder()).unwrap();
        symlink(home.path(), login.folder()).unwrap();
        assert!(login.tend().is_err());
        assert_holds(&lend(&home).unwrap(), OLD);
    }
}
