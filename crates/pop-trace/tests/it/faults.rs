//! Odd and faulty traces: none hangs, and none gives a negative wait or an unflagged number.

use otf2_lite::definition::{ClockProperties, Location, MetricClass, MetricMember};
use otf2_lite::{
    Anchor, ArchiveWriter, Definition, Event, LocationRef, MetricMemberRef, MetricMode, MetricRef,
    TraceBuilder, Value, ValueType,
};
use pop_trace::DiagnosticKind::*;
use pop_trace::{Trace, analyze};

use crate::cells::{Found, by_rank, cells, everything};

#[test]
fn location_ids_need_not_be_ranks() {
    let ids = [0, 128, 1 << 32];
    let mut trace = TraceBuilder::new(3);
    for rank in 0..3 {
        trace.rank(rank).barrier(10 * u64::from(rank), 30);
    }
    trace.ticks_per_second(1);
    let archive = trace.build().unwrap();
    let writer = ArchiveWriter::in_memory(Anchor::default()).unwrap();
    for (rank, id) in (0..).zip(ids) {
        let mut events = writer.events(LocationRef(id)).unwrap();
        let mut reader = archive.events(TraceBuilder::location(rank, 0)).unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            events.write(record.time, record.event).unwrap();
        }
        events.finish().unwrap();
    }
    let mut definitions = archive.definitions().records().to_vec();
    for definition in &mut definitions {
        match definition {
            Definition::Location(Location { id, .. }) => *id = LocationRef(ids[id.0 as usize]),
            Definition::Group(group)
                if group.group_type == otf2_lite::GroupType::COMM_LOCATIONS =>
            {
                group.members = ids.to_vec();
            }
            _ => {}
        }
    }
    let trace = Trace::from_otf2(writer.finish(&definitions).unwrap()).unwrap();
    let profile = analyze(&trace, &everything()).unwrap().profile;
    assert_eq!(by_rank(&profile, "mpi_barrier_wait", ""), [20.0, 10.0, 0.0]);
}

#[test]
fn each_metric_class_has_its_own_members_and_a_level_is_not_summed() {
    let mut trace = TraceBuilder::new(1);
    let (total, level) = (MetricMode::ACCUMULATED_START, MetricMode::ABSOLUTE_POINT);
    for (id, name, mode) in [
        (0, "a", total),
        (1, "b", total),
        (8, "c", level),
        (9, "d", level),
    ] {
        let mut member = MetricMember::default();
        (member.id, member.name) = (MetricMemberRef(id), trace.string(name));
        (member.metric_mode, member.value_type) = (mode, ValueType::UINT64);
        trace.define(member);
    }
    for (id, members) in [(0, [0, 1]), (1, [9, 8])] {
        let mut class = MetricClass::default();
        (class.id, class.metric_members) = (MetricRef(id), members.map(MetricMemberRef).to_vec());
        trace.define(class);
    }
    trace.rank(0).enter(0, "f");
    let readings = [
        (0, [100, 1000]),
        (1, [7, 50]),
        (1, [9, 40]),
        (0, [130, 1400]),
    ];
    for (time, (class, values)) in (0..).zip(readings) {
        let (metric, values) = (MetricRef(class), &values.map(Value::U64));
        trace.rank(0).event(time, Event::Metric { metric, values });
    }
    trace.rank(0).leave(5);
    let found = Found::new(trace);
    let values = ["a", "b", "c", "d"].map(|name| found.by_rank(name, "f")[0]);
    assert_eq!(values, [130.0 - 100.0, 1400.0 - 1000.0, 50.0, 9.0]);
}

#[test]
fn a_counter_that_wraps_loses_that_interval_and_is_flagged() {
    let mut trace = TraceBuilder::new(1);
    trace
        .rank(0)
        .counters(0, &[("INS", 4_000_000_000)])
        .enter(0, "f");
    trace
        .rank(0)
        .counters(1, &[("INS", 5)])
        .counters(2, &[("INS", 25)])
        .leave(2);
    let found = Found::new(trace);
    assert_eq!(
        (found.by_rank("INS", ""), found.faults()),
        (vec![20.0], vec![(CounterWrapped, 1)])
    );
}

#[test]
fn the_runtime_comes_from_the_events_and_not_from_the_header() {
    let start = 300_000_000_000_000;
    let mut clock = ClockProperties::default();
    (
        clock.timer_resolution,
        clock.global_offset,
        clock.trace_length,
    ) = (1, 0, start + 999);
    let mut trace = TraceBuilder::new(1);
    trace.define(clock).rank(0).visit(start, start + 7, "main");
    let found = Found::with(trace, |options| options.window = Some(2.0..f64::INFINITY));
    assert_eq!(found.by_rank("time", ""), [7.0 - 2.0]);
    assert_eq!(
        found
            .0
            .profile
            .definitions()
            .attribute("pop::whole_runtime"),
        Some("7")
    );
}

#[test]
fn a_shifted_clock_is_flagged_and_its_waits_stay_within_their_calls() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(5010, 5011, 1, 0, 8).barrier(5020, 5030);
    trace.rank(1).recv(8, 12, 0, 0, 8).barrier(25, 30);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0, 12.0 - 8.0]);
    assert_eq!(found.by_rank("mpi_barrier_wait", ""), [0.0, 30.0 - 25.0]);
    assert_eq!(found.faults(), [(ClockViolations, 2)]);
}

#[test]
fn leaving_an_outer_region_closes_the_inner_one() {
    let mut trace = TraceBuilder::new(1);
    let region = trace.region("A");
    trace
        .rank(0)
        .enter(0, "A")
        .enter(3, "B")
        .event(10, Event::Leave { region });
    let found = Found::new(trace);
    assert_eq!(
        ["A", "A/B"].map(|path| found.by_rank("time", path)[0]),
        [3.0, 7.0]
    );
    assert_eq!(found.faults(), [(BadNesting, 1)]);
}

#[test]
fn calls_without_a_partner_are_flagged_and_wait_for_nobody() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(0, 10, 1, 1, 8).barrier(10, 20);
    trace.rank(1).recv(0, 10, 0, 2, 8).enter(10, "open");
    let found = Found::new(trace);
    let faults = [
        (UnclosedRegions, 1),
        (UnmatchedSends, 1),
        (UnmatchedReceives, 1),
        (UnmatchedCollectives, 1),
        (UnrecordedCalls, 2),
    ];
    assert_eq!(found.faults(), faults);
    for metric in [
        "mpi_latesender",
        "mpi_latereceiver",
        "mpi_barrier_wait",
        "ideal_wait_replay",
    ] {
        assert_eq!(found.by_rank(metric, ""), [0.0; 2]);
    }
}

#[test]
fn a_timestamp_that_wraps_holds_the_clock() {
    for times in [[u64::MAX - 9, u64::MAX - 2, 5], [100, 107, u64::MAX - 2]] {
        let mut trace = TraceBuilder::new(2);
        trace
            .rank(0)
            .enter(times[0], "main")
            .send(times[1], times[1], 1, 0, 8)
            .leave(times[2]);
        trace.rank(1).recv(100, 110, 0, 0, 8);
        let found = Found::new(trace);
        assert_eq!(found.by_rank("time", ""), [7.0, 10.0]);
        assert!(found.faults().contains(&(TimeBackwards, 1)));
        assert!(
            cells(&found.0.profile, "mpi_latesender")
                .values()
                .all(|wait| (0.0..=10.0).contains(wait))
        );
    }
}

#[test]
fn ranks_that_wait_for_each_other_are_named() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).recv(0, 10, 1, 0, 8).send(10, 11, 1, 0, 8);
    trace.rank(1).recv(0, 10, 0, 0, 8).send(10, 11, 0, 0, 8);
    let found = Found::new(trace);
    assert_eq!(
        found.faults(),
        [(ReplayUnavailable, 1), (RootCausesIncomplete, 1)]
    );
    assert!(
        found.0.diagnostics[0]
            .message
            .fact
            .ends_with("rank 0 in MPI_Recv, rank 1 in MPI_Recv")
    );
}

#[test]
fn a_call_tree_may_be_very_deep() {
    let mut trace = TraceBuilder::new(1);
    for time in 0..100_000 {
        trace.rank(0).enter(time, "f");
    }
    for time in 100_000..200_000 {
        trace.rank(0).leave(time);
    }
    let profile = Found::new(trace).0.profile;
    let mut total = 0.0;
    let path = profile.metric("critical_path").unwrap();
    profile
        .for_each_exclusive_f64(path, |_, row| total += row[0])
        .unwrap();
    assert_eq!(
        (profile.definitions().cnodes.len(), total),
        (100_000, 199_999.0)
    );
}

#[test]
fn a_fault_is_named_with_its_time_and_regions() {
    let message = |build: fn(&mut TraceBuilder)| {
        let mut trace = TraceBuilder::new(2);
        trace.rank(0).visit(100, 101, "first");
        build(&mut trace);
        Found::new(trace).0.diagnostics.remove(0).message.fact
    };
    let found = [
        message(|trace| {
            let region = trace.region("A");
            let mut thread = trace.rank(1);
            thread.enter(100, "A").enter(103, "B");
            thread.event(110, Event::Leave { region });
        }),
        message(|trace| _ = trace.rank(1).enter(100, "A").enter(103, "B")),
        message(|trace| _ = trace.rank(1).enter(105, "A").leave(u64::MAX - 2)),
        message(|trace| _ = trace.rank(1).send(107, 107, 0, 0, 8)),
        message(|trace| _ = trace.rank(1).recv(108, 108, 0, 0, 8)),
        message(|trace| _ = trace.rank(1).barrier(109, 109)),
    ];
    let expected = [
        "at 10.000000 s in `A/B`, where `A` is left",
        "at 3.000000 s in `A/B`",
        "at 5.000000 s in `A`, where the timestamp 18446744073709551613 follows 105",
        "at 7.000000 s in `MPI_Send`",
        "at 8.000000 s in `MPI_Recv`",
        "at 9.000000 s in `MPI_Barrier`",
    ];
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            found.contains(&format!("rank 1, thread 0 {expected}")),
            "{found}"
        );
    }
}

/// Instructions and cycles as running totals, read each second.
fn counted(readings: &[[u64; 2]]) -> Found {
    let mut trace = TraceBuilder::new(1);
    trace.rank(0).enter(0, "f");
    for (time, &[instructions, cycles]) in (0..).zip(readings) {
        let readings = [("PAPI_TOT_INS", instructions), ("PAPI_TOT_CYC", cycles)];
        trace.rank(0).counters(time, &readings);
    }
    trace.rank(0).leave(readings.len() as u64 - 1);
    Found::new(trace)
}

#[test]
fn impossible_counts_are_left_out() {
    const G: u64 = 1_000_000_000;
    let counts =
        |found: &Found| ["PAPI_TOT_INS", "PAPI_TOT_CYC"].map(|it| found.by_rank(it, "")[0]);
    // 11 GHz, and then an IPC of 17, which spoils both counts.
    let found = counted(&[[0, 0], [G, 11 * G], [18 * G, 12 * G], [20 * G, 13 * G]]);
    assert_eq!(counts(&found), [3e9, 1e9]);
    assert_eq!(found.faults(), [(CounterWrapped, 3)]);
    // One reading is too low, so the intervals on both its sides are wrong.
    let found = counted(&[[4 * G, 0], [5 * G, G], [0, 2 * G], [7 * G, 3 * G]]);
    assert_eq!(counts(&found), [1e9, 3e9]);
    let message = &found.0.diagnostics[0].message.fact;
    assert!(
        message.contains("2 of PAPI_TOT_INS (first on rank 0, thread 0 at 2.0"),
        "{message}"
    );
}
