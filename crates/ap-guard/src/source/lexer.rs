//! Splits source into tokens and drops comments. It accepts anything.

use super::{Kind, Language, Token};

pub(super) fn tokens(language: Language, text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(text.len() / 6);
    let (mut rest, mut line, mut indent) = (text, 1, Some(0));
    while let Some(first) = rest.bytes().next() {
        let length = if first == b'\n' {
            indent = Some(0);
            1
        } else if first.is_ascii_whitespace() {
            indent = indent.map(|column| column + 1);
            1
        } else if let Some(length) = ignored(language, rest) {
            length
        } else {
            let (kind, text, length) = token(language, rest, tokens.last());
            tokens.push(Token { kind, text, line, indent: indent.take() });
            length
        };
        line += rest[..length].bytes().map(|byte| u32::from(byte == b'\n')).sum::<u32>();
        rest = &rest[length..];
    }
    tokens
}

/// The length of a comment, or of a backslash that joins two lines.
fn ignored(language: Language, rest: &str) -> Option<usize> {
    let line_end = || rest.find('\n').unwrap_or(rest.len());
    match (language, rest.as_bytes()) {
        (Language::Python, [b'#', ..]) => Some(line_end()),
        (Language::Python, [b'\\', b'\n', ..]) => Some(2),
        (Language::Python, [b'\\', b'\r', b'\n', ..]) => Some(3),
        (Language::Python, _) => None,
        (_, [b'/', b'/', ..]) => Some(line_end()),
        (_, [b'/', b'*', ..]) => Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
        _ => None,
    }
}

/// The kind, text and length of the token that starts `rest`.
fn token<'a>(
    language: Language,
    rest: &'a str,
    previous: Option<&Token<'_>>,
) -> (Kind, &'a str, usize) {
    if let Some((text, length)) = string(language, rest, previous) {
        return (Kind::Text, text, length);
    }
    let in_word =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii();
    let (kind, length) = match rest.bytes().take_while(in_word).count() {
        0 => (Kind::Mark, 1),
        length if rest.as_bytes()[0].is_ascii_digit() => (Kind::Number, length),
        length => (Kind::Word, length),
    };
    (kind, &rest[..length], length)
}

fn string<'a>(
    language: Language,
    rest: &'a str,
    previous: Option<&Token<'_>>,
) -> Option<(&'a str, usize)> {
    use Language::{Go, Java, JavaScript, Python, Rust};
    match (language, rest.as_bytes()) {
        (Rust, [b'r', b'#' | b'"', ..]) => raw_rust(rest, 1),
        (Rust, [b'b' | b'c', b'r', b'#' | b'"', ..]) => raw_rust(rest, 2),
        (Rust, [b'"', ..]) => quoted(rest, 1, true),
        // Any other apostrophe starts a lifetime.
        (Rust, [b'\'', next, ..]) if *next != b'\\' && rest.chars().nth(2) != Some('\'') => None,
        (Python | Java, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
            quoted(rest, 3, true)
        }
        (_, [b'"' | b'\'', ..]) => quoted(rest, 1, false),
        (Go, [b'`', ..]) => rest[1..].split_once('`').map(|(text, _)| (text, text.len() + 2)),
        (JavaScript, [b'`', ..]) => template(rest),
        (JavaScript, [b'/', ..]) if expects_value(previous) => pattern(rest),
        _ => None,
    }
}

/// A string that opens with `width` quotes. One that is not closed on its line is an apostrophe
/// in markup, unless it may span lines.
fn quoted(rest: &str, width: usize, spans_lines: bool) -> Option<(&str, usize)> {
    let bytes = rest.as_bytes();
    let mut at = width;
    while let Some(&byte) = bytes.get(at) {
        if byte == bytes[0] && bytes[at..].starts_with(&bytes[..width]) {
            return Some((&rest[width..at], at + width));
        }
        if byte == b'\n' && !spans_lines {
            return None;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    Some((&rest[width..], rest.len()))
}

fn raw_rust(rest: &str, prefix: usize) -> Option<(&str, usize)> {
    let hashes = rest[prefix..].bytes().take_while(|&byte| byte == b'#').count();
    let content = rest[prefix + hashes..].strip_prefix('"')?;
    let (text, after) =
        content.split_once(&format!("\"{}", "#".repeat(hashes))).unwrap_or((content, ""));
    Some((text, rest.len() - after.len()))
}

/// A JavaScript template, whose `${…}` may hold more of them.
fn template(rest: &str) -> Option<(&str, usize)> {
    let bytes = rest.as_bytes();
    let (mut at, mut depth) = (1, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'`' if depth == 0 => return Some((&rest[1..at], at + 1)),
            b'{' if depth > 0 || bytes[at - 1] == b'$' && bytes[at - 2] != b'\\' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    Some((&rest[1..], rest.len()))
}

/// Whether a `/` here starts a regular expression rather than a division.
fn expects_value(previous: Option<&Token<'_>>) -> bool {
    previous.is_none_or(|token| {
        !token.is_literal()
            && matches!(token.text, "(" | "," | "=" | ":" | "[" | "!" | "&" | "|" | "?" | "return")
    })
}

fn pattern(rest: &str) -> Option<(&str, usize)> {
    const LONGEST: usize = 1024;
    let (mut at, mut in_class) = (1, false);
    while at < LONGEST {
        match rest.as_bytes().get(at)? {
            b'\n' => break,
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some((&rest[1..at], at + 1)),
            _ => {}
        }
        at += 1;
    }
    None
}
