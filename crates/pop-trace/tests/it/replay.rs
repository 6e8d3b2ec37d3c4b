//! The ideal replay of calls that do more than one thing, or less than they should.

use otf2_lite::{CollectiveOp, Event, TraceBuilder};
use pop_trace::DiagnosticKind;

use crate::cells::Found;

fn send(receiver: u32) -> Event<'static> {
    Event::MpiSend {
        receiver,
        communicator: TraceBuilder::WORLD,
        msg_tag: 0,
        msg_length: 8,
    }
}

#[test]
fn a_call_tells_every_one_that_it_sends_to() {
    let mut trace = TraceBuilder::new(4);
    let mut sender = trace.rank(0);
    sender.enter(50, "MPI_Startall");
    (1..4).for_each(|receiver| _ = sender.event(51, send(receiver)));
    sender.leave(52);
    (1..4).for_each(|rank| _ = trace.rank(rank).recv(10 * u64::from(rank), 60, 0, 0, 8));
    assert_eq!(
        Found::new(trace).by_rank("ideal_wait_replay", ""),
        [0.0, 50.0 - 10.0, 50.0 - 20.0, 50.0 - 30.0]
    );
}

#[test]
fn a_flush_inside_a_call_delays_its_wait_but_not_its_send() {
    let mut trace = TraceBuilder::new(3);
    trace
        .rank(0)
        .enter(10, "MPI_Sendrecv")
        .event(11, send(1))
        .event(12, Event::BufferFlush { stop_time: 19 })
        .received(60, 2, 0, 8)
        .leave(60);
    trace.rank(1).recv(4, 15, 0, 0, 8);
    trace.rank(2).send(50, 51, 0, 0, 8);
    assert_eq!(
        Found::new(trace).by_rank("ideal_wait_replay", ""),
        [50.0 - (10.0 + 7.0), 10.0 - 4.0, 0.0]
    );
}

#[test]
fn a_non_blocking_collective_is_joined_at_its_start_and_awaited_at_its_end() {
    let mut trace = TraceBuilder::new(2);
    let post = Event::NonBlockingCollectiveRequest { request_id: 1 };
    let complete = Event::NonBlockingCollectiveComplete {
        collective_op: CollectiveOp::BARRIER,
        communicator: TraceBuilder::WORLD,
        root: u32::MAX,
        size_sent: 0,
        size_received: 0,
        request_id: 1,
    };
    for (rank, start, wait) in [(0, 0, 20), (1, 50, 55)] {
        let mut rank = trace.rank(rank);
        rank.enter(start, "MPI_Ibarrier")
            .event(start, post)
            .leave(start);
        rank.enter(wait, "MPI_Wait").event(60, complete).leave(60);
    }
    assert_eq!(
        Found::new(trace).by_rank("ideal_wait_replay", "MPI_Wait"),
        [50.0 - 20.0, 0.0]
    );
}

#[test]
fn of_two_receives_for_one_message_the_first_to_be_posted_waits() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(40, 41, 1, 0, 8);
    let mut receiver = trace.rank(1);
    receiver.irecv(0, 0, 0, 0, 8, 1).irecv(0, 0, 0, 0, 8, 2);
    receiver.enter(10, "second").wait(10, 45, &[2]).leave(45);
    receiver.enter(50, "first").wait(50, 51, &[1]).leave(51);
    let found = Found::new(trace);
    assert_eq!(
        found.faults(),
        [
            (DiagnosticKind::UnmatchedReceives, 1),
            (DiagnosticKind::UnrecordedCalls, 1)
        ]
    );
    // The earlier wait costs nothing, so the later one begins at 10 + 5.
    assert_eq!(
        found.by_rank("ideal_wait_replay", "second/MPI_Wait")[1],
        0.0
    );
    assert_eq!(
        found.by_rank("ideal_wait_replay", "first/MPI_Wait")[1],
        40.0 - 15.0
    );
}
