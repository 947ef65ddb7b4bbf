//! A large plan, from left to right, each task as its number. Lines are faint, except those of a
//! stuck task and of the one under the pointer. The list of tasks says the same to a keyboard
//! and a screen reader.

use ap_view::Tone;
use maud::{Markup, html};

use super::layout::Layout;
use crate::app::View;
use crate::widgets::standing::Drawn;

const NODE: (usize, usize) = (28, 20);
const ROW_HEIGHT: usize = 26;
const MOST_ROWS: usize = 14;
/// Between the columns of a layer that is too tall for one.
const NARROW_GAP: usize = 4;
/// Layers spread out to fill a wide screen, within these gaps.
const GAPS: (usize, usize) = (6, 120);
const WIDE_SCREEN: usize = 1110;

type Point = (usize, usize);

pub fn draw(view: &View, layout: &Layout) -> Markup {
    let (corners, (width, height)) = place(layout);
    let mut own_lines = vec![String::new(); layout.tasks];
    let mut all_lines = String::new();
    for (task, sources) in layout.sources.iter().enumerate() {
        for &source in sources {
            let line = line(corners[source], corners[task]);
            own_lines[source] += &line;
            own_lines[task] += &line;
            all_lines += &line;
        }
    }
    html! {
        div.map tabindex="0" role="img" aria-label="The tasks and what each waits for" {
            svg.almost-fits[width <= WIDE_SCREEN * 5 / 4] width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } aria-hidden="true" {
                path.edge d=(all_lines) {}
                @for (task, lines) in view.run().tasks.iter().zip(&own_lines) {
                    @let tone = view.model().outcome(task).tone();
                    @if tone <= Tone::Bad { path.stuck.(tone.class()) d=(lines) {} }
                }
                @for (at, lines) in own_lines.iter().enumerate() {
                    (node(view, at, corners[at], lines))
                }
            }
        }
    }
}

fn node(view: &View, at: usize, (x, y): Point, lines: &str) -> Markup {
    let task = &view.run().tasks[at];
    let outcome = view.model().outcome(task);
    html! {
        a.(outcome.tone().class()) href=(view.links.task(task.id())) tabindex="-1" {
            title { (task.spec.title) " · " (outcome.label()) }
            path.own d=(lines) {}
            rect x=(x) y=(y) width=(NODE.0) height=(NODE.1) rx="5" {}
            text.long[at >= 999] x=(x + NODE.0 / 2) y=(y + NODE.1 / 2) { (at + 1) }
        }
    }
}

/// The top left corner of each task, and the size of the whole.
fn place(layout: &Layout) -> (Vec<Point>, Point) {
    let columns = |layer: &Vec<usize>| layer.len().div_ceil(MOST_ROWS).max(1);
    let taken = layout.layers.iter().map(columns).sum::<usize>() * (NODE.0 + NARROW_GAP);
    let spare = WIDE_SCREEN.saturating_sub(taken) / layout.layers.len().saturating_sub(1).max(1);
    let gap = spare.clamp(GAPS.0, GAPS.1);
    let rows = |layer: &Vec<usize>| layer.len().div_ceil(columns(layer)).max(1);
    let height = layout.layers.iter().map(rows).max().unwrap_or(1) * ROW_HEIGHT;

    let mut corners = vec![(0, 0); layout.tasks];
    let mut x = 1;
    for layer in &layout.layers {
        let top = 1 + (height - rows(layer) * ROW_HEIGHT) / 2;
        for column in layer.chunks(rows(layer)) {
            for (row, &task) in column.iter().enumerate() {
                corners[task] = (x, top + row * ROW_HEIGHT);
            }
            x += NODE.0 + NARROW_GAP;
        }
        x += gap;
    }
    (corners, (x.saturating_sub(gap), height))
}

fn line(from: Point, to: Point) -> String {
    let (x1, y1, x2, y2) = (from.0 + NODE.0, from.1 + NODE.1 / 2, to.0, to.1 + NODE.1 / 2);
    let bend = x1.midpoint(x2);
    format!("M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}")
}
