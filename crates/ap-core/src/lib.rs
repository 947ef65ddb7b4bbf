//! Plans, run state and every decision of a run. No I/O and no clock.

mod agent;
mod graph;
mod inspection;
pub mod limits;
mod lint;
mod plan;

pub use agent::*;
pub use graph::*;
pub use inspection::*;
pub use lint::*;
pub use plan::*;

/// Keeps `state.json` short: a field at its default is left out.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
