//! The colour and the shape that go with a run's standing and a task's outcome.

use ap_core::Task;
use ap_view::{RunView, Tone};
use maud::{Markup, html};

pub const TONES: [Tone; 7] =
    [Tone::Asks, Tone::Bad, Tone::Busy, Tone::Idle, Tone::Off, Tone::Unreviewed, Tone::Good];

/// How a tone is drawn.
pub trait Drawn {
    fn class(self) -> &'static str;

    /// Drawn inside a circle on a grid of 16, so that colour is never the only sign.
    fn shape(self) -> &'static str;

    /// An icon that a screen reader calls `label`.
    fn icon(self, label: &str) -> Markup;

    /// An icon beside words that say the same.
    fn ornament(self) -> Markup;
}

impl Drawn for Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Asks => "asks",
            Self::Bad => "bad",
            Self::Busy => "busy",
            Self::Idle => "idle",
            Self::Off => "off",
            Self::Unreviewed => "unreviewed",
            Self::Good => "good",
        }
    }

    fn shape(self) -> &'static str {
        match self {
            Self::Asks => "M8 4.5v4M8 11.3v.2",
            Self::Bad => "M5.5 5.5l5 5M10.5 5.5l-5 5",
            Self::Busy => "M6.6 5.4v5.2L10.8 8z",
            Self::Idle => "",
            Self::Off => "M5.2 8h5.6",
            Self::Unreviewed | Self::Good => "M4.9 8.3l2.1 2.1 4.1-4.6",
        }
    }

    fn icon(self, label: &str) -> Markup {
        html! { svg.icon.(self.class()) role="img" aria-label=(label) { (symbol(self)) } }
    }

    fn ornament(self) -> Markup {
        html! { svg.icon.(self.class()) aria-hidden="true" { (symbol(self)) } }
    }
}

fn symbol(tone: Tone) -> Markup {
    html! { use href={ "#icon-" (tone.class()) } {} }
}

pub fn run_badge(view: RunView) -> Markup {
    if let Some(label) = view.merged_label() {
        return html! { span.standing.merged { (Tone::Good.ornament()) (label) } };
    }
    let standing = view.standing();
    badge(standing.tone(), standing.label())
}

pub fn task_badge(view: RunView, task: &Task) -> Markup {
    let outcome = view.outcome(task);
    badge(outcome.tone(), outcome.label())
}

fn badge(tone: Tone, label: &str) -> Markup {
    html! { span.standing.(tone.class()) { (tone.ornament()) (label) } }
}

/// One stretch for each outcome. The numbers always stand beside it in words.
pub fn progress_bar(view: RunView) -> Markup {
    let stretches = view.tally().into_iter().scan(0, |end, (outcome, count)| {
        let start = std::mem::replace(end, *end + count);
        Some((outcome.tone(), start, count))
    });
    let whole = format!("0 0 {} 1", view.run.tasks.len().max(1));
    html! {
        svg.progress viewBox=(whole) preserveAspectRatio="none" aria-hidden="true" {
            @for (tone, start, count) in stretches {
                rect.(tone.class()) x=(start) width=(count) height="1" {}
            }
        }
    }
}
