//! What Extrae says about time after the fact: bursts, failed tests, callers and samples.

use std::collections::HashMap;

use end_to_end::pop_cli;
use test_support::corpus;

use crate::tools::{Small, TWO_RANKS, labels};
use crate::{assert_near, assess};

/// A gap from 20 to 80, with an event of the program's own in it, and 15 of it in MPI.
fn bursts(statistic: u64) -> Small {
    let records = format!(
        "2:1:1:0:40000018:2 1:1:1:0:20:1 2:1:1:20:42000059:200:{statistic}:0 2:1:1:60:1000:1
         2:1:1:80:42000059:600:54000003:7:{statistic}:15 1:1:1:80:100:1 2:1:1:100:42000059:200
         2:2:1:0:40000018:2 1:2:1:0:100:1"
    );
    Small::new(TWO_RANKS, &records)
}

#[test]
fn burst_mode_takes_its_mpi_time_from_the_event_with_that_label() {
    for number in [54_000_006, 54_000_009] {
        let pcf = labels(&[&format!("{number} Elapsed time in MPI")], &[]);
        let trace = bursts(number).with("pcf", &pcf);
        trace.spends(&[("MPI between bursts", 15.0), ("short computations", 45.0)]);
        trace.gives(&[], &[("parallel_efficiency", 0.925)]);
        assert!(!trace.warnings().contains("Elapsed"));
    }
}

#[test]
fn a_converted_burst_trace_has_no_ideal_runtime_either() {
    let pcf = labels(&["54000006 Elapsed time in MPI"], &[]);
    let trace = bursts(54_000_006).with("pcf", &pcf);
    for name in ["converted.otf2", "converted.prv"] {
        let path = trace.path.with_file_name(name);
        pop_cli!("convert", trace.path, path).succeeds();
        let json = pop_cli!("metrics", path, "--format", "json").json();
        let metrics = &json["runs"][0]["metrics"];
        assert_near(&metrics["parallel_efficiency"], 0.925, 1e-12);
        assert!(metrics["ideal_runtime"].is_null(), "{name}");
    }
}

#[test]
fn calls_that_extrae_mislabels_are_named_by_their_numbers() {
    let records = "2:1:1:0:40000002:1:50000003:31 1:1:1:0:10:15 2:1:1:10:50000003:0:50000004:69
        1:1:1:10:100:21 2:1:1:100:50000004:0";
    let pcf = labels(&["50000004 MPI One-sided"], &["69 MPI_Win_complete"])
        + &labels(&["40000002 Trace initialization"], &[]);
    Small::new("1(1:0)", records)
        .with("pcf", &pcf)
        .spends(&[("MPI_Win_start", 90.0)]);
}

#[test]
fn the_counts_of_a_gap_are_shared_out_by_time() {
    let trace = Small::new(
        "1(1:0)",
        "2:1:1:0:40000018:2 1:1:1:0:20:1 2:1:1:20:42000059:200 2:1:1:100:42000059:800:54000006:30",
    )
    .with("pcf", &labels(&["54000006 Elapsed time in MPI"], &[]));
    trace.gives(&[], &[("useful_time", 0.07), ("useful_cycles", 700.0)]);
}

#[test]
fn a_gap_without_that_label_is_reported() {
    let trace = bursts(54_000_006);
    trace.gives(&[], &[("parallel_efficiency", 0.7)]);
    assert!(trace.warnings().contains("for 30.0% of the ranks' time"));
}

/// Rank 1 polls from 10 to 60, when rank 0 sends.
fn polling(call: &str, misses: &str, rest: &str) -> Small {
    let first = &misses[..8];
    let records = format!(
        "1:1:1:0:60:1 2:1:1:60:50000001:1 1:1:1:60:61:4 2:1:1:61:50000001:0 1:1:1:61:100:1
         1:2:1:0:60:1 2:2:1:10:{first}:0:42000050:100 2:2:1:60:{misses} 2:2:1:60:{call}:42000050:900
         1:2:1:60:62:8 2:2:1:62:{}:0 {rest}",
        &call[..8]
    );
    Small::new(TWO_RANKS, &records)
}

const TESTED: &str = "1:2:1:62:100:1 3:1:1:60:61:0:1:2:1:0:62:8:0";

#[test]
fn a_tight_run_of_failed_tests_or_probes_waits_as_the_blocking_call_would() {
    // 20 of the 50 ms lie between the tests, which is 2 us each.
    let test = polling("50000003:39", "50000304:10000:50000305:30", TESTED);
    assert_near(&test.total("mpi_latesender", "MPI_Test"), 0.05, 1e-12);
    let probe = polling(
        "50000001:62",
        "50000300:10000:50000301:30",
        "2:2:1:62:50000001:2 1:2:1:62:63:3 2:2:1:63:50000001:0 1:2:1:63:100:1
         3:1:1:60:61:0:1:2:1:62:63:8:0",
    );
    assert_near(&probe.total("mpi_wait_probe", "MPI_Iprobe"), 0.05, 1e-12);
    test.gives(&[], &[("useful_time", 0.147)]);
    assert_near(&test.total("PAPI_TOT_INS", "MPI_Test"), 900.0, 0.0);
}

#[test]
fn work_between_tests_stays_useful() {
    let trace = polling("50000003:39", "50000304:100:50000305:5", TESTED);
    trace.spends(&[("MPI_Test", 7.0)]);
    trace.gives(&[], &[("useful_time", 0.192)]);
    assert_near(&trace.total("PAPI_TOT_INS", "program"), 1000.0, 0.0);
}

#[test]
fn failed_tests_that_cannot_be_placed_are_reported() {
    let rest = format!("{TESTED} 2:2:1:50:50000003:19:50000003:0");
    let trace = polling("50000003:39", "50000304:100:50000305:30", &rest);
    trace.spends(&[("MPI_Test", 12.0)]);
    assert!(trace.warnings().contains("probes take 10.0%"));
}

#[test]
fn callers_give_calls_and_computations_their_places() {
    // The innermost caller of the second call is a binding without a line.
    let pcf = labels(
        &["70000001 C", "70000002 C"],
        &["3 halo", "4 mpi_barrier_f"],
    ) + &labels(
        &["80000001 L", "80000002 L"],
        &["3 7 (a.c, app)", "4 0 (., lib)", "5 9 (a.c) [app]"],
    );
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:0:30:1 2:1:1:30:50000002:8:42000050:5:70000001:3:80000001:3 1:1:1:30:40:13
         2:1:1:40:50000002:0 1:1:1:40:90:1 2:1:1:90:50000002:8 1:1:1:90:100:13
         2:1:1:90:70000001:4:80000001:4:70000002:3:80000002:5 2:1:1:100:50000002:0",
    )
    .with("pcf", &pcf);
    trace.spends(&[
        ("program/computation before a.c:7", 30.0),
        ("program/halo @a.c:7/MPI_Barrier", 10.0),
        ("program/computation before a.c:9", 50.0),
        ("program/halo @a.c:9/MPI_Barrier", 10.0),
    ]);
    assert_near(&trace.total("PAPI_TOT_INS", "before a.c:7"), 5.0, 0.0);
}

#[test]
fn samples_share_out_the_running_time() {
    // `solve` runs from 30 to 50. The sample in MPI changes nothing, and the last holds to the end.
    let pcf = labels(
        &["30000000 S", "30000001 S"],
        &["2 _NOT_Found", "3 rhs", "4 solve", "5 poll"],
    );
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:0:50:1 2:1:1:20:30000000:3 2:1:1:40:30000000:2:30000001:4 2:1:1:50:50000002:8
         1:1:1:50:70:13 2:1:1:60:30000000:5 2:1:1:70:50000002:0 1:1:1:70:100:1 2:1:1:80:30000000:3
         2:1:1:100:40000001:0",
    )
    .with("pcf", &pcf);
    trace.spends(&[("rhs", 60.0), ("solve", 20.0), ("poll", 0.0)]);
    trace.gives(&[], &[("useful_time", 0.08)]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_functions_of_bt_have_the_shares_of_their_samples() {
    let trace = corpus("public/bt-sampled/bt.B.models.prv");
    let [records, pcf] =
        [&trace, &trace.with_extension("pcf")].map(|it| std::fs::read_to_string(it).unwrap());
    let mut counts = HashMap::<&str, f64>::new();
    for sample in records.split(":30000000:").skip(1) {
        *counts.entry(sample.split(':').next().unwrap()).or_default() += 1.0;
    }
    let (samples, values) = (
        counts.values().sum::<f64>(),
        pcf.split_once("30000000").unwrap().1,
    );
    let runtime = assess(&trace, &[])["metrics"]["runtime"].as_f64().unwrap();
    counts.retain(|_, count| *count > 0.05 * samples);
    assert!(counts.len() >= 4);
    for (value, count) in counts {
        let mut names = values.lines().filter_map(|line| line.split_once(' '));
        let name = names.find(|it| it.0 == value).unwrap().1.trim();
        let time = &assess(&trace, &["--region", name])["metrics"]["useful_time"];
        assert_near(time, runtime * count / samples, 0.01 * runtime);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_traces_of_other_mergers_and_early_tracers_open() {
    for (name, runtime) in [
        ("compss-qr/qr_autoparallel.prv", 44.039_141),
        ("qsort-cut/qsort_beo3.prv", 0.260_199),
    ] {
        let trace = corpus(&format!("public/{name}"));
        assert_near(&assess(&trace, &[])["metrics"]["runtime"], runtime, 1e-9);
        pop_cli!("findings", trace).succeeds();
    }
}
