//! The scanner's part for collectives.

use super::calls::Site;
use super::kind::MpiCall;
use super::records::CollectiveRecord;
use super::requests::Started;
use super::scanner::Scanner;
use super::{Metric, NodeId, Severities};
use crate::source::{Collective, Layout, Operation, ProcessId, Ticks};
use crate::store::NONE;

impl Scanner<'_> {
    /// Logs a blocking one, given the calls of its start and its end.
    #[inline(always)]
    pub(super) fn take_part(&mut self, collective: Collective, now: Ticks, post: Site, call: u32) {
        let begin = self.mpi.collective_begin.take().unwrap_or(0);
        let own = collective_record(begin.max(post.entered), now, [post.call, call], collective);
        self.thread.records.collectives.push(own);
    }

    pub(super) fn post_collective(&mut self, request: u64) {
        if self.mpi.open_kind() == MpiCall::StartNeighbourhood {
            return self.start_neighbourhood(request);
        }
        let begin = self.site().entered;
        let index = self.open_collective(begin);
        self.mpi.requests.start(request, Started::Collective, index);
    }

    pub(super) fn complete_collective(&mut self, request: u64, collective: Collective) {
        if self.complete_neighbourhood(request, collective) {
            return;
        }
        let index = match self.mpi.requests.end(request, Started::Collective) {
            Some(index) => index,
            _ => self.open_collective(self.clock.now),
        };
        self.close_collective(index, collective);
    }

    /// Books `MPI_Init` or `MPI_Finalize` as a collective of all processes, from enter to leave.
    #[cold]
    pub(super) fn meet_the_world(&mut self, kind: MpiCall) {
        let (operation, comm) = match kind {
            MpiCall::Init if self.mpi.has_initialised => return,
            MpiCall::Init => (Operation::Init, Layout::INIT),
            _ => (Operation::Finalize, Layout::FINALIZE),
        };
        self.mpi.has_initialised = true;
        self.thread.has_finalized |= kind == MpiCall::Finalize;
        let index = self.open_collective(self.thread.tree[self.current].entered);
        let collective = Collective {
            operation,
            comm,
            root: ProcessId::UNKNOWN,
            sent: 0,
            received: 0,
        };
        self.close_collective(index, collective);
    }

    fn open_collective(&mut self, begin: Ticks) -> u32 {
        let post = self.call();
        self.thread.records.collectives.push(CollectiveRecord {
            begin,
            post,
            call: NONE,
            instance: NONE,
            ..bytemuck::Zeroable::zeroed()
        })
    }

    fn close_collective(&mut self, index: u32, collective: Collective) {
        let call = self.call();
        let own = self.thread.records.collectives.get_mut(index);
        *own = collective_record(own.begin, self.clock.now, [own.post, call], collective);
    }
}

#[inline(always)]
pub(super) fn count_collective(
    severities: &mut Severities,
    node: NodeId,
    collective: Collective,
    counting: u64,
) {
    use Operation::{CreateHandle, Fence, Other};
    if matches!(collective.operation, CreateHandle | Fence | Other) {
        return;
    }
    match (collective.sent, collective.received) {
        (0, 0) => severities.add(Metric::EmptyCollectives, node, counting),
        (_, 0) => severities.add(Metric::SourceCollectives, node, counting),
        (0, _) => severities.add(Metric::DestinationCollectives, node, counting),
        _ => severities.add(Metric::ExchangeCollectives, node, counting),
    }
    severities.add(Metric::CollectiveBytesOut, node, collective.sent * counting);
    severities.add(
        Metric::CollectiveBytesIn,
        node,
        collective.received * counting,
    );
}

#[inline(always)]
fn collective_record(
    begin: Ticks,
    end: Ticks,
    [post, call]: [u32; 2],
    collective: Collective,
) -> CollectiveRecord {
    CollectiveRecord {
        begin,
        end,
        sent: collective.sent,
        received: collective.received,
        post,
        call,
        comm: collective.comm.0,
        root: collective.root.0,
        instance: NONE,
        operation: collective.operation as u8,
        depends: 0,
        padding: 0,
    }
}
