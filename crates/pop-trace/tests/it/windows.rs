//! A window counts the part of each duration and wait that lies inside it.

use otf2_lite::{Event, MeasurementMode, TraceBuilder};

use crate::cells::Found;

#[test]
fn a_window_cuts_times_and_waits_and_counts_what_begins_inside() {
    let mut trace = TraceBuilder::new(2);
    trace
        .rank(0)
        .visit(100, 140, "work")
        .send(140, 141, 1, 0, 8)
        .visit(141, 200, "work");
    trace
        .rank(1)
        .recv(110, 142, 0, 0, 8)
        .visit(142, 200, "work");
    let found = Found::with(trace, |options| options.window = Some(25.0..50.0));
    assert_eq!(found.by_rank("time", ""), [25.0; 2]);
    assert_eq!(found.by_rank("mpi_latesender", ""), [0.0, 140.0 - 125.0]);
    assert_eq!(found.by_rank("visits", "work"), [1.0; 2]);
    assert_eq!(found.by_rank("bytes_sent", ""), [8.0, 0.0]);
    assert_eq!(found.by_rank("bytes_rcvd", ""), [0.0, 8.0]);
}

#[test]
fn markers_leave_out_all_time_with_the_measurement_off() {
    let mut trace = TraceBuilder::new(1);
    trace.rank(0).enter(0, "main");
    for (time, on) in [(5, false), (20, true), (30, false), (40, true), (70, false)] {
        let measurement_mode = if on {
            MeasurementMode::ON
        } else {
            MeasurementMode::OFF
        };
        trace
            .rank(0)
            .event(time, Event::MeasurementOnOff { measurement_mode });
    }
    let found = Found::with(trace, |options| options.measurement_on_only = true);
    assert_eq!(found.by_rank("time", ""), [(30.0 - 20.0) + (70.0 - 40.0)]);
}

#[test]
fn a_window_has_its_share_of_the_counts_of_the_intervals_that_it_cuts() {
    let mut trace = TraceBuilder::new(1);
    trace.rank(0).enter(0, "work");
    for (time, cycles) in [(0, 0), (10, 100), (20, 400), (30, 1400), (40, 9000)] {
        trace.rank(0).counters(time, &[("PAPI_TOT_CYC", cycles)]);
    }
    trace.rank(0).leave(40);
    let found = Found::with(trace, |options| options.window = Some(8.0..23.0));
    let expected = 100.0 * 0.2 + 300.0 + 1000.0 * 0.3;
    assert_eq!(found.by_rank("PAPI_TOT_CYC", ""), [expected]);
}
