//! The command line itself: what it prints, what it asks, and how it stops.

mod agent;
mod output;
mod prompts;
pub mod pty;
mod signals;
mod starting;
mod steering;
