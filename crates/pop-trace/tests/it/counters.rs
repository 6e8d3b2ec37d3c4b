//! Counters that are read at odd times or in odd modes.

use otf2_lite::{Event, MetricMode, TraceBuilder, Value};

use crate::cells::Found;

#[test]
fn totals_that_are_read_at_different_times_still_cover_the_whole_run() {
    let mut trace = TraceBuilder::new(1);
    trace.rank(0).enter(0, "f");
    for step in 0..3 {
        let mut thread = trace.rank(0);
        thread.counters(10 * step, &[("PAPI_TOT_INS", 30 * step)]);
        thread.counters(10 * step + 1, &[("PAPI_TOT_CYC", 20 * step)]);
    }
    trace.rank(0).leave(21);
    let found = Found::new(trace);
    assert_eq!(found.by_rank("PAPI_TOT_CYC", "f"), [40.0]);
    let mut metrics = found.0.profile.definitions().metrics.iter();
    assert!(metrics.all(|it| cube_io::CounterSetPart::parse(&it.name).is_none()));
}

#[test]
fn a_count_until_the_next_reading_goes_to_the_region_that_follows() {
    let mut trace = TraceBuilder::new(1);
    let metric = trace.metric_class(&["ahead"], MetricMode::ACCUMULATED_NEXT);
    for (time, count, name) in [(0, 5, "f"), (1, 70, "g"), (2, 900, "h")] {
        let (mut thread, values) = (trace.rank(0), &[Value::U64(count)]);
        thread.event(time, Event::Metric { metric, values });
        if time > 0 {
            thread.leave(time);
        }
        thread.enter(time, name);
    }
    trace.rank(0).leave(2);
    let found = Found::new(trace);
    let counts = ["f", "g"].map(|name| found.by_rank("ahead", name)[0]);
    assert_eq!(counts, [5.0, 70.0]);
}

#[test]
fn zeros_of_a_counter_that_is_impossible_on_another_thread_are_no_counts() {
    let mut trace = TraceBuilder::new(2);
    for (rank, garbage) in [(0, 1 << 62), (1, 0)] {
        let mut thread = trace.rank(rank);
        thread.counters(0, &[("PAPI_BR_INS", 0)]).enter(0, "f");
        thread.counters(1, &[("PAPI_BR_INS", garbage)]).leave(1);
    }
    assert!(Found::new(trace).0.profile.metric("PAPI_BR_INS").is_err());
}
