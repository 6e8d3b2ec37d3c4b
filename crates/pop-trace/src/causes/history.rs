//! Each thread's history: synchronisation points with the work between them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::costs::Costs;
use super::critical_path::Stretches;
use super::global_sync::Candidates;
use super::timeline::Work;
use crate::scan::{Metric, NodeId};
use crate::source::{LocationId, ProcessId, Ticks};
use crate::store::{Log, NONE, Store};

/// A place where a thread waited, might have, or was waited for. The first is the thread's start.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub time: Ticks,
    pub wait: Ticks,
    /// What its delaying rank is charged: the wait, but in a barrier with tasks the wait as it is
    /// booked.
    pub delay: Ticks,
    /// The waits up to here, this one included.
    pub waited: Ticks,
    /// Added to `node` in an interval that starts here, to leave only the call's completion.
    pub trim: i64,
    /// Where the work after it starts. That holds its own wait, taken off.
    pub cut: u32,
    pub node: NodeId,
    pub call: u32,
    /// The location and call of the delaying rank, or of the waiter if this point is only the
    /// cause.
    pub partner: u32,
    pub partner_call: u32,
    /// The previous point that involves the partner.
    pub since: u32,
    /// How many waited for this point.
    pub waiters: u32,
    pub comm: u32,
    /// In [`History::lists`]. For the delaying rank of a collective: the previous point that
    /// involves each member.
    pub list: u32,
    pub metric: u8,
    pub is_cause: u8,
    /// Whether the process's other threads are idle meanwhile.
    pub is_serial: u8,
    pub is_critical: u8,
}

/// Whether a metric's code is that of a wait for the other side of a message.
#[inline(always)]
pub(super) fn is_message(metric: u8) -> bool {
    metric == Metric::LateSender as u8 || metric == Metric::LateReceiver as u8
}

impl Point {
    #[inline]
    pub fn metric(&self) -> Metric {
        Metric::from_code(self.metric)
    }

    /// Whether a point with delay costs is one end of a wait for a single call.
    #[inline]
    pub fn is_pairwise(&self) -> bool {
        self.comm == NONE && !self.is_team_barrier()
    }

    #[inline]
    pub fn is_team_barrier(&self) -> bool {
        matches!(
            self.metric(),
            Metric::ExplicitBarrier | Metric::ImplicitBarrier
        )
    }
}

#[derive(Debug)]
pub(super) struct History {
    pub location: u32,
    pub process: ProcessId,
    /// The other threads of its process, if this is the master.
    pub workers: u32,
    /// The time of the last event, if this is the master.
    pub end: Option<Ticks>,
    /// When it enters `MPI_Finalize`, if its history ends before that.
    pub finalizes_at: Option<Ticks>,
    /// Each node's call path, by a number that all threads share.
    pub paths: Vec<u32>,
    pub points: Log<Point>,
    /// The points up to `settled` are done with. Those up to `due` come next.
    pub settled: u32,
    pub due: u32,
    pub lists: Log<u32>,
    pub work: Work,
    pub candidates: Candidates,
    pub costs: Costs,
    pub on_critical_path: Option<Box<Stretches>>,
}

impl History {
    pub fn new(process: ProcessId, location: LocationId, store: &Store) -> Self {
        Self {
            location: location.0,
            process,
            workers: 0,
            end: None,
            finalizes_at: None,
            paths: Vec::new(),
            points: Log::new(store),
            settled: 0,
            due: 0,
            lists: Log::new(store),
            work: Work::new(store),
            candidates: Candidates::default(),
            costs: Costs::default(),
            on_critical_path: None,
        }
    }

    /// Brings some points and the work after them into the cache.
    pub fn warm(&mut self, points: Range<u32>) {
        self.points.warm(points.clone());
        let [from, to] = [points.start, points.end].map(|index| self.points.at(index).cut);
        self.work.stretches.warm(from..to);
    }

    /// Frees all that lies before the point that was due: a global synchronisation point, or the
    /// last one before the window.
    pub fn forget_settled(&mut self) {
        if let Some(&Point { cut, list, .. }) = self.points.try_at(self.due) {
            self.settled = self.due;
            self.points.discard_before(self.due);
            self.lists.discard_before(list.min(self.lists.len()));
            self.work.discard_before(cut);
        }
    }

    pub fn roll(&mut self) {
        self.points.roll();
        self.lists.roll();
        self.work.stretches.roll();
    }

    pub fn park(&mut self) {
        self.points.park();
        self.lists.park();
        self.work.stretches.park();
    }
}
