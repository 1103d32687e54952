//! Storage shared by the arenas: hash-consing, and spans of pooled items.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Index, Range};

use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::limits::{Budget, MAX_NESTING};

/// A run of items in a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Span {
    /// The items from `start` to the end of `pool`.
    pub(crate) fn tail<T>(pool: &[T], start: usize) -> Span {
        Span { start: start as u32, len: (pool.len() - start) as u32 }
    }

    /// Appends `items` to `pool`.
    #[inline(always)]
    pub(crate) fn push<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Span {
        let start = pool.len();
        // `extend_from_slice` is not inlined, so it calls `memcpy` even for a few items of known size.
        match *items {
            [] => {}
            [only] => pool.push(only),
            [first, second] => {
                pool.push(first);
                pool.push(second);
            }
            [first, second, third] => {
                pool.push(first);
                pool.push(second);
                pool.push(third);
            }
            _ => pool.extend_from_slice(items),
        }
        Span::tail(pool, start)
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// A hash index over handles whose keys live elsewhere. It keeps each hash, so growing it never
/// visits the keys.
#[derive(Clone, Debug)]
pub(crate) struct HashIndex<K> {
    table: HashTable<(u32, K)>,
    hasher: DefaultHashBuilder,
}

impl<K> Default for HashIndex<K> {
    fn default() -> Self {
        HashIndex { table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

/// hashbrown takes its bucket from the low bits of a hash and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<K: Copy> HashIndex<K> {
    #[inline(always)]
    #[allow(clippy::manual_hash_one, reason = "that method is not inlined")]
    pub(crate) fn hash(&self, key: impl Hash) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        key.hash(&mut hasher);
        hasher.finish() as u32
    }

    #[inline]
    pub(crate) fn find(&self, hash: u32, mut is_key: impl FnMut(K) -> bool) -> Option<K> {
        self.table.find(widen(hash), |&(stored, id)| stored == hash && is_key(id)).map(|&(_, id)| id)
    }

    #[inline]
    pub(crate) fn insert(&mut self, hash: u32, id: K) {
        self.table.insert_unique(widen(hash), (hash, id), |&(stored, _)| widen(stored));
    }

    pub(crate) fn remove(&mut self, hash: u32, mut is_key: impl FnMut(K) -> bool) {
        if let Ok(entry) = self.table.find_entry(widen(hash), |&(_, id)| is_key(id)) {
            entry.remove();
        }
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        self.table.reserve(additional, |&(stored, _)| widen(stored));
    }
}

/// An arena in which equal values share one handle.
#[derive(Clone, Debug)]
pub(crate) struct Interner<K: EntityRef, V> {
    pub(crate) values: PrimaryMap<K, V>,
    index: HashIndex<K>,
}

impl<K: EntityRef, V> Default for Interner<K, V> {
    fn default() -> Self {
        Interner { values: PrimaryMap::new(), index: HashIndex::default() }
    }
}

impl<K: EntityRef, V: Hash + Eq> Interner<K, V> {
    pub(crate) fn find(&self, value: &V) -> Option<K> {
        self.index.find(self.index.hash(value), |id| self.values[id] == *value)
    }

    #[inline]
    pub(crate) fn intern(&mut self, value: V) -> K {
        let hash = self.index.hash(&value);
        if let Some(id) = self.index.find(hash, |id| self.values[id] == value) {
            return id;
        }
        let id = self.values.push(value);
        self.index.insert(hash, id);
        id
    }
}

impl<K: EntityRef, V> Index<K> for Interner<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.values[id]
    }
}

/// How large a type or constant is when written out as a tree.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    depth: u32,
    parts: u32,
}

impl Extent {
    pub(crate) fn of(children: impl Iterator<Item = Extent>) -> Extent {
        children.fold(Extent { depth: 1, parts: 1 }, |sum, child| Extent {
            depth: sum.depth.max(child.depth + 1),
            parts: sum.parts.saturating_add(child.parts),
        })
    }

    /// The extent of something that is as deep as `self` but is written as a name.
    pub(crate) fn named(self) -> Extent {
        Extent { depth: self.depth, parts: 1 }
    }

    /// Says which limit a `what` of this extent breaks, if any.
    pub(crate) fn check(self, what: &str, budget: &Budget) -> Result<(), String> {
        if self.depth > MAX_NESTING {
            return Err(format!("this {what} is nested deeper than the limit of {MAX_NESTING} levels"));
        }
        if u64::from(self.parts) > budget.max_parts.min((u32::MAX - 1).into()) {
            return Err(format!("this {what} expands to far more than the size of its file"));
        }
        Ok(())
    }
}
