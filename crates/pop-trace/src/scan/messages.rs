//! The scanner's part for MPI: calls, messages, requests and collectives.

use rustc_hash::FxHashMap;

use super::NodeId;
use super::kind::MpiCall;
use super::records::{Attendance, Kept, Receive, Send};
use super::scanner::Scanner;
use crate::report::{Ledger, Metric};
use crate::source::{Collective, Event, Layout, Message, Operation, ProcessId, Ticks};
use crate::store::{NONE, Pending};

#[derive(Debug, Default)]
pub(super) struct MpiState {
    /// The exclusive time of all MPI calls so far, file I/O aside.
    pub time: Ticks,
    /// How many MPI calls are open. Those inside the outermost are part of it.
    depth: u32,
    outermost: OpenCall,
    requests: Pending<Request>,
    collective_begin: Option<Ticks>,
    /// A blocking probe whose message is taken to be the next one received.
    last_probe: Option<u32>,
    /// Blocking probes that named their message, by its sender, communicator and tag.
    probes: FxHashMap<[u32; 3], u32>,
    /// How many receives have been posted, and the number of the one that completed last.
    posted: u32,
    completed: u32,
    has_initialised: bool,
}

impl MpiState {
    /// When the outermost open call began.
    #[inline(always)]
    pub fn call_entered(&self) -> Option<Ticks> {
        (self.depth > 0).then_some(self.outermost.entered)
    }

    #[inline(always)]
    fn start(&mut self, request: u64, started: Started, index: u32) -> &mut Request {
        let request = self.requests.entry(request);
        (request.started, request.index) = (started, index);
        request
    }

    /// Ends a request, and returns it if it is of the expected kind.
    #[inline(always)]
    fn end(&mut self, request: u64, expected: Started) -> Option<&Request> {
        self.requests
            .remove(request)
            .filter(|it| it.started == expected)
    }

    #[inline(always)]
    fn post(&mut self, site: Site) -> Posting {
        let order = self.posted;
        self.posted = order.wrapping_add(1);
        Posting {
            posted: site.entered,
            post: site.call,
            order,
            probe: self.last_probe.take().unwrap_or(NONE),
        }
    }

    /// Whether no record so far will change or be referred to by a later one.
    pub fn is_at_rest(&self) -> bool {
        let has_probes = self.last_probe.is_some() || !self.probes.is_empty();
        self.depth == 0 && !has_probes && self.requests.is_empty()
    }
}

#[derive(Debug)]
struct OpenCall {
    kind: MpiCall,
    node: NodeId,
    /// Its record, from when an event has needed one until it ends.
    call: u32,
    entered: Ticks,
    /// The node's time when the call began.
    time_before: Ticks,
}

impl Default for OpenCall {
    fn default() -> Self {
        Self {
            kind: MpiCall::Other,
            node: NONE,
            call: NONE,
            entered: 0,
            time_before: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Started {
    #[default]
    Send,
    Receive,
    Collective,
}

#[derive(Clone, Copy, Debug, Default)]
struct Request {
    started: Started,
    /// Of a send or an attendance. A receive has the fields of a [`Receive`] instead.
    index: u32,
    posting: Posting,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
struct Posting {
    posted: Ticks,
    post: u32,
    order: u32,
    probe: u32,
}

/// The call that an event belongs to.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub call: u32,
    pub node: NodeId,
    pub entered: Ticks,
}

impl Scanner<'_> {
    /// Takes the time that the call path has so far, as does `leave_mpi`.
    #[inline(always)]
    pub(super) fn enter_mpi(&mut self, kind: MpiCall, time_before: Ticks) {
        self.mpi.depth += 1;
        if self.mpi.depth > 1 {
            return;
        }
        self.mpi.outermost = OpenCall {
            kind,
            node: self.current,
            call: NONE,
            entered: self.clock.now,
            time_before,
        };
        if kind == MpiCall::Probe {
            self.begin_probe();
        }
    }

    /// Opens a call that a lane has left unfinished.
    #[cold]
    pub(super) fn resume_call(&mut self, node: NodeId, entered: Ticks, call: Option<u32>) {
        self.current = node;
        let kind = self.thread.tree.mpi_call(node);
        let node = &mut self.thread.tree[node];
        let time_before = node.time;
        (node.time, node.entered) = (time_before.wrapping_add(self.clock.now - entered), entered);
        self.mpi.depth = 1;
        self.mpi.outermost = OpenCall {
            kind,
            node: self.current,
            call: call.unwrap_or(NONE),
            entered,
            time_before,
        };
    }

    #[cold]
    fn begin_probe(&mut self) {
        self.mpi.last_probe = Some(self.call());
    }

    #[inline(always)]
    pub(super) fn leave_mpi(&mut self, kind: MpiCall, time: Ticks) {
        let is_usual = self.mpi.depth == 1 && self.mpi.outermost.node == self.current;
        match kind {
            MpiCall::Init | MpiCall::Finalize | MpiCall::FileIo => self.leave_rare_mpi(kind),
            _ if !is_usual => self.leave_rare_mpi(kind),
            _ => self.end_call(time),
        }
    }

    #[cold]
    fn leave_rare_mpi(&mut self, kind: MpiCall) {
        if self.mpi.depth > 1 {
            self.mpi.depth -= 1;
            return;
        }
        if matches!(kind, MpiCall::Init | MpiCall::Finalize) {
            self.meet_the_world(kind);
        }
        let open = &self.mpi.outermost;
        match open.kind {
            _ if self.mpi.depth == 0 => {}
            MpiCall::FileIo => self.end_call(open.time_before),
            _ => self.end_call(self.thread.tree[open.node].time),
        }
    }

    /// Ends the outermost call. What its node has gained up to `time` is MPI's.
    #[inline(always)]
    fn end_call(&mut self, time: Ticks) {
        let open = &mut self.mpi.outermost;
        let length = self.clock.now - open.entered;
        let own = time.wrapping_sub(open.time_before).min(length);
        let call = std::mem::replace(&mut open.call, NONE);
        (self.mpi.depth, self.mpi.time) = (0, self.mpi.time + own);
        if call != NONE {
            self.thread.records.calls.get_mut(call).leave = self.clock.now;
            if own < length {
                self.keep(call, length - own);
            }
        }
    }

    #[cold]
    fn keep(&mut self, call: u32, ticks: Ticks) {
        self.thread.records.kept.push(Kept { ticks, call });
    }

    /// The record of the call that the present event belongs to.
    #[inline(always)]
    fn call(&mut self) -> u32 {
        let OpenCall {
            node,
            call,
            entered,
            ..
        } = self.mpi.outermost;
        if call != NONE {
            return call;
        }
        if self.mpi.depth == 0 {
            return self.log_empty_call();
        }
        self.mpi.outermost.call = self.log_call_since(node, entered);
        self.mpi.outermost.call
    }

    #[inline(always)]
    fn site(&mut self) -> Site {
        let (node, entered) = match self.mpi.depth {
            0 => (self.current, self.clock.now),
            _ => (self.mpi.outermost.node, self.mpi.outermost.entered),
        };
        Site {
            call: self.call(),
            node,
            entered,
        }
    }

    /// An event outside any MPI call gets one of no length, in which nothing can wait.
    #[cold]
    fn log_empty_call(&mut self) -> u32 {
        self.log_call_since(self.current, self.clock.now)
    }

    #[inline(always)]
    pub(super) fn log_call_since(&mut self, node: NodeId, enter: Ticks) -> u32 {
        self.log_call(node, enter, enter.saturating_sub(self.mpi.time))
    }

    #[inline(always)]
    pub(super) fn mpi_event_in_any_call(&mut self, event: Event) {
        let is_startup = matches!(self.mpi.outermost.kind, MpiCall::Init | MpiCall::Finalize);
        match event {
            Event::CollectiveEnd(_) if is_startup && self.mpi.depth > 0 => {
                self.mpi.collective_begin = None;
            }
            _ => self.mpi_event(
                event,
                self.clock.now,
                (self.current, self.clock.counting),
                Self::site,
            ),
        }
    }

    /// Takes a common event. It counts for a node once or not at all, and `site` logs its call if need be.
    #[inline(always)]
    pub(super) fn mpi_event(
        &mut self,
        event: Event,
        now: Ticks,
        (node, counting): (NodeId, u64),
        mut site: impl FnMut(&mut Self) -> Site,
    ) {
        match event {
            Event::Send(message) => {
                let call = site(self).call;
                self.send(message, now, call);
                count_send(&mut self.thread.ledger, node, message.bytes, counting);
            }
            Event::SendComplete { request } => {
                if let Some(&Request { index, .. }) = self.mpi.end(request, Started::Send) {
                    self.thread.records.sends.get_mut(index).done = site(self).call;
                }
            }
            Event::PostReceive { request } => {
                let site = site(self);
                let posting = self.mpi.post(site);
                self.mpi.start(request, Started::Receive, NONE).posting = posting;
            }
            Event::Receive(message) => {
                let request = message.request.and_then(
                    #[inline(always)]
                    |it| self.mpi.end(it, Started::Receive),
                );
                let posting = match request {
                    Some(request) => request.posting,
                    _ => {
                        let site = site(self);
                        self.mpi.post(site)
                    }
                };
                let site = site(self);
                self.receive(message, now, posting, site);
            }
            Event::CollectiveBegin => self.mpi.collective_begin = Some(now),
            Event::CollectiveEnd(collective) => {
                let (post, call) = (site(self), site(self).call);
                let begin = self.mpi.collective_begin.take().unwrap_or(0);
                let own = attendance(begin.max(post.entered), now, [post.call, call], collective);
                self.thread.records.attendances.push(own);
                count_collective(&mut self.thread.ledger, node, collective, counting);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn send(&mut self, message: Message, time: Ticks, call: u32) {
        let index = self.thread.records.sends.push(Send {
            time,
            bytes: message.bytes,
            call,
            done: message.request.map_or(call, |_| NONE),
            // An unknown peer must count as unmatched, not as cancelled.
            peer: message.peer.0.min(NONE - 1),
            comm: message.comm.0,
            tag: message.tag,
            target: NONE,
        });
        if let Some(request) = message.request {
            self.mpi.start(request, Started::Send, index);
        }
    }

    #[inline(always)]
    fn receive(&mut self, message: Message, time: Ticks, mut posting: Posting, site: Site) {
        if !self.mpi.probes.is_empty() {
            posting.probe =
                take_probe(&mut self.mpi.probes, channel(message)).unwrap_or(posting.probe);
        }
        let index = self.thread.records.receives.push(Receive {
            time,
            bytes: message.bytes,
            posted: posting.posted,
            entered: site.entered,
            post: posting.post,
            call: site.call,
            node: site.node,
            order: posting.order,
            peer: message.peer.0,
            comm: message.comm.0,
            tag: message.tag,
            probe: posting.probe,
        });
        if std::mem::replace(&mut self.mpi.completed, posting.order) > posting.order {
            self.thread.records.in_order_from = index;
        }
    }

    pub(super) fn cancel(&mut self, request: u64) {
        if let Some(&Request { index, .. }) = self.mpi.end(request, Started::Send) {
            self.thread.records.sends.get_mut(index).peer = NONE;
        }
    }

    pub(super) fn probe(&mut self, message: Message) {
        if let Some(probe) = self.mpi.last_probe.take() {
            self.mpi.probes.entry(channel(message)).or_insert(probe);
        }
    }

    pub(super) fn post_collective(&mut self, request: u64) {
        let index = self.open_collective(self.clock.now);
        self.mpi.start(request, Started::Collective, index);
    }

    pub(super) fn complete_collective(&mut self, request: u64, collective: Collective) {
        let index = match self.mpi.end(request, Started::Collective) {
            Some(request) => request.index,
            _ => self.open_collective(self.clock.now),
        };
        self.close_collective(index, collective);
    }

    /// Books `MPI_Init` or `MPI_Finalize` as a collective of all processes, from enter to leave.
    #[cold]
    fn meet_the_world(&mut self, kind: MpiCall) {
        let (operation, comm) = match kind {
            MpiCall::Init if self.mpi.has_initialised => return,
            MpiCall::Init => (Operation::Init, Layout::INIT),
            _ => (Operation::Finalize, Layout::FINALIZE),
        };
        self.mpi.has_initialised = true;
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
        self.thread.records.attendances.push(Attendance {
            begin,
            post,
            call: NONE,
            instance: NONE,
            ..bytemuck::Zeroable::zeroed()
        })
    }

    fn close_collective(&mut self, index: u32, collective: Collective) {
        let call = self.call();
        let own = self.thread.records.attendances.get_mut(index);
        *own = attendance(own.begin, self.clock.now, [own.post, call], collective);
    }
}

#[inline(always)]
fn count_send(ledger: &mut Ledger, node: NodeId, bytes: u64, counting: u64) {
    if bytes == 0 {
        return ledger.add(Metric::EmptySends, node, counting);
    }
    ledger.add(Metric::Sends, node, counting);
    ledger.add(Metric::BytesSent, node, bytes * counting);
}

#[inline(always)]
fn count_collective(ledger: &mut Ledger, node: NodeId, collective: Collective, counting: u64) {
    use Operation::{CreateHandle, Fence, Other};
    if matches!(collective.operation, CreateHandle | Fence | Other) {
        return;
    }
    match (collective.sent, collective.received) {
        (0, 0) => ledger.add(Metric::EmptyCollectives, node, counting),
        (_, 0) => ledger.add(Metric::SourceCollectives, node, counting),
        (0, _) => ledger.add(Metric::DestinationCollectives, node, counting),
        _ => ledger.add(Metric::ExchangeCollectives, node, counting),
    }
    ledger.add(Metric::CollectiveBytesOut, node, collective.sent * counting);
    ledger.add(
        Metric::CollectiveBytesIn,
        node,
        collective.received * counting,
    );
}

#[inline(always)]
fn attendance(
    begin: Ticks,
    end: Ticks,
    [post, call]: [u32; 2],
    collective: Collective,
) -> Attendance {
    Attendance {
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

#[cold]
fn take_probe(probes: &mut FxHashMap<[u32; 3], u32>, channel: [u32; 3]) -> Option<u32> {
    probes.remove(&channel)
}

fn channel(message: Message) -> [u32; 3] {
    [message.peer.0, message.comm.0, message.tag]
}
