//! Collecting by plain loops. `collect` compiles a dozen functions for each chain of iterators.

use std::collections::BTreeMap;

/// Like `Vec::from_iter`, but it is not vectorised, and does not reuse the memory of its source.
pub fn vec_of<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let items = items.into_iter();
    let mut all = Vec::with_capacity(items.size_hint().0);
    for item in items {
        all.push(item);
    }
    all
}

/// Like `BTreeMap::from_iter`, which also compiles a sort.
pub fn tree_of<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut all = BTreeMap::new();
    for (key, value) in entries {
        all.insert(key, value);
    }
    all
}
