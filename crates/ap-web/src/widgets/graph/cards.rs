//! A small plan, from top to bottom. The cards are HTML, so that titles wrap at any width; the
//! lines are a drawing that is stretched behind them.

use maud::{Markup, html};

use super::layout::Layout;
use crate::app::View;
use crate::widgets::standing::Drawn;

// These four mirror `.cards` in the style sheet.
const CARD_HEIGHT: usize = 60;
const ROW_HEIGHT: usize = 100;
const CARD_SHARE: usize = 6;
const WAYPOINT_SHARE: usize = 1;

const WIDTH: usize = 1000;

pub fn draw(view: &View, layout: &Layout) -> Markup {
    let height = (layout.layers.len() * ROW_HEIGHT).saturating_sub(ROW_HEIGHT - CARD_HEIGHT);
    html! {
        div.cards data-across=(layout.widest()) {
            svg viewBox={ "0 0 " (WIDTH) " " (height) } preserveAspectRatio="none"
                aria-hidden="true" {
                path.edge d=(lines(layout)) {}
            }
            @for layer in &layout.layers {
                div.layer {
                    @for &node in layer {
                        @if node < layout.tasks { (card(view, node)) } @else { div.waypoint {} }
                    }
                }
            }
        }
    }
}

fn card(view: &View, at: usize) -> Markup {
    let task = &view.run().tasks[at];
    let outcome = view.model().outcome(task);
    html! {
        div.slot {
            a.card.(outcome.tone().class()) href=(view.links.task(task.id()))
                title=(task.spec.title) {
                (outcome.tone().icon(outcome.label()))
                span.number { (at + 1) }
                span.title { (task.spec.title) }
            }
        }
    }
}

fn lines(layout: &Layout) -> String {
    let share = |node: usize| if node < layout.tasks { CARD_SHARE } else { WAYPOINT_SHARE };
    let mut middles = vec![0; layout.sources.len()];
    let mut path = String::new();
    for (depth, layer) in layout.layers.iter().enumerate() {
        let whole: usize = layer.iter().copied().map(share).sum();
        let (top, mut before) = (depth * ROW_HEIGHT, 0);
        for &node in layer {
            let x = WIDTH * (2 * before + share(node)) / (2 * whole);
            middles[node] = x;
            before += share(node);
            for &source in &layout.sources[node] {
                let (from, start) = (middles[source], top + CARD_HEIGHT - ROW_HEIGHT);
                let bend = start.midpoint(top);
                path += &format!("M{from} {start}C{from} {bend} {x} {bend} {x} {top}");
                if node >= layout.tasks {
                    path += &format!("v{CARD_HEIGHT}");
                }
            }
        }
    }
    path
}
