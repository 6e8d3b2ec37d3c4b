//! Follows the scan of one thread, for its timeline and the lengths of its computations.

use std::ops::Range;

use compile_once::vec_of;
use cube_io::CnodeId;
use rustc_hash::FxHashMap;

use super::bins::{Bins, Grid};
use super::{KeyedSum, Scales, ThreadOverview};
use crate::observe::{ByNode, is_thread};
use crate::scan::{NodeId, Observer, Settings, Thread, Transition};
use crate::source::{Event, Layout, Ticks};
use crate::store::NONE;

pub(crate) struct TimelineBinner<'a> {
    layout: &'a Layout,
    scales: &'a Scales,
    bins: Bins,
    is_useful: ByNode<bool>,
    /// When the burst began that is going on.
    burst: Option<Ticks>,
    /// The latest step's end and node.
    latest: (Ticks, NodeId),
    /// The count and ticks by node, in the upper half of the key, and class.
    bursts: FxHashMap<u64, (u64, Ticks)>,
}

impl Observer for TimelineBinner<'_> {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.add_time(step.during, step.from..step.to);
        self.is_useful.update(step, |_, region| {
            region.is_some_and(|id| self.layout.region(id).class().is_useful())
        });
        let computes = self.is_useful.get(step.after);
        let changes_team = matches!(
            step.event,
            Event::Fork | Event::Join | Event::TeamBegin(_) | Event::TeamEnd
        );
        if computes != self.burst.is_some() || changes_team {
            self.end_burst();
            self.burst = computes.then_some(step.to);
        }
    }
}

impl<'a> TimelineBinner<'a> {
    pub fn new(layout: &'a Layout, scales: &'a Scales) -> Self {
        Self {
            layout,
            scales,
            bins: Bins::new(scales.resolution),
            is_useful: ByNode::default(),
            burst: None,
            latest: (0, 0),
            bursts: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn add_time(&mut self, node: NodeId, time: Range<Ticks>) {
        self.bins.add(node, time.start, time.end);
        self.latest = (time.end, node);
    }

    /// Up to this time it does not matter when a call path has its time.
    pub fn end_of_bin(&self) -> Ticks {
        self.bins.open.end
    }

    pub(super) fn shift(&self) -> u32 {
        self.bins.shift
    }

    #[inline(never)]
    fn end_burst(&mut self) {
        let (now, node) = self.latest;
        let ticks = self.burst.take().map_or(0, |began| now - began);
        if ticks > 0 {
            let class = self.scales.class_of(ticks);
            let key = u64::from(node) << 32 | class as u64;
            // Nearly always it is there, and `get_mut` is inlined where `entry` is not.
            let sum = match self.bursts.get_mut(&key) {
                Some(sum) => sum,
                None => self.bursts.entry(key).or_default(),
            };
            *sum = (sum.0 + 1, sum.1 + ticks);
        }
    }

    /// The outline of a CPU thread.
    pub(super) fn finish(
        mut self,
        thread: &Thread,
        grid: Grid,
        settings: &Settings,
    ) -> Option<ThreadOverview> {
        let (layout, location) = (self.layout, thread.severities.location);
        if !is_thread(layout, location) {
            return None;
        }
        self.end_burst();
        let tally = |node: NodeId, key, count, ticks: Ticks| {
            let is_off = thread.tree[node].region == layout.measurement_off;
            let is_dropped =
                thread.tree[node].kind.is_timeless() || (is_off && settings.drops_measurement_off);
            let path = thread.severities.paths.get(node as usize);
            Some(KeyedSum {
                cnode: CnodeId(*path.filter(|&&path| path != NONE && !is_dropped)?),
                key,
                count,
                amount: layout.seconds(ticks as f64),
            })
        };
        let mut bursts: Vec<_> = self.bursts.into_iter().collect();
        bursts.sort_unstable();
        Some(ThreadOverview {
            location,
            time_by_bin: vec_of(
                (self.bins.finish(grid.shift).into_iter())
                    .filter_map(|cell| tally(cell.node, grid.bin(cell.time), 0, cell.ticks)),
            ),
            bursts: vec_of((bursts.into_iter()).filter_map(|(key, (count, ticks))| {
                tally((key >> 32) as NodeId, key as u32, count, ticks)
            })),
        })
    }
}
