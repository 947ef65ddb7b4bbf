//! Finds tests that live on but check less.

use std::collections::HashSet;

use ap_core::Flag;

use super::Versions;
use super::matching::{Located, Matching};
use crate::bag::surplus;
use crate::outline::{Assertion, Test};

fn only_in<'a>(these: &'a [Assertion<'a>], others: &'a [Assertion<'a>]) -> Vec<&'a Assertion<'a>> {
    surplus(these, others, |assertion| assertion.fingerprint)
}

pub(super) fn of_tests<'a>(
    files: &'a [Versions<'a>],
    matching: &Matching<'a>,
) -> Vec<(&'static str, Located<'a>)> {
    let in_old_tests = matching
        .pairs
        .iter()
        .flat_map(|(old, new)| only_in(&new.test.assertions, &old.test.assertions));
    let in_new_tests = matching.added.iter().flat_map(|new| &new.test.assertions);
    let in_helpers = files
        .iter()
        .flat_map(|file| only_in(&file.new.outer_assertions, &file.old.outer_assertions));
    let arrived = in_old_tests
        .chain(in_new_tests)
        .chain(in_helpers)
        .map(|assertion| assertion.fingerprint)
        .collect();
    let code_changed = files.iter().any(|file| {
        let has_tests = !file.old.tests.is_empty();
        !file.is_test_file && (!has_tests || file.old.product_code != file.new.product_code)
    });
    let weakened = matching.pairs.iter().filter_map(|(old, new)| {
        Some((problem(old.test, new.test, &arrived, code_changed)?, *new))
    });
    weakened.collect()
}

/// `arrived` holds the assertions that are new anywhere in the change: those have only moved.
fn problem(
    old: &Test<'_>,
    new: &Test<'_>,
    arrived: &HashSet<u64>,
    code_changed: bool,
) -> Option<&'static str> {
    let mut lost = only_in(&old.assertions, &new.assertions);
    lost.retain(|assertion| !arrived.contains(&assertion.fingerprint));
    let gained = only_in(&new.assertions, &old.assertions);
    let firm = |assertions: &[&Assertion<'_>]| {
        assertions.iter().filter(|assertion| !assertion.loose).count()
    };
    let same_shape = |old: &&Assertion<'_>| gained.iter().any(|new| new.shape == old.shape);
    if !gained.is_empty() && became_rows(&lost, new) {
        None
    } else if lost.len() > gained.len() {
        Some("Assertions are removed or can no longer fail")
    } else if firm(&lost) > firm(&gained) {
        Some("Assertions are loosened")
    } else if !code_changed && lost.iter().any(same_shape) {
        Some("Values in assertions change though no code does")
    } else {
        (lost.is_empty() && loses_rows(old, new)).then_some("Cases are removed from the table")
    }
}

fn became_rows(lost: &[&Assertion<'_>], new: &Test<'_>) -> bool {
    if lost.is_empty() || !new.is_table() {
        return false;
    }
    let rows: HashSet<_> = new.literals.iter().collect();
    lost.iter().all(|old| {
        !old.literals.is_empty() && old.literals.iter().all(|literal| rows.contains(literal))
    })
}

/// A row is an input and a result, so two literals at least.
fn loses_rows(old: &Test<'_>, new: &Test<'_>) -> bool {
    let only = |these: &Test<'_>, others: &Test<'_>| {
        surplus(&these.literals, &others.literals, |literal| literal).len()
    };
    old.body != new.body
        && old.is_table()
        && new.words == old.words
        && only(old, new) >= 2
        && only(new, old) == 0
}

/// Assertions outside any test: in shared helpers, and in scripts that use no framework.
pub(super) fn of_helpers(files: &[Versions<'_>]) -> Vec<Flag> {
    let arrived: HashSet<u64> = files
        .iter()
        .flat_map(|file| only_in(&file.new.outer_assertions, &file.old.outer_assertions))
        .map(|assertion| assertion.fingerprint)
        .collect();
    let loses_some = |Versions { old, new, .. }: &&Versions<'_>| {
        let lost = only_in(&old.outer_assertions, &new.outer_assertions);
        let lost =
            lost.iter().filter(|assertion| !arrived.contains(&assertion.fingerprint)).count();
        let in_tests = new.tests.iter().map(|test| test.assertions.len()).sum::<usize>();
        // Where the file has tests, a helper's assertions count as those of its callers.
        old.tests.is_empty()
            && lost > in_tests + only_in(&new.outer_assertions, &old.outer_assertions).len()
    };
    let problem = "Assertions are removed from this test script or helper, or can no longer fail.";
    files.iter().filter(loses_some).map(|versions| versions.file.flag(None, problem)).collect()
}
