//! Private keys in PEM form, as files hold them and as string literals and JSON do.

use std::ops::Range;

use super::{Found, looks_random, runs};

pub(super) const KIND: &str = "a private key";

/// The width of the lines in a key: OpenSSL writes 64, OpenSSH 70.
const LINE_WIDTHS: [usize; 2] = [64, 70];

/// The smallest key, an Ed25519 one, fills one line.
const MIN_BODY: usize = 64;

/// What stands between `-----BEGIN` and the key in an encrypted or a PGP file.
const HEADERS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];

/// The key material at the start of some text.
pub(super) struct Body {
    range: Option<Range<usize>>,
    /// Enough random material for a real key.
    real: bool,
    /// The text ran out before the key did.
    pub open: bool,
}

impl Body {
    pub fn found(self, offset: usize) -> Option<Found> {
        let range = self.range?;
        Some(Found {
            range: offset + range.start..offset + range.end,
            kind: KIND,
            certain: self.real,
        })
    }
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Found> {
    let keys = starts(text).filter_map(|start| body(&text[start..]).found(start));
    keys.chain(lone_line(text))
}

pub(super) fn ends_inside(text: &str) -> bool {
    starts(text).last().is_some_and(|start| body(&text[start..]).open)
}

/// The offset after each `-----BEGIN … PRIVATE KEY-----`.
fn starts(text: &str) -> impl Iterator<Item = usize> {
    const BEGIN: &str = "-----BEGIN ";
    let begins = text.contains(BEGIN).then(|| text.match_indices(BEGIN));
    begins.into_iter().flatten().filter_map(|(at, _)| {
        let (label, rest) = text[at + BEGIN.len()..].split_once("-----")?;
        (label.len() < 40 && label.contains("PRIVATE KEY")).then_some(text.len() - rest.len())
    })
}

/// Reads up to the closing dashes, or to the first line that is no part of a key.
pub(super) fn body(text: &str) -> Body {
    let inside = text.split("-----").next().unwrap_or(text);
    let mut body = Body { range: None, real: false, open: inside.len() == text.len() };
    let (mut offset, mut random) = (0, 0);
    for line in inside.split_inclusive('\n') {
        let start = offset;
        offset += line.len();
        if HEADERS.iter().any(|header| line.trim_start().starts_with(header) && line.len() < 80) {
            continue;
        }
        let words: Vec<_> = runs(line, is_base64).collect();
        let (Some(first), Some(last)) = (words.first(), words.last()) else { continue };
        let material: usize = words
            .iter()
            .filter(|word| looks_random(&line[(*word).clone()]))
            .map(|word| word.len())
            .sum();
        // A key's last line may be too short to look random; prose has several words.
        let is_tail = words.iter().filter(|word| word.len() > 1).count() <= 1;
        if material == 0 && !is_tail {
            body.open = false;
            break;
        }
        random += material;
        body.range =
            Some(body.range.map_or(start + first.start, |range| range.start)..start + last.end);
    }
    body.real = random >= MIN_BODY && !inside[..offset].contains("...");
    body
}

/// A text that is one full line of a key, met without its `-----BEGIN`.
fn lone_line(text: &str) -> Option<Found> {
    let line = text.trim_end();
    let has = |class: fn(&u8) -> bool| line.as_bytes().iter().any(class);
    let is_key = LINE_WIDTHS.contains(&line.len())
        && line.bytes().all(is_base64)
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && looks_random(line);
    is_key.then_some(Found { range: 0..line.len(), kind: KIND, certain: false })
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
