//! The fixed bounds on what a run accepts and how often it tries.

use std::time::Duration;

pub const TASKS: usize = 2_000;
pub const GOAL_BYTES: usize = 1 << 20;
pub const PLAN_BYTES: usize = 16 << 20;
pub const ATTACHMENTS: usize = 20;
pub const ATTACHMENT_BYTES: u64 = 20 << 20;
pub const JOBS: usize = 32;
pub const TASK_ID_CHARS: usize = 64;
/// The questions that a plan may carry.
pub const PLAN_QUESTIONS: usize = 3;

/// Unusable answers from a reading role before the user is asked.
pub const TRIES: u32 = 3;
/// Times the Architect is called to find or mend the project's commands.
pub const COMMAND_LOOKS: u32 = 3;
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
/// Unlanded tasks that another may be built on, all of which can still be sent back.
pub const UNLANDED_BELOW: usize = 8;
/// Parts into which one diff is cut for review: about 5 MB.
pub const REVIEW_PARTS: usize = 60;
/// Findings of one verdict whose `check` is tried.
pub const FINDING_CHECKS: usize = 8;
/// A check that takes longer has failed: it may be there to show a hang.
pub const FINDING_CHECK_TIME: Duration = Duration::from_secs(120);
/// A final gate that passes within this time also runs with each task.
pub const QUICK_GATE: Duration = Duration::from_secs(60);
/// New tests may take this many times as long on the old code as their gate has ever taken.
pub const OLD_CODE_TIME_FACTOR: u32 = 3;
/// They always get this long, since a gate that takes no time says nothing about new tests.
pub const LEAST_OLD_CODE_TIME: Duration = Duration::from_secs(10);
/// Clashes with other work in the merge queue, after which a task goes next, alone.
pub const FREE_CLASHES: u32 = 2;
/// A gate may take this many times as long as it has ever taken, before it counts as hung.
pub const GATE_TIME_FACTOR: u32 = 10;
/// It always gets this long, since a task may add slow tests or have to build from nothing.
pub const LEAST_GATE_TIME: Duration = Duration::from_secs(300);
/// Times that gates and hooks may rewrite one attempt's files.
pub const REWRITES: u32 = 2;
