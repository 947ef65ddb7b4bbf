//! A multiset, for asking which things are new when some occur twice.

use std::collections::HashMap;
use std::hash::Hash;

pub(crate) struct Bag<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Bag<T> {
    /// Takes one `item` out, if there is one left.
    pub fn take(&mut self, item: &T) -> bool {
        self.0.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }
}

impl<T: Eq + Hash> FromIterator<T> for Bag<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut counts = HashMap::new();
        for item in items {
            *counts.entry(item).or_default() += 1;
        }
        Self(counts)
    }
}

/// The `items` that are left when each of `others` has cancelled one with the same key.
pub(crate) fn surplus<'a, T, K: Eq + Hash>(
    items: &'a [T],
    others: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<&'a T> {
    let mut others: Bag<K> = others.iter().map(&key).collect();
    items.iter().filter(|item| !others.take(&key(item))).collect()
}
