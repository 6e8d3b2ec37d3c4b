//! Waits for a [`Signal`]: on windows, and for the neighbours in a collective.
//!
//! ```text
//! origin   [ start: late post ]==[ put ]======[ complete ]
//! target   ==================[ post ]==[ wait: early wait ]
//! ```

use super::Envelope;
use crate::scan::records::{Call, Receive, Signal};
use crate::scan::{LocalTree, Metric, MpiCall, WindowCall};
use crate::store::Log;

/// The call that could not end before the signal was sent. MPI may block in any call of an epoch,
/// or in none.
pub(super) fn awaiting_call(
    signal: Signal,
    receive: &Receive,
    sent: &Envelope,
    calls: &mut Log<Call>,
    tree: &LocalTree,
) -> Option<u32> {
    let first = match signal {
        Signal::Post | Signal::Unlock => receive.post,
        Signal::Complete | Signal::Neighbour => receive.call,
    };
    let end = receive.call + 1;
    let mut in_time = calls.partition_point(first..end, |call| call.leave < sent.enter)..end;
    in_time.find(|&call| {
        let node = calls.at(call).node;
        call == receive.call
            || (tree.nodes.get(node as usize).is_some()
                && matches!(tree.mpi_call(node), MpiCall::Window(_)))
    })
}

/// The metric of a wait for a signal in a call of this kind.
pub(super) fn metric_of(signal: Signal, call: MpiCall) -> Metric {
    let is_access = call == MpiCall::Window(WindowCall::Access);
    match signal {
        Signal::Post if is_access => Metric::AccessLatePost,
        Signal::Post => Metric::SyncLatePost,
        Signal::Unlock if is_access => Metric::AccessLock,
        Signal::Unlock => Metric::SyncLock,
        Signal::Complete => Metric::EarlyWait,
        Signal::Neighbour if call == MpiCall::Neighbourhood => Metric::NeighbourWait,
        Signal::Neighbour => Metric::NonBlockingWait,
    }
}
