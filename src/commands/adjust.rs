//! The settings that can change while a run is under way, as flags.

use std::time::Duration;

use ap_core::{Adjustment, Request};
use ap_store::config::{parse_cost, parse_duration, parse_jobs};

#[derive(clap::Args)]
pub struct Adjustable {
    /// How many tasks may be in progress at once
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    pub jobs: Option<usize>,
    /// Pause once the whole run has cost this many dollars
    #[arg(long, value_name = "USD", value_parser = parse_cost)]
    pub max_cost: Option<f64>,
    /// Pause once the whole run has worked this long, such as 90m or 8h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub max_time: Option<Duration>,
}

impl Adjustable {
    /// `None` if no flag was given.
    pub fn request(&self) -> Option<Request> {
        let adjustment = Adjustment {
            jobs: self.jobs,
            max_cost_usd: self.max_cost,
            max_seconds: self.max_time.map(|time| time.as_secs()),
        };
        (adjustment != Adjustment::default()).then_some(Request::Adjust(adjustment))
    }
}
