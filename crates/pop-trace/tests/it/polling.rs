//! Runs of tests, and calls without records. A tick is a microsecond.

use otf2_lite::{Event, Timeline, TraceBuilder};
use pop_trace::{DiagnosticKind, Trace, analyze};

use crate::calls::Calls;
use crate::cells::{Found, everything};

fn found(mut trace: TraceBuilder) -> Found {
    trace.ticks_per_second(1_000_000);
    let trace = Trace::from_otf2(trace.build().unwrap()).unwrap();
    Found(analyze(&trace, &everything()).unwrap())
}

/// On rank 1.
fn microseconds(found: &Found, metric: &str, path: &str) -> f64 {
    (found.by_rank(metric, path)[1] * 1e6).round()
}

/// Rank 0 sends at `sent`. Rank 1 works until 100, and goes on with `wait`.
fn exchange(sent: u64, wait: impl FnOnce(&mut Timeline) -> u64) -> Found {
    let mut trace = TraceBuilder::new(2);
    trace
        .rank(0)
        .enter(0, "main")
        .visit(0, sent, "work")
        .send(sent, sent, 1, 0, 8)
        .leave(sent);
    let mut receiver = trace.rank(1);
    receiver.enter(0, "main").visit(0, 100, "work");
    let end = wait(&mut receiver);
    receiver.leave(end);
    found(trace)
}

/// Failed tests of 1 µs at these times, and the one that succeeds at `last`.
fn tests(times: impl IntoIterator<Item = u64>, last: u64) -> Found {
    exchange(last, |rank| {
        rank.irecv(100, 100, 0, 0, 8, 1);
        for time in times {
            rank.call(
                "MPI_Test",
                (time, time + 1),
                Event::MpiRequestTest { request_id: 1 },
            );
        }
        rank.last_test((last, last + 1), 0);
        last + 1
    })
}

#[test]
fn a_tight_run_of_tests_waits_as_the_blocking_call_would() {
    let found = tests((100..500).step_by(4), 500);
    assert_eq!(microseconds(&found, "time", "MPI_Test"), 401.0);
    assert_eq!(microseconds(&found, "time", "main"), 0.0);
    assert_eq!(found.by_rank("visits", "MPI_Test")[1], 101.0);
    for metric in ["mpi_latesender", "ideal_wait_replay"] {
        assert_eq!(microseconds(&found, metric, "MPI_Test"), 400.0);
    }
    assert_eq!(
        (found.by_rank("delay_latesender", "work")[0] * 1e6).round(),
        400.0
    );
    assert_eq!(microseconds(&found, "critical_path", "work"), 0.0);
}

#[test]
fn few_tests_or_tests_with_work_between_them_are_as_traced() {
    for (step, count) in [(4, 8), (6, 100)] {
        let found = tests((0..count).map(|test| 100 + step * test), 100 + step * count);
        assert_eq!(
            microseconds(&found, "time", "main"),
            (count * (step - 1)) as f64
        );
        assert_eq!(microseconds(&found, "mpi_latesender", ""), 0.0);
    }
}

#[test]
fn a_long_run_outlasts_an_interrupt_but_not_work() {
    for (gap, useful, late) in [(15, 0.0, 2000.0 + 15.0 + 100.0), (300, 301.0, 100.0)] {
        let later = 2100 + gap;
        let found = tests(
            (100..2100)
                .step_by(2)
                .chain((later..later + 100).step_by(2)),
            later + 100,
        );
        assert_eq!(microseconds(&found, "time", "main"), useful);
        assert_eq!(microseconds(&found, "mpi_latesender", ""), late);
    }
}

#[test]
fn the_functions_around_a_probe_keep_their_visits_and_lose_their_time_and_counts() {
    let found = exchange(300, |rank| {
        for time in (100..=300).step_by(4) {
            rank.counters(time, &[("INS", time)]).enter(time, "look");
            rank.counters(time + 1, &[("INS", time + 1)])
                .enter(time + 1, "MPI_Iprobe");
            rank.counters(time + 2, &[("INS", time + 2)])
                .leave(time + 2);
            rank.counters(time + 3, &[("INS", time + 3)])
                .leave(time + 3);
        }
        rank.recv(303, 304, 0, 0, 8);
        304
    });
    assert_eq!(found.by_rank("visits", "look")[1], 51.0);
    // Only before the first probe and after the last.
    assert_eq!(microseconds(&found, "time", "look"), 2.0);
    assert_eq!(found.by_rank("INS", "look")[1], 2.0);
    assert_eq!(found.by_rank("INS", "MPI_Iprobe")[1], 302.0 - 101.0);
    assert_eq!(
        microseconds(&found, "mpi_wait_probe", "MPI_Iprobe"),
        300.0 - 101.0
    );
}

#[test]
fn a_call_without_records_is_of_unknown_kind_if_it_could_have_waited() {
    let unknown = |calls: &[(&str, u64)]| {
        let mut trace = TraceBuilder::new(2);
        trace.rank(0).visit(0, 1, "work");
        let mut now = 0;
        for &(name, length) in calls {
            trace.rank(1).visit(now, now + length, name);
            now += length;
        }
        let found = found(trace);
        let is_flagged = found
            .faults()
            .iter()
            .any(|it| it.0 == DiagnosticKind::UnrecordedCalls);
        is_flagged.then(|| microseconds(&found, "mpi_unrecorded", ""))
    };
    for name in [
        "MPI_Recv",
        "MPI_Send",
        "MPI_Wait",
        "MPI_Allreduce",
        "MPI_Win_fence",
        "MPI_Neighbor_allgather",
    ] {
        // The second visit is read on the fast path.
        assert_eq!(unknown(&[(name, 50), (name, 70)]), Some(120.0), "{name}");
        assert_eq!(unknown(&[(name, 2)]), None, "{name} without a partner");
    }
    assert_eq!(unknown(&[("MPI_Isendrecv", 1), ("MPI_Wait", 7)]), Some(7.0));
    assert_eq!(
        unknown(&[
            ("MPI_Allreduce_init", 1),
            ("MPI_Start", 1),
            ("MPI_Waitall", 7)
        ]),
        Some(7.0)
    );
    assert_eq!(unknown(&[("MPI_Mprobe", 80), ("MPI_Mrecv", 1)]), Some(80.0));
    assert_eq!(unknown(&[("MPI_Type_commit", 500)]), None);
    assert_eq!(unknown(&[("work", 10_000), ("MPI_Recv", 50)]), None);
}

#[test]
fn a_waitall_with_records_can_hide_a_request_without() {
    let found = exchange(100, |rank| {
        rank.irecv(100, 100, 0, 0, 8, 1)
            .visit(100, 100, "MPI_Isendrecv")
            .isend(100, 100, 1, 9, 8, 2);
        rank.wait(100, 160, &[1, 2]).recv(160, 160, 1, 9, 8);
        160
    });
    assert_eq!(microseconds(&found, "mpi_unrecorded", "MPI_Waitall"), 60.0);
}
