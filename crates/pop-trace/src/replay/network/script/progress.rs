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
use compile_once::vec_of;

use super::Script;
use crate::source::Ticks;
use crate::store::{Log, NONE};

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

/// Waits, each as the location and the call that are waited for, and those that wait.
pub(super) type Waits = Log<[[u32; 2]; 2]>;

/// Tells both ends of each wait.
pub(super) fn connect_progress(waits: Vec<Waits>, scripts: &mut [Vec<Script>]) {
    let mut scripts = vec_of(scripts.iter_mut().flatten());
    for [awaited, waiter] in waits.iter().flat_map(Log::iter) {
        for ([location, call], waiter) in [(awaited, waiter), (waiter, [NONE; 2])] {
            (scripts[location as usize].progress).push(Progress { call, waiter });
        }
    }
    for Script { progress, .. } in scripts {
        let mut ends = Vec::from_iter(progress.iter());
        ends.sort_unstable_by_key(|end| (end.call, end.waiter));
        progress.clear();
        progress.extend(&ends);
        progress.park();
    }
}
