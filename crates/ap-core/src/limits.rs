//! The fixed bounds on what a run accepts and how often it tries.

pub const TASKS: usize = 2_000;
pub const GOAL_BYTES: usize = 1 << 20;
pub const PLAN_BYTES: usize = 16 << 20;
pub const JOBS: usize = 32;
pub const TASK_ID_CHARS: usize = 64;

/// Unusable answers from a reading role before the user is asked.
pub const TRIES: u32 = 3;
/// Times the Architect is called back for one task.
pub const REPLANS_PER_TASK: u32 = 2;
/// Times it is called back in one run, since new tasks can get stuck in their turn.
pub const REPLANS: u32 = 10;
/// Rounds of fix tasks after the final verification.
pub const FIX_ROUNDS: u32 = 2;
/// Failures of git, the disk or `setup` in a row before the run asks, or begins to wait.
pub const BREAKDOWNS: u32 = 3;
/// Waits for the machine in a row: about two hours.
pub const MACHINE_WAITS: u32 = 15;
/// Deaths by signal of one agent in a row.
pub const CRASHES: u32 = 6;
/// Waits for one agent in a row: about eight hours of outage.
pub const WAITS: u32 = 40;
/// Rejections after which eco mode drops a model that fails more often than not.
pub const ECO_REJECTIONS: usize = 3;
/// Answered requests that are remembered, so that their senders can see them.
pub const RECEIPTS: usize = 100;
