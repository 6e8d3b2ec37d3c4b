//! Finds the MPI calls that may have waited, and of which the trace does not say for whom.

use super::NodeId;
use super::kind::{MpiCall, WindowCall};
use super::scanner::Scanner;
use crate::source::{Layout, Ticks};

/// Seconds. A call without records that is shorter had no partner, such as `MPI_PROC_NULL`.
const NOTICEABLE: f64 = 10e-6;

#[derive(Debug)]
pub(super) struct Unrecorded {
    pub noticeable: Ticks,
    /// Requests that were started without a record, and may not be complete.
    open: u32,
    has_persistent: bool,
    /// Whether the open call has records that do not name its partners.
    pub lacks_partners: bool,
}

impl Unrecorded {
    pub fn new(layout: &Layout) -> Self {
        Self {
            noticeable: layout.ticks(NOTICEABLE),
            open: 0,
            has_persistent: false,
            lacks_partners: false,
        }
    }

    /// Whether even an ordinary call with records can hide a wait.
    #[inline(always)]
    pub fn is_suspected(&self) -> bool {
        self.open > 0 || self.has_persistent || self.lacks_partners
    }
}

impl Scanner<'_> {
    /// Takes a call that has just ended, with its time in MPI.
    #[cold]
    pub(super) fn look_for_records(
        &mut self,
        kind: MpiCall,
        node: NodeId,
        ticks: Ticks,
        has_record: bool,
    ) {
        use MpiCall::*;
        let state = &mut self.mpi.unrecorded;
        let is_silent = !has_record && ticks > state.noticeable;
        let hides_wait = match kind {
            Send | SynchronousSend | Blocking | Neighbourhood | MatchedReceive => is_silent,
            Window(WindowCall::Create | WindowCall::Free | WindowCall::Access) => false,
            Window(_) => is_silent && !self.mpi.signals.records_windows,
            Polling => !has_record && state.open > 0,
            WaitAll if state.open > 0 => std::mem::take(&mut state.open) > 0,
            Wait if state.open > 0 && !has_record => {
                state.open -= 1;
                true
            }
            // Some tracers do not record the completion of sends.
            Wait | WaitAll => is_silent && !self.mpi.requests.has_open_sends(),
            _ => false,
        };
        match kind {
            Start | StartNeighbourhood if !has_record => state.open = state.open.saturating_add(1),
            StartPersistent if state.has_persistent => state.open = state.open.saturating_add(1),
            MakeUnrecorded => state.has_persistent = true,
            _ => {}
        }
        if std::mem::take(&mut state.lacks_partners) || hides_wait {
            self.thread
                .severities
                .add_unrecorded(node, self.clock.now - ticks, ticks);
        }
        if kind == MatchedReceive
            && !has_record
            && let Some(probe) = self.mpi.requests.last_probe.take()
        {
            let probe = self.thread.records.calls.get(probe);
            self.thread.severities.add_unrecorded(
                probe.node,
                probe.enter,
                probe.leave - probe.enter,
            );
        }
    }
}
