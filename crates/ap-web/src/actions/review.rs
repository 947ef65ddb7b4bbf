//! Keeping the user's comments on a change, and their marks on the files that they have read.

use ap_store::user_review::{Comment, CommentedLine, ReadMark, UserReview};
use serde::Deserialize;

use crate::app::View;
use crate::comparison::TEXT_BYTES;
use crate::downloads::is_object_id;
use crate::error::Problem;

const QUOTE_CHARACTERS: usize = 300;
const COMMENT_BYTES: usize = 20_000;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Mark,
    Comment,
    EditComment,
    DeleteComment,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// Each is a version and a path, with a space between them.
    read: String,
    unread: String,
    comment: String,
    path: String,
    line: String,
    /// The version of the file that the page showed. Without it, the run's latest is meant.
    blob: String,
    side: String,
}

impl Fields {
    /// `id` becomes that of a new comment, so one that is sent twice is kept once.
    pub fn carry_out(
        &self,
        view: &View,
        intent: Intent,
        id: &str,
        text: &str,
    ) -> Result<(), Problem> {
        view.folder.change_user_review(|review| {
            match intent {
                Intent::Mark => self.mark(review),
                Intent::Comment if review.comments.iter().any(|known| known.id == id) => {}
                Intent::Comment => review.comments.push(self.new_comment(view, id, text)?),
                Intent::EditComment => {
                    let comment = self.edited(review)?;
                    (comment.text, comment.is_sent) = (checked(text)?, false);
                }
                Intent::DeleteComment => review.comments.retain(|known| known.id != self.comment),
            }
            Ok(())
        })
    }

    fn mark(&self, review: &mut UserReview) {
        let mark = |field: &str| {
            let (version, path) = field.split_once(' ')?;
            Some(ReadMark { path: path.into(), version: version.into() })
        };
        review.read.extend(mark(&self.read));
        if let Some(unread) = mark(&self.unread) {
            review.read.retain(|known| known.path != unread.path);
        }
    }

    fn edited<'a>(&self, review: &'a mut UserReview) -> Result<&'a mut Comment, Problem> {
        let found = review.comments.iter_mut().find(|it| it.id == self.comment);
        found.ok_or_else(|| Problem::refused("that comment has been deleted; add a new one"))
    }

    fn new_comment(&self, view: &View, id: &str, text: &str) -> Result<Comment, Problem> {
        let line = match self.line.trim() {
            "" => None,
            number => Some(self.commented_line(view, number)?),
        };
        let path = self.path.trim().into();
        Ok(Comment { id: id.into(), path, line, text: checked(text)?, is_sent: false })
    }

    fn commented_line(&self, view: &View, number: &str) -> Result<CommentedLine, Problem> {
        let (path, was_shown) = (self.path.trim(), is_object_id(&self.blob));
        let unknown = || {
            Problem::refused(format!("{path} has no line {number}; check the path and the number"))
        };
        let number: u32 = number.parse().ok().filter(|&number| number > 0).ok_or_else(unknown)?;
        let blob = if was_shown { self.blob.clone() } else { format!("{}:{path}", view.run().tip) };
        let text = view.project.texts(&[&blob], TEXT_BYTES)?.pop().flatten().unwrap_or_default();
        // A line that the page showed is there, even if its file is too large to quote from.
        let quote = text.lines().nth(number as usize - 1).or(was_shown.then_some(""));
        let quote = ap_files::text::shortened(quote.ok_or_else(unknown)?.trim(), QUOTE_CHARACTERS);
        Ok(CommentedLine { blob, number, is_removed: self.side == "old", quote })
    }
}

fn checked(text: &str) -> Result<String, Problem> {
    match text.len() {
        0 => Err(Problem::refused("the comment is empty; say what should change")),
        1..=COMMENT_BYTES => Ok(text.into()),
        _ => Err(Problem::refused(format!(
            "a comment holds at most {COMMENT_BYTES} bytes; split it"
        ))),
    }
}
