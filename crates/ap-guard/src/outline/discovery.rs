//! Finds tests as each language's usual runners do.

use std::ops::Range;

use crate::paths;
use crate::source::{Kind, Language, Source};

const JAVA_ANNOTATIONS: &[&str] =
    &["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Property"];

pub(super) struct Span<'a> {
    pub name: &'a str,
    pub name_at: usize,
    /// With its attributes or decorators.
    pub whole: Range<usize>,
}

fn span<'a>(source: &Source<'a>, start: usize, name_at: usize) -> Option<Span<'a>> {
    Some(Span {
        name: source.code(name_at),
        name_at,
        whole: start..source.after(source.block(name_at)?),
    })
}

/// In the order of the file. A file that the runner would pass over holds none.
pub(super) fn tests<'a>(source: &Source<'a>, path: &str) -> Vec<Span<'a>> {
    let stem = paths::stem_and_extension(path).0;
    let each = |test_at: fn(&Source<'a>, usize) -> Option<Span<'a>>| {
        source.all().filter_map(|at| test_at(source, at)).collect()
    };
    let is_java_suite = || {
        stem.starts_with("Test")
            || ["Test", "Tests", "TestCase", "IT"].iter().any(|ending| stem.ends_with(ending))
    };
    match source.language {
        Language::Rust => each(rust_test),
        Language::Python if stem.starts_with("test") || paths::is_python_test_name(stem) => {
            python_tests(source, 0)
        }
        Language::JavaScript => each(javascript_test),
        Language::Go if stem.ends_with("_test") => each(go_test),
        Language::Java if is_java_suite() => each(java_test),
        _ => Vec::new(),
    }
}

/// Every named function and macro, tests among them.
pub(super) fn functions<'a>(source: &Source<'a>) -> impl Iterator<Item = Span<'a>> {
    source.all().filter_map(|at| match source.code(at) {
        "fn" | "def" | "func" | "function" | "void" if source.kind(at + 1) == Some(Kind::Word) => {
            span(source, at, at + 1)
        }
        "macro_rules" => span(source, at, at + 2),
        "const" if source.code(at + 2) == "=" => {
            Some(Span { name: source.code(at + 1), name_at: at + 1, whole: source.phrase(at) })
        }
        _ => None,
    })
}

/// A cheap look that spares most files of product code the lexer.
pub(super) fn may_hold_rust_tests(text: &str) -> bool {
    ["test]", "test)", "test(", "test,"].iter().any(|sign| text.contains(sign))
}

/// The `[` of each attribute in the row that starts at `at`; none if `at` is inside the row.
fn rust_attributes(source: &Source<'_>, at: usize) -> Vec<usize> {
    if source.before(at) == "]" {
        return Vec::new();
    }
    let starts = std::iter::successors(Some(at), |&at| Some(source.after(at + 1)));
    starts.take_while(|&at| source.reads(at, &["#", "["])).map(|at| at + 1).collect()
}

fn rust_test<'a>(source: &Source<'a>, at: usize) -> Option<Span<'a>> {
    let attributes = rust_attributes(source, at);
    let item = source.after(*attributes.last()?);
    let marks_test = |&opener: &usize| {
        let name = source
            .siblings(opener + 1)
            .take_while(|&at| !matches!(source.code(at), "(" | "="))
            .last();
        name.map(|at| source.code(at)).is_some_and(|name| {
            name.ends_with("test") || matches!(name, "test_case" | "quickcheck")
        })
    };
    let keyword = source.siblings(item).take(5).find(|&at| source.code(at) == "fn")?;
    attributes.iter().any(marks_test).then(|| span(source, at, keyword + 1))?
}

/// The items that are, or hold, nothing but tests, in a file of product code.
pub(super) fn rust_test_regions(source: &Source<'_>, tests: &[Span<'_>]) -> Vec<Range<usize>> {
    let region = |at| {
        let attributes = rust_attributes(source, at);
        let item = source.after(*attributes.last()?);
        let is_for_tests = |&opener: &usize| {
            source.code(opener + 1) == "cfg"
                && source
                    .inside(opener)
                    .any(|at| source.code(at) == "test" && source.code(at - 2) != "not")
        };
        let whole =
            at..source.block(item).map_or(source.phrase(item).end, |block| source.after(block));
        let holds_test = !super::within(tests, &whole, |test| test.name_at).is_empty();
        (attributes.iter().any(is_for_tests) || holds_test).then_some(whole)
    };
    source.all().filter_map(region).collect()
}

pub(super) fn rust_module<'a>(source: &Source<'a>, at: usize) -> Option<(&'a str, u32)> {
    let declared =
        source.language == Language::Rust && source.code(at) == "mod" && source.code(at + 2) == ";";
    declared.then(|| (source.code(at + 1), source.tokens[at].line))
}

/// The tests of the module or class whose body begins at `start`.
fn python_tests<'a>(source: &Source<'a>, start: usize) -> Vec<Span<'a>> {
    let mut tests = Vec::new();
    let mut decorated = None;
    for at in source.siblings(start) {
        let name = source.code(at + 1);
        match source.code(at) {
            "@" if source.tokens[at].indent.is_some() => decorated = decorated.or(Some(at)),
            "def" => {
                let start = decorated.take().unwrap_or(at);
                tests.extend(span(source, start, at + 1).filter(|_| name.starts_with("test")));
            }
            "class" => {
                decorated = None;
                let collected = name.starts_with("Test")
                    || name.ends_with("Mixin")
                    || source.code(at + 2) == "(";
                let body =
                    source.block(at).filter(|&block| collected && source.after(block) > block + 1);
                tests.extend(body.into_iter().flat_map(|block| python_tests(source, block + 1)));
            }
            // A test under `if sys.version_info …:` is collected too.
            "if" | "else"
                if source.tokens[at].indent.is_some()
                    && !matches!(source.code(at + 1), "False" | "0") =>
            {
                let body = source.block(at).filter(|&block| source.after(block) > block + 1);
                tests.extend(body.into_iter().flat_map(|block| python_tests(source, block + 1)));
            }
            _ => {}
        }
    }
    tests
}

/// `it("name", …)` and its kin, such as `test.skip.each(table)("name", …)`.
fn javascript_test<'a>(source: &Source<'a>, at: usize) -> Option<Span<'a>> {
    const NOT_TESTS: &[&str] = &[
        "describe",
        "step",
        "use",
        "extend",
        "beforeEach",
        "afterEach",
        "beforeAll",
        "afterAll",
        "todo",
    ];
    let is_method = source.before(at) == "."
        && !matches!(source.code(at.wrapping_sub(2)), "t" | "Deno" | "tap" | "QUnit");
    if is_method || !matches!(source.code(at), "it" | "test" | "specify" | "xit" | "xtest" | "fit")
    {
        return None;
    }
    let mut call = at + 1;
    while source.code(call) == "." {
        let modifier = source.code(call + 1);
        if NOT_TESTS.contains(&modifier) {
            return None;
        }
        call += 2;
        if matches!(modifier, "each" | "for" | "skipIf" | "runIf") {
            call = source.after(call);
        }
    }
    let has_body = source.code(call) == "(" && source.code(source.phrase(call + 1).end) == ",";
    let name = source.tokens.get(call + 1).filter(|_| has_body)?.text;
    Some(Span { name, name_at: call + 1, whole: at..source.after(call) })
}

fn go_test<'a>(source: &Source<'a>, at: usize) -> Option<Span<'a>> {
    if source.code(at) != "func" {
        return None;
    }
    // A suite's tests are methods.
    let name_at = if source.code(at + 1) == "(" { source.after(at + 1) } else { at + 1 };
    let name = source.code(name_at);
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let is_test = name != "TestMain"
        && !rest.starts_with(char::is_lowercase)
        && source.code(name_at + 1) == "(";
    is_test.then(|| span(source, at, name_at))?
}

fn java_test<'a>(source: &Source<'a>, at: usize) -> Option<Span<'a>> {
    if !matches!(source.before(at), "{" | "}" | ";") {
        return None;
    }
    let (mut next, mut annotated) = (at, false);
    while source.code(next) == "@" {
        next += 2;
        while source.code(next) == "." {
            next += 2;
        }
        annotated |= JAVA_ANNOTATIONS.contains(&source.before(next));
        if source.code(next) == "(" {
            next = source.after(next);
        }
    }
    let name_at =
        source.siblings(next).take(16).find(|&at| source.code(at) == "(").filter(|_| annotated)?
            - 1;
    (source.code(next) != "private").then(|| span(source, at, name_at))?
}
