//! Shares work among the threads so that the same items mostly go to the same thread.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

/// Works on each item, and meanwhile does `aside`. Each thread of the pool has a block of the
/// items, which is then still in its cache at the next call, and helps the others when it is through.
pub(super) fn for_each<T: Send>(
    items: impl ExactSizeIterator<Item = T>,
    aside: impl FnOnce() + Send,
    work: impl Fn(T) + Sync,
) {
    let (threads, count) = (rayon::current_num_threads(), items.len());
    let mut blocks: Vec<_> = (0..threads).map(|_| VecDeque::new()).collect();
    for (index, item) in items.enumerate() {
        blocks[index * threads / count].push_back(item);
    }
    let blocks: Vec<_> = blocks.into_iter().map(Mutex::new).collect();
    let help = || {
        let home = rayon::current_thread_index().unwrap_or(0);
        for distance in 0..threads {
            let take = || {
                let block = blocks[(home + distance) % threads].lock();
                let mut block = block.unwrap_or_else(PoisonError::into_inner);
                match distance {
                    0 => block.pop_front(),
                    _ => block.pop_back(),
                }
            };
            std::iter::from_fn(take).for_each(&work);
        }
    };
    rayon::scope(|scope| {
        (1..threads.min(count + 1)).for_each(|_| scope.spawn(|_| help()));
        aside();
        help();
    });
}
