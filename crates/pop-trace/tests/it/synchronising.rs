//! Random programs that synchronise in every way, also from inside teams. A tick is a microsecond.

use otf2_lite::{CollectiveOp, CommRef, LockType, Timeline, TraceBuilder};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::calls::{Calls, Span, define_grid, define_window};

const BARRIER: &str = "!$omp implicit barrier";

struct Program {
    trace: TraceBuilder,
    ring: CommRef,
    threads: u32,
    now: Vec<u64>,
    /// How often each rank's threads have taken their lock.
    locks: Vec<u32>,
    random: TestRng,
}

/// With one thread per rank for every other seed, and with exclusive locks for every third.
pub fn synchronising_program(seed: u64, steps: u32) -> TraceBuilder {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let (ranks, threads) = (2 + random.next_u32() % 4, 1 + 2 * (seed % 2) as u32);
    let mut trace = TraceBuilder::with_threads(&vec![threads; ranks as usize]);
    trace.ticks_per_second(1_000_000);
    define_window(&mut trace, ranks);
    (0..ranks).for_each(|rank| _ = trace.rank(rank).enter(0, "main").visit(0, 0, "MPI_Init"));
    let mut program = Program {
        ring: define_grid(&mut trace, &[(ranks, true)]),
        now: vec![0; ranks as usize],
        locks: vec![0; ranks as usize],
        trace,
        threads,
        random,
    };
    for _ in 0..steps {
        let a = program.below(ranks);
        let b = (a + 1 + program.below(ranks - 1)) % ranks;
        match program.below(13) {
            0..4 => program.compute(a),
            4..7 => program.message(a, b),
            7 => program.access(a, b),
            8 if seed.is_multiple_of(3) => program.lock(a, b),
            9 if threads > 1 => program.message_in_teams(a, b),
            10 if threads > 1 => program.lock_in_team(a),
            _ => program.collective(),
        }
    }
    let end = program.now.iter().max().unwrap() + 1;
    for (rank, now) in (0..).zip(program.now) {
        program
            .trace
            .rank(rank)
            .visit(now, end, "MPI_Finalize")
            .leave(end);
    }
    program.trace
}

impl Program {
    fn below(&mut self, limit: u32) -> u32 {
        self.random.next_u32() % limit
    }

    /// Moves a rank through a call that cannot end before `ready`.
    fn call(&mut self, rank: u32, ready: u64) -> Span {
        let enter = self.now[rank as usize];
        self.now[rank as usize] = enter.max(ready) + 1 + u64::from(self.below(9));
        (enter, self.now[rank as usize])
    }

    fn compute(&mut self, rank: u32) {
        let (name, length) = (format!("work {}", self.below(3)), self.below(200));
        let (from, to) = self.call(rank, self.now[rank as usize] + u64::from(length));
        self.trace.rank(rank).visit(from, to, &name);
    }

    fn message(&mut self, sender: u32, receiver: u32) {
        let (sent, done) = self.call(sender, 0);
        self.trace.rank(sender).send(sent, done, receiver, 0, 8);
        let (way, (from, to)) = (self.below(3), self.call(receiver, sent));
        let mut rank = self.trace.rank(receiver);
        match way {
            0 => rank.recv(from, to, sender, 0, 8),
            1 => rank.visit(from, to, "MPI_Probe").recv(to, to, sender, 0, 8),
            _ => {
                rank.irecv(from, from, sender, 0, 8, 1);
                let tests: Vec<_> = (from..to).step_by(2).collect();
                let (last, failed) = tests.split_last().unwrap();
                failed
                    .iter()
                    .for_each(|&at| _ = rank.visit(at, at + 1, "MPI_Test"));
                rank.last_test((*last, to), sender)
            }
        };
    }

    fn access(&mut self, origin: u32, target: u32) {
        let post = self.call(target, 0);
        let start = self.call(origin, post.0);
        self.trace.rank(target).sync("post", post, origin);
        self.trace.rank(origin).sync("start", start, target);
        self.compute(origin);
        let complete = self.call(origin, 0);
        let wait = self.call(target, complete.0);
        self.trace.rank(origin).sync("complete", complete, target);
        self.trace.rank(target).sync("wait", wait, origin);
    }

    /// All ranks first meet, so that no earlier epoch overlaps.
    fn lock(&mut self, first: u32, second: u32) {
        self.all(|rank, span| _ = rank.fence(span));
        let mut free = 0;
        for rank in [first, second] {
            let lock = self.call(rank, free);
            self.trace.rank(rank).lock(lock, 0, LockType::EXCLUSIVE);
            self.compute(rank);
            let unlock = self.call(rank, 0);
            self.trace.rank(rank).unlock(unlock, 0);
            free = unlock.1;
        }
    }

    /// Any thread of one team sends, and any of another receives.
    fn message_in_teams(&mut self, sender: u32, receiver: u32) {
        let mut sent = 0;
        for rank in [sender, receiver] {
            let (fork, caller) = (self.now[rank as usize], self.below(self.threads));
            let work: Vec<_> = (0..self.threads)
                .map(|_| fork + u64::from(self.below(200)))
                .collect();
            let enter = work[caller as usize];
            let leave = enter.max(sent) + u64::from(self.below(100));
            let join = self.call(rank, leave.max(*work.iter().max().unwrap())).1;
            self.trace
                .parallel(rank, self.threads, fork, join, |thread, number| {
                    thread.visit(fork, work[number as usize], "work in team");
                    let arrival = match (number == caller, rank == sender) {
                        (false, _) => work[number as usize],
                        (true, true) => (thread.send(enter, leave, receiver, 1, 8), leave).1,
                        (true, false) => (thread.recv(enter, leave, sender, 1, 8), leave).1,
                    };
                    thread.visit(arrival, join, BARRIER);
                });
            sent = enter;
        }
    }

    /// The threads take a lock in turn, starting with any of them.
    fn lock_in_team(&mut self, rank: u32) {
        let (fork, first) = (self.now[rank as usize], self.below(self.threads));
        let (mut turns, mut free) = (Vec::new(), fork);
        for _ in 0..self.threads {
            let asked = fork + u64::from(self.below(100));
            let acquired = asked.max(free) + 1;
            free = acquired + u64::from(self.below(50));
            self.locks[rank as usize] += 1;
            turns.push(((asked, acquired), free, self.locks[rank as usize]));
        }
        turns.rotate_right(first as usize);
        let join = self.call(rank, free).1;
        self.trace
            .parallel(rank, self.threads, fork, join, |thread, number| {
                let (span, release, order) = turns[number as usize];
                thread
                    .visit(fork, span.0, "work in team")
                    .hold(span, "locked", release, order)
                    .visit(release, join, BARRIER);
            });
    }

    /// A call that ends on all ranks after the last has come.
    fn all(&mut self, add: impl Fn(&mut Timeline, Span)) {
        let last = *self.now.iter().max().unwrap();
        for rank in 0..self.now.len() as u32 {
            let span = self.call(rank, last);
            add(&mut self.trace.rank(rank), span);
        }
    }

    fn collective(&mut self) {
        let ring = self.ring;
        let blocking = |operation| {
            move |rank: &mut Timeline, (from, to): Span| {
                _ = rank.collective(from, to, operation, None, 8, 8)
            }
        };
        match self.below(7) {
            0 => self.all(|rank, span| _ = rank.fence(span)),
            1 => self.all(|rank, span| _ = rank.neighbours(span, ring)),
            2 => self.all(blocking(CollectiveOp::ALLREDUCE)),
            3 => self.all(blocking(CollectiveOp::SCAN)),
            4 => self.all(blocking(CollectiveOp::ALLTOALLV)),
            way => self.all(|rank, (from, to)| {
                let name = ["MPI_Ialltoall", "MPI_Ineighbor_alltoall"][way as usize - 5];
                rank.start_collective(name, (from, from + 1))
                    .complete_collective((from + 1, to), ring);
            }),
        }
    }
}
