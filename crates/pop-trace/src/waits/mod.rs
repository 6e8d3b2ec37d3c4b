//! Step two: pair each synchronisation with its partners, and book who waited for whom.

mod case;
mod channels;
mod collectives;
mod lateness;
mod locks;
mod matcher;
mod matching;
pub(crate) mod pairs;
mod receiving;
mod replies;
mod segment;
mod sending;
mod teams;
mod verdict;
mod wrong_order;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

pub(crate) use channels::{Channels, Envelope};
pub(crate) use matching::Matching;
pub(crate) use segment::{Closed, Segment};

use crate::report::{Ledger, Metric};
use crate::scan::{NodeId, Process, Settings, Thread};
use crate::source::Ticks;
use crate::store::NONE;

/// Marks a collective or a send whose answer has not come yet.
const PENDING: u32 = NONE - 1;

/// A call's part in a synchronisation. A call has at most one. Its wait may be zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Wait {
    pub ticks: Ticks,
    /// When a late sender or the last member came, which faulty clocks can put after the call.
    pub until: Ticks,
    /// How long the call went on after its partners' had ended. Negative at a late receiver.
    pub completion: i64,
    /// In a team's barrier: the time until the last came that was spent on tasks. In an MPI call: how
    /// long it waited for non-blocking collectives, which overlaps `ticks`.
    pub beyond: Ticks,
    /// The location that came late, and its call. In a collective this can be the call itself.
    pub causer: u32,
    pub causer_call: u32,
    /// The communicator of a collective. For a late receiver, the number of the send.
    pub comm: u32,
    /// On the one that came last to a collective or barrier: how many waited for it.
    pub waiters: u32,
    /// The [`Metric`] of the wait, which tells the kind of synchronisation.
    pub metric: u8,
    pub has_data: u8,
    pub padding: [u8; 6],
}

impl Wait {
    fn new(metric: Metric, ticks: Ticks, causer: u32, causer_call: u32) -> Self {
        Self {
            ticks,
            causer,
            causer_call,
            comm: NONE,
            metric: metric as u8,
            ..Self::zeroed()
        }
    }

    #[inline(always)]
    pub fn is(&self, metric: Metric) -> bool {
        self.metric == metric as u8
    }

    #[inline(always)]
    fn outranks(&self, other: &Self) -> bool {
        let rank = |wait: &Self| {
            let kind = match wait.metric() {
                Metric::LateSender => 3,
                Metric::LateReceiver => 2,
                Metric::NonBlockingWait => 0,
                _ => 1,
            };
            (kind, wait.ticks, wait.comm, wait.causer, wait.causer_call)
        };
        (self.is(Metric::LateSender) || !other.is(Metric::LateSender)) && rank(self) > rank(other)
    }

    /// Books a multiple of what counts only as long as the call keeps this wait.
    #[inline(always)]
    fn book_if_kept(&self, node: NodeId, times: u64, ledger: &mut Ledger) {
        if self.is(Metric::LateReceiver) {
            let count = match self.has_data {
                0 => Metric::EmptyLateReceivers,
                _ => Metric::LateReceivers,
            };
            ledger.add(Metric::LateReceiver, node, self.ticks.wrapping_mul(times));
            ledger.add(count, node, times);
        }
        let overlaps = [
            Metric::LateSender,
            Metric::LateReceiver,
            Metric::NonBlockingWait,
        ];
        if self.beyond > self.ticks && overlaps.contains(&self.metric()) {
            let ticks = self.beyond - self.ticks;
            ledger.add(Metric::NonBlockingWait, node, ticks.wrapping_mul(times));
        }
    }

    #[inline]
    pub fn metric(&self) -> Metric {
        Metric::from_code(self.metric)
    }
}

impl Thread {
    /// Offers a call a wait. Of several it keeps the same one in whatever order they come: a late
    /// sender before a late receiver before any other, and then the longest.
    #[inline(always)]
    fn attach(&mut self, call: u32, wait: &Wait) {
        let call = self.records.calls.get_mut(call);
        if call.wait == NONE {
            call.wait = self.records.waits.push(*wait);
            return wait.book_if_kept(call.node, 1, &mut self.ledger);
        }
        let kept = self.records.waits.get_mut(call.wait);
        let (wins, beyond) = (wait.outranks(kept), kept.beyond.max(wait.beyond));
        if wins || beyond > kept.beyond {
            kept.book_if_kept(call.node, 1_u64.wrapping_neg(), &mut self.ledger);
            *kept = Wait {
                beyond,
                ..if wins { *wait } else { *kept }
            };
            kept.book_if_kept(call.node, 1, &mut self.ledger);
        }
    }
}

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
