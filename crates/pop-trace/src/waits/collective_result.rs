//! What passes between the members of a collective and its coordinator.

use bytemuck::{Pod, Zeroable};

use crate::source::Ticks;
use crate::store::NONE;

/// What the coordinator of a collective learns about one member.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Arrival {
    pub begin: Ticks,
    pub end: Ticks,
    pub instance: u32,
    pub root: u32,
    pub location: u32,
    pub collective_record: u32,
    pub call: u32,
    pub operation: u8,
    pub sends: u8,
    pub receives: u8,
    pub is_blocking: u8,
}

/// What one member learns about the others.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CollectiveResult {
    /// When the last of those came that it waits for.
    pub last: Ticks,
    /// When the first of those left that took part.
    pub first_end: Ticks,
    pub location: u32,
    pub collective_record: u32,
    /// `NONE` if the collective is incomplete.
    pub instance: u32,
    /// The root's place in the communicator.
    pub root: u32,
    pub delayer: u32,
    pub delayer_call: u32,
    /// On the delaying rank: how many members name it.
    pub waiters: u32,
    /// Whether `last` means anything for it.
    pub takes_part: u8,
    /// Whether the root causes treat it as a synchronisation of all that take part, and not of
    /// pairs.
    pub is_point: u8,
    /// Whether it could not end before those came that it takes data from.
    pub depends: u8,
    pub padding: u8,
}

impl CollectiveResult {
    /// Whether the member, which left at `end`, did so before one came that it depends on.
    #[inline(always)]
    pub fn is_violated(&self, end: Ticks) -> bool {
        self.takes_part == 1 && self.last > end && self.depends == 1
    }

    pub fn unmatched(arrival: &Arrival) -> Self {
        Self {
            location: arrival.location,
            collective_record: arrival.collective_record,
            instance: NONE,
            ..Self::zeroed()
        }
    }
}
