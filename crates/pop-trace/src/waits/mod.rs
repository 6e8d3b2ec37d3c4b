//! Step two: pair each synchronisation with its partners, and book who waited for whom.

mod case;
mod channels;
mod collective_result;
mod collectives;
mod lateness;
mod locks;
mod matcher;
mod matching;
pub(crate) mod pairs;
pub(crate) mod plan;
mod posting_order;
mod receiving;
mod replies;
mod segment;
mod sending;
mod signals;
mod teams;
mod window_locks;
mod wrong_order;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rayon::prelude::*;

pub(crate) use channels::{Channels, Envelope};
pub(crate) use matching::Matching;
pub(crate) use segment::{Closed, Marks};
pub(crate) use window_locks::order_window_locks;

use crate::scan::{Process, Settings, Thread};
use crate::source::Ticks;
use crate::store::NONE;

/// Marks a collective whose answer has not come yet.
const PENDING: u32 = NONE - 1;

/// Books the waits within each process: at forks, barriers and locks.
pub(crate) fn find_thread_waits(processes: &mut [Process], settings: &Settings) {
    processes.par_iter_mut().for_each(|process| {
        teams::settle(process, settings);
        locks::settle(process);
        process.park();
    });
}

/// Visits a range of one kind of record on each of a process's threads, in order of time, as long
/// as `visit` returns `true`. That gets a thread's number and a run of its records. Returns whether
/// it came to the end.
pub(crate) fn in_time_order(
    threads: &mut [Thread],
    range: impl Fn(usize, &Thread) -> Range<u32>,
    mut time: impl FnMut(usize, &mut Thread, u32) -> Ticks,
    mut visit: impl FnMut(usize, &mut Thread, Range<u32>) -> bool,
) -> bool {
    if let [only] = threads {
        let range = range(0, only);
        return range.is_empty() || visit(0, only, range);
    }
    let mut next = BinaryHeap::new();
    for (number, thread) in threads.iter_mut().enumerate() {
        let Range { start, end } = range(number, thread);
        if start < end {
            next.push(Reverse((time(number, thread, start), number, start, end)));
        }
    }
    while let Some(Reverse((_, number, start, end))) = next.pop() {
        let thread = &mut threads[number];
        let stop = if next.is_empty() { end } else { start + 1 };
        if !visit(number, thread, start..stop) {
            return false;
        }
        if stop < end {
            next.push(Reverse((time(number, thread, stop), number, stop, end)));
        }
    }
    true
}
