//! Passwords in URLs.

use super::{Found, is_made_up, known, mentions};

pub(super) const KIND: &str = "a URL with a password";

const PRIVATE_HOST_ENDINGS: &[&str] =
    &[".local", ".localhost", ".test", ".invalid", ".docker.internal"];

pub(super) fn find(text: &str) -> impl Iterator<Item = Found> {
    let schemes = text.contains("://").then(|| text.match_indices("://"));
    schemes
        .into_iter()
        .flatten()
        .filter_map(|(at, separator)| password_at(text, at + separator.len()))
}

fn password_at(text: &str, start: usize) -> Option<Found> {
    let authority =
        text[start..].split(|c: char| c.is_whitespace() || "/?#\"'`\\,".contains(c)).next()?;
    let (login, host) = authority.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    let is_template =
        password.starts_with(['$', '%', '*', '[']) || password.contains(['{', '<', '(']);
    if password.is_empty() || is_template || known::is_trivial(password) {
        return None;
    }
    let strong = password.len() >= 8 && !known::could_be_a_word(password) && !is_made_up(password);
    let is_variable = password.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let start = start + user.len() + 1;
    Some(Found {
        range: start..start + password.len(),
        kind: KIND,
        certain: strong && !is_variable && password != user && is_real_host(host),
    })
}

/// A name without a dot is this machine or a container beside it.
fn is_real_host(host: &str) -> bool {
    let name = host.split(':').next().unwrap_or(host);
    name.contains('.')
        && !name.starts_with("127.")
        && name != "0.0.0.0"
        && !mentions(name, &["example"])
        && !PRIVATE_HOST_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
