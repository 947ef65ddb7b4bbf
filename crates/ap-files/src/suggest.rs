//! "Did you mean" for misspelt keys and values.

/// The known word that `word` was most likely meant to be.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|other| (strsim::jaro_winkler(&word, other), other));
    let close = scored.filter(|(score, _)| *score >= 0.8);
    close.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}

/// A key or a value that serde did not know. Serde tells this only in the words of its message.
pub struct Unknown<'a> {
    pub is_key: bool,
    pub word: &'a str,
    pub known: Vec<&'a str>,
}

impl<'a> Unknown<'a> {
    pub fn from_message(message: &'a str) -> Option<Self> {
        let key = message.strip_prefix("unknown field `");
        let rest = key.or_else(|| message.strip_prefix("unknown variant `"))?;
        let (word, expected) = rest.rsplit_once("`, expected ")?;
        let known = expected.split('`').skip(1).step_by(2).collect();
        Some(Self { is_key: key.is_some(), word, known })
    }

    pub fn explain(&self) -> String {
        let (what, word) = (if self.is_key { "key" } else { "value" }, self.word);
        match nearest(word, self.known.iter().copied()) {
            Some(meant) => format!("unknown {what} {word:?}; did you mean {meant:?}?"),
            None => format!("unknown {what} {word:?}; use one of: {}", self.known.join(", ")),
        }
    }
}

/// A message of serde's in the words of someone who writes JSON or TOML, not Rust.
pub fn plain(message: &str) -> String {
    const WORDS: [(&str, &str); 7] = [
        ("expected a sequence", "expected a list in [ ]"),
        ("expected a boolean", "expected true or false, without quotes"),
        ("expected u64", "expected a whole number, without quotes"),
        ("expected i64", "expected a whole number, without quotes"),
        ("expected f64", "expected a number, without quotes"),
        ("invalid type: sequence", "invalid type: list"),
        ("missing field", "missing key"),
    ];
    match Unknown::from_message(message) {
        Some(unknown) => unknown.explain(),
        None => {
            WORDS.iter().fold(message.into(), |text: String, (from, to)| text.replace(from, to))
        }
    }
}

/// Explains the first character in `line` that a web page or a word processor puts in place of a
/// plain one, or a fence that was copied along. To the eye, such a line is right.
pub fn pasted_character(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        return Some("the line is a Markdown code fence; remove it, and the one that closes it");
    }
    line.chars().find_map(|c| match c {
        '\u{a0}' => Some("the line has a no-break space; replace it with a plain one"),
        '“' | '”' | '‘' | '’' => Some("the line has curly quotes; use straight ones"),
        _ => None,
    })
}
