//! The events of one thread, and what they add up to.

use otf2_lite::{
    AttributeRef, CollectiveOp, CommRef, Event, EventWriter, MappingType, MetricRef, Paradigm,
    RegionRef, Result, TraceBuilder, Value,
};

use super::Totals;
use super::schedule::{CALL, GAP, LATENCY, START, Schedule};
use crate::hash;

/// The attribute of each team's begin.
pub const THREAD_ID: u32 = 0;
/// From one test to the next.
const POLL: u64 = 3 * GAP;
const BYTES: u64 = 8192;
/// Of the message that the open request waits for.
const LAST_TAG: u32 = 99;

/// Their global ids. There are 250 unused ones, eight kernels and eight helpers.
#[derive(Clone, Copy)]
enum Region {
    Init,
    Finalize,
    Irecv,
    Isend,
    Send,
    Waitall,
    Wait,
    Test,
    Allreduce,
    Main = 259,
    Pack,
    Parallel,
    Loop,
    LoopBarrier,
    Barrier,
    Kernel,
    Helper = 273,
    End = 281,
}
use Region::*;

/// In the order of their ids.
pub fn region_names() -> impl Iterator<Item = String> {
    let calls = "Init Finalize Irecv Isend Send Waitall Wait Test Allreduce".split(' ');
    let program = [
        "main",
        "pack",
        "!$omp parallel @ring.c:40",
        "!$omp for @ring.c:41",
        "!$omp implicit barrier @ring.c:43",
        "!$omp implicit barrier @ring.c:44",
    ];
    let numbered = |stem, count| (0..count).map(move |number| format!("{stem}_{number}"));
    (calls.map(|call| format!("MPI_{call}")))
        .chain(numbered("MPI_Unused", 250))
        .chain(program.map(String::from))
        .chain(numbered("kernel", 8))
        .chain(numbered("helper", 8))
}

pub struct Thread<'a> {
    events: EventWriter,
    schedule: &'a Schedule,
    rank: u64,
    thread: u64,
    team: CommRef,
    open: Vec<u64>,
    /// The latest enter or leave.
    since: u64,
    totals: Totals,
}

impl<'a> Thread<'a> {
    pub fn new(
        events: EventWriter,
        schedule: &'a Schedule,
        [rank, thread]: [u64; 2],
        team: CommRef,
    ) -> Self {
        Self {
            events,
            schedule,
            rank,
            thread,
            team,
            open: Vec::new(),
            since: 0,
            totals: Totals::default(),
        }
    }

    pub fn write(mut self) -> Result<Totals> {
        let (schedule, rank, is_master) = (self.schedule, self.rank, self.thread == 0);
        self.define()?;
        if is_master {
            self.start(schedule.begin(rank, 0))?;
        }
        for iteration in 0..schedule.ring.iterations {
            if is_master {
                self.exchange(iteration)?;
            }
            let from = schedule.exchanged(rank, iteration);
            let length = schedule.region_length(rank, iteration);
            for fork in (0..schedule.ring.regions).map(|number| from + number * length) {
                self.compute(iteration, fork, fork + length)?;
            }
            if is_master && schedule.reduces(iteration) {
                self.allreduce(iteration)?;
            }
        }
        if is_master {
            self.finish(schedule.begin(rank, schedule.ring.iterations))?;
        }
        self.events.finish()?;
        Ok(self.totals)
    }

    fn define(&mut self) -> Result<()> {
        let ids = (Main as u64..End as u64).map(|id| (self.local(id).0.into(), id));
        let moved = Vec::from_iter(ids.filter(|(local, id)| local != id));
        self.events.map_ids(MappingType::REGION, &moved)?;
        (self.events).map_ids(MappingType::COMM, &[(0, 0), (1, self.team.0.into())])?;
        for time in [START, self.schedule.end] {
            let offset = self.schedule.offset(self.rank, time) as i64;
            (self.events).clock_offset(self.schedule.stamp(self.rank, time), offset)?;
        }
        Ok(())
    }

    fn local(&self, id: u64) -> RegionRef {
        let (first, count) = (Main as u64, End as u64 - Main as u64);
        let rotated = |own| first + (own + self.rank) % count;
        RegionRef(id.checked_sub(first).map_or(id, rotated) as u32)
    }

    fn event(&mut self, time: u64, event: Event) -> Result<()> {
        (self.events).write(self.schedule.stamp(self.rank, time), event)
    }

    /// Comes before each enter and leave.
    fn pass_to(&mut self, time: u64) -> Result<()> {
        let waits = |id| id < Main as u64 || id == LoopBarrier as u64 || id == Barrier as u64;
        if self.open.last().is_some_and(|&id| !waits(id)) {
            self.totals.useful_time += time - self.since;
        }
        self.since = time;
        if !self.schedule.ring.has_counters {
            return Ok(());
        }
        let run = time - START;
        let counts = [run / 2, run * 5 / 2, run * 4 + hash(self.rank, run, 0) % 4];
        let (metric, values) = (MetricRef(0), &counts.map(Value::U64));
        self.event(time, Event::Metric { metric, values })
    }

    fn enter(&mut self, id: u64, time: u64) -> Result<()> {
        self.pass_to(time)?;
        self.open.push(id);
        let region = self.local(id);
        self.event(time, Event::Enter { region })
    }

    fn leave(&mut self, time: u64) -> Result<()> {
        self.pass_to(time)?;
        let id = self.open.pop().expect("an open region");
        let region = self.local(id);
        self.event(time, Event::Leave { region })
    }

    fn visit(&mut self, id: u64, [from, to]: [u64; 2], inside: &[(u64, Event)]) -> Result<()> {
        self.enter(id, from)?;
        (inside.iter()).try_for_each(|&(time, event)| self.event(time, event))?;
        self.leave(to)
    }

    fn start(&mut self, now: u64) -> Result<()> {
        self.enter(Main as u64, START)?;
        self.visit(Init as u64, [START + GAP, now - CALL], &[])?;
        if self.schedule.ring.has_open_request {
            let post = (now - GAP, Event::MpiIrecvRequest { request_id: 0 });
            self.visit(Irecv as u64, [now - CALL + GAP, now], &[post])?;
        }
        Ok(())
    }

    fn finish(&mut self, now: u64) -> Result<()> {
        if self.schedule.ring.has_open_request {
            let send = Event::MpiSend {
                receiver: self.schedule.neighbour(self.rank, 1) as u32,
                communicator: TraceBuilder::WORLD,
                msg_tag: LAST_TAG,
                msg_length: BYTES,
            };
            let (sent, done) = (now + CALL, now + 2 * CALL);
            self.visit(Send as u64, [now + GAP, sent], &[(now + 2 * GAP, send)])?;
            let receive = (done - GAP, self.receive(0, LAST_TAG, 0));
            self.visit(Wait as u64, [sent + GAP, done], &[receive])?;
        }
        let end = self.schedule.end;
        self.visit(Finalize as u64, [now + 3 * CALL, end - GAP], &[])?;
        self.leave(end)
    }

    fn receive(&self, side: u64, msg_tag: u32, request_id: u64) -> Event<'static> {
        Event::MpiIrecv {
            sender: self.schedule.neighbour(self.rank, side) as u32,
            communicator: TraceBuilder::WORLD,
            msg_tag,
            msg_length: BYTES,
            request_id,
        }
    }

    fn exchange(&mut self, iteration: u64) -> Result<()> {
        let (schedule, rank) = (self.schedule, self.rank);
        let mut now = schedule.packed(rank, iteration);
        let done = schedule.exchanged(rank, iteration);
        let begin = schedule.begin(rank, iteration);
        self.visit(Pack as u64, [begin + GAP, now], &[])?;
        let mut completions = Vec::new();
        for call in 0..4 {
            let (request_id, side) = (4 * iteration + call + 1, call % 2);
            let send = Event::MpiIsend {
                receiver: schedule.neighbour(rank, side) as u32,
                communicator: TraceBuilder::WORLD,
                msg_tag: side as u32,
                msg_length: BYTES,
                request_id,
            };
            let receive = self.receive(side, 1 - side as u32, request_id);
            let (region, start, end) = match call {
                0 | 1 => (Irecv, Event::MpiIrecvRequest { request_id }, receive),
                _ => (Isend, send, Event::MpiIsendComplete { request_id }),
            };
            let inside = [(now + 2 * GAP, start)];
            self.visit(region as u64, [now + GAP, now + CALL], &inside)?;
            completions.push((done - GAP + 10 * call, end));
            now += CALL;
        }
        now += GAP;
        if schedule.ring.polls {
            self.totals.late_sender += schedule.sent_to(rank, iteration, 0).saturating_sub(now);
            now = self.poll(4 * iteration + 1, [now, done], completions.remove(0).1)?;
        } else {
            self.totals.late_sender += done - LATENCY - now;
        }
        self.visit(Waitall as u64, [now, done], &completions)
    }

    /// Tests until shortly before `done`, and returns when the next call begins.
    fn poll(&mut self, request_id: u64, [mut now, done]: [u64; 2], success: Event) -> Result<u64> {
        while now + 3 * POLL < done {
            let failure = (now + GAP, Event::MpiRequestTest { request_id });
            self.visit(Test as u64, [now, now + 2 * GAP], &[failure])?;
            // The gaps in a run of tests are waiting.
            now += POLL;
            self.since = now;
        }
        self.visit(Test as u64, [now, now + 2 * GAP], &[(now + GAP, success)])?;
        Ok(now + POLL)
    }

    fn compute(&mut self, iteration: u64, fork: u64, join: u64) -> Result<()> {
        let (threads, is_master) = (self.schedule.ring.threads, self.thread == 0);
        if threads == 1 {
            return self.kernels(iteration, fork).map(drop);
        }
        let (model, thread_team) = (Paradigm::OPENMP, CommRef(1));
        if is_master {
            let event = Event::ThreadFork {
                model,
                number_of_requested_threads: threads as u32,
            };
            self.event(fork + GAP, event)?;
        }
        let id = Value::U64(27_000 + self.rank * threads + self.thread);
        self.events.write_with(
            self.schedule.stamp(self.rank, fork + 2 * GAP),
            Event::ThreadTeamBegin { thread_team },
            &[(AttributeRef(THREAD_ID), id)],
        )?;
        self.enter(Parallel as u64, fork + 3 * GAP)?;
        self.enter(Loop as u64, fork + 4 * GAP)?;
        let done = self.kernels(iteration, fork + 4 * GAP)?;
        self.visit(LoopBarrier as u64, [done, join - 7 * GAP], &[])?;
        self.leave(join - 6 * GAP)?;
        self.visit(Barrier as u64, [join - 5 * GAP, join - 4 * GAP], &[])?;
        self.leave(join - 3 * GAP)?;
        self.event(join - 2 * GAP, Event::ThreadTeamEnd { thread_team })?;
        if is_master {
            self.event(join - GAP, Event::ThreadJoin { model })?;
            // Forking and joining are OpenMP's time.
            self.totals.useful_time -= 4 * GAP;
        }
        Ok(())
    }

    /// Returns when they end.
    fn kernels(&mut self, iteration: u64, mut now: u64) -> Result<u64> {
        let ring = &self.schedule.ring;
        let length = (self.schedule).call_length(self.rank, self.thread, iteration);
        for call in 0..ring.calls {
            let noise = hash(self.rank * ring.threads + self.thread, now, call);
            self.enter(Kernel as u64 + call % 8, now + 10 + noise % 100)?;
            for number in 0..u64::from(ring.has_helpers) * ((noise >> 20) % 3) {
                let helper = Helper as u64 + (noise >> (30 + 3 * number)) % 8;
                let from = now + 200 + 800 * number;
                self.visit(helper, [from, from + 700], &[])?;
            }
            now += length;
            self.leave(now - 10 - noise / 100 % 100)?;
        }
        Ok(now)
    }

    fn allreduce(&mut self, iteration: u64) -> Result<()> {
        let begin = self.schedule.computed(self.rank, iteration);
        let done = self.schedule.begin(self.rank, iteration + 1);
        let size = 8 * self.schedule.ring.ranks;
        let end = Event::MpiCollectiveEnd {
            collective_op: CollectiveOp::ALLREDUCE,
            communicator: TraceBuilder::WORLD,
            root: u32::MAX,
            size_sent: size,
            size_received: size,
        };
        self.totals.wait_nxn += done - LATENCY - begin;
        let inside = [(begin, Event::MpiCollectiveBegin), (done - GAP, end)];
        self.visit(Allreduce as u64, [begin, done], &inside)
    }
}
