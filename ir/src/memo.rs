//! Answers that are kept for later askers, on any thread.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

/// The answer for each key that was asked about. A copy starts empty.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K, V> Clone for Memo<K, V> {
    fn clone(&self) -> Self {
        Memo::default()
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// What `work` gives, which must depend on the key alone. It runs without the lock, so it may ask about others.
    #[inline(never)]
    pub fn recall(&self, key: K, work: impl FnOnce() -> V) -> V {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(&key) {
            return value.clone();
        }
        let value = work();
        known().insert(key, value.clone());
        value
    }
}
