//! Random traces full of what is rare: odd calls, odd collectives, stray events and drifting clocks.

use otf2_lite::{CollectiveOp as Op, CommRef, Event, MeasurementMode, TraceBuilder};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const RANKS: u32 = 4;
const CALLS: [&str; 10] = [
    "MPI_Send",
    "MPI_Ssend",
    "MPI_Bsend",
    "MPI_Issend",
    "MPI_Recv",
    "MPI_Wait",
    "MPI_Test",
    "MPI_Probe",
    "MPI_File_read",
    "MPI_Allreduce",
];
const OPERATIONS: [Op; 9] = [
    Op::BARRIER,
    Op::ALLREDUCE,
    Op::ALLTOALLV,
    Op::BCAST,
    Op::REDUCE,
    Op::SCAN,
    Op::GATHER,
    Op::CREATE_HANDLE,
    Op::DESTROY_HANDLE,
];

/// One step in `rarity` is odd. Every third seed has threads, and with every sixth they communicate.
pub fn odd_program(seed: u64, steps: u32, rarity: u32) -> TraceBuilder {
    let threads = if seed.is_multiple_of(3) { 2 } else { 1 };
    let mut trace = TraceBuilder::with_threads(&[threads; RANKS as usize]);
    let mut program = Program {
        comms: [
            (TraceBuilder::WORLD, 0..RANKS),
            (trace.communicator(&[3, 1, 2]), 1..RANKS),
            (trace.inter_communicator(&[0], &[1, 2, 3]), 0..RANKS),
        ],
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
        now: [1000; RANKS as usize],
        pending: Default::default(),
        requests: 0,
        workers_communicate: seed.is_multiple_of(6),
        trace,
        threads,
        rarity,
    };
    for rank in 0..RANKS {
        let drift = i64::from(program.below(3)) * i64::from(steps / 50);
        let mut master = program.trace.rank(rank);
        master
            .clock_offset(0, 0)
            .clock_offset(u64::from(steps) * 20, drift);
        master.enter(0, "main").visit(0, 5, "MPI_Init");
    }
    for _ in 0..steps {
        let rank = program.below(RANKS);
        match program.below(10) {
            0..3 => program.compute(rank, 0),
            3..6 => program.message(rank),
            6..9 => program.complete(rank),
            _ => program.collective(),
        }
    }
    program.trace
}

struct Program {
    trace: TraceBuilder,
    threads: u32,
    comms: [(CommRef, std::ops::Range<u32>); 3],
    now: [u64; RANKS as usize],
    /// The events that complete each rank's requests, and from when they can.
    pending: [Vec<(Event<'static>, u64)>; RANKS as usize],
    requests: u64,
    workers_communicate: bool,
    rarity: u32,
    random: TestRng,
}

impl Program {
    fn below(&mut self, limit: u32) -> u32 {
        self.random.next_u32() % limit
    }

    fn is_odd(&mut self) -> bool {
        self.below(self.rarity) == 0
    }

    /// The time of a rank's next event, which is often that of the previous one.
    fn tick(&mut self, rank: u32) -> u64 {
        self.now[rank as usize] += u64::from(self.below(12).saturating_sub(3));
        self.now[rank as usize]
    }

    fn event(&mut self, rank: u32, event: Event<'_>) {
        if self.is_odd() {
            self.stray_event(rank);
        }
        let time = self.tick(rank);
        self.trace.rank(rank).event(time, event);
    }

    fn stray_event(&mut self, rank: u32) {
        let (time, region) = (self.tick(rank), self.trace.region("f0"));
        let switch = |measurement_mode| Event::MeasurementOnOff { measurement_mode };
        let events = match self.below(6) {
            0 => vec![Event::BufferFlush {
                stop_time: time + 4,
            }],
            1 => vec![Event::MpiRequestTest { request_id: 1 }],
            2 => vec![Event::MpiRequestCancelled {
                request_id: self.requests,
            }],
            3 => vec![switch(MeasurementMode::OFF), switch(MeasurementMode::ON)],
            4 => vec![Event::Leave { region }],
            _ => return self.compute(rank, 1),
        };
        for event in events {
            let time = self.tick(rank);
            self.trace.rank(rank).event(time, event);
        }
    }

    fn compute(&mut self, rank: u32, depth: u32) {
        // Enough names for ids of two bytes.
        let names = if self.is_odd() { 400 } else { 3 };
        let name = format!("f{}", self.below(names));
        let (region, from) = (self.trace.region(&name), self.tick(rank));
        self.trace.rank(rank).event(from, Event::Enter { region });
        for _ in 0..self.below(3 - depth) {
            self.compute(rank, depth + 1);
        }
        if self.threads > 1 && depth == 0 {
            let times = [(); 4].map(|()| self.tick(rank));
            let (late, talks) = (self.below(2), self.workers_communicate && self.is_odd());
            self.trace
                .parallel(rank, 2, times[0], times[3], |thread, number| {
                    let done = times[1 + usize::from(number == late)];
                    thread.visit(times[0], times[1], &name);
                    if talks {
                        thread
                            .send(times[1], done, rank, 9, 8)
                            .recv(done, done, rank, 9, 8);
                    }
                    thread.visit(done, times[3], "!$omp implicit barrier");
                });
        }
        let to = self.tick(rank);
        self.trace.rank(rank).event(to, Event::Leave { region });
    }

    /// Puts events into a call that ends after `ready`; oddly into none, another or two.
    fn call(&mut self, rank: u32, name: &str, ready: u64, events: &[Event<'_>]) -> u64 {
        let mut regions = vec![self.trace.region(name)];
        if self.is_odd() {
            let names = (0..self.below(3)).map(|_| CALLS[self.below(10) as usize]);
            let names: Vec<_> = names.collect();
            regions = names.iter().map(|name| self.trace.region(name)).collect();
        }
        (regions.iter()).for_each(|&region| self.event(rank, Event::Enter { region }));
        let entered = self.now[rank as usize];
        if !self.is_odd() {
            self.now[rank as usize] = entered.max(ready);
        }
        events.iter().for_each(|&event| self.event(rank, event));
        (regions.iter().rev()).for_each(|&region| self.event(rank, Event::Leave { region }));
        entered
    }

    fn message(&mut self, sender: u32) {
        let (receiver, msg_tag) = (self.below(RANKS), self.below(2));
        let (communicator, msg_length) =
            (TraceBuilder::WORLD, [0, 8, 100_000][self.below(3) as usize]);
        self.requests += 2;
        let request_id = self.requests;
        if self.below(2) == 0 {
            let send = Event::MpiSend {
                receiver,
                communicator,
                msg_tag,
                msg_length,
            };
            self.call(sender, "MPI_Send", 0, &[send]);
        } else {
            let send = Event::MpiIsend {
                receiver,
                communicator,
                msg_tag,
                msg_length,
                request_id,
            };
            self.call(sender, "MPI_Isend", 0, &[send]);
            let done = (
                Event::MpiIsendComplete { request_id },
                self.now[receiver as usize] + 9,
            );
            self.pending[sender as usize].push(done);
        }
        let (sent, request_id) = (self.now[sender as usize], request_id + 1);
        if self.is_odd() {
            self.call(receiver, "MPI_Probe", sent, &[]);
        }
        if self.below(2) == 0 {
            let receive = Event::MpiRecv {
                sender,
                communicator,
                msg_tag,
                msg_length,
            };
            self.call(receiver, "MPI_Recv", sent, &[receive]);
        } else {
            self.call(
                receiver,
                "MPI_Irecv",
                0,
                &[Event::MpiIrecvRequest { request_id }],
            );
            let receive = Event::MpiIrecv {
                sender,
                communicator,
                msg_tag,
                msg_length,
                request_id,
            };
            self.pending[receiver as usize].push((receive, sent));
        }
    }

    fn complete(&mut self, rank: u32) {
        let kept = self.below(3).saturating_sub(1) as usize;
        let pending = &mut self.pending[rank as usize];
        let (events, times): (Vec<_>, Vec<_>) = pending.drain(kept.min(pending.len())..).unzip();
        self.call(
            rank,
            "MPI_Waitall",
            times.into_iter().max().unwrap_or(0),
            &events,
        );
    }

    fn collective(&mut self) {
        let (communicator, members) = self.comms[self.below(5).saturating_sub(2) as usize].clone();
        let (operation, root) = (OPERATIONS[self.below(9) as usize], self.below(3));
        let (is_blocking, last) = (self.below(5) > 0, self.now.into_iter().max().unwrap() + 9);
        self.requests += 1;
        for rank in members {
            let collective_op = if self.is_odd() {
                Op::ALLGATHER
            } else {
                operation
            };
            let [size_sent, size_received] = [(); 2].map(|()| u64::from(self.below(4)));
            let request_id = self.requests;
            if is_blocking {
                let end = Event::MpiCollectiveEnd {
                    collective_op,
                    communicator,
                    root,
                    size_sent,
                    size_received,
                };
                let begin = self.below(2) as usize;
                self.call(
                    rank,
                    "MPI_Allreduce",
                    last,
                    &[Event::MpiCollectiveBegin, end][begin..],
                );
            } else {
                self.call(
                    rank,
                    "MPI_Iallreduce",
                    0,
                    &[Event::NonBlockingCollectiveRequest { request_id }],
                );
                let end = Event::NonBlockingCollectiveComplete {
                    collective_op,
                    communicator,
                    root,
                    size_sent,
                    size_received,
                    request_id,
                };
                self.pending[rank as usize].push((end, last));
            }
        }
    }
}
