//! MPI and sampling as scout cannot take them.

use otf2_lite::definition::CallingContext;
use otf2_lite::{CallingContextRef, CollectiveOp, Event, InterruptGeneratorRef, TraceBuilder};

use crate::cells::Found;

#[test]
fn any_thread_may_send_and_receive() {
    let mut trace = TraceBuilder::with_threads(&[2, 2]);
    trace.thread(0, 1).send(30, 31, 1, 0, 8);
    trace.thread(0, 0).send(50, 51, 1, 0, 8);
    trace
        .thread(1, 0)
        .enter(10, "master")
        .recv(10, 32, 0, 0, 8)
        .leave(32);
    trace
        .thread(1, 1)
        .enter(45, "worker")
        .recv(45, 52, 0, 0, 8)
        .leave(52);
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_latesender", "master/MPI_Recv")[1],
        30.0 - 10.0
    );
    assert_eq!(
        found.by_rank("mpi_latesender", "worker/MPI_Recv")[1],
        50.0 - 45.0
    );
    assert_eq!(found.faults(), []);
    assert_eq!(
        found.by_rank("ideal_wait_replay", ""),
        [0.0, (30.0 - 10.0) + (50.0 - 45.0)]
    );
}

#[test]
fn a_process_can_wait_for_a_message_from_an_accelerator() {
    let mut trace = TraceBuilder::new(2);
    let stream = trace.stream(0, 0);
    trace.rank(0).visit(0, 40, "main");
    trace.thread(0, stream).send(30, 31, 1, 0, 8);
    trace.rank(1).recv(10, 32, 0, 0, 8);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_latesender", "MPI_Recv")[1], 30.0 - 10.0);
}

#[test]
fn on_an_inter_communicator_a_member_waits_for_the_other_group() {
    let mut trace = TraceBuilder::new(3);
    let inter = trace.inter_communicator(&[0, 2], &[1]);
    for (rank, enter) in [(0, 10), (1, 20), (2, 35)] {
        trace.rank(rank).on(inter).barrier(enter, 40);
    }
    trace.rank(2).on(inter).send(70, 71, 0, 0, 8);
    trace.rank(1).on(inter).recv(50, 72, 1, 0, 8);
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_barrier_wait", ""),
        [20.0 - 10.0, 35.0 - 20.0, 0.0]
    );
    assert_eq!(
        found.by_rank("ideal_wait_replay", "MPI_Barrier"),
        [10.0, 15.0, 0.0]
    );
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0, 70.0 - 50.0, 0.0]);
}

#[test]
fn a_matching_probe_waits_for_the_message_that_it_takes() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(30, 31, 1, 5, 8);
    let (communicator, message_id) = (TraceBuilder::WORLD, 9);
    let probe = Event::MpiProbe {
        sender: 0,
        communicator,
        tag: 5,
        message_id,
    };
    trace
        .rank(1)
        .enter(10, "MPI_Mprobe")
        .event(32, probe)
        .leave(32);
    trace
        .rank(1)
        .enter(33, "MPI_Mrecv")
        .event(
            34,
            Event::MpiMrecv {
                message_id,
                msg_length: 8,
            },
        )
        .leave(34);
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_wait_probe", "MPI_Mprobe"),
        [0.0, 30.0 - 10.0]
    );
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0; 2]);
    assert_eq!(found.faults(), []);
}

#[test]
fn a_wait_for_a_message_and_a_collective_counts_their_overlap_once() {
    let mut trace = TraceBuilder::new(2);
    let post = Event::NonBlockingCollectiveRequest { request_id: 1 };
    let complete = Event::NonBlockingCollectiveComplete {
        collective_op: CollectiveOp::ALLREDUCE,
        communicator: TraceBuilder::WORLD,
        root: u32::MAX,
        size_sent: 8,
        size_received: 8,
        request_id: 1,
    };
    trace
        .rank(0)
        .send(30, 31, 1, 0, 8)
        .enter(50, "MPI_Iallreduce")
        .event(50, post)
        .leave(51);
    trace
        .rank(0)
        .enter(52, "MPI_Wait")
        .event(55, complete)
        .leave(55);
    trace
        .rank(1)
        .enter(0, "MPI_Iallreduce")
        .event(0, post)
        .leave(1);
    trace
        .rank(1)
        .enter(10, "MPI_Waitall")
        .received(55, 0, 0, 8)
        .event(55, complete)
        .leave(55);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0, 30.0 - 10.0]);
    assert_eq!(
        found.by_rank("mpi_wait_nonblocking_collective", ""),
        [0.0, 50.0 - 30.0]
    );
}

#[test]
fn a_member_that_left_an_alltoallv_before_the_last_came_did_not_wait_for_it() {
    let mut trace = TraceBuilder::new(3);
    for (rank, enter, leave) in [(0, 10, 12), (1, 10, 41), (2, 40, 41)] {
        trace
            .rank(rank)
            .collective(enter, leave, CollectiveOp::ALLTOALLV, None, 8, 8);
    }
    let found = Found::new(trace);
    assert_eq!(
        found.by_rank("mpi_wait_nxn_irregular", ""),
        [0.0, 30.0, 0.0]
    );
    assert_eq!(found.by_rank("ideal_wait_replay", ""), [0.0, 30.0, 0.0]);
    assert_eq!(found.by_rank("mpi_wait_nxn", ""), [0.0; 3]);
    assert_eq!(found.faults(), []);
}

#[test]
fn samples_open_and_close_the_frames_of_their_stacks() {
    let mut trace = TraceBuilder::new(1);
    for (id, name, parent) in [(0, "main", u32::MAX), (1, "f", 0), (2, "g", 0), (3, "h", 2)] {
        let mut context = CallingContext::default();
        (context.id, context.parent) = (CallingContextRef(id), CallingContextRef(parent));
        context.region = trace.region(name);
        trace.define(context);
    }
    // The third sample finds f entered anew, the fifth finds g going on.
    for (time, context, unwind_distance) in [
        (0, 1, 3),
        (10, 1, 1),
        (20, 1, 2),
        (30, 3, 3),
        (45, 2, 1),
        (50, 2, 1),
    ] {
        let sample = Event::CallingContextSample {
            calling_context: CallingContextRef(context),
            unwind_distance,
            interrupt_generator: InterruptGeneratorRef(0),
        };
        trace.rank(0).event(time, sample);
    }
    let found = Found::new(trace);
    let of = |metric| ["main/f", "main/g/h", "main/g"].map(|path| found.by_rank(metric, path)[0]);
    assert_eq!(of("time"), [30.0, 15.0, 5.0]);
    assert_eq!(of("visits"), [2.0, 1.0, 1.0]);
    assert_eq!(found.faults(), []);
}
