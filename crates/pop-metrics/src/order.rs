//! Stable sorting by a real number. The keys are sorted apart from the items, so that the algorithm
//! is compiled once and not for every caller.

/// The positions of the values, that of the largest first.
pub(crate) fn positions_descending(values: &[f64]) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..values.len());
    positions.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    positions
}

/// The items, the one with the largest key first.
pub(crate) fn descending<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Vec<T> {
    let (keys, mut items): (Vec<f64>, Vec<Option<T>>) =
        items.into_iter().map(|it| (key(&it), Some(it))).unzip();
    let positions = positions_descending(&keys).into_iter();
    positions.filter_map(|at| items[at].take()).collect()
}
