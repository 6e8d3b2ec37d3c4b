//! The results of one location, by node of its own call tree.

use serde::{Deserialize, Serialize};

use super::files::FileSums;
use super::{Faults, Metric, NodeId};
use crate::DiagnosticKind;
use crate::source::{CounterMode, CounterType, LocationId, Ticks};
use crate::store::lengthen;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Severities {
    pub location: LocationId,
    /// Each node's call path: of the process, and later of the trace. `NONE` if it has none.
    pub paths: Vec<u32>,
    /// By metric, then by node. Both end after the last value.
    pub columns: Vec<Vec<u64>>,
    pub counters: Vec<CounterColumn>,
    pub counter_sets: Vec<CounterSet>,
    pub files: FileSums,
    /// Those that the scan has met, and those that the later steps have.
    pub faults: Faults,
    pub later_faults: Faults,
}

/// The intervals in which the same hardware counters were read, by node.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CounterSet {
    pub ticks: Vec<u64>,
    /// Each with its counter.
    pub counts: Vec<(u32, Vec<u64>)>,
}

/// A counter's bits by node, where it was read.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CounterColumn {
    pub counter: u32,
    pub values: Vec<Option<u64>>,
}

impl Severities {
    pub fn new(location: LocationId) -> Self {
        Self {
            location,
            paths: Vec::new(),
            columns: Vec::new(),
            counters: Vec::new(),
            counter_sets: Vec::new(),
            files: FileSums::default(),
            faults: Faults::default(),
            later_faults: Faults::default(),
        }
    }

    /// Adds ticks, a count or bytes. A negative amount wraps.
    #[inline(always)]
    pub fn add(&mut self, metric: Metric, node: NodeId, amount: u64) {
        match self.existing(metric, node) {
            Some(cell) => *cell = cell.wrapping_add(amount),
            None if amount == 0 => {}
            None => self.add_first(metric, node, amount),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_first(&mut self, metric: Metric, node: NodeId, amount: u64) {
        *self.grow(metric, node) = amount;
    }

    /// Books a call that began at `time`, and of which the trace does not say whom it waited for.
    #[cold]
    pub fn add_unrecorded(&mut self, node: NodeId, time: Ticks, ticks: Ticks) {
        self.add(Metric::Unrecorded, node, ticks);
        (self.faults).note_at(DiagnosticKind::UnrecordedCalls, ticks, (time, node));
    }

    /// Likewise for one whose record turns out to have no partner.
    #[cold]
    pub fn add_unmatched(&mut self, node: NodeId, time: Ticks, ticks: Ticks) {
        self.add(Metric::Unrecorded, node, ticks);
        (self.later_faults).note_at(DiagnosticKind::UnrecordedCalls, ticks, (time, node));
    }

    /// The sum over all nodes.
    pub fn total(&self, metric: Metric) -> u64 {
        let column = self.columns.get(metric as usize).into_iter().flatten();
        column.fold(0, |sum, &amount| sum.wrapping_add(amount))
    }

    /// Adds ticks to a metric whose unit is [`Share`](super::metric::Unit::Share).
    #[inline]
    pub fn add_share(&mut self, metric: Metric, node: NodeId, ticks: f64) {
        match self.existing(metric, node) {
            Some(cell) => *cell = (f64::from_bits(*cell) + ticks).to_bits(),
            None if ticks != 0.0 => *self.grow(metric, node) = ticks.to_bits(),
            None => {}
        }
    }

    pub fn share(&self, metric: Metric, node: NodeId) -> f64 {
        let column = self.columns.get(metric as usize);
        let bits = column.and_then(|column| column.get(node as usize));
        bits.copied().map_or(0.0, f64::from_bits)
    }

    #[inline]
    fn existing(&mut self, metric: Metric, node: NodeId) -> Option<&mut u64> {
        (self.columns.get_mut(metric as usize)?).get_mut(node as usize)
    }

    #[cold]
    fn grow(&mut self, metric: Metric, node: NodeId) -> &mut u64 {
        if self.columns.len() <= metric as usize {
            self.columns.resize(metric as usize + 1, Vec::new());
        }
        let column = &mut self.columns[metric as usize];
        lengthen(column, node as usize + 1);
        &mut column[node as usize]
    }
}

/// Two values of a counter as one: the higher of two levels, or else the sum.
#[inline]
pub(crate) fn combine(mode: CounterMode, value_type: CounterType, a: u64, b: u64) -> u64 {
    let (real_a, real_b) = (f64::from_bits(a), f64::from_bits(b));
    match (mode, value_type) {
        (CounterMode::Level, CounterType::Unsigned) => a.max(b),
        (CounterMode::Level, CounterType::Signed) => (a as i64).max(b as i64) as u64,
        (CounterMode::Level, CounterType::Real) => real_a.max(real_b).to_bits(),
        (_, CounterType::Unsigned) => a.saturating_add(b),
        (_, CounterType::Signed) => (a as i64).saturating_add(b as i64) as u64,
        (_, CounterType::Real) => (real_a + real_b).to_bits(),
    }
}
