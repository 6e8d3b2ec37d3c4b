//! A remedy is given only where the evidence allows it.

use pop_metrics::advice::FindingKind;
use pop_metrics::{Findings, Focus, Query};

use crate::made::Made;

const REGION: &str = "main > !$omp parallel @a.c:1";

/// The remedies of the finding of a kind, joined.
#[track_caller]
fn remedies(run: Made, kind: FindingKind) -> String {
    let (runs, query) = (
        [run.measurement()],
        Query::default().focus(Focus::default().region("main")),
    );
    let found = Findings::new(&runs, &query, &Default::default(), &Default::default()).unwrap();
    let finding = found.largest().findings.iter().find(|it| it.kind == kind);
    let remedies = &finding.unwrap_or_else(|| panic!("{found:#?}")).remedies;
    let remedies = Vec::from_iter(remedies.iter().map(ToString::to_string));
    assert!(remedies.iter().all(|remedy| remedy.contains(" Evidence: ")));
    remedies.join("\n")
}

#[test]
fn only_a_rank_with_more_instructions_or_calls_needs_less_work() {
    let advice = |metric: &str, counts: [f64; 2]| {
        let run = Made::new(&[1; 2])
            .time("main > work", &[12.0, 8.0])
            .set(metric, "main > work", &counts)
            .time("main > MPI_Barrier", &[0.0, 4.0]);
        remedies(run, FindingKind::LoadImbalance)
    };
    for (metric, unit) in [("PAPI_TOT_INS", 1e9), ("visits", 1e2)] {
        let more = advice(metric, [12.0 * unit, 8.0 * unit]);
        assert!(
            more.contains("partitioner") && more.contains("20% more"),
            "{more}"
        );
        let equal = advice(metric, [8.0 * unit; 2]);
        assert!(
            !equal.contains("partition") && equal.contains("pinned"),
            "{equal}"
        );
    }
}

/// A loop with these times, and a barrier in it or after it.
fn a_loop(times: [f64; 4], has_nowait: bool) -> Made {
    let the_loop = format!("{REGION} > !$omp for @a.c:2");
    let barrier = if has_nowait { REGION } else { &the_loop };
    let longest = times.into_iter().fold(0.0, f64::max);
    Made::new(&[4])
        .time(&the_loop, &times)
        .time(
            &format!("{barrier} > !$omp implicit barrier @a.c:3"),
            &times.map(|it| longest - it),
        )
        .time(&format!("{REGION} > !$omp for @a.c:7"), &[1.0; 4])
}

#[test]
fn thread_times_in_steps_need_more_iterations_and_no_schedule() {
    let steps = remedies(
        a_loop([6.0, 6.0, 4.0, 4.1], false),
        FindingKind::ThreadImbalance,
    );
    assert!(
        steps.contains("too few iterations for 4 threads"),
        "{steps}"
    );
    assert!(
        !steps.contains("schedule") && !steps.contains("nowait"),
        "{steps}"
    );
}

#[test]
fn nowait_is_advised_only_for_a_loop_that_ends_in_a_barrier() {
    for has_nowait in [false, true] {
        let slope = remedies(
            a_loop([1.0, 3.0, 5.0, 7.0], has_nowait),
            FindingKind::ThreadImbalance,
        );
        assert!(slope.contains("schedule(dynamic)"), "{slope}");
        assert_eq!(slope.contains("nowait"), !has_nowait, "{slope}");
    }
}

#[test]
fn threads_outside_openmp_get_no_openmp_advice() {
    let run = Made::new(&[4]).time("main > worker", &[2.0, 2.0, 4.0, 4.0]);
    let advice = remedies(run, FindingKind::ThreadImbalance);
    assert!(advice.contains("equal shares"), "{advice}");
    let words = ["OpenMP", "OMP_", "schedule", "collapse"];
    assert!(!words.iter().any(|word| advice.contains(word)), "{advice}");
}

#[test]
fn a_call_made_once_is_not_made_less_often() {
    for (name, times, kind) in [
        ("main > output", [4.0, 0.0], FindingKind::OneRankWork),
        ("main > MPI_File_write", [4.0; 2], FindingKind::FileIo),
        ("main > MPI_Bcast", [4.0; 2], FindingKind::Communication),
    ] {
        for calls in [1.0, 50.0] {
            let run = Made::new(&[1; 2])
                .time("main > work", &[5.0; 2])
                .time(name, &times)
                .set("visits", name, &[calls; 2])
                .time("main > MPI_Barrier", &times.map(|it| 4.0 - it));
            let advice = remedies(run, kind);
            assert_eq!(advice.contains("less often"), calls > 1.0, "{advice}");
        }
    }
}

#[test]
fn only_a_profile_is_told_to_measure_a_trace() {
    let run = || {
        Made::new(&[1; 2])
            .time("main > work", &[5.0; 2])
            .time("main > MPI_Bcast", &[4.0; 2])
    };
    assert!(remedies(run(), FindingKind::Communication).contains("Measure a trace"));
    // An analysis that knows the critical path, but no waits.
    let analysis = run().set("critical_path", "main > work", &[5.0, 0.0]);
    assert!(!remedies(analysis, FindingKind::Communication).contains("trace"));
}

#[test]
fn one_message_is_not_packed_and_has_no_plural() {
    let advice = |messages: f64, bytes: f64| {
        let run = Made::new(&[1; 2])
            .time("main > MPI_Send", &[4.0; 2])
            .set("visits", "main > MPI_Send", &[messages, 0.0])
            .set("bytes_sent", "main > MPI_Send", &[bytes, 0.0]);
        remedies(run, FindingKind::Communication)
    };
    assert!(advice(1.0, 1e6).contains("1 message of 1,000,000 bytes."));
    assert!(!advice(1.0, 8.0).contains("Pack"));
    assert!(advice(1e3, 8e3).contains("Pack"));
}

#[test]
fn the_calls_in_a_loop_tell_whether_two_threads_have_too_few_iterations() {
    let advice = |calls: [f64; 2]| {
        let the_loop = format!("{REGION} > !$omp for @a.c:2");
        let run = Made::new(&[2])
            .set("visits", &the_loop, &[10.0; 2])
            .time(&format!("{the_loop} > body"), &[6.0, 4.0])
            .set("visits", &format!("{the_loop} > body"), &calls)
            .time(
                &format!("{the_loop} > !$omp implicit barrier @a.c:3"),
                &[0.0, 2.0],
            );
        remedies(run, FindingKind::ThreadImbalance)
    };
    assert!(advice([30.0, 20.0]).contains("too few iterations"));
    assert!(advice([500.0; 2]).contains("schedule(dynamic)"));
}

#[test]
fn even_workers_of_a_waiting_main_thread_need_no_new_shares() {
    let run = Made::new(&[4])
        .time("main > worker", &[0.0, 4.0, 4.0, 4.0])
        .time("main", &[0.01, 0.0, 0.0, 0.0]);
    let advice = remedies(run, FindingKind::ThreadImbalance);
    assert!(
        advice.contains("main thread") && !advice.contains("equal shares"),
        "{advice}"
    );
}
