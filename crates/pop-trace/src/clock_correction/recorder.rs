//! Reads only the synchronisations of a thread, by the rules of the scan, but with no call tree.

use cube_io::RegionClass;

use super::collectives::Part;
use super::extent::Extent;
use super::records::{End, Kind, Open, Outcome, Records};
use crate::scan::records::Signal;
use crate::scan::{self, LONGEST_SPAN, MpiCall, WindowCall};
use crate::source::{
    Collective, CommId, CounterId, Ending, Event, EventSink, FastCursor, LEAST_TESTS, Layout,
    Message, Operation, ProcessId, RegionId, Ticks,
};
use crate::store::{Pending, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Other,
    Mpi(MpiCall),
    /// The thread does not run.
    Idle,
}

impl Role {
    #[cold]
    pub fn of(region: RegionId, layout: &Layout) -> Self {
        match scan::Kind::of(region, scan::Kind::Plain, layout) {
            scan::Kind::Mpi(call) => Self::Mpi(call),
            _ if layout.region(region).class() == RegionClass::NotRunning => Self::Idle,
            _ => Self::Other,
        }
    }
}

/// The outermost open region that has a role.
#[derive(Clone, Copy, Debug)]
struct Call {
    role: Role,
    region: RegionId,
    entered: Ticks,
    number: u32,
}

/// Tests in a row that found nothing, which count as one call if there are enough of them.
#[derive(Clone, Copy, Debug, Default)]
struct Tests {
    count: u32,
    since: Ticks,
    left: Ticks,
}

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
pub(super) struct Recorder<'a> {
    layout: &'a Layout,
    /// Of the regions that the trace declares.
    roles: &'a [Role],
    process: ProcessId,
    pub records: Records,
    /// The time of the latest event, and the most that the next may have.
    now: Ticks,
    farthest: Ticks,
    pub events_to_pause: i64,
    call: Call,
    /// The regions that are open inside it.
    depth: u64,
    tests: Tests,
    requests: Pending<Option<Open>>,
    /// The signals that the open call waits for.
    awaited: Vec<(Open, End)>,
    collective_begin: Ticks,
    has_initialised: bool,
    marks: Marks,
    pub is_damaged: bool,
}

/// What makes the thread's [`Extent`].
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    first: Option<Ticks>,
    first_call: Option<Ticks>,
    has_left: bool,
    /// The region in which it waits to start, and all its time.
    idle: Option<(RegionId, Ticks)>,
    finished: Option<Ticks>,
    /// The start and the stop of the latest flush.
    flush: (Ticks, Ticks),
}

impl EventSink for Recorder<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn event(&mut self, time: Ticks, event: Event) {
        self.move_to(time);
        match event {
            Event::Enter(region) => self.enter(region),
            Event::Leave(_) => self.leave(),
            Event::Send(message) => {
                let end = self.end_of(message);
                self.start(Kind::Send, self.now, end, message.request);
            }
            Event::SendComplete { request } => self.close(request, Outcome::Released),
            Event::PostReceive { request } => self.post(Kind::Receive, request),
            Event::Receive(message) => {
                let end = self.end_of(message);
                match message.request {
                    Some(request) if self.complete(request, Kind::Receive, end) == Some(true) => {}
                    _ => self.start(Kind::Receive, self.entered(), end, None),
                }
            }
            Event::CollectiveBegin => self.collective_begin = self.now,
            Event::CollectiveEnd(collective) => self.end_collective(collective),
            Event::Counter { .. } => {}
            rare => self.rare_event(rare),
        }
    }

    fn end(&mut self, ending: Ending) {
        if self.marks.flush.0 == self.now && self.marks.flush.1 < self.farthest {
            self.now = self.now.max(self.marks.flush.1);
        }
        if self.is_in_call() {
            self.leave_call();
        }
        for open in self.requests.iter().filter_map(|it| it.1) {
            self.records.close(open, Outcome::Released);
        }
        self.records.park();
        self.is_damaged = ending.missing || ending.truncated;
    }

    #[inline(always)]
    fn readings(&mut self, time: Ticks, _: &[CounterId], _: &[u64]) {
        self.move_to(time);
    }

    fn pull(&mut self, cursor: &mut FastCursor) {
        cursor.push_mpi(self);
    }

    #[inline(always)]
    fn wants_pause(&self) -> bool {
        self.events_to_pause <= 0
    }
}

impl<'a> Recorder<'a> {
    pub fn new(process: ProcessId, layout: &'a Layout, roles: &'a [Role], store: &Store) -> Self {
        Self {
            layout,
            roles,
            process,
            records: Records::new(store),
            now: 0,
            farthest: 0,
            events_to_pause: i64::MAX,
            depth: 0,
            call: Call {
                role: Role::Other,
                region: RegionId(0),
                entered: 0,
                number: 0,
            },
            tests: Tests::default(),
            requests: Pending::default(),
            awaited: Vec::new(),
            collective_begin: 0,
            has_initialised: false,
            marks: Marks::default(),
            is_damaged: false,
        }
    }

    pub fn extent(&self) -> Option<Extent> {
        let (marks, first) = (self.marks, self.marks.first?);
        let begin = first.saturating_add(marks.idle.map_or(0, |it| it.1));
        let begin = begin.min(marks.first_call.unwrap_or(begin));
        Some(Extent {
            padded: (first, self.now),
            running: (begin, marks.finished.unwrap_or(self.now)),
        })
    }

    /// After the first event, a time that goes back or wraps around leaves the clock standing.
    #[inline(always)]
    fn move_to(&mut self, time: Ticks) {
        self.events_to_pause -= 1;
        match time >= self.now && time < self.farthest {
            true => self.now = time,
            false => self.start_clock(time),
        }
    }

    #[cold]
    fn start_clock(&mut self, time: Ticks) {
        if self.marks.first.is_none() {
            self.now = time.min(Ticks::MAX - 1);
            (self.marks.first, self.farthest) =
                (Some(self.now), time.saturating_add(LONGEST_SPAN + 1));
        }
    }

    #[inline(always)]
    fn is_in_call(&self) -> bool {
        !matches!(self.call.role, Role::Other)
    }

    /// When the open call began. An event outside any call gets one of no length.
    #[inline(always)]
    pub fn entered(&self) -> Ticks {
        match self.call.role {
            Role::Other => self.now,
            _ => self.call.entered,
        }
    }

    #[inline(always)]
    fn call_number(&self) -> u32 {
        match self.call.role {
            Role::Other => self.records.count,
            _ => self.call.number,
        }
    }

    #[inline(always)]
    fn enter(&mut self, region: RegionId) {
        if self.is_in_call() {
            self.depth += 1;
            return;
        }
        let role = match self.roles.get(region.0 as usize) {
            Some(&role) => role,
            None => Role::of(region, self.layout),
        };
        self.call = Call {
            role,
            region,
            entered: self.now,
            number: self.records.count,
        };
    }

    #[inline(always)]
    fn leave(&mut self) {
        match self.call.role {
            Role::Other => {}
            _ if self.depth > 0 => self.depth -= 1,
            Role::Mpi(call) if call.is_ordinary() && self.awaited.is_empty() => {
                self.call.role = Role::Other;
            }
            _ => self.leave_call(),
        }
        self.marks.has_left = true;
    }

    #[inline(never)]
    fn leave_call(&mut self) {
        let (region, entered) = (self.call.region, self.call.entered);
        match self.call.role {
            Role::Mpi(MpiCall::Init) if !self.has_initialised => {
                self.add_world_collective(Operation::Init, Layout::INIT);
            }
            Role::Mpi(MpiCall::Finalize) => {
                self.add_world_collective(Operation::Finalize, Layout::FINALIZE)
            }
            Role::Mpi(MpiCall::Test | MpiCall::TestProbe) => {
                let before = self.tests_before();
                self.tests = Tests {
                    count: (before.count + 1).min(LEAST_TESTS)
                        * u32::from(self.call.number == self.records.count),
                    left: self.now,
                    ..before
                };
            }
            Role::Idle => match &mut self.marks.idle {
                Some((first, time)) if *first == region => *time += self.now - entered,
                idle @ None if !self.marks.has_left => *idle = Some((region, self.now - entered)),
                _ => {}
            },
            _ => {}
        }
        for (open, end) in self.awaited.drain(..) {
            let time = self.now;
            (self.records).close(open, Outcome::Completed(End { time, ..end }));
        }
        self.call.role = Role::Other;
    }

    /// The tests that the open call follows closely.
    #[cold]
    fn tests_before(&self) -> Tests {
        let gap = self.call.entered - self.tests.left;
        match self.tests.count > 0 && gap < self.layout.ticks(cube_io::Region::POLLING_GAP) {
            true => self.tests,
            false => Tests {
                since: self.call.entered,
                ..Tests::default()
            },
        }
    }

    #[inline(always)]
    fn end_with(&self, comm: CommId, peer: ProcessId, tag: u32) -> End {
        let mut entered = self.entered();
        if self.tests.count + 1 >= LEAST_TESTS && matches!(self.call.role, Role::Mpi(MpiCall::Test))
        {
            entered = self.tests_before().since;
        }
        End {
            time: self.now,
            entered,
            call: self.call_number(),
            comm: comm.0,
            peer: peer.0,
            tag,
        }
    }

    #[inline(always)]
    fn end_of(&self, message: Message) -> End {
        self.end_with(message.comm, message.peer, message.tag)
    }

    fn end_of_collective(&self, collective: Collective) -> End {
        self.end_with(collective.comm, collective.root, Part::tag(collective))
    }

    #[inline(always)]
    fn start(&mut self, kind: Kind, time: Ticks, end: End, request: Option<u64>) {
        let entered = self.entered();
        self.marks.first_call.get_or_insert(entered);
        let open = (self.records).push(kind, time, self.call_number(), end, request.is_some());
        if let Some(request) = request
            && let Some(forgotten) = self.requests.entry(request).replace(open)
        {
            self.records.close(forgotten, Outcome::Released);
        }
    }

    /// Starts a request of which nothing is known until it completes.
    #[inline(always)]
    fn post(&mut self, kind: Kind, request: u64) {
        self.start(kind, self.entered(), End::default(), Some(request));
    }

    #[inline(always)]
    fn close(&mut self, request: u64, outcome: Outcome) {
        if let Some(&Some(open)) = self.requests.remove(request) {
            self.records.close(open, outcome);
        }
    }

    /// If the request was open, returns whether it was of this kind.
    #[inline(always)]
    fn complete(&mut self, request: u64, kind: Kind, end: End) -> Option<bool> {
        let open = (*self.requests.remove(request)?)?;
        match open.kind == kind {
            true => self.records.close(open, Outcome::Completed(end)),
            false => self.records.close(open, Outcome::Released),
        }
        Some(open.kind == kind)
    }

    #[inline(never)]
    fn end_collective(&mut self, collective: Collective) {
        match self.call.role {
            Role::Mpi(MpiCall::Init | MpiCall::Finalize) => {}
            Role::Mpi(MpiCall::Neighbourhood) => {
                let comm = self.layout.comm(collective.comm);
                let neighbours = comm.and_then(|comm| comm.neighbours_of(self.process));
                for peer in neighbours.unwrap_or_default() {
                    self.send_signal(Signal::Neighbour, collective.comm, peer);
                    self.await_signal(Signal::Neighbour, collective.comm, peer);
                }
            }
            _ => {
                let begin = self.collective_begin.max(self.entered());
                let end = self.end_of_collective(collective);
                self.start(Kind::Collective, begin, end, None);
            }
        }
    }

    fn add_world_collective(&mut self, operation: Operation, comm: CommId) {
        self.has_initialised = true;
        let end = self.end_of_collective(Collective {
            operation,
            comm,
            root: ProcessId::UNKNOWN,
            sent: 0,
            received: 0,
        });
        self.start(Kind::Collective, self.entered(), end, None);
    }

    fn send_signal(&mut self, signal: Signal, comm: CommId, peer: ProcessId) {
        let end = self.end_with(comm, peer, signal.tag());
        self.start(Kind::Send, self.entered(), end, None);
    }

    fn await_signal(&mut self, signal: Signal, comm: CommId, peer: ProcessId) {
        let end = self.end_with(comm, peer, signal.tag());
        let open = (self.records).push(Kind::Receive, self.entered(), end.call, end, true);
        self.awaited.push((open, end));
    }

    #[inline(never)]
    fn rare_event(&mut self, event: Event) {
        use MpiCall::{Polling, StartNeighbourhood, Test, Window};
        use WindowCall::{Complete, Post, Start};
        let role = self.call.role;
        match event {
            Event::Cancel { request } => self.close(request, Outcome::Cancelled),
            // It is no collective of all members, and ends as a receive that never completed.
            Event::PostCollective { request } if role == Role::Mpi(StartNeighbourhood) => {
                self.post(Kind::Receive, request);
            }
            Event::PostCollective { request } => self.post(Kind::Collective, request),
            Event::CompleteCollective {
                request,
                collective,
            } => {
                let end = self.end_of_collective(collective);
                if self.complete(request, Kind::Collective, end).is_none() {
                    self.start(Kind::Collective, self.now, end, None);
                }
            }
            Event::GroupSync {
                window,
                peer,
                has_level,
            } => match role {
                Role::Mpi(Window(Post)) => self.send_signal(Signal::Post, window, peer),
                Role::Mpi(Window(Start)) => {}
                Role::Mpi(Window(Complete)) => {
                    self.await_signal(Signal::Post, window, peer);
                    self.send_signal(Signal::Complete, window, peer);
                }
                Role::Mpi(Test | Polling) if !has_level => {}
                Role::Mpi(Window(_) | Test | Polling) => {
                    self.await_signal(Signal::Complete, window, peer);
                }
                _ => {}
            },
            Event::Flush { stop } => self.marks.flush = (self.now, stop),
            Event::Finish => self.marks.finished = Some(self.now),
            _ => {}
        }
    }
}
