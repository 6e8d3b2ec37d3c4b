//! Sends a notice of each of a process's waits to the rank that caused it.

use std::ops::Range;

use super::notices::WaitNotice;
use crate::exchange::{Outbox, Packet};
use crate::scan::{Metric, Process, Settings, Thread};
use crate::source::{Layout, LocationId, ProcessId};
use crate::store::NONE;
use crate::waits::Closed;

pub(crate) struct Notifier {
    process: ProcessId,
    outbox: Outbox<WaitNotice>,
    /// Before their delivery those that it has sent, and after it those that it has got.
    pub(super) packets: Vec<Packet<WaitNotice>>,
    /// By thread: the calls whose notices are sent.
    pub(super) sent: Vec<Closed>,
}

impl Notifier {
    pub(super) fn new(process: ProcessId, settings: &Settings) -> Self {
        let locations = &settings.layout.processes[process.0 as usize].locations;
        Self {
            process,
            outbox: Outbox::new(process, &settings.store),
            packets: Vec::new(),
            sent: vec![Closed::default(); locations.len()],
        }
    }

    /// Sends the wait notices of the threads' closed calls.
    pub fn follow(
        &mut self,
        threads: &mut [&mut Thread],
        closed: impl Iterator<Item = Closed>,
        layout: &Layout,
    ) {
        for (number, (thread, closed)) in threads.iter_mut().zip(closed).enumerate() {
            let sent = std::mem::replace(&mut self.sent[number], closed);
            self.send(thread, sent.calls..closed.calls, layout);
        }
        self.outbox.take(&mut self.packets);
    }

    /// Sends all that are left.
    pub(super) fn finish(
        mut self,
        process: &mut Process,
        layout: &Layout,
    ) -> Vec<Packet<WaitNotice>> {
        for (number, thread) in process.threads.iter_mut().enumerate() {
            thread.records.sends.clear();
            thread.records.collectives.clear();
            let calls = self.sent[number].calls..thread.records.calls.len();
            self.send(thread, calls, layout);
            thread.records.park();
        }
        self.outbox.close()
    }

    fn send(&mut self, thread: &mut Thread, calls: Range<u32>, layout: &Layout) {
        let (waiter, records) = (thread.severities.location.0, &mut thread.records);
        if !records.has_mpi_calls() && records.locks.is_empty() {
            return;
        }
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
