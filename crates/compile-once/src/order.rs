//! Stable sorting.

use std::cmp::Ordering;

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
        let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        for (place, &other) in swaps.iter().enumerate() {
            self.swap(place, other);
        }
    }
}

/// What each place must swap with, in turn.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sorted = Vec::from_iter(0..count);
    let (mut place_of, mut item_at) = (sorted.clone(), sorted.clone());
    sorted.sort_by(|&a, &b| compare(a, b));
    for (place, wanted) in sorted.iter_mut().enumerate() {
        let (other, displaced) = (place_of[*wanted], item_at[place]);
        (place_of[displaced], item_at[other], *wanted) = (other, displaced, other);
    }
    sorted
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
