//! The forms of a review. [`crate::actions::review`] reads them.

use ap_store::user_review::{Comment, ReadMark};
use maud::{Markup, html};

use super::{Form, hidden};
use crate::app::View;
use crate::comparison::file::File;

/// One form serves the buttons of all files, of which there may be thousands.
pub fn marks(view: &View) -> Markup {
    html! { div hidden { (marks_form(view).around("Marked.", html! {})) } }
}

fn marks_form(view: &View) -> Form<'_> {
    Form::new(view, "mark", "")
}

pub fn file_buttons(view: &View, file: &File, is_read: bool) -> Markup {
    let ReadMark { path, version } = file.read_mark();
    html! {
        button.small.comment-on-file type="button" { "Comment" }
        button.small.read form=(marks_form(view).id) formaction={ "#" (file.anchor) }
            name=(if is_read { "unread" } else { "read" }) value={ (version) " " (path) }
            aria-pressed=(is_read) { "Read" }
    }
}

/// `comments.js` puts a copy of it below a line that is tapped, and fills in the place.
pub fn new_comment(view: &View) -> Markup {
    let form = Form::new(view, "comment", "");
    let fields = html! {
        div.place-fields {
            (form.line("path", "File", true))
            (form.line("line", "Line, unless it is about the whole file", false))
        }
        (hidden("blob", ""))
        (hidden("side", "new"))
        (form.area("text", "What should change?", true))
        div.buttons { button.primary { "Add the comment" } button type="reset" { "Cancel" } }
    };
    let folded = form.folded("Comment on any line", "The comment is kept.", fields);
    html! { div #new-comment { (folded) } }
}

pub fn change_comment(view: &View, comment: &Comment) -> Markup {
    let edit = Form::new(view, "edit_comment", &comment.id);
    let text = html! {
        (hidden("comment", &comment.id))
        textarea #{ (edit.id) "-text" } name="text" aria-label="Your comment" required {
            (comment.text)
        }
        div.buttons { button.primary { "Save" } }
    };
    let removal = html! {
        (hidden("comment", &comment.id))
        div.buttons { button.danger { "Delete the comment" } }
    };
    html! {
        div.changes {
            (edit.folded(if comment.is_sent { "Raise it again" } else { "Edit" }, "Saved.", text))
            (Form::new(view, "delete_comment", &comment.id).folded("Delete", "Deleted.", removal))
        }
    }
}
