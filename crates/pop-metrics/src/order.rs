//! Stable sorting by a real number.

use compile_once::Order;

/// The items, the one with the largest key first. Each key is computed once.
pub(crate) fn descending<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Vec<T> {
    let mut keyed = Vec::from_iter(items.into_iter().map(|it| (key(&it), it)));
    keyed.order_by(|a, b| b.0.total_cmp(&a.0));
    keyed.into_iter().map(|it| it.1).collect()
}
