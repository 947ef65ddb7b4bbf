//! Whether to try again, and when.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::failure::Failure;
use crate::{Error, Patience};

/// The wait before retry `number`, counted from 1, or the error to give up with.
pub fn next_wait(failure: &Failure, number: u32, patience: &Patience) -> Result<Duration, Error> {
    let mut error = failure.error.clone();
    match failure.wait {
        _ if !failure.may_pass => Err(error),
        Some(wait) if wait > patience.longest_wait => Err(Error::UsageLimit {
            message: std::mem::take(error.message_mut()),
            resets_at: reset_time(wait),
        }),
        _ if number > patience.retries => Err(error),
        Some(wait) => Ok(wait),
        None => {
            let doubled = patience.first_backoff.saturating_mul(2u32.saturating_pow(number - 1));
            // Parallel jobs that failed together should not return together.
            Ok(doubled.min(patience.longest_wait).mul_f64(1.0 - fastrand::f64() / 4.0))
        }
    }
}

/// Rounds to the second, so that a reset time that the server named comes out exactly.
pub fn reset_time(wait: Duration) -> Option<Timestamp> {
    Timestamp::now().checked_add(wait).ok()?.round(jiff::Unit::Second).ok()
}

/// The wait that a server asks for, wherever it puts it. `error` is the body's error object.
pub fn asked_wait(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let number = |name| header(name)?.parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|ms| ms / 1e3).or_else(|| number("retry-after"));
    let date = || DateTimeParser::new().parse_timestamp(header("retry-after")?).ok();
    let subscription = || {
        let is_spent = header("anthropic-ratelimit-unified-status") == Some("rejected");
        let reset = header("anthropic-ratelimit-unified-reset").filter(|_| is_spent);
        Timestamp::from_second(error["resets_at"].as_i64().or_else(|| reset?.parse().ok())?).ok()
    };
    let until = |time: Timestamp| time.duration_since(Timestamp::now()).try_into().ok();
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .or_else(|| until(date().or_else(subscription)?))
        .or_else(|| written_wait(error))
}

/// Gemini's `retryDelay`, or OpenAI's "try again in 1.5s" in a stream, where no header can say it.
fn written_wait(error: &Value) -> Option<Duration> {
    let mut details = error["details"].as_array().into_iter().flatten();
    let text = details.find_map(|detail| detail["retryDelay"].as_str()).or_else(|| {
        let (_, rest) = error["message"].as_str()?.split_once("try again in ")?;
        Some(rest.split(' ').next()?.trim_end_matches('.'))
    })?;
    text.parse::<SignedDuration>().ok()?.try_into().ok()
}
