//! Reading in rounds gives what reading in one go gives, whatever stays open from round to round.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cube_io::Progress;
use otf2_lite::{Event, Paradigm, TraceBuilder};
use pop_trace::IdealNetwork;
use test_support::hash;

use crate::cells::everything;
use crate::same_bytes::{pool, result, result_on_ranks};

const PARALLEL: &str = "!$omp parallel";
const LARGE: u64 = 100_000;
/// The tag of the messages in every iteration, and of the one that takes the whole run.
const USUAL: u32 = 0;
const APART: u32 = 9;

/// What a program has besides a ring of messages, barriers, and parallel regions with locks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Plain,
    OneProcess,
    /// Some request is open at any time.
    Overlapping,
    /// Parallel regions with hundreds of barriers, and with messages between those or not.
    LongTeams(bool),
    NestedTeams,
    CommunicatingMasters,
    CommunicatingWorkers,
    /// Threads that are in no team exchange messages.
    FreeThreads,
    /// A worker's events of one parallel region are missing.
    LostTeam,
    /// One more message, with the iterations in which its send starts and completes, and its
    /// receive does. Beyond the last one is never.
    Long {
        tag: u32,
        bytes: u64,
        send: [u64; 2],
        receive: [u64; 2],
    },
}

const ITERATIONS: u64 = 600;
const LAST: u64 = ITERATIONS - 1;

/// All ranks go through the same phases of 100 ticks. A call begins in the first half of one and
/// ends in the second, so no message comes before it is sent.
struct Program {
    trace: TraceBuilder,
    shape: Shape,
    ranks: u32,
    now: u64,
    acquisitions: u32,
}

impl Program {
    fn write(shape: Shape) -> TraceBuilder {
        let ranks = if shape == Shape::OneProcess { 1 } else { 3 };
        let mut program = Self {
            trace: TraceBuilder::with_threads(&vec![4; ranks as usize]),
            shape,
            ranks,
            now: 0,
            acquisitions: 0,
        };
        program.phase(1, |trace, [rank, _], from, to| {
            trace
                .rank(rank)
                .enter(0, "main")
                .visit(from, to, "MPI_Init");
        });
        (0..ITERATIONS).for_each(|iteration| program.iterate(iteration));
        program.phase(1, |trace, [rank, _], from, to| {
            trace.rank(rank).visit(from, to, "MPI_Finalize").leave(to);
        });
        program.trace
    }

    /// Lets the first threads of each rank make a call.
    fn phase(&mut self, threads: u32, call: impl Fn(&mut TraceBuilder, [u32; 2], u64, u64)) {
        for rank in 0..self.ranks {
            for thread in 0..threads {
                let noise = hash(rank.into(), thread.into(), self.now);
                let (from, to) = (self.now + noise % 50, self.now + 50 + noise / 50 % 50);
                call(&mut self.trace, [rank, thread], from, to);
            }
        }
        self.now += 100;
    }

    fn iterate(&mut self, iteration: u64) {
        if self.ranks > 1 {
            self.long_message(iteration);
            let threads = if self.shape == Shape::FreeThreads {
                4
            } else {
                1
            };
            self.exchange(threads, iteration);
        }
        let is_rare = matches!(self.shape, Shape::Long { .. } | Shape::LongTeams(_));
        if self.shape != Shape::FreeThreads
            && iteration.is_multiple_of(if is_rare { 150 } else { 5 })
        {
            self.parallel(iteration);
        }
        if iteration.is_multiple_of(7) {
            self.phase(1, |trace, [rank, _], from, to| {
                _ = trace.rank(rank).barrier(from, to)
            });
        }
    }

    /// Two messages from each thread to the next rank, which complete in any order.
    fn exchange(&mut self, threads: u32, iteration: u64) {
        let (ranks, first) = (self.ranks, 10 + 4 * iteration);
        for number in 0..2 {
            let bytes = [8, LARGE][hash(iteration, number, 0) as usize % 2];
            self.phase(threads, |trace, [rank, thread], from, to| {
                let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
                (trace.thread(rank, thread))
                    .irecv(from, from, previous, USUAL, bytes, first + number)
                    .isend(from, to, next, USUAL, bytes, first + 2 + number);
            });
        }
        let overlaps = self.shape == Shape::Overlapping;
        let turn = hash(iteration, 0, 1);
        let mut requests = [0, 1, 2, 3].map(|it| first + (it + turn) % 4).to_vec();
        if overlaps {
            requests.retain(|it| it % 2 == 0 || iteration == LAST);
            requests.extend([first - 3, first - 1].iter().filter(|_| iteration > 0));
        }
        for requests in requests.chunks(3) {
            self.phase(threads, |trace, [rank, thread], from, to| {
                trace.thread(rank, thread).wait(from, to, requests);
            });
        }
    }

    fn long_message(&mut self, iteration: u64) {
        let Shape::Long {
            tag,
            bytes,
            send,
            receive,
        } = self.shape
        else {
            return;
        };
        self.phase(1, |trace, [rank, _], from, to| {
            let (mut master, [start, end]) = (
                trace.rank(rank),
                [send, receive, [u64::MAX; 2]][rank as usize],
            );
            // The receive is posted while a send that completes at once is waiting for it.
            let from = if rank == 1 { to - to % 50 } else { from };
            match rank {
                0 if start == iteration => _ = master.isend(from, from, 1, tag, bytes, 0),
                1 if start == iteration => _ = master.irecv(from, from, 0, tag, bytes, 0),
                _ => {}
            }
            if end == iteration {
                master.wait(from, to - to % 50 + 49, &[0]);
            }
        });
    }

    fn parallel(&mut self, iteration: u64) {
        let (shape, caller) = (self.shape, format!("caller {}", hash(iteration, 0, 2) % 3));
        let size = 2 + (hash(iteration, 0, 3) % 2) as u32;
        let threads = size - u32::from(shape == Shape::LostTeam && iteration == 200);
        let begin = self.now;
        self.phase(threads, |trace, [rank, thread], from, to| {
            if thread == 0 {
                trace.rank(rank).enter(begin, &caller).fork(begin, size);
            }
            trace
                .thread(rank, thread)
                .team_begin(from, size)
                .enter(to, PARALLEL);
        });
        let barriers = match shape {
            Shape::LongTeams(_) => [63, 64, 65, 200][iteration as usize / 150],
            _ => 2,
        };
        for barrier in 0..barriers {
            match shape {
                Shape::CommunicatingMasters => self.exchange(1, iteration),
                Shape::CommunicatingWorkers | Shape::LongTeams(true) => {
                    self.exchange(threads, iteration)
                }
                Shape::NestedTeams if barrier == 0 => self.inner_team(),
                _ => self.lock(threads),
            }
            self.phase(threads, |trace, [rank, thread], from, to| {
                trace
                    .thread(rank, thread)
                    .visit(from, to, "!$omp implicit barrier");
            });
        }
        let end = self.now + 99;
        self.phase(threads, |trace, [rank, thread], from, to| {
            trace.thread(rank, thread).leave(from).team_end(to);
            if thread == 0 {
                trace.rank(rank).join(end).leave(end);
            }
        });
    }

    /// The threads take one lock in turns.
    fn lock(&mut self, threads: u32) {
        let (now, first) = (self.now, self.acquisitions + 1);
        self.phase(threads, |trace, [rank, thread], from, _| {
            let (model, lock_id, acquisition_order) = (Paradigm::OPENMP, 0, first + thread);
            let got = now + 50 + 10 * u64::from(thread);
            (trace.thread(rank, thread).enter(from, "omp_set_lock"))
                .event(
                    got,
                    Event::ThreadAcquireLock {
                        model,
                        lock_id,
                        acquisition_order,
                    },
                )
                .leave(got)
                .event(
                    got + 9,
                    Event::ThreadReleaseLock {
                        model,
                        lock_id,
                        acquisition_order,
                    },
                );
        });
        self.acquisitions += threads;
    }

    /// Thread 1 leads thread 3.
    fn inner_team(&mut self) {
        let now = self.now;
        self.phase(1, |trace, [rank, _], from, to| {
            let thread_team = trace.team_of(rank, &[1, 3]);
            trace.thread(rank, 1).fork(now, 2);
            for (thread, from) in [(1, now + 25), (3, from)] {
                (trace
                    .thread(rank, thread)
                    .event(now, Event::ThreadTeamBegin { thread_team }))
                .enter(now, PARALLEL)
                .visit(from, to, "!$omp implicit barrier")
                .leave(to)
                .event(to, Event::ThreadTeamEnd { thread_team });
            }
            trace.thread(rank, 1).join(to);
        });
    }
}

/// Compares the analyses of the waits alone, with a replay, and with root causes too. Returns how
/// often each begins to read the trace.
fn readings(shape: Shape, window: Option<Range<f64>>) -> [u64; 3] {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    Program::write(shape).write(&anchor).unwrap();
    let replay = Some(IdealNetwork::Replay);
    [(None, false), (replay, false), (replay, true)].map(|parts| {
        let mut options = everything();
        (options.ideal, options.root_causes) = parts;
        options.window.clone_from(&window);
        // Too little for rounds, and then enough for short ones.
        options.memory = Some(1 << 20);
        let in_one_go = result(&anchor, &options).unwrap();
        options.memory = Some(10 << 20);
        if options.root_causes {
            let on_ranks = result_on_ranks(2, &anchor, options.clone());
            assert!(on_ranks.unwrap() == in_one_go, "{shape:?} on two ranks");
        }

        let (readings, latest) = (Arc::new(AtomicU64::new(1)), AtomicU64::new(0));
        let counter = readings.clone();
        options.progress = Progress::new(move |stage, done, _| {
            if stage == "reading events" && latest.swap(done, Ordering::Relaxed) > done {
                counter.fetch_add(1, Ordering::Relaxed);
            }
            true
        });
        let in_rounds = pool(1).install(|| result(&anchor, &options));
        assert!(
            in_rounds.unwrap() == in_one_go,
            "{shape:?}, {parts:?}, {window:?}"
        );
        readings.load(Ordering::Relaxed)
    })
}

fn check(shape: Shape, expected: [u64; 3]) {
    assert_eq!(readings(shape, None), expected, "{shape:?}");
}

#[test]
fn teams_and_short_requests_are_read_once() {
    for shape in [
        Shape::Plain,
        Shape::OneProcess,
        Shape::Overlapping,
        Shape::LongTeams(false),
    ] {
        check(shape, [1; 3]);
    }
}

#[test]
fn threads_that_do_more_than_work_for_their_master_change_nothing() {
    check(Shape::NestedTeams, [1, 1, 2]);
    check(Shape::FreeThreads, [1, 1, 2]);
    check(Shape::CommunicatingMasters, [1, 2, 2]);
    check(Shape::CommunicatingWorkers, [1, 2, 2]);
    check(Shape::LongTeams(true), [1, 2, 2]);
}

#[test]
fn a_worker_out_of_step_with_its_forks_changes_nothing() {
    assert!(readings(Shape::LostTeam, None)[2] > 1);
}

fn long(tag: u32, bytes: u64, send: [u64; 2], receive: [u64; 2]) -> Shape {
    Shape::Long {
        tag,
        bytes,
        send,
        receive,
    }
}

#[test]
fn old_requests_are_matched_after_the_others() {
    for bytes in [8, LARGE] {
        check(long(APART, bytes, [LAST; 2], [1, LAST]), [1; 3]);
        check(long(APART, bytes, [1, LAST], [2, LAST]), [1; 3]);
    }
    check(long(APART, 8, [1, LAST], [2, 2]), [1; 3]);
    check(long(APART, 8, [1, u64::MAX], [LAST; 2]), [1; 3]);
    check(long(APART, 8, [1, 1], [2, u64::MAX]), [1; 3]);
}

#[test]
fn an_old_request_that_bears_on_others_is_not_set_aside() {
    // Later receives are on its channel.
    check(long(USUAL, 8, [1, 1], [1, LAST]), [2; 3]);
    // Its sender waits for it to be posted, at the start or at the end.
    check(long(APART, 8, [1, 1], [1, LAST]), [2; 3]);
    check(long(APART, 8, [1, LAST], [LAST; 2]), [2; 3]);
}

/// Two stretches of the run, with edges at different places in a phase.
fn windows(shape: Shape) -> [Option<Range<f64>>; 2] {
    let later = match shape {
        Shape::OneProcess => 40_045e-9..45_570e-9,
        _ => 150_045e-9..161_570e-9,
    };
    [Some(0.0..20_030e-9), Some(later)]
}

#[test]
fn what_lies_outside_a_window_changes_nothing_in_it() {
    use Shape::*;
    for shape in [Plain, OneProcess, Overlapping, LongTeams(false)] {
        assert_eq!(
            windows(shape).map(|it| readings(shape, it)),
            [[1; 3]; 2],
            "{shape:?}"
        );
    }
    let late = long(APART, 8, [400, 400], [400, LAST]);
    for shape in [
        NestedTeams,
        FreeThreads,
        CommunicatingWorkers,
        LostTeam,
        late,
    ] {
        let [_, later] = windows(shape);
        readings(shape, later);
    }
}

#[test]
fn a_record_that_is_lost_outside_a_window_is_still_reported() {
    let unreceived = long(APART, 8, [LAST; 2], [u64::MAX; 2]);
    let [window, later] = windows(unreceived);
    assert_eq!(readings(unreceived, window), [2; 3]);
    // This one shifts the partners of all later messages on its channel.
    readings(long(USUAL, 8, [30, 30], [u64::MAX; 2]), later);
}
