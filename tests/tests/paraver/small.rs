//! States, messages, counters and cuts.

use std::fs;

use end_to_end::pop_cli;

use crate::tools::{Small, TWO_RANKS};
use crate::{assert_near, assess};

/// Rank 1 waits from 10 for a message sent at 60, has it at 70, and computes to the end.
const STATES: &str =
    "1:1:1:0:60:1 1:2:1:0:10:1 1:2:1:10:70:3 1:1:1:60:65:4 1:1:1:65:80:1 1:2:1:70:100:1";
const CALLS: &str =
    "2:2:1:10:50000001:2 2:1:1:60:50000001:1 2:1:1:65:50000001:0 2:2:1:70:50000001:0";
const MESSAGE: &str = "3:1:1:60:65:0:1:2:1:10:70:8:0";

#[test]
fn a_late_sender_is_found_with_or_without_call_events() {
    for calls in [CALLS, ""] {
        let trace = Small::new(TWO_RANKS, &format!("{STATES} {calls} {MESSAGE}"));
        // Useful: 75 and 40. Ideally rank 1 has the message at 60, and ends at 90.
        let expected = [
            ("runtime", 0.1),
            ("parallel_efficiency", 0.575),
            ("ideal_runtime", 0.09),
            ("serialisation_efficiency", 75.0 / 90.0),
        ];
        trace.gives(&[], &expected);
        assert_near(&trace.total("mpi_latesender", "MPI_Recv"), 0.05, 1e-12);
    }
}

#[test]
fn messages_keep_their_pairs_and_their_calls_where_calls_touch() {
    // Two receives are posted back to back, and the later message is waited for first.
    let trace = Small::new(
        TWO_RANKS,
        "1:1:1:0:20:1 2:1:1:20:50000001:3 1:1:1:20:21:10 2:1:1:21:50000001:0 1:1:1:21:50:1
         2:1:1:50:50000001:3 1:1:1:50:51:10 2:1:1:51:50000001:0 1:1:1:51:100:1
         2:2:1:0:50000001:4 1:2:1:0:1:11 2:2:1:1:50000001:0:50000001:4 1:2:1:1:2:11
         2:2:1:2:50000001:0:50000001:5 1:2:1:2:55:8 2:2:1:55:50000001:0:50000001:5 1:2:1:55:56:8
         2:2:1:56:50000001:0 1:2:1:56:100:1
         3:1:1:20:21:0:1:2:1:1:56:8:0 3:1:1:50:51:0:1:2:1:2:55:8:0",
    );
    assert_near(&trace.total("mpi_latesender", "MPI_Wait"), 0.048, 1e-12);
    assert_eq!(trace.warnings(), "[]");
}

#[test]
fn only_the_first_reading_that_ends_running_time_is_useful() {
    let trace = Small::new(
        "1(1:0)",
        "2:1:1:0:42000050:1000 1:1:1:0:40:1 2:1:1:20:42000050:1:42000059:2
         2:1:1:40:50000003:19 2:1:1:40:42000050:10 2:1:1:40:50000003:0:42000050:2000 2:1:1:40:42000050:4000
         1:1:1:40:50:1 2:1:1:50:42000050:100 2:1:1:60:42000050:8000 1:1:1:60:100:1",
    );
    trace.gives(
        &[],
        &[
            ("useful_instructions", 111.0),
            ("ipc", 1.0 / 2.0),
            ("useful_time", 0.09),
        ],
    );
    assert_near(&trace.total("PAPI_TOT_INS", ""), 15_111.0, 0.0);
}

#[test]
fn openmp_regions_and_functions_get_their_names_in_both_numberings() {
    for (parallel, outlined, line) in [
        (60_000_001, 60_000_018, 60_000_118),
        (60_002, 60_012, 60_013),
    ] {
        let records = format!(
            "2:1:1:0:60000019:4 1:1:1:0:20:1 2:1:1:20:{parallel}:3 1:1:1:20:25:7
             2:1:1:25:{outlined}:3:{line}:3 1:1:1:25:85:1 2:1:2:30:{outlined}:3:{line}:3 1:1:2:30:60:1
             2:1:2:60:{outlined}:0 2:1:1:85:{outlined}:0 1:1:1:85:90:7 2:1:1:90:{parallel}:0
             1:1:1:90:100:1 2:1:1:100:60000019:0"
        );
        let pcf = format!(
            "EVENT_TYPE\n0 60000019 F\n0 {outlined} O\nVALUES\n3 body\n4 __so..lve [__m_MOD_solve]\n\
             EVENT_TYPE\n0 {line} L\nVALUES\n3 71 (a.F90, a.out)\n"
        );
        let trace = Small::new("1(2:0)", &records).with("pcf", &pcf);
        // Serial: 30 of 100, on one of two threads. In the region: 70, of which 60 and 30 are useful.
        trace.gives(
            &[],
            &[
                ("amdahl_efficiency", 0.85),
                ("openmp_region_efficiency", 0.75),
                ("parallel_efficiency", 0.6),
            ],
        );
        assert_near(
            &trace.total(
                "time",
                "program/__m_MOD_solve/!$omp parallel @a.F90:71/body",
            ),
            0.09,
            1e-12,
        );
    }
}

#[test]
fn a_cut_with_original_times_starts_at_its_first_record() {
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:60:70:13 2:1:1:70:50000002:0:60000019:0 1:1:1:70:100:1",
    );
    let text = fs::read_to_string(&trace.path).unwrap().replacen(
        '\n',
        "\n#2025:CUTTER:ORIGINAL:\"a.prv\":0:60:100\n",
        1,
    );
    let trace = trace.with("prv", &text);
    trace.gives(&[], &[("runtime", 0.04), ("parallel_efficiency", 0.75)]);
    assert_eq!(trace.warnings(), "[]");
}

#[test]
fn a_collective_that_a_cut_tore_does_not_shift_the_later_ones() {
    // Rank 0 was in the first barrier before the cut. In the second, it waits from 50 to 80.
    let trace = Small::new(
        TWO_RANKS,
        "1:1:1:0:11:13 1:2:1:0:10:1 2:2:1:10:50000002:8 1:2:1:10:11:13 2:1:1:11:50000002:0 2:2:1:11:50000002:0
         1:1:1:11:50:1 1:2:1:11:80:1 2:1:1:50:50000002:8 1:1:1:50:100:13 2:2:1:80:50000002:8 1:2:1:80:100:13
         2:1:1:100:50000002:0 2:2:1:100:50000002:0",
    );
    let text = fs::read_to_string(&trace.path).unwrap().replacen(
        '\n',
        "\n#2025:CUTTER:ORIGINAL:a.prv:7:7:107\n",
        1,
    );
    let trace = trace.with("prv", &text);
    assert_near(&trace.total("mpi_barrier_wait", ""), 0.03, 1e-12);
    assert_eq!(trace.warnings(), "[]");
}

#[test]
fn streams_are_not_cpu_time() {
    let trace = Small::new(
        "1(2:0)",
        "1:1:1:0:100:1 1:1:2:10:40:1 2:1:2:10:63000006:3 1:1:2:40:50:17",
    )
    .with(
        "row",
        "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nCUDA-D1.S1-host\n",
    )
    .with(
        "pcf",
        "EVENT_TYPE\n0 63000006 CUDA kernel\nVALUES\n3 saxpy\n",
    );
    trace.gives(&[], &[("useful_time", 0.1), ("parallel_efficiency", 1.0)]);
    assert_near(&trace.total("time", "saxpy"), 0.03, 1e-12);
}

#[test]
fn markers_select_the_stretch_with_tracing_on() {
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:0:10:1 2:1:1:10:40000012:0 1:1:1:10:30:14 2:1:1:30:40000012:1 1:1:1:30:80:1
         2:1:1:80:40000012:0 1:1:1:80:100:14",
    );
    trace.gives(&[], &[("parallel_efficiency", 0.6)]);
    trace.gives(
        &["--markers"],
        &[("runtime", 0.05), ("parallel_efficiency", 1.0)],
    );
}

#[test]
fn doubtful_traces_say_so() {
    assert!(
        Small::new("1(1:0)", "1:1:1:0:40:1")
            .warnings()
            .contains("may be cut short")
    );
    let sets = "1:1:1:0:100:1 2:1:1:0:41999999:1 2:1:1:50:42000050:5:42000059:5 2:1:1:50:41999999:2 2:1:1:100:42000050:5";
    assert!(
        Small::new("1(1:0)", sets)
            .warnings()
            .contains("so PAPI_TOT_CYC cover only part")
    );
    let bursts = Small::new(
        TWO_RANKS,
        "2:1:1:0:40000018:2 2:2:1:0:40000018:2 1:1:1:0:100:1 1:2:1:0:50:1 1:2:1:80:100:1",
    );
    assert!(assess(&bursts.path, &[])["metrics"]["transfer_efficiency"].is_null());
    let filtered = Small::new(TWO_RANKS, "1:1:1:0:100:1 1:2:1:0:50:1 1:2:1:80:100:1");
    assert!(assess(&filtered.path, &[])["metrics"]["transfer_efficiency"].is_null());
    filtered.gives(&[], &[("load_balance", (100.0 + 70.0) / 2.0 / 100.0)]);
}

#[test]
fn useless_traces_are_refused() {
    let stateless = Small::new(TWO_RANKS, CALLS);
    pop_cli!("metrics", stateless.path).refuses(&["run.prv", "no states"]);
    let trace = Small::new(TWO_RANKS, STATES);
    let text = fs::read_to_string(&trace.path).unwrap();
    let trace = trace.with("prv", &text[..text.len() - 6]);
    pop_cli!("metrics", trace.path).refuses(&["run.prv", "line 7", "cut off", "--partial"]);
    trace.gives(&["--partial"], &[("useful_time", 0.085)]);
}
