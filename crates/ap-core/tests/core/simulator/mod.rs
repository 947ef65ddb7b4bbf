//! Plays random runs against a model runner and a model branch, and checks the promises.
//!
//! `AP_SEEDS=50000` plays more runs, and `AP_SEED=17` replays one with its events printed.

mod branch;
mod dice;
mod promises;
mod runner;
mod user;
mod world;

use std::collections::BTreeSet;

/// Words from the timeline, or marks that the runner makes, which only a rare path produces.
const RARE_PATHS: [&str; 36] = [
    "Completed:",
    "Ended with",
    "Aborted",
    "The survey is in",
    "The survey of",
    "Plan sent back",
    "The Architect gave no usable plan",
    "The Architect added or changed",
    "Replanning has not helped",
    "The Reviewer gave no usable verdict",
    "The Auditor gave no usable verdict",
    "The Auditor found the goal unmet",
    "rounds of fixes",
    "already fails on the starting commit",
    "A tool or dependency is missing",
    "conflicts with landed work",
    "together with landed work",
    "the same change came back",
    "Review is off",
    "you accepted the change",
    "This step is yours",
    "nothing had to change",
    "its change was already on the branch",
    "Took in the commits",
    "only your reserve left",
    "Trying again in 5s",
    "cannot go on until",
    "cost cap",
    "time cap",
    "You edited the plan",
    runner::BISECTED,
    runner::FELL_BACK,
    runner::LANDED_AGAIN,
    runner::REOPENED,
    runner::REPEATED_REQUEST,
    runner::STALE_RESULT,
];

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect("a whole number"))
}

#[test]
fn random_runs_keep_the_promises_and_reach_the_rare_paths() {
    let only = number("AP_SEED");
    let seeds = only.map_or(0..number("AP_SEEDS").unwrap_or(2_000), |seed| seed..seed + 1);
    let mut missed = BTreeSet::from(RARE_PATHS);
    for seed in seeds {
        let played = std::panic::catch_unwind(|| runner::play(seed, only.is_some()));
        let story = played.unwrap_or_else(|_| panic!("replay it with AP_SEED={seed}"));
        missed.retain(|path| !story.contains(path));
    }
    assert!(only.is_some() || missed.is_empty(), "no run reached {missed:?}");
}
