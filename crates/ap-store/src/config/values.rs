//! What each setting may hold. The `parse_` functions hold flags to the same rules.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use ap_core::{AgentRef, limits};
use ap_drivers::Definition;
use ap_files::mcp::Servers;
use jiff::{Span, SpanRelativeTo};
use serde::de::{Deserialize, Deserializer, Error};

const MAX_ATTEMPTS: i64 = 100;
const MAX_DURATION: Duration = Duration::from_hours(365 * 24);
const MAX_MEGABYTES: i64 = 1 << 30;
const DURATION_HINT: &str = r#"give a number and a unit, like "90s", "15m", "1h30m" or "2d""#;

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let span = text.trim().to_lowercase().parse::<Span>();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let length = length.map_err(|_| format!("{text:?} is not a duration; {DURATION_HINT}"))?;
    let length = Duration::try_from(length).ok();
    let allowed = length.filter(|length| !length.is_zero() && *length <= MAX_DURATION);
    allowed.ok_or(format!("{text:?} is out of range: it must be over 0 and at most 365 days"))
}

pub fn parse_jobs(text: &str) -> Result<usize, String> {
    let limit = limits::JOBS;
    job_count(text.parse().map_err(|_| format!("give a whole number from 1 to {limit}"))?)
}

pub fn parse_cost(text: &str) -> Result<f64, String> {
    let amount = text.trim_start_matches('$').parse();
    dollars(amount.map_err(|_| "give an amount in US dollars, like 20 or 2.50")?)
}

pub fn parse_agent(text: &str) -> Result<AgentRef, String> {
    let agent = AgentRef::from(text.trim());
    if agent.name.is_empty() || agent.model.as_deref() == Some("") {
        return Err(format!("{text:?} names no agent; write NAME or NAME:MODEL"));
    }
    Ok(agent)
}

fn job_count(count: i64) -> Result<usize, String> {
    within(count, 1..=limits::JOBS as i64).map(|count| count as usize)
}

fn dollars(amount: f64) -> Result<f64, String> {
    let allowed = amount.is_finite() && amount > 0.0;
    allowed.then_some(amount).ok_or(format!("{amount} is out of range: give an amount over 0"))
}

fn within<T: PartialOrd + std::fmt::Display>(
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, String> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(format!("{value} is out of range: it must be from {} to {}", range.start(), range.end()))
}

fn inner_path(text: String) -> Result<String, String> {
    let parts = Path::new(&text).components().filter(|part| *part != Component::CurDir);
    let path: PathBuf = parts.collect();
    let plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    if !plain || path.as_os_str().is_empty() || text.starts_with('~') {
        return Err(format!("{text:?} is not inside the project; give a path like \".env\""));
    }
    let own = |part: &std::ffi::OsStr| [".git", ".ap"].iter().any(|n| part.eq_ignore_ascii_case(n));
    if path.iter().any(own) {
        return Err(format!("{text:?} belongs to git or ap, and is never copied"));
    }
    Ok(path.to_string_lossy().into())
}

fn absolute_path(path: PathBuf) -> Result<PathBuf, String> {
    let path = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    };
    if !path.is_absolute() {
        return Err(format!("{path:?} is a relative path; start it with \"/\" or \"~/\""));
    }
    Ok(path)
}

/// Reads a `T` and passes it through `check`.
fn checked<'de, D: Deserializer<'de>, T: Deserialize<'de>, U>(
    input: D,
    check: impl FnOnce(T) -> Result<U, String>,
) -> Result<U, D::Error> {
    check(T::deserialize(input)?).map_err(D::Error::custom)
}

fn each<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
    check: fn(T) -> Result<T, String>,
) -> Result<Vec<T>, D::Error> {
    checked(input, |items: Vec<T>| items.into_iter().map(check).collect())
}

pub fn agent<'de, D: Deserializer<'de>>(input: D) -> Result<Option<AgentRef>, D::Error> {
    checked(input, |text: String| parse_agent(&text).map(Some))
}

pub fn jobs<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    checked(input, job_count)
}

pub fn attempts<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    checked(input, |count| within(count, 1..=MAX_ATTEMPTS).map(|count| count as u32))
}

pub fn megabytes<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    checked(input, |size| within(size, 0..=MAX_MEGABYTES).map(|size| size as u64))
}

pub fn cost<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    checked(input, |amount| dollars(amount).map(Some))
}

pub fn share<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    checked(input, |share| within(share, 0.0..=1.0))
}

pub fn commands<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    let command = |text: String| match text.trim() {
        "" => Err("a command is empty; for no commands write []".into()),
        command => Ok(command.into()),
    };
    each(input, command).map(Some)
}

pub fn inner_paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, inner_path)
}

pub fn absolute_paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    each(input, absolute_path)
}

pub fn hosts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, |host: String| {
        if host.is_empty() || host.contains(['/', ' ']) {
            return Err(format!("{host:?} is not a host name; write it like \"ap.example.com\""));
        }
        Ok(host.to_lowercase())
    })
}

pub fn url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    checked(input, |url: String| match url.split_once("://") {
        Some(("http" | "https", rest)) if !rest.is_empty() => Ok(Some(url)),
        // A webhook's address is a secret, so the message does not repeat it.
        _ => Err("give an address that starts with https:// or http://".into()),
    })
}

pub fn definitions<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, Definition>, D::Error> {
    checked(input, |agents: BTreeMap<String, Definition>| {
        match agents.keys().find(|name| name.is_empty() || name.contains(':')) {
            Some(name) => Err(format!("{name:?} cannot name an agent; use a name without \":\"")),
            None => Ok(agents),
        }
    })
}

pub fn some_duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    duration(input).map(Some)
}

pub fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(input).map_err(|_| D::Error::custom(DURATION_HINT))?;
    parse_duration(&text).map_err(D::Error::custom)
}

pub fn mcp_servers<'de, D: Deserializer<'de>>(input: D) -> Result<Servers, D::Error> {
    const KEYS: &[&str] = &["type", "command", "args", "env", "url", "headers"];
    let servers = Servers::deserialize(input)?;
    match servers.values().find_map(|server| server.other_keys.keys().next()) {
        Some(key) => Err(serde::de::Error::unknown_field(key, KEYS)),
        None => Ok(servers),
    }
}
