//! Work on several items at once, through one loop of rayon's that is compiled once.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

/// The results in the order of the items, or the error of the first item that fails.
pub(crate) fn try_map<T: Copy + Sync, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let slots = Vec::from_iter(items.into_iter().map(|item| (item, Mutex::new(None))));
    for_each_below(slots.len(), &|at| {
        let result = work(slots[at].0);
        *slots[at].1.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    let results = slots.into_iter().map(|slot| slot.1.into_inner());
    results.filter_map(|it| it.ok()?).collect()
}

fn for_each_below(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}
