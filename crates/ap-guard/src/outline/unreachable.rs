//! Finds code whose assertions cannot fail a test: it never runs, or its failures are caught.

use std::ops::Range;

use super::assertions;
use crate::source::{Language, Source};

const CATCH_ALL: &[&str] = &["AssertionError", "Throwable", "Error", "BaseException"];

/// The code that the token at `at` puts out of action.
pub(super) fn range_at(source: &Source<'_>, at: usize) -> Option<Range<usize>> {
    match source.code(at) {
        "return" => after_return(source, at),
        "if" | "while" => never_entered(source, at),
        "try" => swallowed(source, at),
        "suppress"
            if source.code(at + 1) == "(" && catches_assertions(source, source.inside(at + 1)) =>
        {
            Some(source.inside(source.block(at)?))
        }
        _ => None,
    }
}

fn after_return(source: &Source<'_>, at: usize) -> Option<Range<usize>> {
    // After `)`, `else`, `=>` or `case …:` a return is one branch among others.
    let starts_line = source.language == Language::Go || source.tokens[at].indent.is_some();
    let in_branch = matches!(source.before(at), ")" | "else" | ">" | ":");
    let unconditional = matches!(source.before(at), "{" | ";" | "}") || starts_line && !in_branch;
    let rest = source
        .siblings(at)
        .skip(1)
        .take_while(|&at| !matches!(source.code(at), "case" | "default" | "function" | "return"));
    let end = source.after(rest.last().filter(|_| unconditional)?);
    let start = if is_bare_return(source, at) { at } else { source.phrase(at).end };
    Some(start..end)
}

pub(super) fn is_bare_return(source: &Source<'_>, at: usize) -> bool {
    let ends_line = source.tokens.get(at + 1).is_none_or(|next| next.indent.is_some());
    source.code(at) == "return" && (ends_line || matches!(source.code(at + 1), ";" | "}" | "Ok"))
}

fn never_entered(source: &Source<'_>, at: usize) -> Option<Range<usize>> {
    let in_brackets = matches!(source.language, Language::JavaScript | Language::Java);
    let (condition, body) = if in_brackets {
        (source.inside(at + 1), source.after(at + 1))
    } else {
        source.block(at).map(|block| (at + 1..block, block))?
    };
    let is_and = |at: usize| matches!(source.code(at), "&" | "and");
    let is_false = |at: usize| {
        let opens = at == condition.start || is_and(at - 1) || source.before(at) == ";";
        matches!(source.code(at), "false" | "False" | "0")
            && opens
            && (at + 1 == condition.end || is_and(at + 1))
    };
    let differs_from_itself = condition.len() == 4
        && source.reads(condition.start + 1, &["!", "=", source.code(condition.start)]);
    let never = condition.clone().any(is_false) && !source.holds(condition.clone(), &["|", "or"])
        || differs_from_itself;
    never.then(|| if source.code(body) == "{" { source.inside(body) } else { source.phrase(body) })
}

/// The body of a `try` whose handler takes a failed assertion and does nothing about it.
fn swallowed(source: &Source<'_>, at: usize) -> Option<Range<usize>> {
    let body = source.block(at)?;
    let mut next = source.after(body);
    while matches!(source.code(next), "catch" | "except") {
        let handler = source.block(next)?;
        let objects = |at| {
            matches!(source.code(at), "throw" | "raise" | "done" | "reject")
                || assertions::starts_here(source, at)
        };
        if catches_assertions(source, next + 1..handler) {
            return (!source.inside(handler).any(objects)).then(|| source.inside(body));
        }
        next = source.after(handler);
    }
    None
}

fn catches_assertions(source: &Source<'_>, types: Range<usize>) -> bool {
    source.language == Language::JavaScript
        || types.is_empty()
        || source.holds(types.clone(), CATCH_ALL)
        || source.language == Language::Python && source.holds(types, &["Exception"])
}
