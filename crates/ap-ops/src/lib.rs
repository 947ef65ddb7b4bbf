//! The chores around a run: checking the machine, cleaning up, notifying the user and waking runs.

mod background;
pub mod cleaning;
pub mod doctor;
mod done;
mod notify;
pub mod waking;

pub use background::{
    hand_over_in_background, run_in_background, steer, steer_once, tend_queue, try_agents_now,
};
pub use cleaning::{Clean, Item, Size};
pub use done::post;
pub use notify::NotifierThread;
