//! The pages. Each is a function from what is on disk to HTML.

mod asks;
mod attempt;
mod frame;
mod log;
mod overview;
mod run;
mod tabs;
mod task;
mod tasks;
mod trouble;

use serde::Deserialize;

pub use self::frame::Page;
pub use self::log::log;
pub use self::overview::overview;
pub use self::run::with_wake_up_warning;
pub use self::tabs::{cost, notes, report, runs, timeline};
pub use self::task::{diff, task};
pub use self::tasks::tasks;
pub use self::trouble::{locked, problem, refusal};

#[derive(Deserialize)]
pub struct Address {
    pub key: String,
    pub run: Option<String>,
    pub task: Option<String>,
}

/// What a page of a run may be asked for.
#[derive(Deserialize)]
pub struct Params {
    /// How an address names its run if its path does not.
    pub run: Option<String>,
    /// From the [`Address`].
    #[serde(skip)]
    pub task: Option<String>,
    /// Of a log.
    pub name: Option<String>,
    /// Where a part of a log ends, in bytes, or of the timeline, in entries.
    pub end: Option<u64>,
    /// The job that began an attempt.
    pub attempt: Option<u64>,
    pub file: Option<String>,
    /// Words by which tasks are looked for.
    #[serde(default)]
    pub find: String,
}
