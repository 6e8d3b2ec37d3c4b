//! Counters in their steady state: the same ones at every event, each with a small count.
//!
//! None of the checks of [`Intervals`](super::Intervals) can then fail, so an interval only needs
//! adding to its call path. That is done at the next reading, as other counters may yet join it.

use super::NodeId;
use crate::source::{CounterId, Ticks};
use crate::store::lengthen;

#[derive(Debug, Default)]
pub(super) struct Steady {
    /// In the order of the readings. Empty outside the steady state.
    pub counters: Vec<SteadyCounter>,
    /// The open interval: its call path if it has one, its length and its end.
    pub node: Option<NodeId>,
    pub length: Ticks,
    pub end: Ticks,
    /// How many intervals it has closed.
    pub closed: u64,
    /// For each node: the ticks, and then the counts by slot.
    pub sums: Vec<u64>,
}

#[derive(Debug)]
pub(super) struct SteadyCounter {
    pub id: CounterId,
    /// Its place among a node's sums.
    pub column: u32,
    /// What the next reading counts from: the latest of a total, and else zero.
    pub base: u64,
    /// All ones for a total, and else zero.
    pub total: u64,
    /// The largest count that needs no check.
    pub small: u64,
    /// In the open interval.
    pub count: u64,
}

impl Steady {
    /// Takes readings if the state stays steady with them.
    #[inline(always)]
    pub fn take(
        &mut self,
        counters: &[CounterId],
        values: &[u64],
        time: Ticks,
        node: Option<NodeId>,
    ) -> bool {
        let width = self.counters.len();
        if width == 0 || counters.len() != width || values.len() != width {
            return false;
        }
        for (own, (&id, &value)) in self.counters.iter().zip(counters.iter().zip(values)) {
            if own.id != id || value < own.base || value - own.base > own.small {
                return false;
            }
        }
        // An interval without a call path is added to nothing.
        let (node, mut nowhere) = (std::mem::replace(&mut self.node, node), [0; 0]);
        let row = match node {
            Some(node) => {
                let end = (node as usize + 1) * (width + 1);
                if self.sums.len() < end {
                    lengthen(&mut self.sums, end);
                }
                &mut self.sums[end - (width + 1)..end]
            }
            None => &mut nowhere[..],
        };
        if let Some(ticks) = row.first_mut() {
            *ticks += self.length;
        }
        for (own, &value) in self.counters.iter_mut().zip(values) {
            if let Some(sum) = row.get_mut(own.column as usize) {
                *sum += own.count;
            }
            (own.count, own.base) = (value - own.base, value & own.total);
        }
        (self.length, self.end, self.closed) = (time - self.end, time, self.closed + 1);
        true
    }
}
