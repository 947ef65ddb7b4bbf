//! What a judge or the user said, as it stands among the lines of a change or in a list.

use ap_store::user_review::Comment;
use ap_view::Tone;
use ap_view::annotations::Annotation;
use maud::{Markup, html};

use crate::app::View;
use crate::comparison::file::line_anchor;
use crate::comparison::{Comparison, Note, Said};
use crate::downloads;
use crate::widgets::forms;
use crate::widgets::standing::Drawn;
use crate::widgets::words::with_commands;

pub fn card(comparison: &Comparison, note: &Note) -> Markup {
    let view = comparison.view;
    let changed =
        html! { @if note.line_has_changed { span.fact { "this line has changed since" } } };
    match &note.said {
        Said::Judge(said) => html! {
            div.note.(said.tone.class()) {
                p.by { (said.tone.ornament()) (author(view, said)) (changed) }
                (judgement(view, said))
            }
        },
        Said::User(comment) => html! {
            div.note.(tone_of(comment).class()) #{ "comment-" (comment.id) } {
                p.by {
                    b { "You" }
                    span.fact { @if comment.is_sent { "sent" } @else { "not sent yet" } }
                    (changed)
                }
                @let is_out_of_sight = note.line.is_none() || note.line_has_changed;
                @if let Some(line) = comment.line.as_ref().filter(|_| is_out_of_sight) {
                    blockquote { code { (line.quote) } }
                }
                p.text { (with_commands(&comment.text)) }
                @if !view.is_past { (forms::review::change_comment(view, comment)) }
            }
        },
    }
}

fn tone_of(comment: &Comment) -> Tone {
    if comment.is_sent { Tone::Off } else { Tone::Busy }
}

/// One item of `ul.marked`, with a link to its place in the change.
pub fn item(comparison: &Comparison, note: &Note) -> Markup {
    let place = note.file.map(|index| &comparison.files[index]).map(|file| {
        html! {
            a.place href={ "#" (line_anchor(&file.anchor, note.line)) } {
                (file.path()) @if let Some(line) = note.line { ":" (line.number) }
            }
        }
    });
    html! {
        li {
            @match (&note.said, place) {
                (Said::Judge(said), place) => {
                    (said.tone.ornament())
                    div {
                        p.by { (author(comparison.view, said)) (place.unwrap_or_default()) }
                        (judgement(comparison.view, said))
                    }
                }
                (Said::User(comment), Some(place)) => div {
                    (place) p.text { (with_commands(&comment.text)) }
                },
                (Said::User(comment), None) => div {
                    span.place { (comment.path) } (card(comparison, note))
                },
            }
        }
    }
}

fn author(view: &View, said: &Annotation) -> Markup {
    html! {
        b { (said.label) }
        @if let Some(task) = &said.task { a href=(view.links.task(task)) { (task) } }
    }
}

fn judgement(view: &View, said: &Annotation) -> Markup {
    html! {
        @if let Some(criterion) = &said.criterion { p { (with_commands(criterion)) } }
        @if !said.text.is_empty() {
            p.text.quiet[said.criterion.is_some()] { (with_commands(&said.text)) }
        }
        @for kept in &said.attachments {
            @let link = view.links.evidence(kept);
            @let name = kept.rsplit('/').next().unwrap_or(kept);
            a.attachment href=(link) {
                @if downloads::is_named_as_picture(name) { img src=(link) alt="" loading="lazy"; }
                (name)
            }
        }
    }
}
