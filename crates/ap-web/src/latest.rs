//! The latest few answers to a costly question, which a live page asks again at every update.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

const KEPT: usize = 4;

pub(crate) struct Latest<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Latest<K, V> {
    /// A failure is not kept.
    pub fn get_or<E>(&self, key: K, make: impl FnOnce(&K) -> Result<V, E>) -> Result<Arc<V>, E> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = kept().iter().find(|(known, _)| *known == key) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make(&key)?);
        let mut kept = kept();
        kept.push_front((key, Arc::clone(&value)));
        kept.truncate(KEPT);
        Ok(value)
    }
}
