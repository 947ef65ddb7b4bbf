//! Notices a model that makes the same failing call again and again.

use std::collections::HashMap;

use ap_model::ToolCall;

const MOST_FAILURES: u32 = 3;
/// After this many tries, the refused ones included, the turn ends.
const MOST_TRIES: u32 = 6;

/// Counts the failures of each call. The counts restart when a call that may change something
/// succeeds.
#[derive(Default)]
pub(crate) struct Repeats(HashMap<String, u32>);

impl Repeats {
    pub fn check(&self, call: &ToolCall) -> Result<(), String> {
        if self.failures(call) < MOST_FAILURES {
            return Ok(());
        }
        Err(format!(
            "Not run: this same call has failed {MOST_FAILURES} times, and nothing has changed. \
             Try another way, or say what blocks you."
        ))
    }

    pub fn is_hopeless(&self, call: &ToolCall) -> bool {
        self.failures(call) + 1 >= MOST_TRIES
    }

    pub fn note(&mut self, call: &ToolCall, succeeded: bool) {
        if !succeeded {
            *self.0.entry(key(call)).or_default() += 1;
        } else if !crate::calls::looks_at_files(call) && call.name != "TodoWrite" {
            self.0.clear();
        }
    }

    fn failures(&self, call: &ToolCall) -> u32 {
        self.0.get(&key(call)).copied().unwrap_or(0)
    }
}

fn key(call: &ToolCall) -> String {
    format!("{} {}", call.name, call.input)
}
