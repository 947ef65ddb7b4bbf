//! The loop: ask the model, answer its calls, and again until it is done.
//!
//! It knows nothing of tools, permissions, todos, skills, subagents or the context window. Dropping
//! its future stops it anywhere.

use ap_model::{Message, Reply, Stop, ToolCall, ToolResult};

use crate::{Error, PromptOutcome};

const MOST_CUT_OFFS_IN_A_ROW: u32 = 3;
const CALL_CUT_OFF: &str = "Your last call was cut off or malformed, and did not run. \
    Make it again, in smaller pieces if it was long.";
const TEXT_CUT_OFF: &str = "Your reply was cut off. Go on exactly where it stopped.";

pub(crate) trait Harness {
    /// Gets the model's next reply to everything that has been recorded.
    async fn reply(&mut self) -> Result<Reply, Error>;
    fn record(&mut self, message: Message) -> Result<(), Error>;
    /// Runs the calls, and returns one result for each, in order.
    async fn answer(&self, calls: &[ToolCall]) -> Vec<ToolResult>;
    /// Returns how the work ends, if one of the last calls has ended it.
    fn ending(&mut self) -> Option<Result<PromptOutcome, Error>>;
    /// Waits for anything that the model must still hear, and says whether there was some.
    async fn has_news(&mut self) -> bool;
}

pub(crate) async fn run(
    harness: &mut impl Harness,
    limit: Option<u32>,
) -> Result<PromptOutcome, Error> {
    let limit = limit.unwrap_or(u32::MAX);
    let mut cut_offs = 0;
    let mut cut_off_text = String::new();
    for _ in 0..limit {
        let Reply { turn, stop, .. } = harness.reply().await?;
        let text = std::mem::take(&mut cut_off_text) + turn.text();
        let calls = turn.calls().to_vec();
        harness.record(Message::Assistant(turn))?;

        cut_offs = if matches!(stop, Stop::Truncated { .. }) { cut_offs + 1 } else { 0 };
        match stop {
            Stop::Calls => {
                let results = harness.answer(&calls).await;
                harness.record(Message::Results(results))?;
                if let Some(ending) = harness.ending() {
                    return ending;
                }
            }
            Stop::Finished => {
                if !harness.has_news().await {
                    return Ok(PromptOutcome::Answer(text));
                }
            }
            Stop::Truncated { .. } if cut_offs > MOST_CUT_OFFS_IN_A_ROW => {
                return Err(Error::CutOff);
            }
            Stop::Truncated { dropped_calls } if dropped_calls.is_empty() => {
                cut_off_text = text;
                harness.record(Message::user(TEXT_CUT_OFF))?;
            }
            Stop::Truncated { .. } => harness.record(Message::user(CALL_CUT_OFF))?,
            Stop::Refused => return Err(Error::Refused),
        }
    }
    Err(Error::TurnLimit(limit))
}
