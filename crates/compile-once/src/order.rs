//! Stable sorting.

use std::cmp::Ordering;

use crate::SortedMap;

/// Like a slice's `sort`, `sort_by` and `sort_by_key`.
pub trait Order<T> {
    /// Sorts by a comparison.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Sorts by a key, which is computed for each comparison.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts by the items' own order.
    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let positions = sorted(self.len(), &|a, b| compare(&self[a], &self[b]));
        arrange(self, positions);
    }
}

/// The items in order, each once.
pub fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut known = SortedMap::new();
    for item in items {
        known.insert(item, ());
    }
    let mut all = Vec::new();
    for (item, ()) in known {
        all.push(item);
    }
    all
}

/// The items, the one with the largest key first. Each key is computed once.
pub fn descending<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Vec<T> {
    let (mut all, mut keys) = (Vec::new(), Vec::new());
    for item in items {
        keys.push(key(&item));
        all.push(item);
    }
    arrange(&mut all, largest_first(&keys));
    all
}

fn largest_first(keys: &[f64]) -> Vec<usize> {
    sorted(keys.len(), &|a, b| keys[b].total_cmp(&keys[a]))
}

fn sorted(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..count);
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Puts the items that are at these positions into that order.
pub(crate) fn arrange<T>(items: &mut [T], positions: Vec<usize>) {
    let swaps = swaps(positions);
    for (place, &other) in swaps.iter().enumerate() {
        items.swap(place, other);
    }
}

/// What each place must swap with, in turn.
fn swaps(mut positions: Vec<usize>) -> Vec<usize> {
    let mut place_of = Vec::from_iter(0..positions.len());
    let mut item_at = place_of.clone();
    for (place, wanted) in positions.iter_mut().enumerate() {
        let (other, displaced) = (place_of[*wanted], item_at[place]);
        (place_of[displaced], item_at[other], *wanted) = (other, displaced, other);
    }
    positions
}

#[test]
fn it_agrees_with_the_stable_sort_of_slices() {
    for count in 0..200_usize {
        let mut items = Vec::from_iter((0..count).map(|at| ((at * at + count) * 7919 % 13, at)));
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        items.order_by_key(|item| item.0);
        assert_eq!(items, expected);
    }
}

#[test]
fn distinct_items_ascend_and_descending_ones_keep_their_order_on_ties() {
    assert_eq!(distinct([3, 1, 3, 2, 1]), [1, 2, 3]);
    let by_length = descending(["b", "dd", "a", "cc"], |it| it.len() as f64);
    assert_eq!(by_length, ["dd", "cc", "b", "a"]);
}
