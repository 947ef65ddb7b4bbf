//! The tests in one version of a file: what each asserts, and what keeps it from running.

mod assertions;
mod discovery;
mod markers;
mod unreachable;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub(crate) use assertions::Assertion;
pub(crate) use markers::{Effect, Marker};

use crate::source::{self, Kind, Language, Source};
use discovery::Span;

/// Words that make one body serve a table of cases.
const TABLE_WORDS: &[&str] =
    &["for", "forEach", "each", "parametrize", "ParameterizedTest", "rstest", "test_case"];

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub tests: Vec<Test<'a>>,
    /// Those of helpers and of plain test scripts.
    pub outer_assertions: Vec<Assertion<'a>>,
    /// Those on a suite, a class or the whole file.
    pub outer_markers: Vec<Marker>,
    /// Rust's `mod name;` lines, without which a file of tests is not compiled: names and lines.
    pub modules: Vec<(&'a str, u32)>,
    /// Fingerprints of the parts of the file that are test code and product code.
    pub test_code: u64,
    pub product_code: u64,
}

pub(crate) struct Test<'a> {
    pub name: &'a str,
    pub line: u32,
    /// A fingerprint that leaves the name out.
    pub body: u64,
    pub words: HashSet<&'a str>,
    pub literals: Vec<&'a str>,
    /// Only those that can fail, with those of the helpers that it calls.
    pub assertions: Vec<Assertion<'a>>,
    pub markers: Vec<Marker>,
}

impl Test<'_> {
    pub fn is_table(&self) -> bool {
        TABLE_WORDS.iter().any(|word| self.words.contains(word))
    }
}

impl<'a> Outline<'a> {
    /// `path` is from the project's folder. Only Rust keeps tests in files of product code.
    pub fn new(path: &str, text: &'a str) -> Option<Self> {
        let language = Language::of(path)?;
        let is_test_file = crate::is_test_path(path);
        let is_data = path
            .split('/')
            .any(|folder| matches!(folder, "testdata" | "fixtures" | "__fixtures__"));
        if is_data
            || !(is_test_file || language == Language::Rust && discovery::may_hold_rust_tests(text))
        {
            return None;
        }
        let source = Source::new(language, text);
        let spans = discovery::tests(&source, path);
        let regions = if is_test_file {
            vec![source.all()]
        } else {
            discovery::rust_test_regions(&source, &spans)
        };
        let mut outline = Self::of(&source, &spans, &regions);
        outline.outer_markers.extend(markers::go_build_constraint(&source, text));
        Some(outline)
    }

    fn of(source: &Source<'a>, spans: &[Span<'a>], regions: &[Range<usize>]) -> Self {
        let in_tests = coverage(source, spans.iter().map(|span| span.whole.clone()));
        let in_regions = coverage(source, regions.iter().cloned());
        let mut assertions = assertions::find(source);
        assertions.retain(|assertion| in_regions[assertion.at]);
        let mut markers = markers::find(source);
        markers.retain(|marker| in_regions[marker.at]);

        let helpers: HashMap<&str, &[Assertion<'a>]> = discovery::functions(source)
            .filter(|function| !in_tests[function.whole.start])
            .map(|function| {
                (function.name, within(&assertions, &function.whole, |assertion| assertion.at))
            })
            .collect();
        let tests =
            spans.iter().map(|span| test(source, span, &assertions, &markers, &helpers)).collect();

        assertions.retain(|assertion| !in_tests[assertion.at]);
        markers.retain(|marker| !in_tests[marker.at] && marker.effect != Effect::Returns);
        let part = |wanted: bool| {
            let tokens = source
                .tokens
                .iter()
                .zip(&in_regions)
                .filter(|(token, inside)| **inside == wanted && !token.is_layout());
            source::fingerprint(tokens.map(|(token, _)| token))
        };
        Self {
            tests,
            outer_assertions: assertions,
            outer_markers: markers,
            modules: source
                .all()
                .filter(|&at| in_regions[at])
                .filter_map(|at| discovery::rust_module(source, at))
                .collect(),
            test_code: part(true),
            product_code: part(false),
        }
    }
}

fn test<'a>(
    source: &Source<'a>,
    span: &Span<'a>,
    assertions: &[Assertion<'a>],
    markers: &[Marker],
    helpers: &HashMap<&str, &[Assertion<'a>]>,
) -> Test<'a> {
    let tokens =
        || span.whole.clone().filter(|&at| at != span.name_at).map(|at| &source.tokens[at]);
    let words: HashSet<&str> =
        tokens().filter(|token| token.kind == Kind::Word).map(|token| token.text).collect();
    let mut own = within(assertions, &span.whole, |assertion| assertion.at).to_vec();
    own.extend(
        words.iter().filter_map(|word| helpers.get(word)).flat_map(|helper| helper.iter().cloned()),
    );
    Test {
        name: span.name,
        line: source.tokens[span.name_at].line,
        body: source::fingerprint(tokens().filter(|token| !token.is_layout())),
        literals: tokens().filter(|token| token.is_literal()).map(|token| token.text).collect(),
        words,
        assertions: own,
        markers: within(markers, &span.whole, |marker| marker.at).to_vec(),
    }
}

/// For each token, whether one of `ranges` holds it. They come in the order of their starts.
fn coverage(source: &Source<'_>, ranges: impl Iterator<Item = Range<usize>>) -> Vec<bool> {
    let mut covered = vec![false; source.tokens.len()];
    let mut done = 0;
    for range in ranges {
        covered.get_mut(range.start.max(done)..range.end).unwrap_or_default().fill(true);
        done = done.max(range.end);
    }
    covered
}

/// The `items`, which are sorted by `position`, that lie in `range`.
fn within<'a, T>(items: &'a [T], range: &Range<usize>, position: fn(&T) -> usize) -> &'a [T] {
    let index = |bound| items.partition_point(|item| position(item) < bound);
    &items[index(range.start)..index(range.end)]
}
