//! Waits on windows and in neighbourhood collectives: found, replayed, and traced to their causes.

use otf2_lite::{CollectiveOp, LockType, TraceBuilder};
use pop_trace::DiagnosticKind;

use crate::calls::{Calls, define_grid, define_window};
use crate::cells::Found;

fn with_window(ranks: u32) -> TraceBuilder {
    let mut trace = TraceBuilder::new(ranks);
    define_window(&mut trace, ranks);
    trace
}

#[test]
fn making_fencing_and_freeing_a_window_wait_for_the_last_member() {
    let mut trace = with_window(2);
    for (rank, [create, fence, free]) in [(0, [5, 50, 60]), (1, [9, 20, 63])] {
        let mut rank = trace.rank(rank);
        rank.visit(0, create, "set_up").on_window(
            "MPI_Win_create",
            (create, 10),
            CollectiveOp::CREATE_HANDLE,
        );
        rank.visit(10, fence, "work").fence((fence, 51));
        rank.visit(51, free, "finish").on_window(
            "MPI_Win_free",
            (free, 64),
            CollectiveOp::DESTROY_HANDLE,
        );
    }
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_rma_wait_at_create", ""), [4.0, 0.0]);
    assert_eq!(found.by_rank("mpi_rma_wait_at_fence", ""), [0.0, 30.0]);
    assert_eq!(found.by_rank("mpi_rma_wait_at_free", ""), [3.0, 0.0]);
    assert_eq!(found.by_rank("ideal_wait_replay", ""), [4.0 + 3.0, 30.0]);
    assert_eq!(found.by_rank("delay_rma", "work"), [30.0, 0.0]);
    assert_eq!(found.by_rank("critical_path", "work"), [40.0, 0.0]);
}

#[test]
fn an_origin_waits_for_the_post_in_the_call_that_was_open_then() {
    for (posted, metric, call, wait) in [
        (15, "mpi_rma_sync_late_post", "MPI_Win_start", 15.0 - 10.0),
        (37, "mpi_rma_comm_late_post", "MPI_Put", 37.0 - 30.0),
        (
            58,
            "mpi_rma_sync_late_post",
            "MPI_Win_complete",
            58.0 - 50.0,
        ),
    ] {
        let mut trace = with_window(2);
        let mut origin = trace.rank(0);
        origin.visit(0, 10, "work").sync("start", (10, 20), 1);
        origin
            .visit(30, 40, "MPI_Put")
            .sync("complete", (50, 60), 1);
        let mut target = trace.rank(1);
        target
            .visit(0, posted, "work")
            .sync("post", (posted, posted), 0)
            .sync("wait", (59, 61), 0);
        let found = Found::new(trace);
        assert_eq!(found.by_rank(metric, call), [wait, 0.0]);
        assert_eq!(found.by_rank("delay_rma", "work"), [0.0, wait]);
        assert_eq!(found.by_rank("comms_recv", ""), [0.0; 2]);
        assert_eq!(found.by_rank("syncs_recv", ""), [0.0; 2]);
        assert_eq!(found.faults(), []);
    }
}

#[test]
fn an_origin_that_was_done_before_the_post_did_not_wait_for_it() {
    let mut trace = with_window(2);
    trace
        .rank(0)
        .sync("start", (0, 1), 1)
        .sync("complete", (5, 6), 1);
    trace
        .rank(1)
        .visit(0, 40, "work")
        .sync("post", (40, 41), 0)
        .sync("wait", (41, 42), 0);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("ideal_wait_replay", ""), [0.0; 2]);
    assert_eq!(found.faults(), []);
}

#[test]
fn a_target_waits_for_the_last_origin_to_complete() {
    let mut trace = with_window(2);
    trace
        .rank(0)
        .sync("start", (0, 0), 1)
        .visit(0, 70, "work")
        .sync("complete", (70, 72), 1);
    trace
        .rank(1)
        .sync("post", (0, 0), 0)
        .visit(0, 10, "work")
        .sync("wait", (10, 75), 0);
    let found = Found::new(trace);
    for metric in ["mpi_rma_early_wait", "ideal_wait_replay"] {
        assert_eq!(found.by_rank(metric, "MPI_Win_wait"), [0.0, 60.0]);
    }
    assert_eq!(found.by_rank("delay_rma", "work"), [60.0, 0.0]);
    assert_eq!(found.by_rank("critical_path", "work"), [70.0, 0.0]);
}

/// Rank 0 holds rank 2's window from 0 to 50, and rank 1 asks for a lock at 10.
fn two_locks(holder: LockType, waiter: LockType, target: u32) -> Found {
    let mut trace = with_window(3);
    trace
        .rank(0)
        .lock((0, 0), 2, holder)
        .visit(0, 50, "update")
        .unlock((50, 52), 2);
    let mut second = trace.rank(1);
    second
        .visit(0, 10, "update")
        .lock((10, 53), target, waiter)
        .visit(53, 60, "read")
        .unlock((60, 61), target);
    trace.rank(2).visit(0, 5, "idle");
    Found::new(trace)
}

#[test]
fn a_lock_waits_for_the_release_of_one_that_excludes_it() {
    let (exclusive, shared, all) = (LockType::EXCLUSIVE, LockType::SHARED, u32::MAX);
    for (holder, waiter, target) in [
        (exclusive, exclusive, 2),
        (exclusive, shared, 2),
        (shared, exclusive, 2),
        (exclusive, shared, all),
    ] {
        let found = two_locks(holder, waiter, target);
        for metric in ["mpi_rma_sync_lock_competition", "ideal_wait_replay"] {
            assert_eq!(found.by_rank(metric, "MPI_Win_lock"), [0.0, 40.0, 0.0]);
        }
        assert_eq!(found.by_rank("delay_rma", "update"), [40.0, 0.0, 0.0]);
        assert_eq!(found.by_rank("critical_path", "update"), [50.0, 0.0, 0.0]);
        assert_eq!(found.faults(), []);
    }
    for (holder, waiter, target) in [(shared, shared, 2), (exclusive, exclusive, 0)] {
        let found = two_locks(holder, waiter, target);
        assert_eq!(found.by_rank("ideal_wait_replay", ""), [0.0; 3]);
    }
}

#[test]
fn a_neighbourhood_collective_waits_for_neighbours_only() {
    // The ranks are 0 1 2 over 3 4 5, and rank 0 is late.
    for (is_periodic, waits) in [(false, [0, 1, 0, 1, 0, 0]), (true, [0, 1, 1, 1, 0, 0])] {
        let mut trace = TraceBuilder::new(6);
        let grid = define_grid(&mut trace, &[(2, false), (3, is_periodic)]);
        for (rank, waits) in (0..).zip(waits) {
            let enter = if rank == 0 { 50 } else { 10 };
            let span = (enter, enter + 40 * waits + 1);
            trace
                .rank(rank)
                .visit(0, enter, "work")
                .neighbours(span, grid);
        }
        let (found, waits) = (Found::new(trace), waits.map(|it| 40.0 * it as f64));
        assert_eq!(found.by_rank("mpi_wait_neighbourhood", ""), waits);
        assert_eq!(found.by_rank("ideal_wait_replay", ""), waits);
        assert_eq!(
            found.by_rank("delay_other_collective", "work")[0],
            waits.iter().sum::<f64>()
        );
        assert_eq!(found.faults(), []);
    }
}

#[test]
fn a_non_blocking_neighbourhood_collective_waits_for_the_neighbours_starts() {
    let mut trace = TraceBuilder::new(3);
    let line = define_grid(&mut trace, &[(3, false)]);
    for (rank, start, wait) in [(0, 50, (50, 51)), (1, 0, (20, 51)), (2, 0, (20, 21))] {
        let mut rank = trace.rank(rank);
        rank.visit(0, start, "work")
            .start_collective("MPI_Ineighbor_alltoall", (start, start));
        rank.complete_collective(wait, line);
    }
    let found = Found::new(trace);
    for metric in ["mpi_wait_nonblocking_collective", "ideal_wait_replay"] {
        assert_eq!(found.by_rank(metric, "MPI_Wait"), [0.0, 30.0, 0.0]);
    }
    assert_eq!(
        found.by_rank("delay_other_collective", "work"),
        [30.0, 0.0, 0.0]
    );
}

#[test]
fn without_a_topology_the_neighbours_are_unknown_and_no_clock_is_wrong() {
    let mut trace = TraceBuilder::new(3);
    for (rank, span) in [(0, (50, 51)), (1, (10, 51)), (2, (10, 11))] {
        trace.rank(rank).neighbours(span, TraceBuilder::WORLD);
    }
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_unrecorded", ""), [1.0, 41.0, 1.0]);
    assert_eq!(found.faults(), [(DiagnosticKind::UnrecordedCalls, 3)]);
}
