//! A thread's work by call path, between any two of its synchronisation points.

use std::ops::Range;

use super::sums::Sums;
use crate::scan::records::Stretch;
use crate::scan::{Metric, NodeId, Severities};
use crate::store::{Log, NONE, Store};

/// Up to this many stretches are cheaper to pass on than to add up.
const FEW: usize = 24;
/// Stretches that are copied at once, and are then still in the cache.
const COPIED: u32 = 1024;

/// A thread's work as its history is written.
#[derive(Debug, Default)]
pub(super) struct Activities {
    /// By node.
    nodes: Vec<Activity>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Activity {
    /// The node that takes this one's time, or `NONE`.
    heir: NodeId,
    /// The work outside parallel regions, and that inside.
    ticks: [i64; 2],
}

impl Activities {
    /// Says which node takes the time of one, unless that is known.
    pub fn add_node(&mut self, node: NodeId, heir: NodeId) {
        if node as usize == self.nodes.len() {
            let ticks = [0; 2];
            self.nodes.push(Activity { heir, ticks });
        }
    }

    #[inline(always)]
    pub fn node_for(&self, node: NodeId) -> NodeId {
        self.nodes[node as usize].heir
    }

    /// Makes work of the timeline up to `end`. Each stretch keeps its index.
    pub fn take(
        &mut self,
        timeline: &mut Log<Stretch>,
        end: u32,
        is_serial: bool,
        work: &mut Work,
    ) {
        let (nodes, work) = (&mut self.nodes[..], &mut work.stretches);
        while work.len() < end {
            let piece = timeline.piece(work.len()..end.min(work.len().saturating_add(COPIED)));
            let mut added = work.len()..work.len() + piece.len() as u32;
            work.extend(piece);
            while !added.is_empty() {
                let stretches = work.piece_mut(added.clone());
                added.start += stretches.len() as u32;
                add_up(stretches, nodes, usize::from(!is_serial));
            }
        }
    }

    /// Books each call path's activity, and what the serial work costs in idle threads.
    pub fn book(self, workers: u32, severities: &mut Severities) {
        let mut totals = vec![[0_i64; 2]; self.nodes.len()];
        for activity in self.nodes {
            if let Some([all, serial]) = totals.get_mut(activity.heir as usize) {
                let [outside, inside] = activity.ticks;
                *serial = serial.wrapping_add(outside);
                *all = all.wrapping_add(outside.wrapping_add(inside));
            }
        }
        for (node, [all, serial]) in (0..).zip(totals) {
            severities.add_share(Metric::CriticalActivities, node, all.max(0) as f64);
            let idle = serial.max(0) as f64 * f64::from(workers);
            severities.add_share(Metric::DelayIdle, node, idle);
        }
    }
}

/// Adds stretches to one of their nodes' two sums, and passes them to the heirs.
#[inline(never)]
fn add_up(stretches: &mut [Stretch], nodes: &mut [Activity], sum: usize) {
    for stretch in stretches {
        let activity = &mut nodes[stretch.node as usize];
        activity.ticks[sum % 2] = activity.ticks[sum % 2].wrapping_add(stretch.ticks);
        match activity.heir {
            heir if heir == stretch.node => {}
            NONE => (stretch.node, stretch.ticks) = (0, 0),
            heir => stretch.node = heir,
        }
    }
}

/// Stretches of time with the waits taken off.
#[derive(Debug)]
pub(super) struct Work {
    pub stretches: Log<Stretch>,
    /// The sums of all call paths before every so many stretches. They keep a long interval from
    /// costing its length, and are made when the first one is asked for.
    checkpoints: Log<i64>,
}

impl Work {
    pub fn new(store: &Store) -> Self {
        Self {
            stretches: Log::new(store),
            checkpoints: Log::new(store),
        }
    }

    pub fn discard_before(&mut self, index: u32) {
        self.stretches.discard_before(index);
        self.checkpoints.clear();
    }

    /// Like [`sum`](Self::sum), but a node may come several times.
    #[inline(always)]
    pub fn list<'a>(
        &'a mut self,
        range: Range<u32>,
        nodes: u32,
        sums: &'a mut Sums,
    ) -> &'a [Stretch] {
        if range.len() <= FEW && self.stretches.is_one_piece(&range) {
            return self.stretches.piece(range);
        }
        self.sum(range, nodes, sums);
        sums.as_slice()
    }

    /// Replaces `sums` by those of some stretches, in a thread with this many nodes.
    #[inline(never)]
    pub fn sum(&mut self, range: Range<u32>, nodes: u32, sums: &mut Sums) {
        sums.clear();
        let spacing = nodes.saturating_mul(4).max(32);
        match range.len() <= 3 * spacing as usize {
            true => self.sum_one_by_one(range, sums),
            false => self.sum_by_checkpoints(range, nodes, spacing, sums),
        }
    }

    #[inline(always)]
    fn sum_one_by_one(&mut self, range: Range<u32>, sums: &mut Sums) {
        self.stretches.for_each_in(
            range,
            #[inline(always)]
            |_, stretch| sums.add(stretch.node, stretch.ticks),
        );
    }

    #[inline(never)]
    fn sum_by_checkpoints(&mut self, range: Range<u32>, nodes: u32, spacing: u32, sums: &mut Sums) {
        if self.checkpoints.is_empty() {
            self.make_checkpoints(nodes, spacing);
        }
        let origin = self.stretches.first();
        let first = (range.start - origin).div_ceil(spacing);
        let last = (range.end - origin - 1) / spacing;
        self.sum_one_by_one(range.start..origin + first * spacing, sums);
        for node in 0..nodes {
            let [from, to] = [first, last].map(|at| self.checkpoints.get(at * nodes + node));
            if to != from {
                sums.add(node, to.wrapping_sub(from));
            }
        }
        self.sum_one_by_one(origin + last * spacing..range.end, sums);
    }

    fn make_checkpoints(&mut self, nodes: u32, spacing: u32) {
        let mut totals = vec![0_i64; nodes as usize];
        for (index, stretch) in (0..).zip(self.stretches.iter()) {
            if index % spacing == 0 {
                self.checkpoints.extend(&totals);
            }
            let total = &mut totals[stretch.node as usize];
            *total = total.wrapping_add(stretch.ticks);
        }
    }
}

#[test]
fn long_intervals_sum_as_short_ones_do() {
    let mut work = Work::new(&Store::new(u64::MAX));
    for index in 0..1000 {
        let (ticks, node) = (i64::from(index), index % 3);
        work.stretches.push(Stretch { ticks, node });
    }
    for range in [0..1000, 31..992, 32..961, 300..999, 500..503] {
        work.discard_before(range.start / 2);
        let (mut sums, mut found) = (Sums::default(), [0; 3]);
        work.sum(range.clone(), 3, &mut sums);
        (sums.as_slice().iter()).for_each(|sum| found[sum.node as usize] = sum.ticks);
        let mut expected = [0; 3];
        range.for_each(|index| expected[index as usize % 3] += i64::from(index));
        assert_eq!(found, expected);
    }
}
