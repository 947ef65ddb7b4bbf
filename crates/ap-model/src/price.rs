//! What tokens cost.

use ap_core::Usage;
use serde::{Deserialize, Serialize};

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    /// The same as `input` if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    /// The same as `input` if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

/// What one request used, in the classes that are priced apart.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tokens {
    /// Neither read from the cache nor written to it.
    pub fresh: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    pub fn prompt(&self) -> u64 {
        self.fresh + self.cache_read + self.cache_write
    }

    /// `None` when the server counted nothing, which does not make the request free.
    pub fn cost(&self, prices: Prices) -> Option<f64> {
        let classes = [
            (self.fresh, prices.input),
            (self.cache_read, prices.cache_read.unwrap_or(prices.input)),
            (self.cache_write, prices.cache_write.unwrap_or(prices.input)),
            (self.output, prices.output),
        ];
        let millionths: f64 = classes.iter().map(|&(count, price)| count as f64 * price).sum();
        (self.prompt() > 0).then_some(millionths / 1e6)
    }
}

/// What the summed `usage` of another program's requests costs, by `prices` or else by the list.
/// A sum hides cache writes and long prompts, so their surcharges are left out.
pub fn estimate_cost(usage: &Usage, model: &str, prices: Option<Prices>) -> Option<f64> {
    let tokens = Tokens {
        fresh: usage.input_tokens,
        cache_read: usage.cached_tokens,
        cache_write: 0,
        output: usage.output_tokens,
    };
    tokens.cost(prices.or_else(|| Some(crate::known::find(model)?.prices(0)))?)
}
