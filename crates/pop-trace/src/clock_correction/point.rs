//! An event that must come before or after events of other processes.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use crate::source::Ticks;
use crate::store::Log;
use crate::waits::plan::Rule;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Point {
    pub time: Ticks,
    /// The other process and the number of the send, or a communicator and an instance.
    pub key: [u32; 2],
    /// From the lowest bit: two for the kind, one for whether it waits, and its rule.
    bits: u32,
}

/// In the order in which they come within one call.
#[derive(Clone, Copy, Debug)]
pub(super) enum PointKind {
    Send,
    Begin,
    Receive,
    End,
}

impl Point {
    pub fn new(kind: PointKind, time: Ticks, key: [u32; 2], rule: Option<(Rule, bool)>) -> Self {
        let rule = rule.map_or(0, |(rule, waits)| (rule.code() + 1) << 1 | u32::from(waits));
        Self {
            time,
            key,
            bits: rule << 2 | kind as u32,
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> PointKind {
        use PointKind::*;
        [Send, Begin, Receive, End][self.bits as usize & 3]
    }

    /// The rule of its collective, and whether this member waits under it.
    pub fn rule(&self) -> Option<(Rule, bool)> {
        let code = (self.bits >> 3).checked_sub(1)?;
        Some((Rule::from_code(code), self.bits & 4 != 0))
    }
}

/// Puts the points of a process in order of time, as their partners are found.
#[derive(Debug, Default)]
pub(super) struct Sorter {
    /// Each with its place among those of one instant: by call, kind and number.
    points: Vec<(Point, u64)>,
    /// How many points are yet to come at each time.
    awaited: BTreeMap<Ticks, u32>,
    sorted_until: Ticks,
}

impl Sorter {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    #[inline(always)]
    pub fn add(&mut self, point: Point, call: u32, number: u32) {
        let within_call = point.bits << 30 | number & (u32::MAX >> 2);
        self.points
            .push((point, u64::from(call) << 32 | u64::from(within_call)));
    }

    /// Keeps the points from `time` on until [`let_go`](Self::let_go) is called with it.
    pub fn hold(&mut self, time: Ticks) {
        *self.awaited.entry(time).or_default() += 1;
    }

    pub fn let_go(&mut self, time: Ticks) {
        if let Some(count @ 2..) = self.awaited.remove(&time) {
            self.awaited.insert(time, count - 1);
        }
    }

    /// Returns whether any point was still to come, and will not.
    pub fn give_up(&mut self) -> bool {
        !std::mem::take(&mut self.awaited).is_empty()
    }

    /// Moves those to the log that come before `until` and before all that are awaited.
    pub fn write(&mut self, until: Ticks, log: &mut Log<Point>) {
        let until = (self.awaited.keys().next()).map_or(until, |&time| time.min(until));
        if until > std::mem::replace(&mut self.sorted_until, until) {
            self.points.sort_by_key(
                #[inline(always)]
                |it| u128::from(it.0.time) << 64 | u128::from(it.1),
            );
            let count = self.points.partition_point(|it| it.0.time < until);
            for (point, _) in &self.points[..count] {
                log.push(*point);
            }
            self.points.drain(..count);
            log.park();
        }
    }
}
