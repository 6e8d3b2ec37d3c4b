//! Sends a notice of each of a process's waits to the rank that caused it.

use std::ops::Range;

use super::notices::WaitNotice;
use crate::exchange::{Outbox, Packet};
use crate::scan::{Metric, Process, Thread};
use crate::source::{Layout, LocationId, ProcessId, Ticks};
use crate::store::{NONE, Store};
use crate::waits::Closed;

pub(crate) struct Notifier {
    process: ProcessId,
    outbox: Outbox<WaitNotice>,
    /// Before their delivery those that it has sent, and after it those that it has got.
    pub(super) packets: Vec<Packet<WaitNotice>>,
    pub(super) progress: Progress,
}

/// How far a master has sent its wait notices.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub closed: Closed,
    /// When the last of those calls ended, and how many nodes the call tree had by then.
    pub time: Ticks,
    pub nodes: usize,
}

impl Notifier {
    pub(super) fn new(process: ProcessId, store: &Store) -> Self {
        Self {
            process,
            outbox: Outbox::new(process, store),
            packets: Vec::new(),
            progress: Progress::default(),
        }
    }

    /// Sends the wait notices of the master's closed calls.
    pub fn follow(&mut self, master: &mut Thread, closed: Closed, layout: &Layout) {
        // Teams and tasks change calls and call paths when the whole process has been read.
        let is_final = master.records.memberships.is_empty() && master.tree.anchors.is_empty();
        if is_final && self.progress.closed.calls < closed.calls {
            self.send(master, self.progress.closed.calls..closed.calls, layout);
            self.outbox.take(&mut self.packets);
            let (time, nodes) = (
                master.records.calls.at(closed.calls - 1).leave,
                master.tree.nodes.len(),
            );
            self.progress = Progress {
                closed,
                time,
                nodes,
            };
        }
    }

    /// Sends all that are left.
    pub(super) fn finish(
        mut self,
        process: &mut Process,
        layout: &Layout,
    ) -> Vec<Packet<WaitNotice>> {
        let mut first = self.progress.closed.calls;
        for thread in &mut process.threads {
            thread.records.sends.clear();
            thread.records.collectives.clear();
            let calls = std::mem::take(&mut first)..thread.records.calls.len();
            self.send(thread, calls, layout);
            thread.records.park();
        }
        self.outbox.close()
    }

    fn send(&mut self, thread: &mut Thread, calls: Range<u32>, layout: &Layout) {
        let (waiter, records) = (thread.severities.location.0, &mut thread.records);
        let waits = &mut records.waits;
        records.calls.for_each_in(
            calls,
            #[inline(always)]
            |waiter_call, call| {
                if call.wait == NONE {
                    return;
                }
                let wait = waits.at(call.wait).longest(call);
                // The last to come to an operation of all knows its waiters already.
                let is_rooted =
                    matches!(wait.metric(), Metric::LateBroadcast | Metric::EarlyReduce);
                if wait.is_pairwise == 1 || (is_rooted && wait.delayer != waiter) {
                    let notice = WaitNotice {
                        over: call.leave.saturating_sub(wait.completion.max(0) as u64),
                        delayer: wait.delayer,
                        delayer_call: wait.delayer_call,
                        waiter,
                        waiter_call,
                        waiter_process: self.process.0,
                        metric: wait.metric.into(),
                        is_pairwise: wait.is_pairwise.into(),
                    };
                    self.outbox
                        .send(layout.process_of(LocationId(wait.delayer)).0, notice);
                }
            },
        );
    }
}
