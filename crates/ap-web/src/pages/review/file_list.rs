//! The files of a change by folder: beside the change on a wide screen, over it on a narrow one.

use maud::{Markup, html};

use crate::comparison::Comparison;
use crate::comparison::file::File;

pub fn draw(comparison: &Comparison) -> Markup {
    let files: Vec<_> = comparison.files.iter().enumerate().collect();
    html! {
        nav #file-list popover aria-label="Changed files" {
            input #file-filter type="search" placeholder="Filter the files"
                aria-label="Filter the files";
            @for group in files.chunk_by(|a, b| a.1.folder() == b.1.folder()) {
                div.folder {
                    @if !group[0].1.folder().is_empty() { p { (group[0].1.folder()) } }
                    @for &(index, file) in group { (link(comparison, index, file)) }
                }
            }
        }
    }
}

fn link(comparison: &Comparison, index: usize, file: &File) -> Markup {
    let notes = comparison.notes_on(index).len();
    let (class, sign, meaning) = match (&file.change.old, &file.change.new) {
        _ if comparison.is_read(file) => ("off", "✓", "read"),
        (None, _) => ("good", "+", "new"),
        (_, None) => ("bad", "−", "deleted"),
        _ => ("asks", "•", "changed"),
    };
    html! {
        a.(class) href={ "#" (file.anchor) } title=(file.path()) {
            span.sign role="img" aria-label=(meaning) { (sign) }
            span.name { (file.name()) }
            @if notes > 0 { span.fact title="Notes and comments" { (notes) } }
        }
    }
}
