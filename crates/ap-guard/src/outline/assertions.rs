//! Finds the assertions that can fail.

use std::ops::Range;

use super::{coverage, unreachable};
use crate::source::{self, Kind, Language, Source, Token};

/// Checks that almost any value passes.
const LOOSE: &[&str] = &[
    "toBeDefined",
    "toBeTruthy",
    "anything",
    "assertIsNotNone",
    "assertNotNull",
    "isNotNull",
    "NotNil",
    "NotEmpty",
    "is_ok",
    "is_some",
];

/// What `node:assert` exports, and what AVA, tap and tape put on `t`.
const NODE_CHECKS: &[&str] = &[
    "ok",
    "equal",
    "notEqual",
    "strictEqual",
    "notStrictEqual",
    "deepEqual",
    "deepStrictEqual",
    "notDeepEqual",
    "throws",
    "rejects",
];
const TAP_CHECKS: &[&str] = &[
    "is",
    "not",
    "true",
    "false",
    "truthy",
    "falsy",
    "same",
    "match",
    "regex",
    "throwsAsync",
    "snapshot",
];

#[derive(Clone)]
pub(crate) struct Assertion<'a> {
    pub at: usize,
    pub fingerprint: u64,
    /// A fingerprint that leaves the literals out.
    pub shape: u64,
    pub literals: Vec<&'a str>,
    pub loose: bool,
}

pub(super) fn find<'a>(source: &Source<'a>) -> Vec<Assertion<'a>> {
    let dead = coverage(source, source.all().filter_map(|at| unreachable::range_at(source, at)));
    let mut found = Vec::new();
    let mut done = 0;
    for at in source.all().filter(|&at| !dead[at] && starts_here(source, at)) {
        let range = source.phrase(at);
        // `assertThat(x).assertValid()` is one, but a callback may hold more.
        let chained = at < done && source.before(at) == ".";
        done = done.max(range.end);
        if chained || is_vacuous(source, range.clone()) {
            continue;
        }
        let tokens = || source.essence(range.clone());
        found.push(Assertion {
            at,
            fingerprint: source.fingerprint(range.clone()),
            shape: source::fingerprint(tokens().filter(|token| !token.is_literal())),
            literals: tokens().filter(|token| token.is_literal()).map(|token| token.text).collect(),
            loose: source.holds(range.clone(), LOOSE)
                || range.clone().any(|at| source.reads(at, &["is", "not", "None", ";"])),
        });
    }
    found
}

pub(super) fn starts_here(source: &Source<'_>, at: usize) -> bool {
    let (word, next, before) = (source.code(at), source.code(at + 1), source.before(at));
    if source.kind(at) != Some(Kind::Word)
        || matches!(before, "fn" | "def" | "func" | "function" | "void")
    {
        return false;
    }
    let called = next == "(";
    let asserts = word.starts_with("assert");
    match source.language {
        Language::Rust => {
            next == "!" && (word.contains("assert") || word == "panic") || called && asserts
        }
        Language::Python => {
            word == "assert"
                || called
                    && (asserts || matches!(word, "raises" | "warns" | "fail" | "AssertionError"))
        }
        Language::JavaScript => {
            let on_t = before == "." && source.code(at.wrapping_sub(2)) == "t";
            let is_check = NODE_CHECKS.contains(&word) && (on_t || before != ".")
                || on_t && TAP_CHECKS.contains(&word);
            called && (asserts || word.starts_with("expect") || is_check)
                || next == "." && matches!(word, "assert" | "should")
        }
        Language::Go => {
            let on_t =
                before == "." && matches!(source.code(at.wrapping_sub(2)), "t" | "tb" | "b" | "f");
            let reports =
                on_t && ["Error", "Fatal", "Fail"].iter().any(|start| word.starts_with(start));
            called && (asserts || reports || word == "Expect")
                || next == "." && matches!(word, "assert" | "require")
        }
        Language::Java => {
            word == "assert" || called && (asserts || word.starts_with("verify") || word == "fail")
        }
    }
}

/// Whether it holds whatever the code does: it compares constants, or a thing with itself.
fn is_vacuous(source: &Source<'_>, range: Range<usize>) -> bool {
    let is_name = |at: usize| source.kind(at) == Some(Kind::Word);
    if range
        .clone()
        .any(|at| source.reads(at, &["or", "True"]) || source.reads(at, &["|", "|", "true"]))
    {
        return true;
    }
    let is_statement = source.code(range.start) == "assert"
        && matches!(source.language, Language::Python | Language::Java);
    let operands: Vec<Range<usize>> = if is_statement {
        sides(source, range.start + 1..range.end)
    } else {
        let calls = source
            .siblings(range.start)
            .take_while(|at| range.contains(at))
            .filter(|&at| source.code(at) == "(");
        calls.flat_map(|call| sides(source, source.inside(call))).collect()
    };
    let operands: Vec<_> = operands
        .into_iter()
        .filter(|side| !(side.len() == 1 && source.code(side.start) == "t"))
        .collect();
    let lacks_matcher = matches!(source.code(range.start), "expect" | "assertThat")
        && operands.len() == 1
        && source.after(range.start + 1) == range.end
        && source.before(range.start) != ".";
    let is_true =
        |token: &Token<'_>| matches!(token.text, "true" | "True" | "1") && token.kind != Kind::Text;
    match operands.as_slice() {
        _ if lacks_matcher => true,
        [left, right, ..]
            if source.fingerprint(left.clone()) == source.fingerprint(right.clone()) =>
        {
            true
        }
        // A mock's `assert_called_with(1)` checks the mock, not the constant.
        [first, rest @ ..] if !source.code(range.start).contains("called") => {
            first.len() == 1
                && is_true(&source.tokens[first.start])
                && !rest.iter().flat_map(Range::clone).any(is_name)
        }
        _ => false,
    }
}

/// Splits `range` at commas and at `==`.
pub(super) fn sides(source: &Source<'_>, range: Range<usize>) -> Vec<Range<usize>> {
    let mut sides = Vec::new();
    let mut start = range.start;
    for at in source.siblings(range.start).take_while(|at| range.contains(at)) {
        let compares =
            source.code(at) == "=" && (source.code(at + 1) == "=" || source.before(at) == "=");
        if compares || source.code(at) == "," {
            sides.push(start..at);
            start = at + 1;
        }
    }
    sides.push(start..range.end);
    sides.retain(|side| !side.is_empty());
    sides
}
