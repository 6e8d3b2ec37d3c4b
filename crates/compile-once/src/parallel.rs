//! Work on several items at once, on the caller's rayon pool.

use std::convert::Infallible;

use rayon::prelude::*;

/// An item, and then its result.
struct Slot<'w, T, U, E> {
    item: Option<T>,
    result: Option<Result<U, E>>,
    work: &'w (dyn Fn(T) -> Result<U, E> + Sync),
}

trait Task: Send {
    /// Does the work, and returns whether it has failed.
    fn fails(&mut self) -> bool;
}

impl<T: Send, U: Send, E: Send> Task for Slot<'_, T, U, E> {
    fn fails(&mut self) -> bool {
        if let Some(item) = self.item.take() {
            self.result = Some((self.work)(item));
        }
        matches!(self.result, Some(Err(_)))
    }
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
        slots.push(Slot {
            item: Some(item),
            result: None,
            work: &work,
        });
    }
    let mut tasks = Vec::<&mut dyn Task>::with_capacity(slots.len());
    for slot in &mut slots {
        tasks.push(slot);
    }
    until_failure(tasks);
    let mut results = Vec::with_capacity(slots.len());
    for slot in &mut slots {
        if let Some(result) = slot.result.take() {
            results.push(result?);
        }
    }
    Ok(results)
}

fn until_failure(tasks: Vec<&mut dyn Task>) {
    let failures = tasks.into_par_iter().with_max_len(1).map(Task::fails);
    failures.find_first(|&has_failed| has_failed);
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
