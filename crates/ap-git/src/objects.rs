//! Reading the files of a commit.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use crate::blob_reader::BlobReader;
use crate::changes::Mode;
use crate::command::{path, records, split_once, text};
use crate::error::{Error, Result};
use crate::repository::Repository;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub path: String,
    pub mode: Mode,
    /// A blob, or the commit that a submodule points to.
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub size: u64,
    /// `None` when the blob is larger than the cap.
    pub contents: Option<Vec<u8>>,
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub path: PathBuf,
    /// The commit that it points to, if it is a submodule.
    pub submodule: Option<String>,
}

impl Repository {
    /// Every file, link and submodule of a commit or tree.
    pub fn list_files(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        self.list_tree(&[], commit, |mode, id, name| {
            Some(TreeEntry { path: text(name), mode: Mode::parse(mode)?, id: text(id) })
        })
    }

    /// Every folder of a commit or tree, below its top level.
    pub(crate) fn list_folders(&self, commit: &str) -> Result<Arc<[Folder]>> {
        let tree = self.known_tree(commit);
        if let Some(folders) = tree.as_ref().and_then(|tree| self.memory.folders_of(tree)) {
            return Ok(folders);
        }
        let folders = Arc::from(self.list_tree(&["-d"], commit, |mode, id, name| {
            let submodule = (Mode::parse(mode) == Some(Mode::Submodule)).then(|| text(id));
            Some(Folder { path: path(name).to_owned(), submodule })
        })?);
        tree.into_iter().for_each(|tree| self.memory.note_folders(tree, &folders));
        Ok(folders)
    }

    /// An id that stands for the files of a commit or tree, found without starting git.
    pub(crate) fn known_tree(&self, commit: &str) -> Option<String> {
        self.memory.tree_of(commit).or_else(|| self.is_object_id(commit).then(|| commit.into()))
    }

    fn list_tree<T>(
        &self,
        options: &[&str],
        commit: &str,
        entry: impl Fn(&[u8], &[u8], &[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        let call = self.call(&["ls-tree", "-r", "-z"]).args(options);
        let listing = call.args(["--end-of-options", commit]).bytes()?;
        let parse = |record| {
            let (fields, name) = split_once(record, b'\t')?;
            let (mode, rest) = split_once(fields, b' ')?;
            let (_kind, id) = split_once(rest, b' ')?;
            entry(mode, id, name)
        };
        records(&listing).map(parse).collect::<Option<_>>().ok_or(Error::Unreadable("ls-tree"))
    }

    /// A file of a commit or tree as git stores it, or `None` if there is no such file.
    pub fn read_file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{commit}:{path}");
        Ok(self.read_blobs(&[name], u64::MAX)?.pop().flatten().and_then(|blob| blob.contents))
    }

    /// Whether any file of a commit holds this one line of text. It may be a secret, so it stays
    /// off the command line.
    pub fn holds_text(&self, commit: &str, line: &str) -> Result<bool> {
        let search = ["grep", "--quiet", "--no-recurse-submodules", "-F", "-f", "-", commit, "--"];
        Ok(self.call(&search).input(line).answer()?.is_some())
    }

    /// The sizes of blobs, and the contents of those of at most `cap` bytes, in the order asked.
    /// Each is named by its id or as `COMMIT:PATH`; what is missing or not a blob gives `None`.
    pub fn read_blobs(&self, names: &[impl AsRef<str>], cap: u64) -> Result<Vec<Option<Blob>>> {
        let mut kept = self.blob_reader.lock().unwrap_or_else(PoisonError::into_inner);
        let mut read = |name: &str| {
            let start = || BlobReader::start(self.call(&["cat-file"]));
            let mut reader = kept.take().map_or_else(start, Ok)?;
            let blob = reader.read(name, cap).map_err(|_| Error::Unreadable("cat-file"))?;
            *kept = (!reader.is_spent()).then_some(reader);
            Ok(blob)
        };
        // The reader may have been killed while it waited.
        names
            .iter()
            .map(|name| read(name.as_ref()).or_else(|_: Error| read(name.as_ref())))
            .collect()
    }
}
