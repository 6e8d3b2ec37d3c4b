//! Work on several items at once, on the caller's rayon pool.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

enum Slot<T, U> {
    Due(T),
    Empty,
    Done(U),
}

/// The results in the order of the items.
pub fn map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let Ok(results) = try_map(items, |item| Ok::<U, Infallible>(work(item)));
    results
}

/// The results in the order of the items, or the error of the first item that fails. Items after
/// that one may be left out.
pub fn try_map<T: Send, U: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    // Plain loops compile to far less than chains of iterators.
    let mut slots = Vec::new();
    for item in items {
        slots.push(Mutex::new(Slot::Due(item)));
    }
    until_failure(slots.len(), &|at| {
        let Slot::Due(item) = exchange(&slots[at], Slot::Empty) else {
            return false;
        };
        let result = work(item);
        let has_failed = result.is_err();
        exchange(&slots[at], Slot::Done(result));
        has_failed
    });
    let mut results = Vec::with_capacity(slots.len());
    for slot in &slots {
        if let Slot::Done(result) = exchange(slot, Slot::Empty) {
            results.push(result?);
        }
    }
    Ok(results)
}

fn exchange<T>(slot: &Mutex<T>, new: T) -> T {
    std::mem::replace(
        &mut slot.lock().unwrap_or_else(PoisonError::into_inner),
        new,
    )
}

fn until_failure(count: usize, fails: &(dyn Fn(usize) -> bool + Sync)) {
    (0..count)
        .into_par_iter()
        .with_max_len(1)
        .find_first(|&at| fails(at));
}

#[test]
fn results_keep_their_order_and_the_first_error_wins() {
    assert_eq!(
        map(0..1000, |it| it * 2),
        Vec::from_iter((0..2000).step_by(2))
    );
    let odd_after_500 = |it: u32| {
        if it > 500 && it % 2 == 1 {
            Err(it)
        } else {
            Ok(it)
        }
    };
    assert_eq!(try_map(0..1000, odd_after_500), Err(501));
}
