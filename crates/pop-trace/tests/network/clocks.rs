//! The correction of clocks that disagree.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cube_io::{Profile, Progress, WriteOptions};
use otf2_lite::TraceBuilder;
use pop_trace::network::{Network, Recording, Scenario};
use pop_trace::{Analysis, DiagnosticKind, Options, Trace, analyze};
use proptest::prelude::*;

use crate::programs::{Operation, RANKS, programs, run, seeded, totals};
use crate::{in_both_formats, record, runtime, trace};

const MILLISECOND: u64 = 1_000_000;

fn options(time_correct: bool) -> Options {
    let mut options = Options::default();
    options.time_correct = time_correct;
    options
}

fn analysis(trace: &Trace, time_correct: bool) -> Analysis {
    analyze(trace, &options(time_correct)).unwrap()
}

fn has(analysis: &Analysis, kind: DiagnosticKind) -> bool {
    analysis.diagnostics.iter().any(|it| it.kind == kind)
}

/// The corrected profile of a trace that has violations.
fn corrected(trace: &Trace) -> Profile {
    assert!(has(
        &analysis(trace, false),
        DiagnosticKind::ClockViolations
    ));
    let corrected = analyze(trace, &Options::default()).unwrap();
    assert!(has(&corrected, DiagnosticKind::ClocksCorrected));
    assert!(!has(&corrected, DiagnosticKind::ClockViolations));
    assert!(!has(&corrected, DiagnosticKind::TimeBackwards));
    corrected.profile
}

/// Steps of about a millisecond, in which the slowest rank changes.
fn program(steps: u32) -> Vec<Operation> {
    let step = |step: u32| {
        let compute = move |rank| Operation::Compute {
            rank,
            ticks: u64::from(1 + (rank + step) % RANKS) * 200_000,
        };
        let (from, to, bytes) = (step % RANKS, (step + 4) % RANKS, 8);
        let calls = [
            Operation::Message {
                from: to,
                to: from,
                bytes,
            },
            Operation::Allreduce { bytes },
        ];
        (0..RANKS).map(compute).chain(calls)
    };
    (0..steps).flat_map(step).collect()
}

#[track_caller]
fn assert_near(found: &Profile, expected: &Profile, metric: &str, region: &str, seconds: f64) {
    let [found, expected] = [found, expected].map(|it| totals(it, metric, |name| name == region));
    assert!(expected.iter().sum::<f64>() > 0.0);
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= seconds;
    assert!(
        found.iter().zip(&expected).all(is_near),
        "{metric}: {found:?} for {expected:?}"
    );
}

#[test]
fn a_rank_shifted_either_way_is_put_back_without_changing_a_duration() {
    let program = program(20);
    let truth = analysis(&trace(run(&program, |_, time| time).0), false).profile;
    for shift in [0, 10 * MILLISECOND] {
        let clock = |rank, time| time + if rank == 2 { shift } else { 5 * MILLISECOND };
        let skewed = trace(run(&program, clock).0);
        let found = corrected(&skewed);
        for region in ["work", "MPI_Recv", "MPI_Allreduce"] {
            assert_near(&found, &truth, "time", region, 0.0);
        }
        // The offset is known only as well as the quickest call, 70 ns, in each of 20 steps.
        assert_near(
            &found,
            &truth,
            "mpi_wait_nxn",
            "MPI_Allreduce",
            20.0 * 70e-9,
        );
        assert_near(&found, &truth, "mpi_latesender", "MPI_Recv", 20.0 * 70e-9);

        let ideal = Scenario::on(Network::Ideal);
        let expected = runtime(&record(run(&program, |_, time| time).0), &ideal);
        let replayed = runtime(&Recording::new(&skewed, &options(true)).unwrap(), &ideal);
        assert!(
            replayed.abs_diff(expected) <= 70,
            "{replayed} for {expected}"
        );
    }
}

#[test]
fn drifting_clocks_are_followed() {
    let program = program(400);
    let truth = analysis(&trace(run(&program, |_, time| time).0), false).profile;
    // Each rank starts 2 ms later, and gains another 100 ppm: 160 us over the 0.4 s on the last.
    let clock = |rank, time| time + u64::from(rank) * (2 * MILLISECOND + time / 10_000);
    let found = corrected(&trace(run(&program, clock).0));
    assert_near(&found, &truth, "time", "work", 160e-6);
    // In each step, a wait can be off by that step's drift and by the quickest call's 70 ns.
    let per_step = 400e-9 + 70e-9;
    assert_near(
        &found,
        &truth,
        "mpi_wait_nxn",
        "MPI_Allreduce",
        400.0 * per_step,
    );
}

#[test]
fn a_jump_is_spread_backwards_as_far_as_the_sends_allow() {
    let mut t = TraceBuilder::new(2);
    let (mut now, ask) = (0, |t: &mut TraceBuilder, now: u64| {
        t.rank(0)
            .send(now, now, 1, 0, 1)
            .recv(now, now + 20, 1, 0, 1);
        t.rank(1)
            .recv(now, now + 10, 0, 0, 1)
            .send(now + 10, now + 20, 0, 0, 1);
    });
    // These tie the clocks together within 10 ns, so no offset will do.
    for _ in 0..10 {
        ask(&mut t, now);
        now += 20;
    }
    t.rank(0).visit(now, now + 101_000, "work");
    t.rank(0).send(now + 101_000, now + 101_000, 1, 0, 1);
    t.rank(1)
        .visit(now, now + 50_000, "early")
        .visit(now + 50_000, now + 100_000, "late");
    t.rank(1).recv(now + 100_000, now + 100_000, 0, 0, 1);
    let found = corrected(&trace(t));
    // The jump of 1000 is spread over the 100,000 before it. The last send moves by 10 at most.
    for region in ["early", "late"] {
        let seconds = totals(&found, "time", |name| name == region)[1];
        assert!((seconds - 50_500e-9).abs() <= 10e-9, "{region}: {seconds}");
    }
    assert_eq!(totals(&found, "time", |name| name == "work")[0], 101_000e-9);
}

#[test]
fn threads_share_the_clock_of_their_process() {
    let mut t = TraceBuilder::with_threads(&[1, 2]);
    t.rank(0).send(5000, 5000, 1, 0, 1);
    t.rank(1).recv(0, 10, 0, 0, 1);
    t.parallel(1, 2, 10, 110, |timeline, thread| {
        let done = 50 + 60 * u64::from(thread);
        timeline
            .visit(10, done, "work")
            .visit(done, 110, "!$omp implicit barrier");
    });
    let waits = totals(&corrected(&trace(t)), "omp_ibarrier_wait", |_| true);
    assert_eq!(waits, [0.0, 60e-9, 0.0]);
}

#[test]
fn messages_in_a_circle_are_reported_and_do_not_hang() {
    let mut t = TraceBuilder::new(2);
    for (rank, peer) in [(0, 1), (1, 0)] {
        t.rank(rank)
            .recv(0, 10, peer, 0, 1)
            .send(20, 30, peer, 0, 1);
    }
    assert!(has(
        &analysis(&trace(t), true),
        DiagnosticKind::ClockViolations
    ));
}

/// Ranks in a ring pass a message round, which takes 1 ms, and work for 3 ms in between.
fn ring(offsets: &[u64]) -> Trace {
    let ranks = offsets.len() as u32;
    let (mut t, mut left) = (TraceBuilder::new(ranks), offsets.to_vec());
    for step in 0..3 * ranks {
        let (from, to) = (step % ranks, (step + 1) % ranks);
        let at = |rank: u32, ms| offsets[rank as usize] + (u64::from(4 * step) + ms) * MILLISECOND;
        t.rank(from).visit(at(from, 0), at(from, 3), "work");
        t.rank(from).send(at(from, 3), at(from, 3), to, 0, 8);
        t.rank(to).recv(left[to as usize], at(to, 4), from, 0, 8);
        left[from as usize] = at(from, 3);
    }
    trace(t)
}

#[test]
fn slow_messages_keep_their_share_of_the_round_trip() {
    for offsets in [&[7, 0][..], &[0, 7], &[20, 0, 9, 9], &[0, 0, 0, 5]] {
        let offsets: Vec<_> = offsets.iter().map(|it| it * MILLISECOND).collect();
        let truth = analysis(&ring(&vec![0; offsets.len()]), false).profile;
        let found = corrected(&ring(&offsets));
        assert_near(&found, &truth, "mpi_latesender", "MPI_Recv", 0.0);
    }
}

#[test]
fn the_padding_of_a_paraver_trace_goes_with_the_offset() {
    for offsets in [[11_000, 0], [0, 500_000]] {
        let mut t = TraceBuilder::new(2);
        let [a, b] = offsets;
        t.rank(0).enter(a, "main").send(a + 2000, a + 2010, 1, 0, 8);
        t.rank(0).recv(a + 2010, a + 3000, 1, 0, 8).leave(a + 3100);
        t.rank(1).enter(b, "main").recv(b + 10, b + 2200, 0, 0, 8);
        t.rank(1).send(b + 2800, b + 2810, 0, 0, 8).leave(b + 3100);
        for trace in in_both_formats(t) {
            let times = totals(&corrected(&trace), "time", |_| true);
            let times: Vec<_> = times.into_iter().map(crate::nanoseconds).collect();
            assert_eq!(times, [3100; 2], "{}", trace.path().display());
        }
    }
}

#[test]
fn messages_that_are_read_late_show_no_latency() {
    // Rank 1 waits for a message that takes 10 ns. Rank 0 reads the answer 9000 ns after it came.
    let mut t = TraceBuilder::new(2);
    t.rank(0).send(6000, 6000, 1, 0, 8);
    t.rank(0).recv(15_020, 15_030, 1, 0, 8);
    t.rank(1).recv(0, 1010, 0, 0, 8).send(1010, 1010, 0, 0, 8);
    let waits = totals(&corrected(&trace(t)), "mpi_latesender", |_| true);
    assert_eq!(waits, [0.0, 1010e-9]);
}

#[test]
fn a_lost_send_is_not_taken_for_drift() {
    let mut t = TraceBuilder::new(2);
    for now in [0, 1000, 2000] {
        t.rank(1).send(now, now, 0, 0, 8);
        t.rank(1).recv(now, now + 510, 0, 0, 8);
        t.rank(0).recv(now, now + 10, 1, 0, 8);
        if now > 0 {
            t.rank(0).send(now + 500, now + 500, 1, 0, 8);
        }
    }
    let found = analyze(&trace(t), &Options::default()).unwrap();
    assert!(!has(&found, DiagnosticKind::ClocksCorrected));
    assert_eq!(totals(&found.profile, "time", |_| true), [30e-9, 1530e-9]);
}

#[test]
fn clocks_that_are_years_apart_are_corrected_for_a_replay() {
    let recording = Recording::new(&ring(&[1 << 61, 0]), &Options::default()).unwrap();
    assert_eq!(runtime(&recording, &Scenario::default()), 24 * MILLISECOND);
}

#[test]
fn only_a_trace_with_violations_is_read_again() {
    let passes = |offset, time_correct| {
        let (count, mut options) = (Arc::new(AtomicU32::new(0)), options(time_correct));
        let counter = count.clone();
        options.progress = Progress::new(move |stage, done, total| {
            let is_through = stage == "reading events" && done == total;
            counter.fetch_add(is_through.into(), Ordering::Relaxed);
            true
        });
        analyze(&ring(&[offset, 0]), &options).unwrap();
        count.load(Ordering::Relaxed)
    };
    let skew = 5 * MILLISECOND;
    assert_eq!(
        [passes(0, true), passes(skew, false), passes(skew, true)],
        [1, 1, 3]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn offsets_that_are_bound_both_ways_leave_the_ideal_runtime(
        program in programs(),
        offsets in prop::array::uniform5(0..5_000_000_u64),
    ) {
        // With the ranks together, a reduction bounds every offset to its 70 ns.
        let program = [&[Operation::Allreduce { bytes: 8 }][..], &program].concat();
        let [truth, found] = [[0; 5], offsets].map(|offsets| {
            let recording = record(run(&program, |rank, time| time + offsets[rank as usize]).0);
            [Network::Measured, Network::Ideal].map(|it| runtime(&recording, &Scenario::on(it)))
        });
        prop_assert_eq!(found[0], truth[0]);
        prop_assert!(found[1].abs_diff(truth[1]) <= 70, "{found:?} for {truth:?}");
    }

    #[test]
    fn a_trace_without_violations_is_unchanged(program in programs()) {
        let trace = trace(run(&program, |_, time| time).0);
        let [plain, corrected] = [false, true].map(|correct| {
            let analysis = analysis(&trace, correct);
            (analysis.profile.to_bytes(&WriteOptions::default()).unwrap(), analysis.diagnostics)
        });
        prop_assert!(plain == corrected);
    }

    #[test]
    fn no_violation_remains(
        program in programs(),
        offsets in [0..50_000_u64, 0..50_000, 0..50_000, 0..50_000, 0..50_000],
        drifts in [0..40_u64, 0..40, 0..40, 0..40, 0..40],
    ) {
        let clock = |rank, time| offsets[rank as usize] + time + time * drifts[rank as usize] / 1000;
        let corrected = analysis(&trace(run(&program, clock).0), true);
        prop_assert!(!has(&corrected, DiagnosticKind::ClockViolations), "{:?}", corrected.diagnostics);
        prop_assert!(!has(&corrected, DiagnosticKind::TimeBackwards));
    }
}
