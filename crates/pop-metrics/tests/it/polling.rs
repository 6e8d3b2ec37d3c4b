//! Polling loops in a profile.

use pop_metrics::advice::FindingKind;
use pop_metrics::{
    FindingOptions, Findings, Focus, Key, Measurement, Query, SeriesOptions, WarningKind,
};
use test_support::{corpus, files_ending};

use crate::made::{Made, assert_metrics, assess, warned};

const WITHOUT: Key = Key::ParallelEfficiencyWithoutPolling;

/// Two ranks run for 10 s. One computes for all of it; the other for 4 s, and then tests so many
/// times: for 1 s in the loop itself, 3 s in `ready` and 2 s in MPI.
fn run(tests: f64, messages: f64) -> Made {
    let paths = [
        ("main", [0.0; 2], [1.0; 2]),
        ("main > work", [10.0, 4.0], [10.0; 2]),
        ("main > wait", [0.0, 1.0], [10.0; 2]),
        ("main > wait > MPI_Irecv", [0.0; 2], [messages; 2]),
        ("main > wait > ready", [0.0, 3.0], [10.0, tests]),
        ("main > wait > ready > MPI_Test", [0.0, 2.0], [10.0, tests]),
    ];
    (paths.into_iter()).fold(Made::new(&[1, 1]), |made, (path, times, visits)| {
        made.time(path, &times).set("visits", path, &visits)
    })
}

fn without_polling(made: Made) -> Option<f64> {
    assess(&made.measurement(), Focus::default())
        .metrics
        .get(WITHOUT)
}

#[test]
fn the_efficiency_stays_and_that_without_polling_stands_beside_it() {
    let run = run(4e6, 10.0).measurement();
    let whole = assess(&run, Focus::default());
    let expected = [
        (Key::ParallelEfficiency, 18.0 / 20.0),
        (WITHOUT, 14.0 / 20.0),
    ];
    assert_metrics(&whole.metrics, &expected);
    assert!(warned(&whole, WarningKind::Polling).contains("`wait`, `ready`"));
    let mut focus = Focus::default();
    focus.regions = vec!["work".into()];
    assert_eq!(assess(&run, focus).metrics.value(WITHOUT), None);
}

#[test]
fn nothing_is_guessed_where_a_trace_has_shown_the_gaps() {
    let analysed = run(4e6, 10.0).set("ideal_wait_replay", "main", &[0.0; 2]);
    assert_eq!(without_polling(analysed), None);
}

#[test]
fn the_findings_see_the_imbalance_that_the_loop_hides() {
    let runs = [run(4e6, 10.0).measurement()];
    let (series, options) = (SeriesOptions::default(), FindingOptions::default());
    let findings = Findings::new(&runs, &Query::default(), &series, &options).unwrap();
    let top = &findings.largest().findings[0];
    assert_eq!(top.kind, FindingKind::LoadImbalance);
    assert!((top.time_at_stake - (10.0 - 7.0)).abs() < 1e-9, "{top:?}");
    assert!(top.title.contains("`work`"), "{}", top.title);
}

#[test]
fn real_work_and_tests_that_find_messages_stay_useful() {
    // 30 µs between two tests, and a message for every fourth test.
    assert_eq!(without_polling(run(1e5, 10.0)), None);
    assert_eq!(without_polling(run(4e6, 5e5)), None);
    // Each pass of the loop also computes for 10 µs.
    let chunk = "main > wait > chunk";
    let overlapped = (run(1e6, 10.0).time(chunk, &[0.0, 10.0])).set("visits", chunk, &[10.0, 1e6]);
    assert_eq!(without_polling(overlapped), None);
}

#[test]
fn a_function_that_also_computes_keeps_its_own_time() {
    // The rank that does not poll computes in `wait`, so only `ready` is left out.
    let found = without_polling(run(4e6, 10.0).time("main > wait", &[2.0, 1.0]));
    assert!((found.unwrap() - 17.0 / 24.0).abs() < 1e-12, "{found:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn of_all_real_profiles_only_kripke_polls() {
    let mut found = Vec::new();
    for file in files_ending(&corpus(""), ".cubex") {
        // Some are test data of the format, without times.
        let Ok(run) = Measurement::open(&file).and_then(|it| it.assess(&Query::default())) else {
            continue;
        };
        let with = run.metrics.get(Key::ParallelEfficiency);
        found.extend(with.zip(run.metrics.get(WITHOUT)).map(|both| (file, both)));
    }
    let [(file, (with, without))] = &found[..] else {
        panic!("{found:?}");
    };
    assert!(file.to_string_lossy().contains("kripke-papi"));
    // Of 128 x 1099 s, the loop in `SweepSolver` and its five helpers take 36,743 s.
    assert!((with - 0.915).abs() < 5e-4, "{with}");
    assert!(
        (with - without - 36_743.0 / (128.0 * 1099.0)).abs() < 5e-4,
        "{without}"
    );
}
