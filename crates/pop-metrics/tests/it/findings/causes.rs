//! The causes that findings name, most on other people's runs and checked against their data.

use std::path::Path;

use otf2_lite::TraceBuilder;
use pop_metrics::{Key, Loader, Measurement, Query};
use serde_json::Value;
use test_support::corpus;

fn search(path: &Path, root_causes: bool) -> pop_metrics::RunFindings {
    let mut loader = Loader::default();
    loader.root_causes = root_causes;
    super::largest(&[loader.open(path).unwrap()], &Query::default())
}

fn findings(path: &Path, root_causes: bool) -> Vec<Value> {
    let found = search(path, root_causes).findings.into_iter();
    found.map(|it| serde_json::to_value(it).unwrap()).collect()
}

fn of(input: &str) -> Vec<Value> {
    findings(&corpus(input), true)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn kinds(found: &[Value]) -> Vec<&str> {
    found
        .iter()
        .map(|it| it["kind"].as_str().unwrap())
        .collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(
        (number(value) / expected - 1.0).abs() < 0.02,
        "{value} for {expected}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn one_slow_rank_is_no_serialisation() {
    let input = "public/late-sender-barrier/traces.otf2";
    let found = of(input);
    assert_eq!(kinds(&found), ["load_imbalance"]);
    // Rank 0 computes for 19.95 s, and the mean rank for 7.09 s.
    assert_near(&found[0]["time_at_stake"], 12.86);
}

#[test]
#[ignore = "needs the corpus"]
fn nested_teams_have_no_more_at_stake_than_they_lose() {
    let run = Measurement::open(corpus("public/ompt-nested")).unwrap();
    let table = run.assess(&Query::default()).unwrap().metrics;
    let lost = 1.0 - table.get(Key::ParallelEfficiency).unwrap();
    let shares: f64 = of("public/ompt-nested")
        .iter()
        .map(|it| number(&it["share"]))
        .sum();
    assert!(
        (0.9 * lost..=lost + 1e-9).contains(&shares),
        "{shares} of {lost}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn loops_with_too_few_iterations_get_no_schedule_and_no_partitioner() {
    for file in ["profile", "profile_remapped", "trace"] {
        let found = of(&format!("public/btmz-cube3/{file}.cube"));
        assert_eq!(kinds(&found), ["thread_imbalance"]);
        let advice = found[0]["remedies"].to_string();
        assert!(
            advice.contains("too few iterations for 9 threads"),
            "{advice}"
        );
        assert!(
            !advice.contains("schedule") && !advice.contains("nowait"),
            "{advice}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_barrier_loses_the_mean_of_its_threads_waits() {
    let run = Measurement::open(corpus("public/btmz-cube3/trace.cube")).unwrap();
    let ranked = serde_json::to_value(run.regions(&Query::default(), 0.01).unwrap()).unwrap();
    let mut regions = ranked["regions"].as_array().unwrap().iter();
    let barrier = regions.find(|it| it["name"] == "!$omp implicit barrier @y_solve.f:406");
    // A third of the threads wait 1.33 s, and the others 0.04 s.
    assert_near(&barrier.unwrap()["time_lost"], 0.47);
}

#[test]
#[ignore = "needs the corpus"]
fn slow_forks_in_a_profile_are_no_serial_section() {
    // The trace of the same job shows that the functions' own time is forking and joining.
    let experiment = corpus("measured/jacobi-2x2/scorep_jacobi_2x2_preset_pop_c2");
    let mut profiles = test_support::files_ending(&experiment, "profile.cubex");
    profiles.push(corpus(
        "public/btmz-checksum-bug/cube4.8_with_checksum_bug.cubex",
    ));
    assert_eq!(profiles.len(), 2);
    for profile in profiles {
        let found = findings(&profile, false);
        let kinds = kinds(&found);
        assert!(
            kinds.contains(&"openmp_overhead") && !kinds.contains(&"serial_section"),
            "{kinds:?}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn device_losses_go_to_the_calls_that_cause_them() {
    let found = of("public/mi300-hip");
    assert_eq!(kinds(&found), ["idle_devices", "other_runtime"]);
    // The kernel of 1.63 s runs after that of 4.74 s, on another device.
    assert_near(&found[0]["time_at_stake"], 1.63);
    let calls = &found[1]["places"];
    assert_eq!(calls[0]["name"], "hipMemset");
    assert_near(&calls[0]["time_at_stake"], 0.706);
    assert_eq!(calls[1]["name"], "hipMalloc");
    assert_near(&calls[1]["time_at_stake"], 0.112);
    let losses = search(&corpus("public/mi300-hip"), false).losses.unwrap();
    assert_near(&losses.busy_devices.into(), 4.74);
}

#[test]
#[ignore = "needs the corpus"]
fn a_copy_that_waits_for_a_kernel_is_no_loss() {
    // `cuMemcpyDtoHAsync_v2` takes 372 ms, and the kernel before it 370 ms.
    let found = Value::from(of("public/cloverleaf-openacc")).to_string();
    assert!(!found.contains("cuMemcpyDtoHAsync"), "{found}");
}

#[test]
#[ignore = "needs the corpus"]
fn posix_threads_get_no_openmp_advice() {
    let found = Value::from(of("measured/pthreads-1x4/run")).to_string();
    let words = ["OpenMP", "OMP_", "schedule", "nowait", "`reduction`"];
    assert!(
        found.contains("Evidence") && !words.iter().any(|it| found.contains(it)),
        "{found}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn a_run_full_of_tiny_functions_is_only_told_to_filter() {
    let input = "public/fem-cpp/profile_cpp.cubex";
    assert_eq!(kinds(&of(input)), ["measurement_overhead"]);
}

#[test]
fn waits_between_ranks_are_followed_to_the_uneven_threads_that_cause_them() {
    const MS: u64 = 1_000_000;
    const STEPS: u64 = 10;
    // In each step one worker takes 30 ms and not 10 ms, on the two ranks in turn.
    let mut trace = TraceBuilder::with_threads(&[2, 2]);
    for rank in 0..2 {
        trace.rank(rank).enter(0, "main");
        for step in 0..STEPS {
            let start = step * 30 * MS;
            let is_slow = step % 2 == u64::from(rank);
            let end = start + if is_slow { 30 * MS } else { 10 * MS };
            trace.parallel(rank, 2, start, end, |timeline, thread| {
                let done = if thread == 1 { end } else { start + 10 * MS };
                timeline
                    .visit(start, done, "cells")
                    .visit(done, end, "!$omp implicit barrier");
            });
            trace.rank(rank).barrier(end, start + 30 * MS);
        }
        trace.rank(rank).leave(STEPS * 30 * MS);
    }
    let folder = tempfile::tempdir().unwrap();
    trace.write(folder.path().join("traces.otf2")).unwrap();
    for root_causes in [false, true] {
        let found = findings(folder.path(), root_causes);
        assert_eq!(kinds(&found), ["serialisation", "thread_imbalance"]);
        // A rank waits 20 ms in five steps, and one of its two threads does in the other five.
        assert_near(&found[0]["time_at_stake"], 0.1);
        assert_near(&found[1]["time_at_stake"], 0.05);
        if root_causes {
            assert_eq!(found[0]["places"][0]["name"], "cells");
            assert!(
                found[0]["title"].to_string().contains("uneven threads"),
                "{found:#?}"
            );
        }
    }
}

#[test]
fn waiting_in_mpi_finalize_is_no_cost_of_start_up() {
    const MS: u64 = 1_000_000;
    let mut trace = TraceBuilder::new(2);
    for (rank, end) in [(0, 100 * MS), (1, 30 * MS)] {
        let mut timeline = trace.rank(rank);
        timeline
            .enter(0, "main")
            .visit(0, 10 * MS, "MPI_Init")
            .visit(10 * MS, end, "work");
        timeline
            .visit(end, 110 * MS, "MPI_Finalize")
            .leave(110 * MS);
    }
    let folder = tempfile::tempdir().unwrap();
    trace.write(folder.path().join("traces.otf2")).unwrap();
    let found = search(folder.path(), false);
    // Rank 1 waits 70 ms for rank 0's work. Each of the two calls itself takes 10 ms.
    assert_near(&found.findings[0].time_at_stake.into(), 0.035);
    let outside = found.outside.unwrap();
    assert_near(&outside.findings[0].time_at_stake.into(), 0.02);
}
