//! Whole MPI calls. As in Score-P, a send is stamped at its call's start and a receive at its end.

use super::names::collective_call;
use crate::{CollectiveOp, CommRef, Event, Timeline};

impl Timeline<'_> {
    /// Uses this communicator, and its ranks, for the calls that follow on this value.
    pub fn on(&mut self, communicator: CommRef) -> &mut Self {
        self.communicator = communicator;
        self
    }

    /// `MPI_Send`.
    pub fn send(&mut self, from: u64, to: u64, receiver: u32, tag: u32, bytes: u64) -> &mut Self {
        self.enter(from, "MPI_Send")
            .sent(from, receiver, tag, bytes)
            .leave(to)
    }

    /// `MPI_Recv`.
    pub fn recv(&mut self, from: u64, to: u64, sender: u32, tag: u32, bytes: u64) -> &mut Self {
        self.enter(from, "MPI_Recv")
            .received(to, sender, tag, bytes)
            .leave(to)
    }

    /// Only the event of a blocking send, for calls such as `MPI_Ssend` and `MPI_Sendrecv`.
    pub fn sent(&mut self, time: u64, receiver: u32, tag: u32, bytes: u64) -> &mut Self {
        let event = Event::MpiSend {
            receiver,
            communicator: self.communicator,
            msg_tag: tag,
            msg_length: bytes,
        };
        self.event(time, event)
    }

    /// Only the event of a blocking receive.
    pub fn received(&mut self, time: u64, sender: u32, tag: u32, bytes: u64) -> &mut Self {
        let event = Event::MpiRecv {
            sender,
            communicator: self.communicator,
            msg_tag: tag,
            msg_length: bytes,
        };
        self.event(time, event)
    }

    /// `MPI_Isend`, to be completed by [`Self::wait`].
    pub fn isend(
        &mut self,
        from: u64,
        to: u64,
        receiver: u32,
        tag: u32,
        bytes: u64,
        request_id: u64,
    ) -> &mut Self {
        let start = Event::MpiIsend {
            receiver,
            communicator: self.communicator,
            msg_tag: tag,
            msg_length: bytes,
            request_id,
        };
        let completion = Event::MpiIsendComplete { request_id };
        self.state().requests.insert(request_id, completion);
        self.enter(from, "MPI_Isend").event(from, start).leave(to)
    }

    /// `MPI_Irecv`, to be completed by [`Self::wait`].
    pub fn irecv(
        &mut self,
        from: u64,
        to: u64,
        sender: u32,
        tag: u32,
        bytes: u64,
        request_id: u64,
    ) -> &mut Self {
        let completion = Event::MpiIrecv {
            sender,
            communicator: self.communicator,
            msg_tag: tag,
            msg_length: bytes,
            request_id,
        };
        self.state().requests.insert(request_id, completion);
        let start = Event::MpiIrecvRequest { request_id };
        self.enter(from, "MPI_Irecv").event(from, start).leave(to)
    }

    /// `MPI_Wait` for one request, `MPI_Waitall` for several.
    pub fn wait(&mut self, from: u64, to: u64, requests: &[u64]) -> &mut Self {
        match requests {
            [_] => self.enter(from, "MPI_Wait"),
            _ => self.enter(from, "MPI_Waitall"),
        };
        for request in requests {
            let completion = self.state().requests.remove(request);
            let completion = completion.expect("the request is pending on this thread");
            self.event(to, completion);
        }
        self.leave(to)
    }

    /// The blocking call for `operation`, in which this rank sends and receives so many bytes.
    pub fn collective(
        &mut self,
        from: u64,
        to: u64,
        operation: CollectiveOp,
        root: Option<u32>,
        sent: u64,
        received: u64,
    ) -> &mut Self {
        let end = Event::MpiCollectiveEnd {
            collective_op: operation,
            communicator: self.communicator,
            root: root.unwrap_or(u32::MAX),
            size_sent: sent,
            size_received: received,
        };
        self.enter(from, &collective_call(operation));
        self.event(from, Event::MpiCollectiveBegin)
            .event(to, end)
            .leave(to)
    }

    /// `MPI_Barrier`.
    pub fn barrier(&mut self, from: u64, to: u64) -> &mut Self {
        self.collective(from, to, CollectiveOp::BARRIER, None, 0, 0)
    }

    /// `MPI_Allreduce`.
    pub fn allreduce(&mut self, from: u64, to: u64, bytes: u64) -> &mut Self {
        self.collective(from, to, CollectiveOp::ALLREDUCE, None, bytes, bytes)
    }
}
