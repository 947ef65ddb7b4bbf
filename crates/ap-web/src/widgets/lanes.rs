//! Who ran when: a bar for each job, in as many lanes as ran at once.

use ap_core::{Job, Role};
use ap_view::jobs::{actor, subject};
use ap_view::words::between;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::words::clock;
use crate::app::View;

const LANE_HEIGHT: usize = 26;
const BAR_HEIGHT: usize = 20;
const TICKS: u32 = 4;
/// More bars than this are not squeezed into a phone's width.
const CROWD: usize = 40;
/// The share of the axis that a bar needs to be labelled.
const ROOM_FOR_LABEL: f64 = 0.04;
/// The most that a pause may take up, as a share of the time in which something ran.
const LONGEST_GAP: f64 = 0.03;

struct Bar<'a> {
    job: &'a Job,
    end: Timestamp,
}

pub fn draw(view: &View) -> Option<Markup> {
    let finished = view.run().ledger.iter().map(|done| Bar { job: &done.job, end: done.ended_at });
    let now = Timestamp::now();
    let mut bars: Vec<Bar> =
        finished.chain(view.model().running_jobs().map(|job| Bar { job, end: now })).collect();
    bars.sort_by_key(|bar| bar.job.started_at);
    let axis = Axis::new(bars.iter().map(|bar| (bar.job.started_at, bar.end)))?;
    let lanes = assign_lanes(&bars);
    let height = lanes.iter().max().map_or(0, |last| last + 1) * LANE_HEIGHT;
    let ran = |role: &Option<Role>| bars.iter().any(|bar| bar.job.work().role() == *role);
    Some(html! {
        div.lanes.crowded[bars.len() > CROWD] tabindex="0" role="img"
            aria-label="A bar for each job" {
            svg height=(height) aria-hidden="true" {
                @for (from, to) in axis.cuts() {
                    rect.cut x=(percent(from)) width=(percent(to - from)) height=(height) {
                        title { "Nothing ran here; the wait is drawn shorter" }
                    }
                }
                @for (bar, lane) in bars.iter().zip(lanes) { (draw_bar(view, &axis, bar, lane)) }
            }
            div.axis {
                @for tick in 0..=TICKS { (clock(axis.time_at(f64::from(tick) / f64::from(TICKS)))) }
            }
        }
        ul.legend {
            @for role in Role::ALL.map(Some).into_iter().chain([None]).filter(ran) {
                li { span.swatch.(class(role)) {} (actor(role)) }
            }
        }
    })
}

fn draw_bar(view: &View, axis: &Axis, Bar { job, end }: &Bar, lane: usize) -> Markup {
    let (from, to) = (axis.share_at(job.started_at), axis.share_at(*end));
    let role = job.work().role();
    let took = between(job.started_at, *end);
    html! {
        a href=[job.work().task().map(|id| view.links.task(id))] tabindex="-1" {
            title { (actor(role)) ": " (subject(view.run(), job.work())) " · " (took) }
            // A drawing of its own, which clips the label.
            svg.(class(role)) x=(percent(from)) width=(percent((to - from).max(0.001)))
                y=(lane * LANE_HEIGHT + 3) height=(BAR_HEIGHT) {
                rect width="100%" height="100%" rx="3" {}
                @if role.is_some() && to - from >= ROOM_FOR_LABEL {
                    text x="5" y="50%" { (job.work().task().map_or(actor(role), Into::into)) }
                }
            }
        }
    }
}

pub fn class(role: Option<Role>) -> &'static str {
    role.map_or("machine", Role::name)
}

fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// The first lane that is free when each bar starts.
fn assign_lanes(bars: &[Bar]) -> Vec<usize> {
    let mut free_at: Vec<Timestamp> = Vec::new();
    let assign = |bar: &Bar| {
        let lane = free_at.iter().position(|&free| free <= bar.job.started_at);
        let lane = lane.unwrap_or(free_at.len());
        free_at.resize(free_at.len().max(lane + 1), bar.end);
        free_at[lane] = bar.end;
        lane
    };
    bars.iter().map(assign).collect()
}

/// Time from 0 to 1, with long pauses shortened: a night's wait would leave the work as slivers.
struct Axis {
    stretches: Vec<Stretch>,
    seconds: f64,
}

/// A time in which something always ran.
struct Stretch {
    start: Timestamp,
    seconds: f64,
    /// Where it starts on the axis, in seconds.
    offset: f64,
    follows_cut: bool,
}

impl Axis {
    /// `times` are sorted by their start. `None` if there are none.
    fn new(times: impl Iterator<Item = (Timestamp, Timestamp)>) -> Option<Self> {
        let mut busy: Vec<(Timestamp, Timestamp)> = Vec::new();
        for (start, end) in times {
            match busy.last_mut() {
                Some(last) if start <= last.1 => last.1 = last.1.max(end),
                _ => busy.push((start, end.max(start))),
            }
        }
        let between = |from: Timestamp, to: Timestamp| to.duration_since(from).as_secs_f64();
        let longest_gap = LONGEST_GAP * busy.iter().map(|&(a, b)| between(a, b)).sum::<f64>();
        let (mut offset, mut previous_end) = (0.0, busy.first()?.0);
        let mut stretches = Vec::new();
        for (start, end) in busy {
            let (gap, seconds) = (between(previous_end, start), between(start, end));
            offset += gap.min(longest_gap);
            stretches.push(Stretch { start, seconds, offset, follows_cut: gap > longest_gap });
            (offset, previous_end) = (offset + seconds, end);
        }
        Some(Self { stretches, seconds: offset.max(0.001) })
    }

    fn share_at(&self, time: Timestamp) -> f64 {
        let stretch = self.last_where(|stretch| stretch.start <= time);
        (stretch.offset + time.duration_since(stretch.start).as_secs_f64()) / self.seconds
    }

    fn time_at(&self, share: f64) -> Timestamp {
        let stretch = self.last_where(|stretch| stretch.offset <= share * self.seconds);
        let into = (share * self.seconds - stretch.offset).min(stretch.seconds);
        stretch.start.checked_add(SignedDuration::from_secs_f64(into)).unwrap_or(stretch.start)
    }

    fn last_where(&self, has_begun: impl Fn(&Stretch) -> bool) -> &Stretch {
        &self.stretches[self.stretches.partition_point(has_begun).saturating_sub(1)]
    }

    fn cuts(&self) -> impl Iterator<Item = (f64, f64)> {
        self.stretches.windows(2).filter(|pair| pair[1].follows_cut).map(|pair| {
            ((pair[0].offset + pair[0].seconds) / self.seconds, pair[1].offset / self.seconds)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nights_wait_leaves_room_for_the_work() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let times = [(at(0), at(60)), (at(30), at(100)), (at(30_000), at(30_100))];
        let axis = Axis::new(times.into_iter()).unwrap();
        let cuts: Vec<_> = axis.cuts().map(|(from, to)| (percent(from), percent(to))).collect();
        assert_eq!(cuts, [("48.54%".into(), "51.46%".into())]);
        assert_eq!((axis.share_at(at(30_100)), axis.time_at(1.0)), (1.0, at(30_100)));
    }
}
