//! The hosts of runs with devices, and paradigms in traces. Times are milliseconds.
#![cfg(feature = "trace")]

use std::path::{Path, PathBuf};

use otf2_lite::definition::Group;
use otf2_lite::{GroupRef, GroupType, Paradigm, RegionRole, TraceBuilder};
use pop_metrics::{Assessment, Focus, Key, Loader, Measurement, Metrics, Model, Query, Severity};
use pop_trace::network::{Network, Scenario};
use test_support::corpus;

/// A trace in a folder that lasts as long as this value.
struct Written {
    folder: tempfile::TempDir,
    path: PathBuf,
}

fn write(trace: TraceBuilder) -> Written {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("traces.otf2");
    trace.write(&path).unwrap();
    Written { folder, path }
}

#[track_caller]
fn has(metrics: &Metrics, key: Key, expected: f64) {
    let found = metrics.get(key).unwrap();
    assert!(
        (found - expected).abs() < 1e-9,
        "{key}: {found} for {expected}"
    );
}

fn builder(threads: &[u32]) -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(threads);
    trace.ticks_per_second(1000);
    trace
}

fn assess(path: &Path, query: &Query) -> Assessment {
    Measurement::open(path).unwrap().assess(query).unwrap()
}

fn run_of(path: &Path) -> Assessment {
    assess(path, &Query::default())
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
    assert_eq!(run.model, Model::Offload);
    let replayer = Loader::default().replayer(&trace.path).unwrap();
    let forecast = replayer.predict(&Scenario::on(Network::Measured)).unwrap();
    for metrics in [run.metrics, forecast.times.metrics(Model::Offload).unwrap()] {
        has(&metrics, Key::ParallelEfficiency, 0.2);
        has(&metrics, Key::MpiParallelEfficiency, 0.8);
        has(&metrics, Key::MpiSerialisationEfficiency, 1.0);
        has(&metrics, Key::OpenmpParallelEfficiency, 1.0);
        has(&metrics, Key::DeviceOffloadEfficiency, 40.0 / 160.0);
    }
    let named = assess(&trace.path, &Query::default().model(Model::Standard)).metrics;
    has(&named, Key::SerialisationEfficiency, 0.2);
    has(&named, Key::DeviceOffloadEfficiency, 0.25);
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
    let metrics = run_of(&write(trace).path).metrics;
    has(&metrics, Key::ParallelEfficiency, (80.0 + 40.0) / 200.0);
    has(&metrics, Key::DeviceOffloadEfficiency, 180.0 / 200.0);
    has(&metrics, Key::OpenmpParallelEfficiency, 120.0 / 180.0);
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
    has(&run_of(&trace.path).metrics, Key::ParallelEfficiency, 1.0);
    assert!((in_hip_kernels(&trace.path) - 0.030).abs() < 1e-9);
}

/// By the metric hierarchy.
fn in_hip_kernels(trace: &Path) -> f64 {
    let run = Measurement::open(trace).unwrap();
    let profile = run.profile().remap(&Default::default()).unwrap();
    let query = cube_io::Query::new(profile.metric("hip_kernel_executions").unwrap());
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
        has(&run.metrics, Key::ParallelEfficiency, 0.1);
        let warning = &run.warnings[0];
        assert!(
            warning.to_string().contains(name) && warning.to_string().contains("90.0%"),
            "{warning}"
        );
        assert_eq!(warning.severity, Severity::Serious);
        let solve = Query::default().focus(Focus::default().region("solve"));
        assert_eq!(assess(&trace.path, &solve).warnings, []);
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
    let run = Measurement::open(&trace.path).unwrap();
    std::fs::write(&file, run.profile().to_bytes(&Default::default()).unwrap()).unwrap();
    for input in [&trace.path, &file] {
        let result = Measurement::open(input).unwrap().devices().unwrap();
        has(&result.metrics, Key::DeviceParallelEfficiency, 0.8);
        let ranks = result.devices.into_iter().map(|device| device.ranks);
        assert_eq!(Vec::from_iter(ranks), [[0, 1]]);
        assert_eq!(result.warnings, []);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_three_parts_of_real_runs_multiply_to_their_parallel_efficiency() {
    use Key::*;
    for name in ["cloverleaf-openacc", "jacobi-hybrid-cuda", "mi300-hip"] {
        let metrics = run_of(&corpus(&format!("public/{name}/traces.otf2"))).metrics;
        let parts = [
            MpiParallelEfficiency,
            OpenmpParallelEfficiency,
            DeviceOffloadEfficiency,
        ];
        let parts = parts.map(|part| metrics.get(part).unwrap());
        has(&metrics, ParallelEfficiency, parts.iter().product());
        // Only one of them has threads.
        assert_eq!(parts[1] < 0.99, name == "jacobi-hybrid-cuda");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_kernels_of_a_real_hip_run_are_booked_as_such() {
    let trace = corpus("public/mi300-hip/traces.otf2");
    let kernels = Measurement::open(&trace)
        .unwrap()
        .devices()
        .unwrap()
        .kernels;
    let on_streams: f64 = kernels.iter().map(|kernel| kernel.time).sum();
    assert!(on_streams > 6.0 && (in_hip_kernels(&trace) - on_streams).abs() < 1e-9);
}
