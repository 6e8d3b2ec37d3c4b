//! Where the root causes differ from scout's, with the arithmetic.

use otf2_lite::{CollectiveOp, CommRef, Event, TraceBuilder};

use crate::calls::Calls;
use crate::cells::Found;

const BARRIER: &str = "!$omp implicit barrier";

fn sum(found: &Found, metric: &str) -> f64 {
    found.by_rank(metric, "").iter().sum()
}

/// scout goes on with all three threads, and gives 69 s for a run of 23 s.
#[test]
fn the_critical_path_takes_one_of_the_threads_that_tie() {
    let mut trace = TraceBuilder::with_threads(&[3]);
    trace.parallel(0, 3, 0, 23, |thread, _| {
        _ = thread.visit(0, 23, "work").visit(23, 23, BARRIER)
    });
    assert_eq!(sum(&Found::new(trace), "critical_path"), 23.0);
}

/// scout follows both threads, and charges the 10 s between their arrivals although nobody waited.
#[test]
fn in_a_barrier_with_tasks_the_critical_path_is_that_of_the_last_task() {
    let mut trace = TraceBuilder::with_threads(&[2]);
    let switch = |generation_number| Event::ThreadTaskSwitch {
        thread_team: CommRef::UNDEFINED,
        creating_thread: 0,
        generation_number,
    };
    trace.parallel(0, 2, 0, 40, |thread, number| {
        if number == 0 {
            thread.visit(0, 10, "create").visit(10, 40, BARRIER);
        } else {
            thread
                .enter(0, BARRIER)
                .event(0, switch(1))
                .visit(0, 40, "task")
                .event(40, switch(0))
                .leave(40);
        }
    });
    let found = Found::new(trace);
    assert_eq!(found.by_rank("critical_path", "TASKS/task"), [40.0]);
    assert_eq!(sum(&found, "critical_path"), 40.0);
    assert_eq!(
        sum(&found, "delay_ompbarrier"),
        sum(&found, "omp_ibarrier_wait")
    );
}

/// Thread 1 waits for the lock from 10 to 40. scout puts those 30 s of waiting on the critical path.
#[test]
fn a_wait_for_a_lock_is_due_to_its_holder() {
    let mut trace = TraceBuilder::with_threads(&[2]);
    trace.parallel(0, 2, 0, 60, |thread, number| {
        let thread = thread.visit(0, 10, "work");
        _ = match number {
            0 => thread.hold((10, 10), "first", 40, 1).visit(40, 60, BARRIER),
            _ => thread
                .hold((10, 40), "second", 60, 2)
                .visit(60, 60, BARRIER),
        }
    });
    let found = Found::new(trace);
    assert_eq!(found.by_rank("delay_lock", "first"), [30.0]);
    for (region, time) in [
        ("work", 10.0),
        ("first", 30.0),
        ("second", 20.0),
        ("", 60.0),
    ] {
        assert_eq!(found.by_rank("critical_path", region), [time], "{region}");
    }
}

/// scout divides by rank 0's excess, which is zero, and gives no impact at all.
#[test]
fn a_rank_that_is_always_critical_leaves_the_others_impact() {
    let mut trace = TraceBuilder::new(3);
    for (rank, work) in [(0, 50), (1, 20), (2, 45)] {
        trace
            .rank(rank)
            .visit(0, work, "work")
            .visit(work, 50, "MPI_Finalize");
    }
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("critical_imbalance_impact", "work"),
        [30.0 + 5.0, 0.0, 0.0]
    );
    assert_eq!(
        found.by_rank("delay_finalize", "work"),
        [30.0 + 5.0, 0.0, 0.0]
    );
}

/// Rank 1 is 40 s late for the barrier only because it waited for rank 2, with which it met after
/// it met rank 0. scout passes on nothing of rank 2's own wait.
#[test]
fn a_collective_passes_its_cost_through_every_wait_of_its_causer() {
    let mut trace = TraceBuilder::new(4);
    trace
        .rank(0)
        .visit(0, 10, "work")
        .send(10, 10, 1, 0, 8)
        .barrier(10, 50);
    trace
        .rank(1)
        .recv(0, 10, 0, 0, 8)
        .recv(10, 50, 3, 0, 8)
        .barrier(50, 50);
    trace.rank(2).barrier(0, 50);
    trace
        .rank(3)
        .visit(0, 49, "slow")
        .send(49, 49, 1, 0, 8)
        .barrier(49, 50);
    let found = Found::new(trace);
    assert_eq!(sum(&found, "mpi_barrier_wait"), 40.0 + 50.0 + 1.0);
    let costs = sum(&found, "delay_barrier") + sum(&found, "delay_barrier_longterm");
    assert!((costs - 91.0).abs() < 1e-9, "{costs}");
}

/// With two processes scout passes on nothing once they have exchanged a message.
#[test]
fn two_processes_pass_costs_on_after_a_message() {
    let mut trace = TraceBuilder::with_threads(&[1, 2]);
    trace
        .rank(0)
        .visit(0, 5, "work")
        .send(5, 5, 1, 0, 8)
        .barrier(5, 35);
    trace.rank(1).recv(0, 5, 0, 0, 8);
    trace.parallel(1, 2, 5, 35, |thread, number| {
        let done = 5 + 30 * u64::from(number);
        thread.visit(5, done, "slow").visit(done, 35, BARRIER);
    });
    trace.rank(1).barrier(35, 35);
    assert_eq!(
        Found::new(trace).by_rank("delay_barrier_longterm", "slow"),
        [0.0, 30.0]
    );
}

/// scout takes all of these waits for work, and so puts them on the critical path.
#[test]
fn the_path_and_the_costs_follow_probes_scans_and_other_collectives() {
    type Meet = fn(&mut TraceBuilder, u32, u64);
    let ways: [(&str, Meet); 5] = [
        ("delay_probe", |trace, rank, at| match rank {
            0 => _ = trace.rank(0).send(at, 41, 1, 0, 8),
            _ => {
                _ = trace
                    .rank(1)
                    .visit(at, 41, "MPI_Probe")
                    .recv(41, 41, 0, 0, 8)
            }
        }),
        ("delay_other_collective", |trace, rank, at| {
            _ = trace
                .rank(rank)
                .collective(at, 41, CollectiveOp::SCAN, None, 8, 8)
        }),
        ("delay_other_collective", |trace, rank, at| {
            _ = trace
                .rank(rank)
                .collective(at, 41, CollectiveOp::ALLTOALLV, None, 8, 8)
        }),
        ("delay_other_collective", |trace, rank, at| {
            trace
                .rank(rank)
                .start_collective("MPI_Ialltoall", (at, at))
                .complete_collective((at, 41), TraceBuilder::WORLD);
        }),
        ("delay_barrier", |trace, rank, at| {
            _ = trace.rank(rank).on(CommRef(1)).barrier(at, 41)
        }),
    ];
    for (way, (costs, meet)) in ways.into_iter().enumerate() {
        let mut trace = TraceBuilder::new(2);
        assert_eq!(trace.inter_communicator(&[0], &[1]), CommRef(1));
        for (rank, work) in [(0, 40), (1, 10)] {
            trace.rank(rank).visit(0, work, "prepare");
            meet(&mut trace, rank, work);
        }
        trace.rank(1).visit(41, 60, "finish");
        let found = Found::new(trace);
        assert_eq!(
            found.by_rank("critical_path", "prepare"),
            [40.0, 0.0],
            "{way}"
        );
        assert_eq!(sum(&found, "critical_path"), 60.0, "{way}");
        assert_eq!(found.by_rank(costs, "prepare"), [30.0, 0.0], "{way}");
    }
}

/// Rank 0 starts 30 s late and sends at once. No work explains the wait, and scout charges nothing.
#[test]
fn a_wait_that_no_work_explains_is_charged_to_where_its_causer_came_from() {
    let mut trace = TraceBuilder::new(2);
    trace
        .rank(0)
        .enter(30, "main")
        .visit(30, 35, "work")
        .send(35, 35, 1, 0, 8)
        .leave(35);
    trace
        .rank(1)
        .enter(0, "main")
        .recv(0, 35, 0, 0, 8)
        .leave(35);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("delay_latesender", "work"), [5.0, 0.0]);
    assert_eq!(
        found.by_rank("delay_latesender_longterm", "main"),
        [30.0, 0.0]
    );
}

#[test]
fn an_edge_of_the_window_inside_a_collective_makes_no_circle() {
    let trace = test_support::repository().join("tests/cases/extrae-hybrid/hyb.prv");
    let trace = pop_trace::Trace::open(trace).unwrap();
    for window in [0.46041..0.60024, 0.53376..0.76506, 1.06753..1.29883] {
        let mut options = pop_trace::Options::default();
        (options.root_causes, options.window) = (true, Some(window));
        let diagnostics = pop_trace::analyze(&trace, &options).unwrap().diagnostics;
        let circle = pop_trace::DiagnosticKind::RootCausesIncomplete;
        assert!(
            diagnostics.iter().all(|it| it.kind != circle),
            "{diagnostics:?}"
        );
    }
}
