//! Puts the ends of messages and the parts of collectives into the MPI calls that they belong to.
//!
//! A message record has only times. One call can end at the instant at which the next begins:
//! then a receive goes with the call that ends, and a send with the one that begins.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::calls::Call;
use super::codes::*;
use super::regions::{Known, Named};
use super::thread::Thread;
use crate::source::{Collective, CommId, Event, Message, Operation, ProcessId, RegionId, Ticks};

/// The value of `MPI_Waitall` among the point-to-point calls.
const WAITALL: u64 = 6;

/// The request of a non-blocking send, by its number in its exchange. So those that never complete
/// are replaced by later ones.
fn send_request(number: u64) -> u64 {
    u64::MAX - number
}

#[derive(Debug, Default)]
pub(super) struct Mpi {
    /// The outermost open call.
    open: Option<OpenCall>,
    /// How many calls are still to be entered at this instant.
    pub entries_ahead: u32,
    /// The latest event that entered a call.
    pub latest: Named,
    /// An event to come that must not enter its call, as that has happened already.
    pub passed: Option<Named>,
    /// With the time of the physical send.
    sends: Vec<(Message, Ticks)>,
    /// With the time of the logical receive.
    receives: Vec<(Message, Ticks)>,
    /// The requests of posted receives, by the time at which the posting call ended.
    posts: BTreeMap<(Ticks, u64), Ticks>,
    requests: u64,
    /// Sent, received, whether root, communicator: the order of their event types.
    details: [Option<u64>; 4],
    started_collectives: VecDeque<(u64, Collective)>,
    /// The numbers of the non-blocking sends that no wait has completed.
    started_sends: Range<u64>,
    /// Whether a call has received since the latest of them, and so may have completed them.
    is_exchange_over: bool,
}

#[derive(Clone, Copy, Debug)]
struct OpenCall {
    call: Call,
    region: RegionId,
    entered: Ticks,
    has_received: bool,
}

impl Mpi {
    pub fn describe(&mut self, of_type: u64, value: u64) {
        self.details[(of_type - COLLECTIVE_SENT) as usize] = Some(value);
    }

    pub fn is_in_call(&self) -> bool {
        self.open.is_some()
    }

    /// Makes the open call end without a trace of what it did.
    pub fn forget_call(&mut self) {
        (self.open, self.details) = (None, Default::default());
    }

    /// Only the next event of its type can be the one that has passed.
    #[cold]
    pub fn has_passed(&mut self, event: Named) -> bool {
        self.passed.take_if(|it| it.of_type == event.of_type) == Some(event)
    }

    /// The request of the call that contains the logical receive.
    fn take_post(&mut self, logical: Ticks) -> Option<u64> {
        let (&key, &entered) = self.posts.range((logical, 0)..).next()?;
        (entered <= logical).then(|| self.posts.remove(&key))?;
        Some(key.1)
    }
}

impl Thread<'_> {
    #[inline(never)]
    pub fn enter(&mut self, region: Known) {
        let call = region.call.filter(|_| !self.mpi.is_in_call());
        if call.is_some() {
            self.out.end_rest();
        }
        self.out.emit(Event::Enter(region.id));
        if let Some(call) = call {
            self.mpi.open = Some(OpenCall {
                call,
                region: region.id,
                entered: self.out.now,
                has_received: false,
            });
            if let Call::Collective(_) = call {
                self.out.emit(Event::CollectiveBegin);
            }
        }
    }

    #[inline(never)]
    pub fn leave(&mut self, region: Known) {
        if let Some(open) = self.mpi.open.filter(|open| open.region == region.id) {
            self.end_call(open);
        }
        self.out.emit(Event::Leave(region.id));
    }

    fn end_call(&mut self, open: OpenCall) {
        let now = self.out.now;
        if !self.mpi.sends.is_empty() || !self.mpi.receives.is_empty() {
            let is_instant = open.entered == now;
            // A call that only a state stands for can begin at this instant too.
            let is_last = self.mpi.entries_ahead == 0 && !self.is_in_sending_state();
            self.emit_sends(|physical| is_last || (is_instant && physical <= now));
            let is_last = self.mpi.entries_ahead == 0;
            self.emit_receives(|logical| is_last || is_instant || logical < now);
        }
        let has_received = self.mpi.open.take().is_some_and(|open| open.has_received);
        match open.call {
            Call::PostReceive | Call::Start => {
                let request = self.new_request();
                self.mpi.posts.insert((now, request), open.entered);
                self.out.emit(Event::PostReceive { request });
            }
            Call::Collective(_) | Call::StartCollective(_) if self.is_torn(open) => {
                self.mpi.details = Default::default();
            }
            Call::Collective(operation) => {
                let collective = self.collective(operation);
                self.out.emit(Event::CollectiveEnd(collective));
            }
            Call::StartCollective(operation) => {
                let (request, collective) = (self.new_request(), self.collective(operation));
                self.mpi
                    .started_collectives
                    .push_back((request, collective));
                self.out.emit(Event::PostCollective { request });
            }
            // Nothing marks a collective's completion. Dimemas makes this same guess.
            Call::Wait if !has_received => {
                if let Some((request, collective)) = self.mpi.started_collectives.pop_front() {
                    self.out.emit(Event::CompleteCollective {
                        request,
                        collective,
                    });
                } else {
                    self.complete_sends();
                }
            }
            Call::Wait | Call::Test => self.mpi.is_exchange_over |= has_received,
            _ => {}
        }
    }

    /// Nothing marks a send's completion either, but a wait that receives nothing has no other
    /// purpose.
    fn complete_sends(&mut self) {
        if self.mpi.started_sends.is_empty() && self.mpi.started_sends.end > 0 {
            // An earlier wait took this one's sends. A request that never completes shows that no
            // record is missing here.
            return self.out.emit(Event::PostReceive { request: 0 });
        }
        let is_for_all = self.mpi.latest.value == WAITALL;
        let most = if is_for_all { usize::MAX } else { 1 };
        for request in (self.mpi.started_sends.by_ref().take(most)).map(send_request) {
            self.out.emit(Event::SendComplete { request });
        }
    }

    /// Whether a cut has taken this collective's partners away.
    fn is_torn(&self, open: OpenCall) -> bool {
        let [.., comm] = self.mpi.details;
        comm == Some(NO_COMMUNICATOR)
            || self.source.torn_until.is_some_and(|end| open.entered < end)
    }

    fn new_request(&mut self) -> u64 {
        self.mpi.requests += 1;
        self.mpi.requests
    }

    fn collective(&mut self, operation: Operation) -> Collective {
        let [sent, received, is_root, comm] = std::mem::take(&mut self.mpi.details);
        let numbering = &self.source.numbering;
        let root = numbering
            .process(self.id)
            .filter(|_| is_root.is_some_and(|flag| flag > 0));
        Collective {
            operation,
            comm: match operation {
                Operation::Fence => numbering.windows[self.id.application as usize - 1],
                _ => numbering.comm(self.id.application, comm),
            },
            root: root.unwrap_or(ProcessId::UNKNOWN),
            sent: sent.unwrap_or(0),
            received: received.unwrap_or(0),
        }
    }

    /// Links between the threads of one task are copies to devices or dependencies of tasks.
    #[inline(always)]
    fn message(&self, number: u64, record: &prv_lite::Message, sends: bool) -> Option<Message> {
        let (from, to) = (record.send.thread, record.receive.thread);
        let numbering = &self.source.numbering;
        let (sender, receiver) = (numbering.process(from)?, numbering.process(to)?);
        (sender != receiver || (from == to && record.tag != TASK_LINE_TAG)).then_some(Message {
            peer: if sends { receiver } else { sender },
            // A channel of its own keeps the file's pair together.
            comm: CommId(number as u32 & (u32::MAX >> 1)),
            tag: record.tag as u32,
            bytes: record.bytes,
            request: None,
        })
    }

    pub fn note_send(&mut self, number: u64, record: &prv_lite::Message) {
        let message = self.message(number, record, true);
        self.mpi
            .sends
            .extend(message.map(|message| (message, record.send.physical)));
    }

    pub fn note_receive(&mut self, number: u64, record: &prv_lite::Message) {
        let message = self.message(number, record, false);
        self.mpi
            .receives
            .extend(message.map(|message| (message, record.receive.logical)));
    }

    /// At the end of an instant. Data that arrived outside a call waits for one that receives.
    #[inline]
    pub fn settle_messages(&mut self) {
        if !self.mpi.sends.is_empty() {
            self.emit_sends(|_| true);
            self.drop_task_lines();
            self.notes.stray_sends += self.mpi.sends.len() as u64;
            self.mpi.sends.clear();
        }
        if !self.mpi.receives.is_empty() {
            self.emit_receives(|_| true);
            self.drop_task_lines();
        }
    }

    /// A line from a thread to itself, outside MPI, leads from the creation of a task to its start.
    #[inline(never)]
    fn drop_task_lines(&mut self) {
        let own = self.source.numbering.process(self.id);
        let is_message = |(message, _): &(Message, Ticks)| Some(message.peer) != own;
        self.mpi.sends.retain(is_message);
        if self.mpi.open.is_none() && self.mpi.receives.last().is_some_and(|it| !is_message(it)) {
            self.mpi.receives.retain(is_message);
        }
    }

    #[inline(never)]
    fn emit_sends(&mut self, belongs: impl Fn(Ticks) -> bool) {
        let Some(OpenCall { call, .. }) = self.mpi.open else {
            return;
        };
        let blocks = matches!(call, Call::Send | Call::SendReceive);
        if call.sends() || self.mpi.entries_ahead == 0 {
            for (message, _) in self.mpi.sends.extract_if(.., |send| belongs(send.1)) {
                let request = (!blocks).then(|| {
                    let started = &mut self.mpi.started_sends;
                    if std::mem::take(&mut self.mpi.is_exchange_over) || started.is_empty() {
                        *started = 0..0;
                    }
                    started.end += 1;
                    send_request(started.end - 1)
                });
                self.out.emit(Event::Send(Message { request, ..message }));
            }
        }
    }

    #[inline(never)]
    fn emit_receives(&mut self, belongs: impl Fn(Ticks) -> bool) {
        let Some(mut open) = self.mpi.open.filter(|open| open.call.completes_receives()) else {
            return;
        };
        let mut receives = std::mem::take(&mut self.mpi.receives);
        for (message, logical) in receives.extract_if(.., |receive| belongs(receive.1)) {
            let was_posted = logical < open.entered || matches!(open.call, Call::Wait | Call::Test);
            let request = was_posted.then(|| self.mpi.take_post(logical)).flatten();
            self.out
                .emit(Event::Receive(Message { request, ..message }));
            open.has_received = true;
        }
        (self.mpi.receives, self.mpi.open) = (receives, Some(open));
    }
}
