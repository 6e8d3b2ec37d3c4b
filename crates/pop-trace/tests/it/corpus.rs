//! Real traces against the profiles of the same runs, and against the waits planted in them.

use std::path::Path;

use cube_io::Profile;
use pop_trace::{Analysis, DiagnosticKind, Trace, analyze};
use test_support::{corpus, files_ending};

use crate::cells::{Cells, by_rank, cells, differences, everything};

fn analysis(anchor: &Path) -> Analysis {
    analyze(&Trace::open(anchor).unwrap(), &everything()).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn planted_waits_are_found_on_the_right_calls_and_ranks() {
    let (odd, others) = ([0.0, 0.1, 0.0, 0.1], [0.0, 0.1, 0.1, 0.1]);
    let planted = [
        (
            "modern-4",
            "mpi_wait_nonblocking_collective",
            "nonblocking_collective/MPI_Wait",
            others,
        ),
        ("modern-4", "mpi_wait_probe", "probe/MPI_Probe", odd),
        ("modern-4", "mpi_latesender", "persistent/MPI_Wait", odd),
        (
            "modern-4",
            "mpi_latesender",
            "intercommunicator/MPI_Recv",
            odd,
        ),
        (
            "modern-4",
            "mpi_wait_nxn_irregular",
            "alltoallv/MPI_Alltoallv",
            others,
        ),
        (
            "windows-io-4",
            "mpi_rma_wait_at_fence",
            "fence/MPI_Win_fence",
            others,
        ),
    ];
    for (run, metric, path, expected) in planted {
        let analysis = analysis(&corpus(&format!("measured/{run}/run/traces.otf2")));
        let found = by_rank(&analysis.profile, metric, path);
        let is_near = |(found, expected): (&f64, f64)| (found - expected).abs() <= 0.15 * 0.1;
        assert!(found.iter().zip(expected).all(is_near), "{path}: {found:?}");
        assert!(
            analysis
                .diagnostics
                .iter()
                .all(|it| it.kind == DiagnosticKind::ClockViolations)
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn file_and_window_bytes_are_those_of_the_runs_profile() {
    let run = corpus("measured/windows-io-4/run");
    let trace = analysis(&run.join("traces.otf2")).profile;
    let profile = Profile::open(run.join("profile.cubex")).unwrap();
    for metric in ["io_bytes_written", "io_bytes_read", "bytes_put"] {
        let expected = cells(&profile, metric);
        assert!(
            !expected.is_empty() && cells(&trace, metric) == expected,
            "{metric}"
        );
    }
}

/// Takes the fork and join gaps, which a profile does not know, back to where it has them.
fn without_management(trace: &Profile) -> Cells {
    let mut times = cells(trace, "time");
    for ((path, rank, thread), gaps) in cells(trace, "omp_management") {
        if let (Some((caller, _)), 0) = (path.rsplit_once('/'), thread) {
            *times.entry((caller.into(), rank, thread)).or_default() += gaps;
        }
        *times.entry((path, rank, thread)).or_default() -= gaps;
    }
    times
}

/// Trace and profile put a flush under different callers, and time it apart. So on each thread all
/// flushes and their callers become one cell.
fn with_flushes_folded(both: [Cells; 2]) -> [Cells; 2] {
    let caller = |(path, rank, thread): &(String, u32, u32)| {
        Some((
            path.strip_suffix("/TRACE BUFFER FLUSH")?.to_owned(),
            *rank,
            *thread,
        ))
    };
    let callers: Vec<_> = both
        .iter()
        .flat_map(Cells::keys)
        .filter_map(caller)
        .collect();
    both.map(|cells| {
        let mut folded = Cells::new();
        for (mut key, value) in cells {
            if caller(&key).is_some() || callers.contains(&key) {
                key.0 = "flushes and their callers".into();
            }
            *folded.entry(key).or_default() += value;
        }
        folded
    })
}

#[test]
#[ignore = "needs the corpus"]
fn a_trace_has_the_visits_and_times_of_its_runs_profile() {
    let mut anchors = files_ending(&corpus(""), "/traces.otf2");
    anchors.retain(|anchor| anchor.with_file_name("profile.cubex").exists());
    assert!(anchors.len() >= 16);
    let mut failures = Vec::new();
    for anchor in anchors {
        let trace = analysis(&anchor).profile;
        let profile = Profile::open(anchor.with_file_name("profile.cubex")).unwrap();
        let is_stub = |path: &str| !path.contains("TASKS") && path.contains("/!$omp task @");
        let [found, expected] = with_flushes_folded([&trace, &profile].map(|it| {
            let mut visits = cells(it, "visits");
            visits.retain(|(path, ..), _| !is_stub(path));
            visits
        }));
        let mut wrong = differences(&found, &expected, |_| 0.0);
        let [found, expected] =
            with_flushes_folded([without_management(&trace), cells(&profile, "time")]);
        wrong.extend(differences(&found, &expected, |time| {
            (1e-4 * time.abs()).max(1e-5)
        }));
        failures.extend(
            wrong
                .iter()
                .map(|line| format!("{}: {line}", anchor.display())),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn counters_in_a_trace_add_up_to_those_of_its_runs_profile() {
    let run = corpus("measured/counters-in-trace-2x2/run");
    let trace = analysis(&run.join("traces.otf2")).profile;
    let profile = Profile::open(run.join("profile.cubex")).unwrap();
    for counter in ["PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_RES_STL"] {
        // A trace has no reading at the program's start.
        let mut expected = cells(&profile, counter);
        expected.retain(|(path, ..), _| path.contains('/'));
        assert_eq!(cells(&trace, counter), expected, "{counter}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn ompt_workers_are_placed_under_their_masters_without_fork_events() {
    let analysis = analysis(&corpus("public/ompt-nested/traces.otf2"));
    let visits = cells(&analysis.profile, "visits");
    assert!(visits.keys().all(|(path, ..)| path.starts_with("main")));
    // otf2-print shows 86 enters, and four threads that enter the implicit task of region 1.
    assert_eq!(visits.values().sum::<f64>(), 86.0);
    let outer = "main/!$omp parallel@0x4021/!$omp implicit_task";
    assert_eq!(by_rank(&analysis.profile, "visits", outer), [4.0]);
}
