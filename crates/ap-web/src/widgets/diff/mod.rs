//! The files of a change. A page holds only its first lines, and the browser fetches each other
//! part as it comes near, so that a large change is readable at once.

mod lines;
pub mod notes;

use std::hash::{DefaultHasher, Hash, Hasher};

use ap_ops::Size;
use maud::{Markup, html};

pub use self::lines::Detail;
use self::lines::Part;
use super::forms;
use crate::comparison::file::{self, File};
use crate::comparison::rows::{Row, Side};
use crate::comparison::{Comparison, Note};
use crate::downloads;

/// How much of a change is on the page itself.
const FIRST_ROWS: usize = 350;
const FIRST_BYTES: usize = 100_000;
/// A long part that begins two screens down would only hold up the first lines.
const SCREEN_ROWS: usize = 50;
/// In pixels, as in `diff.css`.
const ROW_HEIGHT: usize = 20;

/// Whether the user may comment and mark files on this page.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Looking,
    Reviewing,
}

pub fn all(comparison: &Comparison, usage: Use) -> Markup {
    let (mut rows_drawn, mut bytes_drawn) = (0, 0);
    let drawn = comparison.files.iter().enumerate().map(|(index, file)| {
        let is_wanted = file.is_worth_reading() || !comparison.notes_on(index).is_empty();
        let is_open = is_wanted && !(usage == Use::Reviewing && comparison.is_read(file));
        // Only its first part, so that a long file leaves room for the next.
        draw(comparison, index, usage, is_open, |part, rows| {
            let bytes: usize = rows.iter().map(|row| row.text.len()).sum();
            let fits = rows_drawn + rows.len() <= FIRST_ROWS && bytes_drawn + bytes <= FIRST_BYTES;
            let is_cheap_or_seen = rows.len() <= SCREEN_ROWS || rows_drawn < 2 * SCREEN_ROWS;
            (is_open && part == 0 && fits && is_cheap_or_seen).then(|| {
                (rows_drawn, bytes_drawn) = (rows_drawn + rows.len(), bytes_drawn + bytes);
                Detail::Plain
            })
        })
    });
    html! {
        @if comparison.files.is_empty() { p.quiet { "No file changed." } }
        @for file in drawn { (file) }
    }
}

pub fn one(
    comparison: &Comparison,
    index: usize,
    usage: Use,
    part: usize,
    detail: Detail,
) -> Markup {
    let mut detail = Some(detail);
    draw(comparison, index, usage, true, |at, _| detail.take_if(|_| at == part))
}

/// `detail` says how a part is drawn, if at all.
fn draw(
    comparison: &Comparison,
    index: usize,
    usage: Use,
    is_open: bool,
    mut detail: impl FnMut(usize, &[Row]) -> Option<Detail>,
) -> Markup {
    let (file, notes) = (&comparison.files[index], comparison.notes_on(index));
    let rows = file.rows();
    let is_on = |rows: &[Row], note: &Note| rows.iter().any(|row| note.is_on(row));
    let parts = file::parts(&rows).into_iter().enumerate().map(|(number, range)| {
        let rows = &rows[range];
        let notes = notes.iter().copied().filter(|note| is_on(rows, note)).collect();
        part(&Part { comparison, file, number, rows, notes }, detail(number, rows))
    });
    let facts = file.facts(&rows);
    html! {
        details.file #(file.anchor) open[is_open] data-path=(file.path()) {
            summary { (heading(comparison, file, &facts, usage)) }
            div.notes #{ (file.anchor) "-notes" } {
                @for note in notes.iter().filter(|note| !is_on(&rows, note)) {
                    (notes::card(comparison, note))
                }
            }
            @if file.change.binary {
                (binary(comparison, file))
            } @else if rows.is_empty() {
                @let stays = file.change.old.is_some() && file.change.new.is_some();
                p.quiet { @if stays { "No line changed." } @else { "An empty file." } }
            }
            @for part in parts { (part) }
        }
    }
}

fn heading(comparison: &Comparison, file: &File, facts: &[String], usage: Use) -> Markup {
    let change = &file.change;
    let was_read = || comparison.review.read.iter().any(|mark| mark.path == file.path());
    let is_read = comparison.is_read(file);
    html! {
        span.names {
            span.path {
                bdi { @if let Some(old) = &change.renamed_from { (old) " → " } (change.path) }
            }
            @for fact in facts { span.fact { (fact) } }
            @if usage == Use::Reviewing && !is_read && was_read() {
                span.fact.asks { "changed since you read it" }
            }
            @if !change.binary { (tally(change.added_lines, change.removed_lines)) }
        }
        @if usage == Use::Reviewing {
            (forms::review::file_buttons(comparison.view, file, is_read))
        }
    }
}

pub fn tally(added: u64, removed: u64) -> Markup {
    html! { span.tally { span.good { "+" (added) } " " span.bad { "−" (removed) } } }
}

/// `diff.js` reads these attributes. It fetches the part again when its version differs.
fn part(part: &Part, detail: Option<Detail>) -> Markup {
    let Part { file, number, rows, notes, .. } = part;
    let mut version = DefaultHasher::new();
    (file.blob(Side::Old), file.blob(Side::New), notes).hash(&mut version);
    let (old_end, new_end) = rows.last().map(Row::next_numbers).unwrap_or_default();
    html! {
        div.part #{ (file.anchor) "-part" (number) } data-version=(version.finish())
            data-source=(part.link(&[])) data-old-end=(old_end) data-new-end=(new_end) {
            @if let Some(detail) = detail { (part.draw(&detail)) } @else {
                div.absent {
                    a href=(part.link(&[])) {
                        "Show " @if *number == 0 { "this file's change" } @else { "the next part" }
                    }
                    svg height=(rows.len() * ROW_HEIGHT) aria-hidden="true" {}
                }
            }
        }
    }
}

fn binary(comparison: &Comparison, file: &File) -> Markup {
    html! {
        div.binary {
            @for (side, name) in [(Side::Old, "Before"), (Side::New, "After")] {
                @if let Some((blob, size)) = file.blob(side).zip(file.size(side)) {
                    figure {
                        figcaption { (name) ": " (Size(size)) }
                        @if downloads::is_named_as_picture(file.path()) {
                            img src=(comparison.view.links.blob(blob)) alt=(name) loading="lazy";
                        }
                    }
                }
            }
        }
    }
}
