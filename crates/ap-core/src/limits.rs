//! Every fixed bound of a run.

pub const TASKS: usize = 2_000;
pub const GOAL_BYTES: usize = 1 << 20;
pub const PLAN_BYTES: usize = 16 << 20;
pub const JOBS: usize = 32;
pub const TASK_ID_CHARS: usize = 64;
