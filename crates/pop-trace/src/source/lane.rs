//! A location's commonest events, for a sink that pulls them.

use super::{Event, RegionId, Ticks};

/// Stands for a region on one location. It is never zero, and its upper half tends to be small.
pub(crate) type RegionKey = u32;

/// The next events as far as they are at hand, and their times do not go back. A sink takes those
/// that it expects, so its own state can stay in registers too. The others are pushed as always.
pub(crate) trait Lane {
    /// The time of the event that was taken last or, after `advance`, of the next.
    fn time(&self) -> Ticks;

    /// Makes the lane end before the first event that is later than `time`.
    fn end_after(&mut self, time: Ticks);

    /// Moves to the time of the next event. Returns `false` at the end of the lane.
    fn advance(&mut self) -> bool;

    /// Takes the next event if it is an enter that `accept` has an answer to.
    fn take_enter<T>(&mut self, accept: impl FnOnce(RegionKey) -> Option<T>) -> Option<T>;

    /// Takes enters that their leaves follow, as long as `accept` agrees, given the time between
    /// the two. This needs no `advance`.
    fn take_leaves(&mut self, accept: impl FnMut(RegionKey, Ticks) -> bool);

    /// The next event's region, if it is an enter.
    fn entered_region(&self) -> Option<(RegionKey, RegionId)>;

    /// Takes the next event if it leaves this region.
    fn take_leave(&mut self, key: RegionKey) -> bool;

    /// Takes the next event if it starts or completes a message or a blocking collective.
    fn take_mpi(&mut self, take: impl FnMut(Event)) -> bool;
}
