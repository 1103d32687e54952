//! Finds cycles in chains, where each thing leads to at most one other.

use std::hash::Hash;

use hashbrown::HashMap;

/// One member of each cycle that the chains from `starts` run into. Each link is followed once.
pub fn cycles<T: Copy + Eq + Hash>(
    starts: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Option<T>,
) -> Vec<T> {
    let mut first_walk = HashMap::new();
    let mut found = Vec::new();
    for (walk, start) in starts.into_iter().enumerate() {
        for item in std::iter::successors(Some(start), |&item| next(item)) {
            if let Some(&earlier) = first_walk.get(&item) {
                found.extend((earlier == walk).then_some(item));
                break;
            }
            first_walk.insert(item, walk);
        }
    }
    found
}
