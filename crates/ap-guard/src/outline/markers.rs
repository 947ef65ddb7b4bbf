//! Finds what keeps tests from running or from failing.

use super::unreachable::is_bare_return;
use crate::source::{self, Kind, Language, Source};

const JAVASCRIPT_BLOCKS: &[&str] = &[
    "it",
    "test",
    "describe",
    "suite",
    "context",
    "specify",
    "concurrent",
    "serial",
    "t",
    "this",
    "ctx",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Skips,
    Focuses,
    /// Usual on a new test, such as `#[cfg(unix)]` or `#[should_panic]`, and suspect on an old one.
    Limits,
    /// A conditional early return, which matters only in an old test.
    Returns,
}

#[derive(Clone)]
pub(crate) struct Marker {
    pub at: usize,
    pub line: u32,
    /// The last line that it holds for.
    pub last_line: u32,
    pub label: String,
    /// With its condition, and without its reason.
    pub fingerprint: u64,
    pub effect: Effect,
}

pub(super) fn find(source: &Source<'_>) -> Vec<Marker> {
    let words = source.all().filter(|&at| source.kind(at) == Some(Kind::Word));
    words.filter_map(|at| Some(marker(source, at, effect(source, at)?))).collect()
}

fn effect(source: &Source<'_>, at: usize) -> Option<Effect> {
    if returns_early(source, at) {
        return Some(Effect::Returns);
    }
    match source.language {
        Language::Rust => rust(source, at),
        Language::Python => python(source, at),
        Language::JavaScript => javascript(source, at),
        Language::Go => go(source, at),
        Language::Java => java(source, at),
    }
}

fn marker(source: &Source<'_>, at: usize, effect: Effect) -> Marker {
    let word = source.code(at);
    let label = match source.before(at) {
        "." if source.kind(at.wrapping_sub(2)) == Some(Kind::Word) => {
            format!("{}.{word}", source.code(at - 2))
        }
        "@" => format!("@{word}"),
        "[" => format!("#[{word}]"),
        _ => word.to_owned(),
    };
    // In JavaScript the arguments are the test itself.
    let has_condition = source.code(at + 1) == "(" && source.language != Language::JavaScript;
    let end = if has_condition { source.after(at + 1) } else { at + 1 };
    let condition = source.essence(at..end).filter(|token| token.kind != Kind::Text);
    let item =
        (source.before(at) == "[" && source.code(at - 2) == "#").then(|| source.after(at - 1));
    let item_end = item.map(|item| {
        source.block(item).map_or(source.phrase(item).end, |block| source.after(block) - 1)
    });
    Marker {
        at,
        line: source.tokens[at].line,
        last_line: item_end
            .and_then(|end| source.tokens.get(end))
            .map_or(u32::MAX, |token| token.line),
        label,
        fingerprint: source::fingerprint(condition),
        effect,
    }
}

/// `if … { return }` as the first thing that a block does.
fn returns_early(source: &Source<'_>, at: usize) -> bool {
    if source.code(at) != "if" || source.before(at) != "{" {
        return false;
    }
    let braceless = source.code(at + 1) == "(" && is_bare_return(source, source.after(at + 1));
    braceless || source.block(at).is_some_and(|block| is_bare_return(source, block + 1))
}

fn rust(source: &Source<'_>, at: usize) -> Option<Effect> {
    if source.before(at) != "[" || !matches!(source.code(at.wrapping_sub(2)), "#" | "!") {
        return None;
    }
    match source.code(at) {
        "ignore" => Some(Effect::Skips),
        "cfg_attr" if source.holds(source.inside(at + 1), &["ignore"]) => Some(Effect::Skips),
        "cfg" if !source.reads(at + 1, &["(", "test", ")"]) => Some(Effect::Limits),
        "should_panic" => Some(Effect::Limits),
        _ => None,
    }
}

fn python(source: &Source<'_>, at: usize) -> Option<Effect> {
    let owner =
        if source.before(at) == "." { source.code(at.wrapping_sub(2)) } else { source.before(at) };
    let skips = match source.code(at) {
        "skip" | "skipif" | "skipIf" | "skipUnless" | "xfail" | "expectedFailure"
        | "importorskip" => {
            matches!(owner, "@" | "pytest" | "mark" | "unittest")
        }
        "skipTest" | "SkipTest" => matches!(owner, "self" | "unittest" | "raise"),
        "__test__" => source.reads(at + 1, &["=", "False"]),
        _ => false,
    };
    skips.then_some(Effect::Skips)
}

fn javascript(source: &Source<'_>, at: usize) -> Option<Effect> {
    let on_block =
        source.before(at) == "." && JAVASCRIPT_BLOCKS.contains(&source.code(at.wrapping_sub(2)));
    // As in `test("name", { skip: true }, …)`.
    let is_option = || {
        let options = source.before(at) == "{" && source.code(at.wrapping_sub(2)) == ",";
        let after_name = source.kind(at.wrapping_sub(3)) == Some(Kind::Text)
            && JAVASCRIPT_BLOCKS.contains(&source.code(at.wrapping_sub(5)));
        options && after_name && source.code(at + 2) != "false"
    };
    let is_call = source.before(at) != "."
        && source.code(at + 1) == "("
        && source.kind(at + 2) == Some(Kind::Text);
    match source.code(at) {
        "skip" | "skipIf" | "runIf" | "fixme" | "failing" | "fails" | "todo"
            if on_block || is_option() =>
        {
            Some(Effect::Skips)
        }
        "only" if on_block || is_option() => Some(Effect::Focuses),
        "xit" | "xtest" | "xdescribe" | "xcontext" if is_call => Some(Effect::Skips),
        "fit" | "fdescribe" if is_call => Some(Effect::Focuses),
        "exit" if source.reads(at.wrapping_sub(2), &["process", ".", "exit", "(", "0"]) => {
            Some(Effect::Limits)
        }
        _ => None,
    }
}

fn go(source: &Source<'_>, at: usize) -> Option<Effect> {
    let on_t = source.before(at) == "."
        && matches!(source.code(at.wrapping_sub(2)), "t" | "tb" | "b" | "f");
    let on_suite = source.reads(at.wrapping_sub(4), &["T", "(", ")", "."]);
    match source.code(at) {
        "Skip" | "Skipf" | "SkipNow" if on_t || on_suite => Some(Effect::Skips),
        "FIt" | "FDescribe" | "FContext" => Some(Effect::Focuses),
        "TestMain" if source.before(at) == "func" => {
            let body = source.inside(source.block(at)?);
            let hides_result = body.clone().any(|at| source.reads(at, &["Exit", "(", "0", ")"]));
            // Passing `m` on, as to `goleak.VerifyTestMain(m)`, runs the tests too.
            let runs = source.holds(body, &[source.code(at + 2)]);
            (hides_result || !runs).then_some(Effect::Skips)
        }
        _ => None,
    }
}

fn java(source: &Source<'_>, at: usize) -> Option<Effect> {
    let word = source.code(at);
    let is_annotation =
        source.before(at) == "@" || source.before(at) == "." && source.code(at + 1) != ";";
    let disables = is_annotation
        && (word == "Ignore"
            || word.starts_with("Disabled")
            || word.starts_with("EnabledIf")
            || word.starts_with("EnabledOn"));
    let assumes = word.starts_with("assum") && source.code(at + 1) == "(";
    let switched_off = source.reads(at, &["enabled", "=", "false"]) && source.before(at) == "(";
    let expects = source.reads(at.wrapping_sub(2), &["Test", "(", "expected"]);
    (disables || assumes || switched_off)
        .then_some(Effect::Skips)
        .or(expects.then_some(Effect::Limits))
}

/// `//go:build`, which is a comment to the lexer.
pub(super) fn go_build_constraint(source: &Source<'_>, text: &str) -> Option<Marker> {
    let first_code = source.tokens.first().filter(|_| source.language == Language::Go)?.line;
    let (line, constraint) = (1..first_code)
        .zip(text.lines())
        .find_map(|(line, text)| Some((line, text.strip_prefix("//go:build")?)))?;
    let constraint = Source::new(Language::Go, constraint);
    let fingerprint = constraint.fingerprint(constraint.all());
    Some(Marker {
        at: 0,
        line,
        last_line: u32::MAX,
        label: "//go:build".into(),
        fingerprint,
        effect: Effect::Limits,
    })
}
