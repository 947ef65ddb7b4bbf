//! The user's own review of a run's change: their comments, and the files that they have read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ap_files::durable;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::{RunFolder, stored};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UserReview {
    /// Oldest first.
    pub comments: Vec<Comment>,
    pub read: BTreeSet<ReadMark>,
    /// How the run stood when the user last asked for changes.
    pub last_sent: Option<Sent>,
}

impl stored::Stored for UserReview {}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Comment {
    pub id: String,
    pub path: String,
    /// `None` for a comment on the file as a whole.
    pub line: Option<CommentedLine>,
    pub text: String,
    /// It has gone into a revision.
    pub is_sent: bool,
}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct CommentedLine {
    /// The version of the file that the user saw.
    pub blob: String,
    /// Counted from 1.
    pub number: u32,
    /// The change removes this line, so `blob` is the file before the change.
    pub is_removed: bool,
    pub quote: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReadMark {
    pub path: String,
    /// Differs once the file's change does.
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub base: String,
    pub tip: String,
}

impl UserReview {
    pub fn unsent(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| !comment.is_sent)
    }
}

impl RunFolder {
    pub fn review_path(&self) -> PathBuf {
        self.0.join("review.json")
    }

    pub fn user_review(&self) -> Result<UserReview> {
        let way_out = || "delete it, which loses only your comments and marks".into();
        Ok(stored::read(&self.review_path(), way_out)?.unwrap_or_default())
    }

    /// Changes take turns, so those from a phone and a desktop are both kept. Nothing is saved if
    /// `change` fails.
    pub fn change_user_review<E: From<crate::Error>>(
        &self,
        change: impl FnOnce(&mut UserReview) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let lock = self.review_path().with_extension("lock");
        let _turn = durable::wait_for_lock(&lock).at(&lock)?;
        let mut review = self.user_review()?;
        change(&mut review)?;
        Ok(stored::write(&self.review_path(), &review)?)
    }
}
