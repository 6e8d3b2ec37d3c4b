//! Waits for the other end of a non-blocking message to call MPI again.
//!
//! Most MPI libraries move a large message only while they are called. So a call can last until the
//! other rank has finished computing, although both ends of the message were started long before.
//!
//! ```text
//! sender     ====[Isend][Wait                   ]====
//! receiver   [Irecv]=======================[Wait]====
//! ```

use std::ops::{Range, RangeInclusive};

use bytemuck::{Pod, Zeroable};

use super::Script;
use crate::source::Ticks;
use crate::store::NONE;

/// Smaller messages are sent at once by all common MPI libraries.
const SMALLEST: u64 = 4096;

/// One end of such a wait, in the order of the calls.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Progress {
    pub call: u32,
    /// The location and the call that wait for this one. `NONE` if it is this one that waits.
    pub waiter: [u32; 2],
}

impl Script {
    /// The call, of those after the start of a message up to its completion, for which the other
    /// end seems to have `waited`: the last to begin in the second half of that time.
    pub(super) fn progress_in(
        &mut self,
        calls: RangeInclusive<u32>,
        bytes: u64,
        waited: Range<Ticks>,
    ) -> Option<u32> {
        if bytes < SMALLEST || calls.start() == calls.end() || waited.is_empty() {
            return None;
        }
        let count = (self.calls).partition_point(0..self.calls.len(), |call| {
            call.enter < waited.end && call.number <= *calls.end()
        });
        let call = self.calls.get(count.checked_sub(1)?);
        let is_late = call.enter > waited.start.midpoint(waited.end);
        (is_late && call.number > *calls.start()).then_some(call.number)
    }
}

/// Tells both ends of each wait, which comes with the location that is waited for.
pub(super) fn connect_progress(waits: Vec<(u32, Progress)>, scripts: &mut [Vec<Script>]) {
    let both = |(location, own): (u32, Progress)| {
        let ([other, call], waiter) = (own.waiter, [NONE; 2]);
        [(location, own), (other, Progress { call, waiter })]
    };
    let mut ends: Vec<_> = waits.into_iter().flat_map(both).collect();
    ends.sort_unstable_by_key(|(location, end)| (*location, end.call, end.waiter));
    let mut scripts: Vec<_> = scripts.iter_mut().flatten().collect();
    for ends in ends.chunk_by(|a, b| a.0 == b.0) {
        let log = &mut scripts[ends[0].0 as usize].progress;
        ends.iter().for_each(|end| _ = log.push(end.1));
        log.park();
    }
}
