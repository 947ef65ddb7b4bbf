//! Reading the files of a commit.

use std::path::PathBuf;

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
    pub(crate) fn list_folders(&self, commit: &str) -> Result<Vec<Folder>> {
        self.list_tree(&["-d"], commit, |mode, id, name| {
            let submodule = (Mode::parse(mode) == Some(Mode::Submodule)).then(|| text(id));
            Some(Folder { path: path(name).to_owned(), submodule })
        })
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
        Ok(self.batch("--batch", &[&name])?.pop().flatten().and_then(|blob| blob.contents))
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
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        // Sizes first, so that git never unpacks a huge blob only to have it dropped.
        let mut blobs = self.batch("--batch-check", &names)?;
        let (small, slots): (Vec<&str>, Vec<_>) = (names.iter().zip(&mut blobs))
            .filter(|(_, blob)| blob.as_ref().is_some_and(|blob| blob.size <= cap))
            .unzip();
        for (slot, blob) in slots.into_iter().zip(self.batch("--batch", &small)?) {
            *slot = blob;
        }
        Ok(blobs)
    }

    fn batch(&self, mode: &str, names: &[&str]) -> Result<Vec<Option<Blob>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = names.iter().flat_map(|name| [name, "\0"]).collect();
        let output = self.call(&["cat-file", mode, "--buffer", "-z"]).input(input).bytes()?;
        let mut rest = output.as_slice();
        let blobs = names.iter().map(|name| take_blob(&mut rest, name, mode == "--batch"));
        blobs.collect::<Option<_>>().ok_or(Error::Unreadable("cat-file"))
    }
}

/// Takes one answer of `cat-file` from the front of `output`; the outer `None` means garbage.
fn take_blob(output: &mut &[u8], name: &str, with_contents: bool) -> Option<Option<Blob>> {
    if let Some(rest) = output.strip_prefix(format!("{name} missing\n").as_bytes()) {
        *output = rest;
        return Some(None);
    }
    let (header, rest) = split_once(output, b'\n')?;
    *output = rest;
    let header = text(header);
    let [_id, kind, size] = header.split(' ').collect::<Vec<_>>()[..] else {
        return header.ends_with(" submodule").then_some(None);
    };
    let size: u64 = size.parse().ok()?;
    let mut contents = None;
    if with_contents {
        let (body, rest) = output.split_at_checked(size.try_into().ok()?)?;
        contents = Some(body.to_vec());
        *output = rest.get(1..)?;
    }
    Some((kind == "blob").then_some(Blob { size, contents }))
}
