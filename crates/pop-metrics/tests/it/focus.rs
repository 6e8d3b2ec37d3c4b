//! From a profile to the times of a focus.

use cube_io::{
    Cnode, DataType, Group, GroupKind, Location, LocationKind, Metric, ProfileBuilder, Region,
    SystemNode,
};
use pop_metrics::Key::*;
use pop_metrics::{ErrorKind, Focus, Ideal, Measurement, Model, Query};

use crate::made::{Made, assert_metrics, assess, reason};

/// Each path's own time on rank 0 is a power of two, so a runtime tells which were selected.
fn program() -> Measurement {
    Made::new(&[1, 1])
        .time("main", &[1.0, 0.0])
        .time("main > MPI_Init", &[2.0, 0.5])
        .time("main > void heat::solve(Grid*)", &[4.0, 1.0])
        .time("main > void heat::solve(Grid*) > walk", &[8.0, 1.0])
        .time("main > void heat::solve(Grid*) > walk > walk", &[16.0, 1.0])
        .time("main > output_", &[32.0, 0.0])
        .time("main > output_ > walk", &[64.0, 0.0])
        .time("main > Vec operator/(Vec, double)", &[128.0, 0.0])
        .measurement()
}

fn runtime(focus: Focus) -> f64 {
    assess(&program(), focus).metrics.get(Runtime).unwrap()
}

#[test]
fn patterns_select_outermost_call_paths_once() {
    let cases = [
        ("walk", 8.0 + 16.0 + 64.0),
        ("walk/walk", 16.0),
        ("void heat::solve(Grid*)", 28.0),
        ("solve", 28.0),
        ("heat::solve", 28.0),
        ("solve/walk", 24.0),
        ("/main/*/walk", 88.0),
        ("OUTPUT", 96.0),
        ("MPI_*", 2.0),
        ("main/Vec operator/(Vec, double)", 128.0),
        ("/main", 255.0),
    ];
    for (pattern, expected) in cases {
        assert_eq!(
            runtime(Focus::default().region(pattern)),
            expected,
            "{pattern}"
        );
    }
    assert_eq!(
        runtime(Focus::default().region("solve").region("walk")),
        28.0 + 64.0
    );
}

#[test]
fn exclusions_and_ranks_narrow_the_focus() {
    assert_eq!(runtime(Focus::default().skip_init()), 253.0);
    assert_eq!(runtime(Focus::default().exclude("walk")), 255.0 - 88.0);
    let run = assess(&program(), Focus::default().region("solve").ranks(1..=1));
    assert_eq!((run.processes, run.label.as_str()), (1, "1x1"));
    assert_eq!(run.focus.as_deref(), Some("solve, on ranks 1"));
    assert_eq!(run.focus_share, Some(3.0 / 255.0));
}

#[test]
fn a_focus_that_is_not_there_is_an_error() {
    let whole = Focus::default;
    let cases = [
        (
            whole().region("slove"),
            "nearest names are `void heat::solve(Grid*)`",
        ),
        (whole().region("/walk"), "no call path matches"),
        (whole().region(""), "no region matches"),
        (whole().exclude("wlak"), "`walk`"),
        (whole().ranks(1..=2), "no rank 2"),
        (
            whole().region("output").ranks(1..=1),
            "no CPU thread has any time",
        ),
        (
            whole().region("walk").exclude("main"),
            "no CPU thread has any time",
        ),
    ];
    for (focus, words) in cases {
        let error = program()
            .assess(&Query::default().focus(focus))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadQuery);
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// Two threads run tasks in a barrier for 4 s and 3 s, of which the master waits 1 s in a taskwait.
fn tasks(tasks: &str, lowered: [f64; 2]) -> Measurement {
    let barrier = "prog > main > !$omp parallel @a:1 > !$omp implicit barrier @a:2";
    Made::new(&[2])
        .time("prog", &lowered)
        .time("prog > main", &[2.0, 0.0])
        .time(barrier, &[1.0, 2.0])
        .time(&format!("{barrier} > !$omp task @a:3"), &[4.0, 3.0])
        .time(&format!("{tasks} > !$omp task @a:3 > work"), &[3.0, 3.0])
        .time(
            &format!("{tasks} > !$omp task @a:3 > !$omp taskwait @a:4"),
            &[1.0, 0.0],
        )
        .measurement()
}

#[test]
fn task_time_counts_once_and_inside_its_parallel_region() {
    for run in [
        tasks("prog > TASKS", [-4.0, -3.0]),
        tasks("TASKS", [0.0, 0.0]),
    ] {
        // R = 2 + 1 + 4, U = (2 + 3, 3), and the worker idles for S = 2.
        let expected = [
            (Runtime, 7.0),
            (UsefulTime, 8.0),
            (AmdahlEfficiency, 1.0 - 2.0 / 14.0),
        ];
        for focus in [
            Focus::default(),
            Focus::default().region("prog"),
            Focus::default().region("main"),
        ] {
            assert_metrics(&assess(&run, focus).metrics, &expected);
        }
        assert_metrics(
            &assess(&run, Focus::default().region("work")).metrics,
            &[(UsefulTime, 6.0)],
        );
        assert_metrics(
            &assess(&run, Focus::default().region("!$omp task")).metrics,
            &[(Runtime, 4.0)],
        );
        assert_metrics(
            &assess(&run, Focus::default().exclude("!$omp parallel")).metrics,
            &[(Runtime, 2.0)],
        );
    }
}

#[test]
fn the_ideal_runtime_keeps_waits_and_file_io() {
    let run = Made::new(&[1, 1])
        .time("main", &[4.0, 1.0])
        .time("main > MPI_Recv", &[2.0, 6.0])
        .time("main > MPI_File_write", &[1.0, 0.0])
        .set("mpi_latesender", "main > MPI_Recv", &[1.5, 3.0])
        .set("ideal_wait_replay", "main > MPI_Recv", &[0.5, 3.0])
        .measurement();
    let ideal = |query| run.assess(&query).unwrap();
    assert_metrics(
        &ideal(Query::default()).metrics,
        &[(IdealRuntime, 4.0 + 0.5 + 1.0)],
    );
    assert_eq!(ideal(Query::default()).ideal, Ideal::Replay);
    assert_metrics(
        &ideal(Query::default().ideal(Ideal::Waits)).metrics,
        &[(IdealRuntime, 4.0 + 1.5 + 1.0)],
    );
    assert!(
        reason(
            &ideal(Query::default().ideal(Ideal::Dimemas)).metrics,
            IdealRuntime
        )
        .contains("dimemas")
    );
}

#[test]
fn posix_threads_have_no_split_into_processes_and_threads() {
    let run = Made::new(&[2])
        .time("main", &[4.0, 0.0])
        .time("THREADS > worker", &[0.0, 2.0])
        .measurement();
    let additive = assess(&run, Focus::default()).metrics;
    assert_metrics(&additive, &[(ParallelEfficiency, 0.75)]);
    assert!(reason(&additive, ThreadEfficiency).contains("multiplicative"));
    let multiplicative = run
        .assess(&Query::default().model(Model::Multiplicative))
        .unwrap();
    assert_metrics(&multiplicative.metrics, &[(OpenmpLoadBalance, 0.75)]);
}

#[test]
fn a_condensed_profile_gives_what_is_still_defined() {
    let region = "main > !$omp parallel @a:1";
    let run = Made::new(&[1])
        .time("main", &[2.0])
        .time(region, &[12.0])
        .set("num_threads", region, &[4.0])
        .set("max_time", "main", &[5.0])
        .measurement();
    let whole = assess(&run, Focus::default());
    assert_eq!(whole.threads, 4);
    assert_metrics(
        &whole.metrics,
        &[(Runtime, 5.0), (ParallelEfficiency, 14.0 / 20.0)],
    );
    assert!(reason(&whole.metrics, LoadBalance).contains("condensed"));
    let part = assess(&run, Focus::default().region("!$omp parallel")).metrics;
    assert_metrics(&part, &[(UsefulTime, 12.0)]);
    assert!(reason(&part, Runtime).contains("condensed"));
}

#[test]
fn a_tuple_profile_gives_what_a_condensed_one_gives() {
    use cube_io::{Cnode, DataType, Metric, ProfileBuilder, Region};
    // The run of the last test, as Score-P writes it: inclusive, and in ticks.
    let mut builder = ProfileBuilder::new();
    builder.add_process(0, 1);
    let metrics = ["time", "PAPI_TOT_INS", "PAPI_TOT_CYC"]
        .map(|name| builder.add_metric(Metric::new(name, DataType::TauAtomic, "")));
    let mut parent = None;
    for (name, threads, each) in [("main", 1.0, 5e9), ("!$omp parallel @a:1", 4.0, 3e9)] {
        let region = builder.add_region(Region::new(name, "unknown", "unknown"));
        let cnode = builder.add_cnode(Cnode::new(region, parent));
        for (metric, each) in metrics.into_iter().zip([each, 3.0 * each, 2.0 * each]) {
            let tuple = vec![threads, each, each, threads * each, threads * each * each];
            builder.set_row(metric, cnode, tuple);
        }
        parent = Some(cnode);
    }
    let run = pop_metrics::Measurement::from_profile(builder.build().unwrap()).unwrap();
    let whole = assess(&run, Focus::default());
    assert_eq!(whole.threads, 4);
    let expected = [
        (ParallelEfficiency, 14.0 / 20.0),
        (Ipc, 1.5),
        (UsefulCycles, 28e9),
    ];
    assert_metrics(&whole.metrics, &expected);
    assert!(reason(&whole.metrics, LoadBalance).contains("condensed"));
    for key in [Runtime, UsefulTime, FrequencyGhz] {
        assert!(reason(&whole.metrics, key).contains("ticks"));
    }
}

#[test]
fn gpu_streams_and_metric_locations_are_no_threads() {
    let mut made = Made::new(&[]);
    let node = made
        .builder
        .add_system_node(SystemNode::new("node", "node", None));
    let mut device = Group::process("GPU", 1, node);
    device.kind = GroupKind::Accelerator;
    let [process, device] =
        [Group::process("rank 0", 0, node), device].map(|group| made.builder.add_group(group));
    let kinds = [
        (LocationKind::Accelerator, process),
        (LocationKind::Thread, process),
        (LocationKind::Metric, process),
        (LocationKind::Accelerator, device),
    ];
    for (rank, (kind, group)) in (0..).zip(kinds) {
        let mut location = Location::thread("location", rank, group);
        location.kind = kind;
        made.builder.add_location(location);
    }
    let run = assess(
        &made.time("main", &[9.0, 2.0, 9.0, 9.0]).measurement(),
        Focus::default(),
    );
    assert_eq!((run.processes, run.threads), (1, 1));
    assert_metrics(&run.metrics, &[(Runtime, 2.0), (UsefulTime, 2.0)]);
}

#[test]
fn counters_go_by_perfs_names_too_and_only_where_useful() {
    let run = Made::new(&[1])
        .time("main", &[2.0])
        .time("main > MPI_Barrier", &[1.0])
        .set("INSTRUCTIONS", "main", &[6e9])
        .set("INSTRUCTIONS", "main > MPI_Barrier", &[5e9])
        .set("cpu-cycles:u", "main", &[4e9])
        .measurement();
    assert_metrics(
        &assess(&run, Focus::default()).metrics,
        &[(Ipc, 1.5), (FrequencyGhz, 2.0)],
    );
}

#[test]
fn a_call_tree_may_be_100_000_deep() {
    let mut builder = ProfileBuilder::new();
    builder.add_process(0, 1);
    let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
    let region = builder.add_region(Region::new("recurse", "compiler", "function"));
    let mut parent = None;
    for _ in 0..100_000 {
        let cnode = builder.add_cnode(Cnode::new(region, parent));
        builder.set_row(time, cnode, vec![1.0]);
        parent = Some(cnode);
    }
    let run = Measurement::from_profile(builder.build().unwrap()).unwrap();
    assert_metrics(
        &assess(&run, Focus::default().region("recurse/recurse")).metrics,
        &[(Runtime, 99_999.0)],
    );
    assert_eq!(
        run.regions(&Query::default(), 0.999).unwrap().regions.len(),
        101
    );
}
