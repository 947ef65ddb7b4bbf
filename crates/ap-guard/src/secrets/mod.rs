//! Finds and masks secrets: those that `ap` was told of, and those with a well-known shape.

mod encodings;
mod known;
mod private_key;
mod tokens;
mod urls;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

/// What stands in place of a secret.
pub const MASK: &str = "[masked]";

/// Shorter values occur in ordinary text by chance.
const MIN_LENGTH: usize = 6;

#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// Finds all the values, and their encoded forms, in one pass. It is built on first use.
    searcher: OnceLock<Option<AhoCorasick>>,
}

pub(crate) struct Found {
    pub range: Range<usize>,
    /// With its article, as in "a GitHub token".
    pub kind: &'static str,
    /// Sure enough to refuse a change over. The rest is only masked.
    pub certain: bool,
}

impl Found {
    /// Tests of TLS and of URL parsers need their own keys and passwords, which look like real ones.
    pub fn is_usual_in_tests(&self) -> bool {
        [private_key::KIND, urls::KIND].contains(&self.kind)
    }
}

impl Secrets {
    /// Learns the secret values in a copied file: `.env`, JSON, YAML, TOML, INI or a bare key.
    pub fn add_file(&mut self, content: &str) {
        known::values(content).into_iter().for_each(|value| self.add_value(value));
    }

    /// Learns those of another project's file. Its placeholders, such as `test-secret-key`, are
    /// left out, since this project's code may come to hold the same by chance.
    pub fn add_foreign_file(&mut self, content: &str) {
        let is_real = |value: &&str| !is_made_up(value) || value.contains(char::is_numeric);
        let values = known::values(content).into_iter().filter(is_real);
        values
            .filter(|value| !known::could_be_a_word(value))
            .for_each(|value| self.add_value(value));
    }

    /// Learns a value that is known to be secret, such as an API key.
    pub fn add_value(&mut self, value: &str) {
        // Logs are masked a line at a time.
        for line in value.lines().map(str::trim) {
            if line.len() >= MIN_LENGTH && !known::is_trivial(line) {
                self.values.insert(line.to_owned());
                self.searcher.take();
            }
        }
    }

    /// Replaces each secret with [`MASK`]. For a stream of lines use a [`LineMasker`].
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, self.find(text))
    }

    /// In the order of their starts; they may overlap.
    pub(crate) fn find(&self, text: &str) -> Vec<Found> {
        let matches = self.searcher().into_iter().flat_map(|it| it.find_overlapping_iter(text));
        let mut found = Vec::from_iter(matches.map(|hit| Found {
            range: hit.range(),
            kind: "a secret from the user's own files or environment",
            certain: !known::could_be_a_word(&text[hit.range()]),
        }));
        found.extend(tokens::find(text));
        found.extend(urls::find(text));
        found.extend(private_key::find(text));
        found.sort_by_key(|found| found.range.start);
        found
    }

    fn searcher(&self) -> Option<&AhoCorasick> {
        let build = || {
            let strong = self.values.iter().filter(|value| !known::could_be_a_word(value));
            let encoded = strong.flat_map(|value| encodings::of(value));
            // Building fails only beyond two thousand million states.
            AhoCorasick::new(self.values.iter().cloned().chain(encoded)).ok()
        };
        (!self.values.is_empty()).then(|| self.searcher.get_or_init(build).as_ref())?
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({} values)", self.values.len())
    }
}

/// Masks one stream a line at a time. [`Secrets::mask`] knows the full-width lines of a private
/// key on sight; this also masks the short last one, and those with a prefix before them.
#[derive(Debug, Clone, Default)]
pub struct LineMasker {
    in_key: bool,
}

impl LineMasker {
    pub fn mask<'a>(&mut self, secrets: &Secrets, line: &'a str) -> Cow<'a, str> {
        let mut found = secrets.find(line);
        if self.in_key {
            let body = private_key::body(line);
            self.in_key = body.open;
            found.extend(body.found(0));
            found.sort_by_key(|found| found.range.start);
        }
        self.in_key |= private_key::ends_inside(line);
        replace(line, found)
    }
}

fn replace(text: &str, found: Vec<Found>) -> Cow<'_, str> {
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for Found { range, .. } in found {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

/// The longest stretches of `text` whose bytes all pass `belongs`, which accepts only ASCII.
fn runs(text: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(|&byte| belongs(byte))?;
        at = start + text.as_bytes()[start..].iter().take_while(|&&byte| belongs(byte)).count();
        Some(start..at)
    })
}

fn mentions(text: &str, lowercase_words: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    lowercase_words.iter().any(|word| text.contains(word))
}

/// Whether a person typed this to stand for a secret.
fn is_made_up(text: &str) -> bool {
    const GIVEAWAYS: &[&str] = &[
        "example",
        "sample",
        "dummy",
        "fake",
        "mock",
        "test",
        "your",
        "placeholder",
        "redacted",
        "changeme",
        "invalid",
        "secret",
        "password",
        "xxxxx",
        "00000",
        "123456",
        "abcdef",
    ];
    mentions(text, GIVEAWAYS)
}

/// Whether `text` has a stretch that switches between digits and cases as no name does.
fn looks_random(text: &str) -> bool {
    runs(text, |byte| byte.is_ascii_alphanumeric()).any(|run| {
        let run = &text.as_bytes()[run];
        let switches = |class: fn(&u8) -> bool| {
            run.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count()
        };
        run.len() >= 12
            && (switches(u8::is_ascii_digit) >= 4
                || switches(u8::is_ascii_uppercase) * 5 >= run.len() * 2)
    })
}
