//! Point-to-point messages on the model network.

use otf2_lite::TraceBuilder;
use pop_trace::Options;
use pop_trace::network::{Level, Links, Network, Placement, Recording, Scenario};

use crate::{count, ends, in_both_formats, model, record, runtime, trace};

#[test]
fn a_ping_pong_takes_latency_and_transfer_each_way() {
    let mut t = TraceBuilder::new(2);
    for at in [0, 40, 80] {
        t.rank(0).send(at, at + 5, 1, 0, 1000);
        t.rank(0).recv(at + 5, at + 40, 1, 0, 1000);
        t.rank(1).recv(at, at + 20, 0, 0, 1000);
        t.rank(1).send(at + 20, at + 40, 0, 0, 1000);
    }
    // Six messages of 100 + 1000. Rank 1 does not wait for the last transfer.
    assert_eq!(ends(&record(t), model()), [6600, 5600]);
}

fn late_receiver(bytes: u64) -> Recording {
    let mut t = TraceBuilder::new(2);
    t.rank(0).send(0, 10, 1, 0, bytes);
    t.rank(1).visit(0, 50_000, "work");
    t.rank(1).recv(50_000, 50_010, 0, 0, bytes);
    record(t)
}

#[test]
fn a_message_is_a_rendezvous_from_the_eager_limit_on() {
    // It has arrived at 100 + 32,767, and the receiver pays only its latency.
    assert_eq!(ends(&late_receiver(32_767), model()), [100, 50_100]);
    // The receive is posted at 50,100, which frees the sender. The transfer follows.
    assert_eq!(ends(&late_receiver(32_768), model()), [50_100, 82_868]);
    let mut all_eager = model();
    all_eager.eager_limit = u64::MAX;
    assert_eq!(ends(&late_receiver(32_768), all_eager), [100, 50_100]);
}

#[test]
fn a_non_blocking_rendezvous_overlaps_with_computation() {
    let mut t = TraceBuilder::new(2);
    t.rank(0).isend(0, 0, 1, 0, 40_000, 1).wait(0, 10, &[1]);
    (t.rank(1).visit(0, 1000, "before")).irecv(1000, 1000, 0, 0, 40_000, 1);
    (t.rank(1).visit(1000, 31_000, "meanwhile")).wait(31_000, 31_500, &[1]);
    // The sender goes on. The transfer runs from the post at 1000 to 41,000.
    assert_eq!(ends(&record(t), model()), [100, 41_000]);
}

/// Each sender starts 1000 bytes at the given time, and the receivers wait from 0.
fn transfers(ranks: u32, messages: &[(u64, u32, u32)]) -> Recording {
    let mut t = TraceBuilder::new(ranks);
    (0..ranks).for_each(|rank| _ = t.rank(rank).enter(0, "main"));
    let mut now = vec![0; ranks as usize];
    for &(time, from, to) in messages {
        t.rank(from).send(time, time, to, 0, 1000);
        now[from as usize] = time;
    }
    for &(_, from, to) in messages {
        let begin = now[to as usize];
        now[to as usize] = 900;
        t.rank(to).recv(begin, 900, from, 0, 1000);
    }
    (0..ranks).for_each(|rank| _ = t.rank(rank).leave(now[rank as usize]));
    record(t)
}

#[test]
fn a_contended_bus_serves_the_first_to_come() {
    let recording = transfers(6, &[(20, 0, 3), (0, 1, 4), (10, 2, 5)]);
    let with_buses = |buses| {
        let mut model = model();
        model.between_nodes.buses = Some(count(buses));
        ends(&recording, model)
    };
    // They ask at 120, 100 and 110, and each holds a bus for 1000. No sender waits.
    assert_eq!(with_buses(1), [120, 100, 110, 3100, 1100, 2100]);
    assert_eq!(with_buses(2), [120, 100, 110, 2100, 1100, 1110]);
    assert_eq!(with_buses(3), [120, 100, 110, 1120, 1100, 1110]);
}

#[test]
fn links_limit_each_direction_or_both() {
    let with_links = |recording: &Recording, links| {
        let mut model = model();
        model.between_nodes.links = links;
        ends(recording, model)
    };
    let full = |input, output| Links::FullDuplex {
        input: count(input),
        output: count(output),
    };
    // The second send is ready at 200, and the output link is free at 1100.
    let fan_out = transfers(3, &[(0, 0, 1), (0, 0, 2)]);
    assert_eq!(with_links(&fan_out, full(2, 1)), [200, 1100, 2100]);
    assert_eq!(with_links(&fan_out, full(1, 2)), [200, 1100, 1200]);
    let fan_in = transfers(3, &[(0, 1, 0), (10, 2, 0)]);
    assert_eq!(with_links(&fan_in, full(1, 2))[0], 2100);
    let exchange = transfers(2, &[(0, 0, 1), (0, 1, 0)]);
    assert_eq!(with_links(&exchange, full(1, 1)), [1100, 1100]);
    let half = Links::HalfDuplex(count(1));
    assert_eq!(with_links(&exchange, half), [2100, 1100]);
}

#[test]
fn a_transfer_that_waits_for_a_link_leaves_the_bus_to_others() {
    let recording = transfers(5, &[(0, 0, 1), (0, 0, 2), (500, 3, 4)]);
    let mut model = model();
    model.between_nodes.buses = Some(count(2));
    model.between_nodes.links = Links::HalfDuplex(count(1));
    assert_eq!(ends(&recording, model), [200, 1100, 2100, 600, 1600]);
}

#[test]
fn ranks_of_one_node_use_its_own_parameters() {
    let recording = transfers(4, &[(0, 0, 1), (0, 2, 3)]);
    let placed = |placement| {
        let mut model = model();
        model.within_node = Level::new(10e-9, 10e9);
        model.within_node.buses = Some(count(1));
        model.placement = placement;
        ends(&recording, model)
    };
    // Within a node: 10 + 1000 / 10, on that node's one bus.
    assert_eq!(placed(Placement::PerNode(count(2))), [10, 110, 10, 110]);
    assert_eq!(placed(Placement::PerNode(count(4))), [10, 110, 10, 210]);
    let apart = [100, 1100, 100, 1100];
    assert_eq!(placed(Placement::Interleaved(count(2))), apart);
    let list = Placement::List(vec![7, 7, 1, 2]);
    assert_eq!(placed(list), [10, 110, 100, 1100]);
}

#[test]
fn a_replay_that_cannot_advance_names_ranks_and_calls() {
    // Both send 1 MB first, which the real MPI buffered.
    let mut t = TraceBuilder::new(2);
    for (rank, peer) in [(0, 1), (1, 0)] {
        t.rank(rank).send(0, 10, peer, 0, 1 << 20);
        t.rank(rank).recv(10, 20, peer, 0, 1 << 20);
    }
    let recording = record(t);
    let error = recording.predict(&Scenario::on(Network::Model(model())));
    let message = error.unwrap_err().to_string();
    for part in ["cannot advance", "rank 0 in MPI_Send", "rank 1 in MPI_Send"] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(runtime(&recording, &Scenario::default()), 20);
}

#[test]
fn workers_may_communicate() {
    let mut t = TraceBuilder::with_threads(&[2, 2]);
    for rank in 0..2 {
        t.parallel(rank, 2, 0, 60, |timeline, thread| {
            let done = match (thread, rank) {
                (0, _) => (timeline.visit(0, 30, "work"), 30).1,
                (_, 0) => (timeline.send(0, 10, 1, 0, 1000), 10).1,
                _ => (timeline.recv(0, 60, 0, 0, 1000), 60).1,
            };
            timeline.visit(done, 60, "!$omp implicit barrier");
        });
    }
    // Rank 0's barrier took 30 after the last came. Rank 1's master waits for its worker's message.
    assert_eq!(ends(&record(t), model()), [100 + 30, 1100]);
}

#[test]
fn only_messages_in_the_window_cost_time() {
    let mut t = TraceBuilder::new(2);
    for at in [0, 1000, 2000] {
        t.rank(0).visit(at, at + 500, "work");
        t.rank(0).send(at + 500, at + 1000, 1, 0, 1000);
        t.rank(1).recv(at, at + 1000, 0, 0, 1000);
    }
    let mut options = Options::default();
    options.window = Some(1e-6..2e-6);
    let recording = Recording::new(&trace(t), &options).unwrap();
    assert_eq!(ends(&recording, model()), [500 + 100, 500 + 1100]);
}

#[test]
fn a_second_wait_for_sends_lacks_no_record_in_either_format() {
    let mut t = TraceBuilder::new(2);
    for request in 0..4 {
        let at = 10 * request;
        t.rank(0).isend(at, at + 5, 1, 0, 8, request);
        t.rank(1).recv(at, at + 8, 0, 0, 8);
    }
    t.rank(0).wait(100, 50_000, &[0, 1]);
    t.rank(0).wait(50_100, 100_000, &[2, 3]);
    for trace in in_both_formats(t) {
        let analysis = pop_trace::analyze(&trace, &Options::default()).unwrap();
        assert_eq!(analysis.diagnostics, []);
    }
}
