//! Making commits: the user's, which honour identity and signing, and ap's own scaffolding.

use crate::command::{Call, side_by_side};
use crate::error::{Error, Result};
use crate::repository::Repository;
use crate::rewrite::Author;

/// Who makes the commits that never reach a branch.
pub(crate) const OWN_NAME: &str = "ap";
pub(crate) const OWN_EMAIL: &str = "ap@localhost";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub tree: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub email: String,
}

impl Repository {
    /// Who the run's commits will be by, or [`Error::NoIdentity`].
    pub fn identity(&self) -> Result<Identity> {
        let ask = |role| self.call(&["var", role]).line().map_err(|error| self.explain(error));
        let (committer, author) =
            side_by_side(|| ask("GIT_COMMITTER_IDENT"), || ask("GIT_AUTHOR_IDENT"));
        let author = committer.and(author)?;
        let parts = author.split_once('>').and_then(|(person, _)| person.split_once(" <"));
        let (name, email) = parts.ok_or(Error::Unreadable("var"))?;
        Ok(Identity { name: name.to_owned(), email: email.to_owned() })
    }

    /// Whether commits will be signed. If so, one is made to prove it, or [`Error::Signing`].
    pub fn probe_signing(&self) -> Result<bool> {
        if self.signs() {
            self.empty_root("Check that commits can be signed")?;
        }
        Ok(self.signs())
    }

    /// Where a run starts: `HEAD`, or a new empty commit, on no branch, if there is none yet.
    pub fn starting_commit(&self) -> Result<String> {
        self.resolve("HEAD")?.map_or_else(|| self.empty_root("Start the project"), Ok)
    }

    /// The tree of a commit.
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        if let Some(tree) = self.memory.tree_of(commit) {
            return Ok(tree);
        }
        let tree = self.peel(commit, "tree")?.ok_or_else(|| Error::Missing(commit.to_owned()))?;
        // A name such as HEAD may mean another commit next time.
        if self.is_object_id(commit) {
            self.memory.note(commit, &tree, None);
        }
        Ok(tree)
    }

    /// A commit by the user, signed if they sign. No ref moves.
    pub(crate) fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        self.commit_by(None, tree, parents, message)
    }

    /// Likewise, for a change that `author` has written.
    pub(crate) fn commit_by(
        &self,
        author: Option<&Author>,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        let mut call = self.commit_call(if self.signs() { "--gpg-sign" } else { "--no-gpg-sign" });
        if let Some(Author { name, email, date }) = author {
            call = call
                .env("GIT_AUTHOR_NAME", name)
                .env("GIT_AUTHOR_EMAIL", email)
                .env("GIT_AUTHOR_DATE", date);
        }
        self.write_commit(call, tree, parents, message).map_err(|error| self.explain(error))
    }

    /// An unsigned commit by ap, which can be made whatever the user's settings are.
    pub(crate) fn own_commit(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        let call = self.commit_call("--no-gpg-sign");
        let call = call.env("GIT_AUTHOR_NAME", OWN_NAME).env("GIT_AUTHOR_EMAIL", OWN_EMAIL);
        let call = call.env("GIT_COMMITTER_NAME", OWN_NAME).env("GIT_COMMITTER_EMAIL", OWN_EMAIL);
        self.write_commit(call, tree, &[parent], message)
    }

    fn commit_call(&self, signing: &str) -> Call {
        self.call_with(&["i18n.commitEncoding=UTF-8"], &["commit-tree", signing])
    }

    fn write_commit(&self, call: Call, tree: &str, parents: &[&str], text: &str) -> Result<String> {
        let call = call.args(parents.iter().flat_map(|parent| ["-p", parent])).args([tree]);
        let id = call.input(storable_message(text)).line()?;
        let only_parent = parents.first().filter(|id| parents.len() == 1 && self.is_object_id(id));
        self.memory.note(&id, tree, only_parent.copied());
        Ok(id)
    }

    fn empty_root(&self, message: &str) -> Result<String> {
        self.commit(&self.call(&["mktree"]).line()?, &[], message)
    }

    fn explain(&self, error: Error) -> Error {
        let Error::Failed { message, .. } = &error else { return error };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if says(&["identity unknown", "empty ident name"]) {
            Error::NoIdentity
        } else if self.signs() && says(&["sign", "gpg", "ssh", "key"]) {
            Error::Signing(message.clone())
        } else {
            error
        }
    }

    fn signs(&self) -> bool {
        self.is_on("commit.gpgsign")
    }
}

/// Git refuses NUL in a message, and `git log` would pass escapes on to the terminal.
pub(crate) fn storable_message(message: &str) -> String {
    let message = message.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    format!("{}\n", message.trim())
}
