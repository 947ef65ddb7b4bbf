//! The plan as a picture, coloured by state: cards for a few tasks, a map for many.

mod cards;
mod layout;
mod map;

use maud::{Markup, html};

use self::layout::Layout;
use super::standing::Drawn;
use crate::app::View;

const MOST_CARDS: usize = 20;
const MOST_CARDS_ACROSS: usize = 6;
const MOST_ROWS_OF_CARDS: usize = 8;

pub enum Picture {
    Cards(Markup),
    /// Needs the page's whole width.
    Map(Markup),
}

pub fn picture(view: &View) -> Picture {
    let graph = view.run().graph();
    if view.run().tasks.len() <= MOST_CARDS {
        let layout = Layout::new(&graph).with_waypoints();
        if layout.widest() <= MOST_CARDS_ACROSS && layout.layers.len() <= MOST_ROWS_OF_CARDS {
            return Picture::Cards(cards::draw(view, &layout));
        }
    }
    Picture::Map(html! { (map::draw(view, &Layout::new(&graph))) (legend(view)) })
}

fn legend(view: &View) -> Markup {
    html! {
        ul.legend {
            @for (outcome, count) in view.model().tally() {
                li { (outcome.tone().ornament()) (outcome.label()) " " b { (count) } }
            }
            li.hint { "Work flows from left to right. The numbers are those of the list." }
        }
    }
}
