//! High-water marks and leaks.

use cube_io::DataType::{MaxDouble, Uint64};
use end_to_end::pop_cli;
use otf2_lite::{Event, MetricMode, Value};
use serde_json::json;
use test_support::corpus;

use super::{assert_holds, kinds, profile, saved_alike, trace};
use crate::common::{assert_metrics, runs, written};

const PEAK: &str = "maximum_heap_memory_allocated";

#[test]
fn a_peak_is_the_largest_level_and_leaks_add_up() {
    let folder = tempfile::tempdir().unwrap();
    let metrics = [
        (PEAK, MaxDouble, [&[9e8, 1e8, 1e8][..], &[3e8, 2e8, 2e8]]),
        (
            "bytes_leaked",
            Uint64,
            [&[10.0, 0.0, 0.0][..], &[1e8, 1.5e8, 0.0]],
        ),
    ];
    let path = profile(folder.path(), 3, &metrics);
    let run = runs!(path)[0].take();
    assert_metrics(
        &run,
        &json!({"heap_peak": 9e8, "leaked_bytes": 2.5e8 + 10.0}),
        0.0,
    );
    let heaps = json!([
        {"rank": 0, "heap_peak": 9e8, "leaked_bytes": 1e8 + 10.0},
        {"rank": 1, "heap_peak": 2e8, "leaked_bytes": 1.5e8},
        {"rank": 2, "heap_peak": 2e8, "leaked_bytes": 0},
    ]);
    assert_holds(&run["heaps"], &heaps, "heaps");
    assert_eq!(kinds(&run), ["memory_leak", "uneven_heaps"]);
    let text = pop_cli!("findings", path).succeeds().stdout;
    assert!(
        text.contains("rank 1 leaks 143.1 MiB") && text.contains("allocated in `solve`"),
        "{text}"
    );
    let part = runs!(path, "--region", "solve", "--ranks", "0,2")[0].take();
    assert_metrics(&part, &json!({"heap_peak": 3e8, "leaked_bytes": 1e8}), 0.0);
}

#[test]
fn what_a_trace_ends_with_has_leaked() {
    let mut trace = trace(&[1]);
    let metric = trace.metric_class(&["Host Memory"], MetricMode::ABSOLUTE_NEXT);
    let thread = &mut trace.rank(0);
    thread.enter(0, "main");
    for (time, level) in [(1, 500), (2, 900), (4, 300), (8, 40)] {
        thread.event(
            time,
            Event::Metric {
                metric,
                values: &[Value::U64(level)],
            },
        );
    }
    thread.leave(10);
    let folder = tempfile::tempdir().unwrap();
    let path = written(trace, folder.path());
    assert_metrics(
        &saved_alike(&path),
        &json!({"heap_peak": 900, "leaked_bytes": 40}),
        0.0,
    );
    let window = runs!(path, "--window", "5..9")[0].take();
    assert_metrics(
        &window,
        &json!({"heap_peak": 300, "leaked_bytes": null}),
        0.0,
    );
}

#[test]
#[ignore = "needs the corpus"]
fn metrics_without_values_are_unknown_and_not_zero() {
    let run = runs!(corpus("public/lulesh-scaling/lulesh.p27.size30.r1"))[0].take();
    assert_metrics(&run, &json!({"heap_peak": null, "leaked_bytes": null}), 0.0);
}
