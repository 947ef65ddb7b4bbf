//! What tokens cost.

use serde::{Deserialize, Serialize};

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    /// The same as `input` if not given.
    pub cache_read: Option<f64>,
    /// The same as `input` if not given.
    pub cache_write: Option<f64>,
}
