//! Plays random runs against a model runner and a model branch, and checks the promises.
//!
//! `AP_SEEDS=50000` plays more runs, and `AP_SEED=17` replays one with its events printed.

mod branch;
mod dice;
mod goals;
mod promises;
mod rare_paths;
mod rewriting;
mod runner;
mod user;
mod world;

use rare_paths::RARE_PATHS;

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect("a whole number"))
}

#[test]
fn random_runs_keep_the_promises_and_reach_the_rare_paths() {
    let only = number("AP_SEED");
    let seeds = only.map_or(0..number("AP_SEEDS").unwrap_or(2_000), |seed| seed..seed + 1);
    let mut missed = RARE_PATHS.to_vec();
    for seed in seeds {
        let played = std::panic::catch_unwind(|| runner::play(seed, only.is_some()));
        let story = played.unwrap_or_else(|_| panic!("replay it with AP_SEED={seed}"));
        missed.retain(|(_, was_taken)| !was_taken(&story));
    }
    let missed: Vec<&str> = missed.into_iter().map(|(name, _)| name).collect();
    assert!(only.is_some() || missed.is_empty(), "no run reached {missed:?}");
}

#[test]
fn queued_goals_start_once_each_and_in_order() {
    let holds: Vec<_> =
        (0..number("AP_SEEDS").unwrap_or(2_000) / 20).flat_map(goals::play).collect();
    let kinds: std::collections::HashSet<_> = holds.iter().map(std::mem::discriminant).collect();
    assert_eq!(kinds.len(), 5, "some kind of hold was never met");
}
