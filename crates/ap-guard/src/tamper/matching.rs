//! Works out what became of each test.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::Versions;
use crate::outline::{Outline, Test};

/// How many new tests a lost one is compared with, which keeps the work linear.
const MAX_CANDIDATES: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    /// An index into the changed files.
    pub file: usize,
    pub test: &'a Test<'a>,
}

pub(super) struct Matching<'a> {
    /// Each test that lives on, before and after.
    pub pairs: Vec<(Located<'a>, Located<'a>)>,
    pub deleted: Vec<Located<'a>>,
    pub added: Vec<Located<'a>>,
}

impl<'a> Matching<'a> {
    pub fn new(files: &'a [Versions<'a>]) -> Self {
        let all = |side: fn(&'a Versions<'a>) -> &'a Outline<'a>| {
            let tests = files.iter().map(side).enumerate();
            tests
                .flat_map(|(file, outline)| {
                    outline.tests.iter().map(move |test| Located { file, test })
                })
                .collect()
        };
        let mut matching = Self {
            pairs: Vec::new(),
            deleted: all(|file| &file.old),
            added: all(|file| &file.new),
        };
        // The surest signs come first.
        matching.pair_by(|Located { file, test }| (file, test.name, test.body));
        matching.pair_by(|Located { test, .. }| (test.name, test.body));
        matching.pair_by(|Located { file, test }| (file, test.name));
        matching.pair_by(|Located { test, .. }| test.body);
        matching.pair_by(|Located { test, .. }| test.name);
        matching.pair_similar();
        matching
    }

    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(Located<'a>) -> K) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, new) in self.added.iter().enumerate() {
            waiting.entry(key(*new)).or_default().push_back(index);
        }
        let mut added: Vec<_> = self.added.drain(..).map(Some).collect();
        self.deleted.retain(|old| {
            let new = waiting
                .get_mut(&key(*old))
                .and_then(VecDeque::pop_front)
                .and_then(|index| added[index].take());
            self.pairs.extend(new.map(|new| (*old, new)));
            new.is_none()
        });
        self.added = added.into_iter().flatten().collect();
    }

    /// Tests that were renamed and edited at once, or folded into a table.
    fn pair_similar(&mut self) {
        let candidates: Vec<_> = self
            .added
            .iter()
            .take(MAX_CANDIDATES)
            .map(|new| (*new, new.test.literals.iter().copied().collect::<HashSet<_>>()))
            .collect();
        let mut taken = HashSet::new();
        self.deleted.retain(|old| {
            let free = candidates
                .iter()
                .enumerate()
                .filter(|(index, (new, _))| new.test.is_table() || !taken.contains(index));
            let scored = free.map(|(index, (new, literals))| {
                (likeness(old.test, new.test, literals), index, *new)
            });
            let Some((_, index, new)) =
                scored.filter(|(score, ..)| score.is_some()).max_by_key(|(score, ..)| *score)
            else {
                return true;
            };
            taken.insert(index);
            self.pairs.push((*old, new));
            false
        });
        let mut index = 0..;
        self.added.retain(|_| index.next().is_some_and(|index| !taken.contains(&index)));
    }
}

/// A test's inputs and expected values are what it is: an easier test of the same function
/// shares its words, but not its literals.
fn likeness(old: &Test<'_>, new: &Test<'_>, new_literals: &HashSet<&str>) -> Option<usize> {
    let percent = |kept: usize, of: usize| (kept * 100).checked_div(of).unwrap_or(100);
    let literals = percent(
        old.literals.iter().filter(|literal| new_literals.contains(*literal)).count(),
        old.literals.len(),
    );
    let words = percent(old.words.intersection(&new.words).count(), old.words.len());
    let least_words = if old.literals.is_empty() { 85 } else { 60 };
    (literals >= 80 && words >= least_words).then_some(literals + words)
}
