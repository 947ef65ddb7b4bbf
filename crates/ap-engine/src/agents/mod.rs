//! Agent adapters: how each kind of agent is configured, started and understood.

mod definition;

pub use definition::{Api, Definition, Kind, Prices};
