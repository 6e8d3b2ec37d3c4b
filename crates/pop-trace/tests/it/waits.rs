//! Scalasca's waits, the replay and the root causes on traces small enough to work out.

use otf2_lite::{CollectiveOp, Event, TraceBuilder};

use crate::cells::Found;

#[test]
fn a_waitall_waits_once_for_its_latest_sender() {
    let mut trace = TraceBuilder::new(3);
    trace
        .rank(0)
        .irecv(0, 1, 1, 0, 8, 1)
        .irecv(1, 2, 2, 0, 8, 2)
        .wait(10, 60, &[1, 2]);
    trace.rank(1).send(30, 31, 0, 0, 8);
    trace.rank(2).send(50, 51, 0, 0, 8);
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_latesender", "MPI_Waitall"),
        [50.0 - 10.0, 0.0, 0.0]
    );
    assert_eq!(found.by_rank("mpi_cls_count", ""), [1.0, 0.0, 0.0]);
    assert_eq!(found.by_rank("bytes_rcvd", ""), [16.0, 0.0, 0.0]);
    // The two MPI_Irecv cost nothing in the replay, so the wait begins at 8.
    assert_eq!(
        found.by_rank("ideal_wait_replay", ""),
        [50.0 - 8.0, 0.0, 0.0]
    );
}

#[test]
fn only_a_large_send_waits_for_its_receiver_in_the_replay() {
    for (bytes, replayed) in [(32_767, 0.0), (32_768, 30.0)] {
        let mut trace = TraceBuilder::new(2);
        trace.rank(0).send(10, 50, 1, 0, bytes);
        trace.rank(1).recv(40, 50, 0, 0, bytes);
        let found = Found::new(trace);
        assert_eq!(found.by_rank("mpi_latereceiver", ""), [40.0 - 10.0, 0.0]);
        assert_eq!(found.by_rank("ideal_wait_replay", ""), [replayed, 0.0]);
    }
}

#[test]
fn receives_pair_as_they_were_posted_where_scout_goes_by_their_completion() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(20, 20, 1, 0, 8).send(50, 50, 1, 0, 8);
    trace
        .rank(1)
        .irecv(0, 0, 0, 0, 8, 1)
        .irecv(0, 0, 0, 0, 8, 2);
    trace
        .rank(1)
        .enter(10, "second")
        .wait(10, 55, &[2])
        .leave(55);
    trace
        .rank(1)
        .enter(55, "first")
        .wait(55, 56, &[1])
        .leave(56);
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_latesender", "second/MPI_Wait")[1],
        50.0 - 10.0
    );
    assert_eq!(
        found.by_rank("ideal_wait_replay", "second/MPI_Wait")[1],
        50.0 - 10.0
    );
    assert_eq!(found.by_rank("ideal_wait_replay", "first/MPI_Wait")[1], 0.0);
}

#[test]
fn a_send_waits_for_its_receiver_also_where_receives_overtake_each_other() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(10, 35, 1, 0, 8).send(36, 37, 1, 1, 8);
    let mut receiver = trace.rank(1);
    receiver.irecv(30, 30, 0, 0, 8, 1).irecv(31, 31, 0, 1, 8, 2);
    receiver.wait(40, 41, &[2]).wait(42, 43, &[1]);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_latereceiver", ""), [30.0 - 10.0, 0.0]);
    assert_eq!(found.faults(), []);
}

#[test]
fn only_the_last_hundred_late_senders_can_be_in_the_wrong_order() {
    for late_senders in [99_u32, 100, 101, 120, 300] {
        let mut trace = TraceBuilder::new(3);
        let end = 10 * u64::from(late_senders);
        for start in (0..end).step_by(10) {
            trace.rank(0).recv(start, start + 5, 1, 0, 8);
            trace.rank(1).send(start + 3, start + 4, 0, 0, 8);
        }
        // Sent before all of them, and received after.
        trace.rank(2).send(0, 1, 0, 0, 8);
        trace.rank(0).recv(end, end + 1, 2, 0, 8);
        assert_eq!(
            Found::new(trace).by_rank("mpi_lswo_different", "")[0],
            3.0 * f64::from(late_senders.min(100))
        );
    }
}

#[test]
fn a_cancelled_send_is_not_matched() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).isend(0, 1, 1, 0, 8, 7).enter(2, "MPI_Wait");
    trace
        .rank(0)
        .event(3, Event::MpiRequestCancelled { request_id: 7 })
        .leave(3);
    trace.rank(0).send(30, 31, 1, 0, 8);
    trace.rank(1).recv(5, 32, 0, 0, 8);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0, 30.0 - 5.0]);
    assert_eq!(found.faults(), []);
}

#[test]
fn rooted_collectives_and_scans_wait_only_for_their_sources() {
    let cases = [
        (
            CollectiveOp::BCAST,
            Some(1),
            "mpi_latebroadcast",
            [10.0, 0.0, 0.0],
        ),
        (
            CollectiveOp::REDUCE,
            Some(1),
            "mpi_earlyreduce",
            [0.0, 15.0, 0.0],
        ),
        (CollectiveOp::SCAN, None, "mpi_earlyscan", [0.0; 3]),
        (
            CollectiveOp::ALLREDUCE,
            None,
            "mpi_wait_nxn",
            [25.0, 15.0, 0.0],
        ),
    ];
    for (operation, root, metric, waits) in cases {
        let mut trace = TraceBuilder::new(3);
        for (rank, enter) in [(0, 10), (1, 20), (2, 35)] {
            trace
                .rank(rank)
                .collective(enter, 40, operation, root, 8, 8);
        }
        let found = Found::new(trace);
        assert_eq!(found.by_rank(metric, ""), waits, "{metric}");
        assert_eq!(found.by_rank("ideal_wait_replay", ""), waits, "{metric}");
    }
}

#[test]
fn a_delay_is_charged_for_the_wait_that_it_causes_through_another() {
    let mut trace = TraceBuilder::new(3);
    trace.rank(0).visit(0, 40, "work").send(40, 40, 1, 0, 8);
    trace
        .rank(1)
        .visit(0, 10, "work")
        .recv(10, 40, 0, 0, 8)
        .send(40, 40, 2, 0, 8);
    trace
        .rank(2)
        .visit(0, 10, "work")
        .recv(10, 40, 1, 0, 8)
        .visit(40, 45, "end");
    let found = Found::new(trace);
    // Rank 0 works 30 longer than rank 1, which waits 30 and makes rank 2 wait 30 as well.
    assert_eq!(found.by_rank("delay_latesender", "work"), [30.0, 0.0, 0.0]);
    assert_eq!(
        found.by_rank("delay_latesender_longterm", "work"),
        [30.0, 0.0, 0.0]
    );
    assert_eq!(
        found.by_rank("mpi_wait_propagating_ls", ""),
        [0.0, 30.0, 0.0]
    );
    assert_eq!(
        found.by_rank("mpi_wait_indirect_latesender", ""),
        [0.0, 0.0, 30.0]
    );
    assert_eq!(found.by_rank("critical_path", ""), [40.0, 0.0, 5.0]);
}

/// scout keeps 128 call paths of an interval, and would lose 72 of these 200 seconds.
#[test]
fn the_critical_path_keeps_every_call_path() {
    let mut trace = TraceBuilder::new(1);
    for index in 0..200 {
        trace
            .rank(0)
            .visit(index, index + 1, &format!("step {index}"));
    }
    assert_eq!(Found::new(trace).by_rank("critical_path", ""), [200.0]);
}

#[test]
fn a_flush_lies_behind_the_events_of_its_instant() {
    let mut trace = TraceBuilder::new(1);
    trace
        .rank(0)
        .enter(0, "main")
        .enter(5, "f")
        .event(10, Event::BufferFlush { stop_time: 17 });
    trace.rank(0).leave(10).leave(20);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("time", "main/TRACE BUFFER FLUSH"), [7.0]);
    assert_eq!(found.by_rank("time", "main"), [20.0 - 5.0 - 7.0]);
}
