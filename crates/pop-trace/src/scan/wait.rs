//! The one wait that a call keeps, of all that it is offered.

use bytemuck::{Pod, Zeroable};

use super::{Metric, NodeId, Severities, Thread};
use crate::scan::records::Call;
use crate::source::Ticks;
use crate::store::NONE;

/// A call's part in a synchronisation. A call has at most one. Its wait may be zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Wait {
    pub ticks: Ticks,
    /// When a late sender or the last member came, which faulty clocks can put after the call.
    pub until: Ticks,
    /// How long the call went on after its partners' had ended. At a fork, how much later than the
    /// first it began.
    pub completion: i64,
    /// In an MPI call: how long it waited for non-blocking collectives, which overlaps `ticks`. In
    /// a team's barrier: the wait as it is booked, while `ticks` is the time after its last task.
    pub beyond: Ticks,
    /// The location and the call that started the latest of those collectives, or `NONE`.
    pub beyond_delayer: [u32; 2],
    /// The location that came late, and its call. In a collective this can be the call itself.
    pub delayer: u32,
    pub delayer_call: u32,
    /// The communicator of a collective. For a late receiver, the number of the send.
    pub comm: u32,
    /// On the one that came last to a collective or barrier: how many waited for it.
    pub waiters: u32,
    /// The [`Metric`] of the wait, which tells the kind of synchronisation.
    pub metric: u8,
    pub has_data: u8,
    /// Whether it concerns only the waiter and the delaying rank, which has yet to hear of it.
    pub is_pairwise: u8,
    pub padding: [u8; 5],
}

impl Wait {
    pub(crate) fn new(metric: Metric, ticks: Ticks, [delayer, delayer_call]: [u32; 2]) -> Self {
        Self {
            ticks,
            delayer,
            delayer_call,
            beyond_delayer: [NONE; 2],
            comm: NONE,
            metric: metric as u8,
            ..Self::zeroed()
        }
    }

    #[inline(always)]
    pub(crate) fn pairwise(metric: Metric, ticks: Ticks, delayer: [u32; 2]) -> Self {
        Self {
            is_pairwise: 1,
            ..Self::new(metric, ticks, delayer)
        }
    }

    /// A pairwise wait of `call` for one that began at `until`.
    pub(crate) fn for_start(
        metric: Metric,
        ticks: Ticks,
        delayer: [u32; 2],
        until: Ticks,
        call: &Call,
    ) -> Self {
        Self {
            until,
            completion: call.leave.saturating_sub(until) as i64,
            ..Self::pairwise(metric, ticks, delayer)
        }
    }

    pub(crate) fn non_blocking(ticks: Ticks, delayer: [u32; 2]) -> Self {
        Self {
            beyond: ticks,
            beyond_delayer: delayer,
            ..Self::new(Metric::NonBlockingWait, 0, [NONE; 2])
        }
    }

    /// This wait, or that for a non-blocking collective if the call had to wait longer for it.
    #[inline(always)]
    pub fn longest(&self, call: &Call) -> Self {
        if self.beyond_delayer[0] == NONE || self.beyond <= self.ticks {
            return *self;
        }
        let (metric, until) = (Metric::NonBlockingWait, call.enter + self.beyond);
        Self::for_start(metric, self.beyond, self.beyond_delayer, until, call)
    }

    #[inline(always)]
    pub fn is(&self, metric: Metric) -> bool {
        self.metric == metric as u8
    }

    #[inline]
    pub fn metric(&self) -> Metric {
        Metric::from_code(self.metric)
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
            (
                kind,
                wait.ticks,
                wait.comm,
                wait.delayer,
                wait.delayer_call,
                wait.metric,
            )
        };
        (self.is(Metric::LateSender) || !other.is(Metric::LateSender)) && rank(self) > rank(other)
    }

    /// Books a multiple of what counts only as long as the call keeps this wait.
    #[inline(always)]
    fn book_if_kept(&self, node: NodeId, times: u64, severities: &mut Severities) {
        use Metric::*;
        match self.metric() {
            LateSender | NonBlockingWait => {}
            LateReceiver => {
                let count = match self.has_data {
                    0 => EmptyLateReceivers,
                    _ => LateReceivers,
                };
                severities.add(LateReceiver, node, self.ticks.wrapping_mul(times));
                severities.add(count, node, times);
            }
            metric @ (ProbeWait | NeighbourWait | SyncLatePost | AccessLatePost | EarlyWait
            | SyncLock | AccessLock) => {
                severities.add(metric, node, self.ticks.wrapping_mul(times));
            }
            _ => return,
        }
        if self.beyond > self.ticks {
            severities.add(
                NonBlockingWait,
                node,
                (self.beyond - self.ticks).wrapping_mul(times),
            );
        }
    }
}

impl Thread {
    /// Offers a call a wait. Of several it keeps the same one in whatever order they come: a late
    /// sender before a late receiver before any other, and then the longest.
    #[inline(always)]
    pub(crate) fn attach(&mut self, call: u32, wait: &Wait) {
        let call = self.records.calls.get_mut(call);
        if call.wait == NONE {
            call.wait = self.records.waits.push(*wait);
            return wait.book_if_kept(call.node, 1, &mut self.severities);
        }
        let kept = self.records.waits.get_mut(call.wait);
        let beyond = |wait: &Wait| (wait.beyond, wait.beyond_delayer);
        let (wins, longest) = (wait.outranks(kept), beyond(kept).max(beyond(wait)));
        if wins || longest > beyond(kept) {
            kept.book_if_kept(call.node, 1_u64.wrapping_neg(), &mut self.severities);
            if wins {
                *kept = *wait;
            }
            (kept.beyond, kept.beyond_delayer) = longest;
            kept.book_if_kept(call.node, 1, &mut self.severities);
        }
    }
}
