//! Energy and mean power.

use cube_io::DataType::Uint64;
use otf2_lite::{Event, MetricMode, Value};
use serde_json::json;
use test_support::corpus;

use super::{assert_holds, profile, saved_alike, trace};
use crate::common::{assert_metrics, runs, written};

#[test]
fn a_counter_that_every_rank_reads_counts_once_and_its_parts_do_not() {
    let folder = tempfile::tempdir().unwrap();
    // PAPI gives nanojoules.
    let metrics = [
        (
            "rapl:::PACKAGE_ENERGY:PACKAGE0",
            Uint64,
            [&[1e11; 2][..], &[9e11; 2]],
        ),
        (
            "rapl:::PACKAGE_ENERGY:PACKAGE1",
            Uint64,
            [&[1e11; 2][..], &[4e11; 2]],
        ),
        (
            "rapl:::PP0_ENERGY:PACKAGE0",
            Uint64,
            [&[5e10; 2][..], &[5e11; 2]],
        ),
        (
            "rapl:::DRAM_ENERGY:PACKAGE0",
            Uint64,
            [&[1e10; 2][..], &[9e10; 2]],
        ),
    ];
    let path = profile(folder.path(), 2, &metrics);
    assert_metrics(
        &runs!(path)[0],
        &json!({"energy": 1600, "mean_power": 160}),
        1e-9,
    );
    let solve = runs!(path, "--region", "solve")[0].take();
    assert_metrics(
        &solve,
        &json!({"energy": 1390, "mean_power": 1390.0 / 9.0}),
        1e-9,
    );
}

#[test]
fn a_counter_of_unknown_unit_gives_no_energy() {
    let folder = tempfile::tempdir().unwrap();
    let raw = [(
        "rapl:::PACKAGE_ENERGY_CNT:PACKAGE0",
        Uint64,
        [&[1e6][..]; 2],
    )];
    assert_metrics(
        &runs!(profile(folder.path(), 1, &raw))[0],
        &json!({"energy": null}),
        0.0,
    );
}

#[test]
fn power_is_integrated_as_its_mode_says() {
    // 100 W at 0 s, 300 W at 4 s and 200 W at 10 s, on each of two nodes.
    for (mode, whole, window) in [
        (MetricMode::ABSOLUTE_NEXT, 400.0 + 1800.0, 200.0 + 900.0),
        (MetricMode::ABSOLUTE_LAST, 1200.0 + 1200.0, 600.0 + 600.0),
        (MetricMode::ABSOLUTE_POINT, 800.0 + 1500.0, 500.0 + 825.0),
    ] {
        let mut trace = trace(&[1; 3]);
        let metric = trace.metric_class(&["nvml:::A100:device_0:power"], mode);
        trace.place(2, "other");
        for rank in 0..3 {
            let thread = &mut trace.rank(rank);
            thread.enter(0, "main");
            for (time, watts) in [(0, 100), (4, 300), (10, 200)] {
                thread.event(
                    time,
                    Event::Metric {
                        metric,
                        values: &[Value::U64(1000 * watts)],
                    },
                );
            }
            thread.leave(10);
        }
        let folder = tempfile::tempdir().unwrap();
        let path = written(trace, folder.path());
        let expected = json!({"energy": 2.0 * whole, "mean_power": 2.0 * whole / 10.0});
        assert_metrics(&saved_alike(&path), &expected, 1e-9);
        let part = runs!(path, "--window", "2..7", "--ranks", "1")[0].take();
        assert_metrics(&part, &json!({"energy": window}), 1e-9);
        assert_metrics(
            &runs!(path, "--region", "main")[0],
            &json!({"energy": null}),
            0.0,
        );
    }
}

#[test]
fn counters_on_only_some_nodes_give_no_total() {
    let mut trace = trace(&[1; 2]);
    trace.place(1, "other").rank(1).visit(0, 10, "main");
    let joules = |value| [("coretemp:::craypm:energy", value)];
    trace
        .rank(0)
        .counters(0, &joules(70))
        .enter(0, "main")
        .counters(10, &joules(570))
        .leave(10);
    let folder = tempfile::tempdir().unwrap();
    let path = written(trace, folder.path());
    assert_metrics(&runs!(path)[0], &json!({"energy": null}), 0.0);
    assert_metrics(
        &runs!(path, "--ranks", "0")[0],
        &json!({"energy": 500}),
        1e-9,
    );
}

#[test]
#[ignore = "needs the corpus"]
fn three_sensors_of_each_device_count_once() {
    // Each `energy_count`'s last reading less its first, in microjoules. The integrals of the two
    // power sensors of each device agree with it to 3 %.
    let joules = [2_237.380_365, 1_874.190_017, 904.416_717, 881.594_227];
    let (energy, runtime) = (
        joules.iter().sum::<f64>(),
        26_664_065_725.0 / 3_699_958_577.0,
    );
    let run = saved_alike(&corpus("public/mi300-hip/traces.otf2"));
    assert_metrics(
        &run,
        &json!({"energy": energy, "mean_power": energy / runtime}),
        1e-9,
    );
    let counters = joules.map(|joules| json!({"measures": "device", "energy": joules}));
    assert_holds(&run["energy_counters"], &json!(counters), "counters");
}
