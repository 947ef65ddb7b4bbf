//! The pieces that pages are made of.

pub mod diff;
pub mod forms;
pub mod graph;
pub mod jobs;
pub mod lanes;
pub mod markdown;
pub mod names;
pub mod standing;
pub mod words;

use maud::{Markup, Render, html};

/// A titled box. Its id keeps it in place, with whatever is typed in it, across live updates.
pub fn panel(id: &str, title: impl Render, body: Markup) -> Markup {
    html! { section.panel #(id) { h2 { (title) } (body) } }
}

/// A headed list, or nothing if there are no items.
pub fn listed(title: &str, items: impl IntoIterator<Item = impl Render>) -> Markup {
    let mut items = items.into_iter().peekable();
    html! {
        @if items.peek().is_some() {
            h3 { (title) }
            ul.bullets { @for item in items { li { (item) } } }
        }
    }
}

pub fn code(text: &String) -> Markup {
    html! { code { (text) } }
}

/// A command of the plan, without any password that it holds.
pub fn command(line: impl AsRef<str>) -> Markup {
    code(&ap_view::words::masked(line))
}
