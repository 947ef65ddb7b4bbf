//! Reading and writing whole files.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A regular file's text, without a byte-order mark and with plain line ends.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    // Opening a pipe would block for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// A missing or blank file gives the default.
pub(crate) fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    match read_text(path) {
        Ok(text) if text.trim().is_empty() => Ok(T::default()),
        Ok(text) => serde_json::from_str(&text).map_err(|error| Error::bad_file(path, error)),
        Err(error) if is_missing(&error) => Ok(T::default()),
        Err(error) => Err(Error::io(path)(error)),
    }
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Replaces a file in one step, keeping its permissions, so that a crash leaves the old or the new.
pub(crate) fn replace(path: &Path, contents: &[u8], mode_if_new: u32) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode_if_new))
        .tempfile_in(folder)?;
    draft.write_all(contents)?;
    if let Ok(old) = fs::metadata(path) {
        // Only root may change a file's owner. For anyone else, saving the content matters more.
        let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path)?;
    Ok(())
}

pub(crate) fn make_private_folder(path: &Path) -> Result<(), Error> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io(path))
}

/// Lists a folder in order. A folder that cannot be read counts as empty.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Lists the Markdown files down to `depth` levels below a folder, in order, without READMEs.
pub(crate) fn markdown_files(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .max_depth(Some(depth))
        .sort_by_file_path(Path::cmp)
        .build();
    let files = walk.flatten().map(ignore::DirEntry::into_path);
    files.filter(|path| path.extension() == Some("md".as_ref()) && !path.ends_with("README.md"))
}

/// A small JSON file of `ap`'s own that several processes may change.
pub(crate) struct Ledger(pub PathBuf);

const LEDGER_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Ledger {
    pub fn read<T: DeserializeOwned + Default>(&self) -> Result<T, Error> {
        let stored: Versioned<T> = read_json(&self.0)?;
        if stored.version > LEDGER_VERSION {
            return Err(Error::Newer { path: self.0.clone() });
        }
        Ok(stored.content)
    }

    /// Holds a lock from the read to the write, and writes nothing if `change` fails.
    pub fn update<T: Serialize + DeserializeOwned + Default, R>(
        &self,
        change: impl FnOnce(&mut T) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let lock_path = self.0.with_extension("lock");
        self.0.parent().map_or(Ok(()), make_private_folder)?;
        let lock = File::create(&lock_path).map_err(Error::io(&lock_path))?;
        lock.lock().map_err(Error::io(&lock_path))?;

        let mut content = self.read()?;
        let outcome = change(&mut content)?;
        serde_json::to_vec_pretty(&Versioned { version: LEDGER_VERSION, content })
            .map_err(io::Error::from)
            .and_then(|json| replace(&self.0, &json, 0o600))
            .map_err(Error::io(&self.0))?;
        Ok(outcome)
    }
}
