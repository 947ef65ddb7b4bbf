//! ap's own refs, under `refs/ap/`, and durable compare-and-swap on any ref.

use std::fs::{self, File};

use crate::error::{At, Error, Result};
use crate::files;
use crate::repository::Repository;

pub(crate) const NAMESPACE: &str = "refs/ap/";

/// A live git holds a ref's lock for milliseconds. One that is still there after this wait was
/// left by a git that was killed.
const LOCK_PATIENCE: &str = "core.filesRefLockTimeout=1500";

/// A ref under `refs/ap/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The part after `refs/ap/`.
    pub name: String,
    pub commit: String,
}

/// One step of a ref transaction.
#[derive(Clone, Copy)]
pub(crate) enum Edit<'a> {
    Create { reference: &'a str, to: &'a str },
    Move { reference: &'a str, from: &'a str, to: &'a str },
    Set { reference: &'a str, to: &'a str },
    Delete { reference: &'a str },
}

impl Edit<'_> {
    fn reference(&self) -> &str {
        let (Self::Create { reference, .. }
        | Self::Move { reference, .. }
        | Self::Set { reference, .. }
        | Self::Delete { reference }) = self;
        reference
    }

    fn instruction(&self) -> String {
        match self {
            Self::Create { reference, to } => format!("create {reference}\0{to}\0"),
            Self::Move { reference, from, to } => format!("update {reference}\0{to}\0{from}\0"),
            Self::Set { reference, to } => format!("update {reference}\0{to}\0\0"),
            Self::Delete { reference } => format!("delete {reference}\0\0"),
        }
    }
}

impl Repository {
    /// Keeps `commit` for good as `refs/ap/NAME` and returns that full name. Pinning the same
    /// commit again is fine; a pin is never moved ([`Error::PinTaken`]).
    ///
    /// Here and below, `name` may be given with or without `refs/ap/`.
    pub fn pin(&self, name: &str, commit: &str) -> Result<String> {
        let reference = full_name(name);
        if let Err(error) = self.edit_refs(&[Edit::Create { reference: &reference, to: commit }]) {
            match self.pinned(name)? {
                Some(held) if held == commit => {}
                Some(held) => return Err(Error::PinTaken { reference, commit: held }),
                None => return Err(error),
            }
        }
        Ok(reference)
    }

    pub fn pinned(&self, name: &str) -> Result<Option<String>> {
        let [commit] = self.read_refs([&full_name(name)])?;
        Ok(commit)
    }

    /// The refs at or under `refs/ap/FOLDER`, by name; all of them for `""`.
    pub fn pins(&self, folder: &str) -> Result<Vec<Pin>> {
        let refs = self.list_refs(&[&full_name(folder)])?.into_iter();
        Ok(refs
            .map(|(name, commit)| Pin { name: name[NAMESPACE.len()..].into(), commit })
            .collect())
    }

    /// Deletes pins; those that do not exist are passed over.
    pub fn unpin(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let references: Vec<_> = names.iter().map(|name| full_name(name.as_ref())).collect();
        let edits: Vec<_> = references.iter().map(|reference| Edit::Delete { reference }).collect();
        self.edit_refs(&edits)
    }

    pub(crate) fn list_refs(&self, patterns: &[&str]) -> Result<Vec<(String, String)>> {
        let call = self.call(&["for-each-ref", "--format=%(refname) %(objectname)"]);
        let listing = call.args(patterns).line()?;
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(refs.map(|(name, id)| (name.to_owned(), id.to_owned())).collect())
    }

    pub(crate) fn read_refs<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<String>; N]> {
        let loose = names.map(|name| self.read_loose_ref(name));
        if loose.iter().all(Option::is_some) {
            return Ok(loose);
        }
        let refs = self.list_refs(&names)?;
        Ok(names
            .map(|wanted| refs.iter().find(|(name, _)| name == wanted).map(|(_, id)| id.clone())))
    }

    /// A ref that has moved since git last packed them is a file that holds its id.
    fn read_loose_ref(&self, name: &str) -> Option<String> {
        let text = fs::read_to_string(self.common_dir().join(name)).ok()?;
        text.strip_suffix('\n').filter(|id| self.is_object_id(id)).map(Into::into)
    }

    /// Makes all the edits or none, and has them on disk when it returns. Only for refs that the
    /// holder of the runner's lock owns, since it breaks stale locks on them.
    pub(crate) fn edit_refs(&self, edits: &[Edit]) -> Result<()> {
        // Without the closing `commit`, git does nothing: a transaction that was cut short by our
        // death is not applied in part.
        let steps: String = edits.iter().map(Edit::instruction).collect();
        let transaction = format!("start\0{steps}commit\0");
        let attempt = || {
            let args = ["update-ref", "-m", "ap", "--no-deref", "-z", "--stdin"];
            self.call_with(&[LOCK_PATIENCE], &args).input(transaction.as_str()).reply()
        };
        let mut reply = attempt()?;
        for _ in edits {
            let locks = edits.iter().map(|edit| format!("{}.lock", edit.reference()));
            let mut blocking =
                locks.filter(|lock| reply.stderr.contains(&format!("{lock}': File exists")));
            let Some(lock) = blocking.next() else { break };
            files::remove(&self.common_dir().join(lock))?;
            reply = attempt()?;
        }
        reply.checked()?;
        edits.iter().try_for_each(|edit| self.sync_folder_of(edit.reference()))
    }

    /// Git syncs a ref's contents, but not the rename that puts them in place.
    fn sync_folder_of(&self, reference: &str) -> Result<()> {
        let mut folder = self.common_dir().join(reference);
        folder.pop();
        if self.setting("extensions.refstorage") == Some("reftable") {
            folder = self.common_dir().join("reftable");
        }
        let synced = File::open(&folder).and_then(|folder| folder.sync_all());
        files::unless_absent(synced).map(drop).at(&folder)
    }
}

fn full_name(name: &str) -> String {
    format!("{NAMESPACE}{}", name.strip_prefix(NAMESPACE).unwrap_or(name))
}
