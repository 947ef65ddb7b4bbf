//! Source code as tokens with matched brackets. That is enough to find tests and assertions
//! whatever the layout, at a small part of the cost of a parser for each language.

mod lexer;
mod python_blocks;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::paths;

/// Brackets nested deeper are read as plain marks, which bounds the work on any input.
const MAX_DEPTH: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Rust,
    Python,
    /// And TypeScript.
    JavaScript,
    Go,
    Java,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        match paths::stem_and_extension(path).1 {
            "rs" => Some(Self::Rust),
            "py" => Some(Self::Python),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Self::JavaScript),
            "go" => Some(Self::Go),
            "java" => Some(Self::Java),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// Its `text` is what stands between the quotes.
    Text,
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
    /// The column, if it is the first token on its line.
    pub indent: Option<usize>,
}

impl Token<'_> {
    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Text)
    }

    /// Whether formatters add and remove it.
    pub fn is_layout(&self) -> bool {
        self.kind == Kind::Mark && matches!(self.text, "," | ";" | "(" | ")" | "{" | "}")
    }
}

pub(crate) struct Source<'a> {
    pub language: Language,
    pub tokens: Vec<Token<'a>>,
    /// For an opening bracket the index of its partner, for any other token its own.
    closers: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(language: Language, text: &'a str) -> Self {
        let mut tokens = lexer::tokens(language, text);
        if language == Language::Python {
            tokens = python_blocks::with_braces(tokens);
        }
        let mut closers: Vec<usize> = (0..tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Mark) {
            match token.text {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => {
                    if let Some(opener) = open.pop().filter(|_| open.len() < MAX_DEPTH) {
                        closers[opener] = at;
                    }
                }
                _ => {}
            }
        }
        Self { language, tokens, closers }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The token's text; empty for a string, whose content is not code, and past either end.
    pub fn code(&self, at: usize) -> &'a str {
        self.tokens.get(at).filter(|token| token.kind != Kind::Text).map_or("", |token| token.text)
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.code(at.wrapping_sub(1))
    }

    pub fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    pub fn reads(&self, at: usize, texts: &[&str]) -> bool {
        at < self.tokens.len() && (at..).zip(texts).all(|(at, text)| self.code(at) == *text)
    }

    pub fn holds(&self, range: Range<usize>, texts: &[&str]) -> bool {
        range.into_iter().any(|at| texts.contains(&self.code(at)))
    }

    /// The index after the token, or after the whole group if it opens one.
    pub fn after(&self, at: usize) -> usize {
        self.closers.get(at).map_or(self.tokens.len(), |closer| closer + 1)
    }

    /// What the bracket at `opener` encloses.
    pub fn inside(&self, opener: usize) -> Range<usize> {
        let end = self.after(opener).saturating_sub(1);
        (opener + 1).min(end)..end
    }

    /// The indices from `start` to the end of the enclosing group, stepping over inner groups.
    pub fn siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.after(at)))
            .take_while(|&at| at < self.tokens.len() && !matches!(self.code(at), ")" | "]" | "}"))
    }

    /// The `{` of the block that the heading at `start` introduces.
    pub fn block(&self, start: usize) -> Option<usize> {
        const LONGEST_HEADING: usize = 64;
        // Go's `if` may hold a statement before its condition.
        let ends = |at: &usize| self.code(*at) == ";" && self.language != Language::Go;
        self.siblings(start)
            .take(LONGEST_HEADING)
            .take_while(|at| !ends(at))
            .find(|&at| self.code(at) == "{")
    }

    /// From `start` to the next `;` or `,` beside it, or to the line's end where that ends one.
    pub fn phrase(&self, start: usize) -> Range<usize> {
        const LONGEST_PHRASE: usize = 256;
        let by_line = matches!(self.language, Language::JavaScript | Language::Go);
        let new_line = |at: usize| {
            let continued = matches!(self.before(at), "." | "=" | ":" | "+" | "&" | "|" | ">");
            by_line
                && self.tokens[at].indent.is_some()
                && self.kind(at) == Some(Kind::Word)
                && !continued
        };
        let ends = |at: usize| at > start && (matches!(self.code(at), ";" | ",") || new_line(at));
        let last = self.siblings(start).take(LONGEST_PHRASE).take_while(|&at| !ends(at)).last();
        start..last.map_or(start, |last| self.after(last))
    }

    /// The tokens that formatters leave alone.
    pub fn essence(&self, range: Range<usize>) -> impl Iterator<Item = &Token<'a>> {
        self.tokens.get(range).unwrap_or_default().iter().filter(|token| !token.is_layout())
    }

    /// Equal for code that differs only in layout, comments and the style of its quotes.
    pub fn fingerprint(&self, range: Range<usize>) -> u64 {
        fingerprint(self.essence(range))
    }
}

pub(crate) fn fingerprint<'a, 'b: 'a>(tokens: impl IntoIterator<Item = &'a Token<'b>>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for token in tokens {
        // A change of quotes changes which of them need a backslash.
        token.text.split('\\').for_each(|piece| hasher.write(piece.as_bytes()));
        token.is_literal().hash(&mut hasher);
    }
    hasher.finish()
}
