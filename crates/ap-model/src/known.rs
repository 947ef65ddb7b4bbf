//! The vendors' current models, as listed in January 2027. Any other model's price is unknown.

use crate::Prices;

/// Both vendors charge this multiple of the input price for writing to the cache.
const CACHE_WRITE: f64 = 1.25;

pub struct Known {
    id: &'static str,
    /// The most tokens that a prompt may have.
    pub window: u64,
    /// Input, cache read and output, in US dollars per million tokens.
    rates: [f64; 3],
    surcharge: Option<Surcharge>,
}

/// Multiplies the rates of a whole request whose prompt is long.
#[derive(Clone, Copy)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

const fn claude(id: &'static str, rates: [f64; 3], surcharge: Option<Surcharge>) -> Known {
    Known { id, window: 1_000_000, rates, surcharge }
}

const fn gpt(id: &'static str, rates: [f64; 3]) -> Known {
    let surcharge = Some(Surcharge { above: 272_000, input: 2.0, output: 1.5 });
    // Of their 1,050,000 tokens, 128,000 are kept for the output.
    Known { id, window: 922_000, rates, surcharge }
}

const LONG_HAIKU: Surcharge = Surcharge { above: 100_000, input: 5.0, output: 5.0 };

static MODELS: [Known; 8] = [
    claude("claude-fable-5-2", [8.0, 0.2, 40.0], None),
    claude("claude-opus-5-6", [4.0, 0.2, 20.0], None),
    claude("claude-sonnet-5-6", [2.0, 0.1, 10.0], None),
    claude("claude-haiku-5-5", [0.1, 0.01, 0.5], Some(LONG_HAIKU)),
    gpt("gpt-6.3-astra", [8.0, 0.4, 40.0]),
    gpt("gpt-6.2-sol", [2.0, 0.1, 10.0]),
    gpt("gpt-6.1-terra", [1.0, 0.05, 5.0]),
    gpt("gpt-6-luna", [0.1, 0.01, 0.5]),
];

pub fn find(model: &str) -> Option<&'static Known> {
    MODELS.iter().find(|known| known.id == model)
}

impl Known {
    pub fn prices(&self, prompt_tokens: u64) -> Prices {
        let surcharge = self.surcharge.filter(|surcharge| prompt_tokens > surcharge.above);
        let (on_input, on_output) = surcharge.map_or((1.0, 1.0), |it| (it.input, it.output));
        let [input, cache_read, output] = self.rates;
        Prices {
            input: input * on_input,
            output: output * on_output,
            cache_read: Some(cache_read * on_input),
            cache_write: Some(input * CACHE_WRITE * on_input),
        }
    }
}
