//! The pages. Each is a function from what is on disk to HTML.

mod afterwards;
mod approval;
mod asks;
mod attempt;
mod frame;
mod log;
mod overview;
pub mod review;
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
pub use self::task::task;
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
    /// The job that began the attempt with which it is compared.
    pub against: Option<u64>,
    /// Given for what has landed since the user last asked for changes.
    pub since: Option<String>,
    /// One file of a change, and which of its parts is shown.
    pub file: Option<String>,
    pub part: Option<usize>,
    /// Given for a part without colours.
    pub plain: Option<String>,
    /// The unchanged lines that the part shows as well.
    pub open: Option<String>,
    /// Words by which tasks are looked for.
    #[serde(default)]
    pub find: String,
}
