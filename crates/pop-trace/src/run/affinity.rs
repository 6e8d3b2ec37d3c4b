//! Shares work among the threads so that the same items mostly go to the same thread.

use std::sync::{Mutex, PoisonError};

use compile_once::vec_of;

/// Each is in use on another thread, so they must not share a cache line.
#[repr(align(128))]
struct Block<T>(Mutex<std::vec::IntoIter<T>>);

/// Works on each item, and meanwhile does `aside`. Each thread of the pool has a block of the
/// items, which is then still in its cache at the next call, and helps the others when it is
/// through.
pub(super) fn for_each<T: Send>(
    mut items: impl ExactSizeIterator<Item = T>,
    aside: impl FnOnce() + Send,
    work: impl Fn(T) + Sync,
) {
    let (threads, count) = (rayon::current_num_threads(), items.len());
    let start = |block: usize| (block * count).div_ceil(threads);
    let block = |block| {
        let items = vec_of(items.by_ref().take(start(block + 1) - start(block)));
        Block(Mutex::new(items.into_iter()))
    };
    let blocks = vec_of((0..threads).map(block));
    let help = || {
        let home = rayon::current_thread_index().unwrap_or(0);
        for distance in 0..threads {
            let take = || {
                let block = blocks[(home + distance) % threads].0.lock();
                let mut block = block.unwrap_or_else(PoisonError::into_inner);
                match distance {
                    0 => block.next(),
                    _ => block.next_back(),
                }
            };
            std::iter::from_fn(take).for_each(&work);
        }
    };
    in_pool(threads.min(count + 1), Box::new(aside), &help);
}

fn in_pool(threads: usize, aside: Box<dyn FnOnce() + Send + '_>, help: &(dyn Fn() + Sync)) {
    rayon::scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| help()));
        aside();
        help();
    });
}
