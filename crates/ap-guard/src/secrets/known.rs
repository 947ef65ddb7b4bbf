//! Picks the secrets out of a file of settings, most of which are not secret at all.

use super::{looks_random, mentions, urls};

const SECRET_NAMES: &[&str] =
    &["secret", "token", "pass", "pwd", "key", "credential", "auth", "salt", "private"];

/// The last words of names that speak of a secret without holding one.
const DESCRIBING_ENDINGS: &[&str] = &[
    "path",
    "file",
    "dir",
    "url",
    "uri",
    "host",
    "domain",
    "name",
    "user",
    "email",
    "type",
    "mode",
    "method",
    "provider",
    "header",
    "prefix",
    "algorithm",
    "ttl",
    "expiry",
    "expiration",
    "expires_in",
    "timeout",
    "author",
    "issuer",
    "audience",
];

const COMMON_VALUES: &[&str] = &[
    "localhost",
    "development",
    "production",
    "staging",
    "testing",
    "enabled",
    "disabled",
    "default",
    "password",
    "passwd",
    "pass",
    "secret",
    "postgres",
    "example",
    "undefined",
    "required",
    "optional",
    "minioadmin",
];

const BLANKS: &[&str] = &["changeme", "change-me", "change_me", "placeholder", "xxxxx", "-----"];

pub(super) fn values(content: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for line in content.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        for (name, value) in settings(line.trim()) {
            if value.contains("://") {
                values.extend(urls::find(value).map(|found| &value[found.range]));
                values.extend(
                    value
                        .split(['/', '?', '&', '=', '@', ':'])
                        .filter(|part| looks_random(part) && !part.contains('.')),
                );
            } else if is_secret(name, value) {
                values.push(value);
                // A key that is written on one line is printed on many.
                values.extend(value.split("\\n").filter(|part| looks_random(part)));
            }
        }
    }
    values
}

/// The names and values on one line. A line with no name is a value, as in a key file.
fn settings(line: &str) -> Vec<(&str, &str)> {
    if line.starts_with('{') {
        let strings: Vec<&str> = line.split('"').collect();
        let pairs = strings.windows(3).filter(|three| three[1].trim() == ":");
        return pairs.map(|three| (three[0], three[2])).collect();
    }
    // A secret that is commented out is still one.
    let line = line.trim_start_matches(['#', ' ']);
    // In `.npmrc` the name holds a colon: `//host/:_authToken=…`.
    let separators: &[char] = if line.starts_with("//") { &['='] } else { &['=', ':'] };
    match line.split_once(separators) {
        Some((name, value)) if !value.starts_with("//") && !value.trim_matches('=').is_empty() => {
            vec![(name.trim_matches([' ', '\t', '"', '\'']), unquote(value.trim()))]
        }
        _ => vec![("", unquote(line))],
    }
}

fn unquote(value: &str) -> &str {
    match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => value[1..].split(quote).next().unwrap_or_default(),
        _ => value.split(" #").next().unwrap_or(value).trim_end_matches([' ', '\t', ',', '"']),
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let named_secret = mentions(&name, SECRET_NAMES)
        && !DESCRIBING_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && !looks_random(value);
    !is_path && (named_secret || looks_random(value) && !value.contains(' '))
}

/// A default, a small number or a blank that is still to be filled in.
pub(super) fn is_trivial(value: &str) -> bool {
    COMMON_VALUES.iter().any(|common| value.eq_ignore_ascii_case(common))
        || value.len() < 10 && value.bytes().all(|byte| byte.is_ascii_digit())
        || ["${", "<", "your", "YOUR"].iter().any(|start| value.starts_with(start))
        || mentions(value, BLANKS)
}

/// A weak password such as the project's own name, which honest code will hold too.
pub(super) fn could_be_a_word(value: &str) -> bool {
    value.len() < 12
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_'))
}
