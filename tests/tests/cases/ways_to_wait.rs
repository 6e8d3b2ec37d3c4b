//! One program gives the same efficiencies and the same cause, however it waits and is traced.

use std::path::Path;

use end_to_end::pop_cli;
use otf2_lite::definition::RmaWin;
use otf2_lite::{CollectiveOp, Event, Timeline, TraceBuilder};

const STEPS: u64 = 4;
/// Nanoseconds: each rank's work in a step, what a message takes, and so the length of a step.
const WORK: [u64; 2] = [1_000_000, 400_000];
const LATENCY: u64 = 2000;
const STEP: u64 = WORK[0] + 2 * LATENCY;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Recv,
    Wait,
    Probe,
    Tests,
    Fence,
}

fn receive(rank: &mut Timeline, way: Way, (from, to): (u64, u64), peer: u32) {
    match way {
        Way::Recv => rank.recv(from, to, peer, 0, 8),
        Way::Wait => rank
            .irecv(from, from + 10, peer, 0, 8, 1)
            .wait(from + 20, to, &[1]),
        Way::Probe => rank
            .visit(from, to - 20, "MPI_Probe")
            .recv(to - 10, to, peer, 0, 8),
        Way::Tests => {
            rank.irecv(from, from + 10, peer, 0, 8, 1);
            for time in (from + 20..to - 1500).step_by(2000) {
                rank.enter(time, "MPI_Test")
                    .event(time + 1000, Event::MpiRequestTest { request_id: 1 })
                    .leave(time + 1000);
            }
            let complete = Event::MpiIrecv {
                sender: peer,
                communicator: TraceBuilder::WORLD,
                msg_tag: 0,
                msg_length: 8,
                request_id: 1,
            };
            rank.enter(to - 400, "MPI_Test")
                .event(to, complete)
                .leave(to)
        }
        Way::Fence => {
            let end = Event::RmaCollectiveEnd {
                collective_op: CollectiveOp::BARRIER,
                sync_level: 3,
                win: otf2_lite::RmaWinRef(0),
                root: u32::MAX,
                bytes_sent: 0,
                bytes_received: 0,
            };
            rank.enter(from, "MPI_Win_fence")
                .event(from, Event::RmaCollectiveBegin)
                .event(to, end)
                .leave(to)
        }
    };
}

/// In each step rank 1 waits for rank 0, and then the two tell each other that they are done.
fn write(way: Way, offset: i64, anchor: &Path) {
    let mut trace = TraceBuilder::new(2);
    let mut window = RmaWin::default();
    (window.id, window.comm, window.name) = (
        otf2_lite::RmaWinRef(0),
        TraceBuilder::WORLD,
        trace.string("window"),
    );
    trace.define(window);
    for (number, peer) in [(0, 1), (1, 0)] {
        let start = 1_000_000_000_u64.saturating_add_signed(offset * i64::from(number));
        let mut rank = trace.rank(number);
        rank.enter(start, "main");
        for begin in (0..STEPS).map(|step| start + step * STEP) {
            let (done, met) = (begin + WORK[number as usize], begin + WORK[0] + LATENCY);
            rank.visit(begin, done, "prepare");
            match (number, way) {
                (1, _) | (_, Way::Fence) => receive(&mut rank, way, (done, met), peer),
                _ => _ = rank.send(done, met, peer, 0, 8),
            }
            rank.send(met, met + 10, peer, 1, 8)
                .recv(met + 20, begin + STEP, peer, 1, 8);
        }
        rank.leave(start + STEPS * STEP);
    }
    trace.write(anchor).unwrap();
}

fn assert_as_planted(trace: &Path, name: &str) {
    let metrics = pop_cli!("metrics", trace, "--format", "json").json();
    let balance = (WORK[0] + WORK[1]) as f64 / 2.0 / WORK[0] as f64;
    let transfer = WORK[0] as f64 / STEP as f64;
    for (key, expected) in [
        ("load_balance", balance),
        ("serialisation_efficiency", 1.0),
        ("transfer_efficiency", transfer),
    ] {
        let found = &metrics["runs"][0]["metrics"][key];
        assert!(
            found
                .as_f64()
                .is_some_and(|it| (it - expected).abs() < 0.01),
            "{name}: {key} is {found}"
        );
    }
    let findings = pop_cli!("findings", trace, "--format", "json").json();
    let first = &findings["runs"][0]["findings"][0];
    assert_eq!(
        [&first["kind"], &first["places"][0]["name"]],
        ["load_imbalance", "prepare"],
        "{name}"
    );
}

#[test]
fn every_way_to_wait_gives_the_same_efficiencies_and_cause() {
    for way in [Way::Recv, Way::Wait, Way::Probe, Way::Tests, Way::Fence] {
        for offset in [0, 300_000, -300_000] {
            let folder = tempfile::tempdir().unwrap();
            let [otf2, paraver] = ["traces.otf2", "run.prv"].map(|name| folder.path().join(name));
            write(way, offset, &otf2);
            assert_as_planted(&otf2, &format!("{way:?}, {offset} ns, OTF2"));
            pop_cli!("convert", otf2, paraver).succeeds();
            assert_as_planted(&paraver, &format!("{way:?}, {offset} ns, Paraver"));
        }
    }
}
