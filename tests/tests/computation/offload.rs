//! The hosts of runs with devices, and paradigms in traces. Times are milliseconds.

use end_to_end::pop_cli;
use otf2_lite::definition::Group;
use otf2_lite::{GroupRef, GroupType, Paradigm, RegionRole, TraceBuilder};
use serde_json::{Value, json};
use test_support::corpus;

use crate::common::{Written, list, number, same, write};

fn builder(threads: &[u32]) -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(threads);
    trace.ticks_per_second(1000);
    trace
}

fn run_of(path: &std::path::Path) -> Value {
    pop_cli!("metrics", path, "--format", "json").json()["runs"][0].take()
}

/// Both ranks compute until 20. One waits for its GPU until 100, the other until 60 and then in MPI.
fn waiting_for_gpus() -> Written {
    let mut trace = builder(&[1, 1]);
    trace.region_as("hipDeviceSynchronize", RegionRole::WRAPPER, Paradigm::HIP);
    for (rank, done) in [(0, 100), (1, 60)] {
        let mut host = trace.rank(rank);
        host.enter(0, "main")
            .visit(20, done, "hipDeviceSynchronize");
        host.barrier(done, 100).leave(100);
        let stream = trace.stream(rank, 0);
        trace.thread(rank, stream).visit(20, done, "kernel");
    }
    write(trace)
}

#[test]
fn waiting_for_a_device_is_offloading_and_no_serialisation() {
    let trace = waiting_for_gpus();
    let run = run_of(&trace.path);
    assert_eq!(run["model"], "offload");
    let replay = pop_cli!(
        "replay",
        trace.path,
        "--network",
        "measured",
        "--format",
        "json"
    )
    .json();
    for metrics in [&run["metrics"], &replay["scenarios"][0]["metrics"]] {
        for (key, expected) in [
            ("parallel_efficiency", 0.2),
            ("mpi_parallel_efficiency", 0.8),
            ("mpi_serialisation_efficiency", 1.0),
            ("openmp_parallel_efficiency", 1.0),
            ("device_offload_efficiency", 40.0 / 160.0),
        ] {
            same(&metrics[key], expected);
        }
    }
    let table = pop_cli!("metrics", trace.path).succeeds().stdout;
    assert_eq!(table.matches("Device offload efficiency").count(), 1);

    let named = pop_cli!(
        "metrics", trace.path, "--model", "standard", "--format", "json"
    )
    .json();
    let named = &named["runs"][0]["metrics"];
    same(&named["serialisation_efficiency"], 0.2);
    same(&named["device_offload_efficiency"], 0.25);
}

/// The master waits for a device for 20 of 100, and its worker is in a parallel region for 40.
#[test]
fn idle_workers_are_the_openmp_part_also_without_streams() {
    let mut trace = builder(&[2]);
    let target = "!$omp target @a.c:9";
    trace.region_as(target, RegionRole::TASK_WAIT, Paradigm::OPENMP_TARGET);
    trace.rank(0).enter(0, "main").visit(10, 30, target);
    trace.parallel(0, 2, 40, 80, |_, _| {});
    trace.rank(0).leave(100);
    let metrics = &run_of(&write(trace).path)["metrics"];
    same(&metrics["parallel_efficiency"], (80.0 + 40.0) / 200.0);
    same(&metrics["device_offload_efficiency"], 180.0 / 200.0);
    same(&metrics["openmp_parallel_efficiency"], 120.0 / 180.0);
}

/// Score-P 8 gives the kernels and the ranges of HIP one role, and only their groups differ.
#[test]
fn groups_tell_kernels_from_ranges() {
    let mut trace = builder(&[1]);
    for (id, (name, group)) in (90..).zip([("step", "HIP_KERNEL"), ("hipPhase", "ROCTX")]) {
        let region = trace.region_as(name, RegionRole::FUNCTION, Paradigm::HIP);
        let group = Group {
            id: GroupRef(id),
            name: trace.string(group),
            group_type: GroupType::REGIONS,
            members: vec![region.0.into()],
            ..Group::default()
        };
        trace.define(group);
    }
    trace
        .rank(0)
        .enter(0, "main")
        .visit(10, 100, "hipPhase")
        .leave(100);
    let stream = trace.stream(0, 0);
    trace.thread(0, stream).visit(20, 50, "step");
    let trace = write(trace);
    same(&run_of(&trace.path)["metrics"]["parallel_efficiency"], 1.0);
    same(
        &json!(analysed(&trace.path, "hip_kernel_executions")),
        0.030,
    );
}

/// The total of a metric in the file that `analyze` writes.
fn analysed(trace: &std::path::Path, metric: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("trace.cubex");
    pop_cli!("analyze", trace, "-o", file).succeeds();
    let profile = cube_io::Profile::open(&file).unwrap();
    let query = cube_io::Query::new(profile.metric(metric).unwrap());
    profile.value(&query).unwrap().to_f64()
}

#[test]
fn an_unknown_paradigm_is_not_useful_and_is_named_where_it_takes_time() {
    for (paradigm, name) in [(Paradigm::GASPI, "gaspi"), (Paradigm(99), "paradigm 99")] {
        let mut trace = builder(&[1]);
        trace.region_as("wait", RegionRole::FUNCTION, paradigm);
        let mut host = trace.rank(0);
        host.enter(0, "main")
            .visit(0, 10, "solve")
            .visit(10, 100, "wait")
            .leave(100);
        let trace = write(trace);
        let run = run_of(&trace.path);
        same(&run["metrics"]["parallel_efficiency"], 0.1);
        let warning = run["warnings"][0].as_str().unwrap();
        assert!(
            warning.contains(name) && warning.contains("90.0%"),
            "{warning}"
        );
        let solve = pop_cli!(
            "metrics", trace.path, "--region", "solve", "--format", "json"
        )
        .json();
        assert_eq!(solve["runs"][0]["warnings"], json!([]));
    }
}

#[test]
fn kernels_of_ranks_that_share_a_device_count_once() {
    let mut trace = builder(&[1, 1]);
    for (rank, from, to) in [(0, 0, 50), (1, 30, 80)] {
        trace.rank(rank).visit(0, 100, "main");
        let stream = trace.stream(rank, 0);
        trace.thread(rank, stream).visit(from, to, "kernel");
        trace.place_device((rank, 0), &rank.to_string(), &[("UUID", "GPU-1")]);
    }
    let trace = write(trace);
    let file = trace.folder.path().join("trace.cubex");
    pop_cli!("analyze", trace.path, "-o", file).succeeds();
    for input in [&trace.path, &file] {
        let devices = pop_cli!("devices", input, "--format", "json").json();
        same(&devices["metrics"]["device_parallel_efficiency"], 0.8);
        assert_eq!(list(&devices["devices"]).len(), 1);
        assert_eq!(devices["devices"][0]["ranks"], json!([0, 1]));
        assert_eq!(devices["warnings"], json!([]));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_three_parts_of_real_runs_multiply_to_their_parallel_efficiency() {
    for name in ["cloverleaf-openacc", "jacobi-hybrid-cuda", "mi300-hip"] {
        let metrics = &run_of(&corpus(&format!("public/{name}/traces.otf2")))["metrics"];
        let parts = ["mpi_parallel", "openmp_parallel", "device_offload"];
        let parts = parts.map(|part| number(&metrics[format!("{part}_efficiency")]));
        same(&metrics["parallel_efficiency"], parts.iter().product());
        // Only one of them has threads.
        assert_eq!(parts[1] < 0.99, name == "jacobi-hybrid-cuda");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_kernels_of_a_real_hip_run_are_booked_as_such() {
    let trace = corpus("public/mi300-hip/traces.otf2");
    let devices = pop_cli!("devices", trace, "--format", "json").json();
    let kernels = list(&devices["kernels"])
        .iter()
        .map(|it| number(&it["time"]));
    same(
        &json!(analysed(&trace, "hip_kernel_executions")),
        kernels.sum(),
    );
}
