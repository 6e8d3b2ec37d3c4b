//! The one decision on how the runs of a series compare.

#[cfg(feature = "trace")]
mod corpus;
mod findings;

use pop_metrics::Key::*;
use pop_metrics::{Focus, Measurement, Query, Scaling, Series, SeriesOptions, WarningKind};

use crate::made::{Made, assert_metrics, reason, warned};

/// Ranks that agree, and meet in each of `steps` iterations. Each row is a call path below `step`,
/// with a rank's time and visits.
fn made(ranks: usize, steps: f64, rows: &[(&str, f64, f64)]) -> Made {
    let start = Made::new(&vec![1; ranks]);
    let paths = rows
        .iter()
        .map(|&(name, time, visits)| (format!("main > step > {name}"), time, visits));
    let frame = [
        ("main", 1.0),
        ("main > step", steps),
        ("main > step > MPI_Allreduce", steps),
    ];
    let frame = frame.map(|(path, visits)| (path.to_owned(), 0.0, visits));
    frame
        .into_iter()
        .chain(paths)
        .fold(start, |made, (path, time, visits)| {
            (made.time(&path, &vec![time; ranks])).set("visits", &path, &vec![visits; ranks])
        })
}

/// Each rank computes for `seconds`.
fn timed(ranks: usize, seconds: f64) -> Measurement {
    made(ranks, 10.0, &[("solve", seconds, 10.0)]).measurement()
}

fn with(ranks: usize, seconds: f64, metric: &str, value: f64) -> Measurement {
    let run = made(ranks, 10.0, &[("solve", seconds, 10.0)]);
    (run.set(metric, "main > step > solve", &vec![value; ranks])).measurement()
}

fn of(runs: &[Measurement], focus: Focus, set: impl FnOnce(&mut SeriesOptions)) -> Series {
    let mut options = SeriesOptions::default();
    set(&mut options);
    Series::new(runs, &Query::default().focus(focus), &options).unwrap()
}

fn series(runs: &[Measurement]) -> Series {
    of(runs, Focus::default(), |_| {})
}

#[track_caller]
fn assert_decided(runs: &[Measurement], scaling: Scaling, evidence: &str) {
    let series = series(runs);
    let reason = series.scaling_reason.unwrap().fact;
    assert_eq!(series.scaling, scaling, "{reason}");
    assert!(reason.contains(evidence), "{reason}");
}

#[test]
fn useful_time_decides_where_it_is_shared_out_or_stays() {
    assert_decided(
        &[timed(2, 8.0), timed(8, 2.2)],
        Scaling::Strong,
        "useful time (+10% in all",
    );
    assert_decided(
        &[timed(2, 8.0), timed(8, 8.4)],
        Scaling::Weak,
        "useful time (+5.0% from 2x1",
    );
}

#[test]
fn instructions_decide_before_time() {
    let runs = [(2, 8e9), (8, 2e9)].map(|(ranks, count)| with(ranks, 8.0, "PAPI_TOT_INS", count));
    assert_decided(&runs, Scaling::Strong, "instructions");
    assert_metrics(
        &series(&runs).runs[1].metrics,
        &[(ComputationScaling, 0.25)],
    );
}

#[test]
fn visits_or_bytes_show_a_fixed_problem_that_gains_nothing() {
    let calls = [(2, 8e5), (8, 2e5)].map(|(ranks, calls)| with(ranks, 8.0, "visits", calls));
    assert_decided(&calls, Scaling::Strong, "function calls (-75%");
    let bytes = [(2, 8e6), (8, 4e6)].map(|(ranks, bytes)| with(ranks, 8.0, "bytes_sent", bytes));
    assert_decided(&bytes, Scaling::Strong, "bytes");
    // The halo of a slab is the same for any thickness.
    let slabs = [(2, 8.0), (8, 2.0)].map(|(ranks, time)| with(ranks, time, "bytes_sent", 1e6));
    assert_decided(&slabs, Scaling::Strong, "useful time");
}

#[test]
fn visits_show_a_growing_problem_whose_threads_slow_down() {
    let runs = [(2, 8.0), (8, 16.0)].map(|(ranks, time)| with(ranks, time, "visits", 1e6));
    assert_decided(&runs, Scaling::Weak, "function calls");
    assert_metrics(&series(&runs).runs[1].metrics, &[(ComputationScaling, 0.5)]);
}

#[test]
fn work_that_every_rank_repeats_does_not_make_a_series_weak() {
    let run = |ranks: usize| {
        let rows = [("solve", 8.0 / ranks as f64, 10.0), ("table", 3.0, 10.0)];
        made(ranks, 10.0, &rows).measurement()
    };
    let runs = [1, 8, 64].map(run);
    assert_decided(&runs, Scaling::Strong, "most of the useful time");
    assert_metrics(
        &series(&runs).runs[2].metrics,
        &[(ComputationScaling, 11.0 / 200.0)],
    );
}

#[test]
fn without_a_decision_the_scalings_are_unknown_until_it_is_given() {
    let threaded = |threads: usize| {
        (Made::new(&[threads as u32]).time("main > !$omp parallel @a:1", &vec![4.0; threads]))
            .measurement()
    };
    let between = [(2, 8e9), (8, 4e9)].map(|(ranks, n)| with(ranks, 4.0, "PAPI_TOT_INS", n));
    let unclear = [
        vec![timed(2, 8.0), timed(8, 4.0)],
        between.to_vec(),
        // One run of each kind.
        vec![timed(2, 8.0), timed(4, 4.0), timed(4, 8.0)],
        vec![timed(2, 8.0), timed(4, 4.0), timed(8, 4.0)],
        vec![threaded(2), threaded(4)],
    ];
    for runs in unclear {
        let unknown = series(&runs);
        assert_eq!(
            unknown.scaling,
            Scaling::Unknown,
            "{:?}",
            unknown.scaling_reason
        );
        for key in [Speedup, ComputationScaling, GlobalEfficiency] {
            assert!(reason(&unknown.runs[1].metrics, key).contains("strong or weak"));
        }
        assert!(warned(&unknown.runs[0], WarningKind::Series).contains("strong or weak"));
        let given = of(&runs, Focus::default(), |it| {
            it.scaling = Some(Scaling::Weak)
        });
        assert!(given.runs[1].metrics.get(Speedup).is_some());
        assert_eq!(warned(&given.runs[0], WarningKind::Series), "");
    }
}

#[test]
fn problem_sizes_follow_their_inputs() {
    let runs = [timed(8, 6.0), timed(2, 8.0)];
    let sized = |work: &[f64]| of(&runs, Focus::default(), |it| it.work = work.into());
    let given = sized(&[300.0, 100.0]);
    assert_eq!((given.scaling, given.work[1]), (Scaling::Given, Some(3.0)));
    assert_metrics(
        &given.runs[1].metrics,
        &[(ComputationScaling, 1.0), (Speedup, 4.0)],
    );
    assert_eq!(sized(&[4.0, 1.0]).scaling, Scaling::Weak);
    assert_eq!(sized(&[5.0, 5.0]).scaling, Scaling::Strong);
    for (work, cause) in [
        (&[1.0][..], "got 1 for 2"),
        (&[1.0, 0.0], "above 0"),
        (&[f64::NAN, 1.0], "above 0"),
    ] {
        let mut options = SeriesOptions::default();
        options.work = work.into();
        let error = Series::new(&runs, &Query::default(), &options).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn runs_of_one_layout_are_versions() {
    // The second converges in half the iterations, which is its gain.
    let runs = [
        timed(2, 8.0),
        made(2, 5.0, &[("solve", 4.0, 5.0)]).measurement(),
    ];
    let versions = series(&runs);
    assert_eq!(versions.scaling, Scaling::Versions);
    let new = &versions.runs[1];
    assert_metrics(&new.metrics, &[(Speedup, 2.0)]);
    assert!(reason(&new.metrics, GlobalEfficiency).contains("versions"));
    let changed = &new.comparison.as_ref().unwrap().regions[0];
    assert_eq!((changed.name.as_str(), changed.change), ("solve", -4.0));
}

/// A weak series with a start-up of 4 s, and steps of 1 s.
fn after_start_up(ranks: usize, steps: f64) -> Measurement {
    let start = Made::new(&vec![1; ranks]);
    let rows = [
        ("main", 0.0, 1.0),
        ("main > setup", 4.0, 1.0),
        ("main > step", steps, steps),
        ("main > step > MPI_Barrier", 0.0, steps),
    ];
    let add = |made: Made, (path, time, visits)| {
        (made.time(path, &vec![time; ranks])).set("visits", path, &vec![visits; ranks])
    };
    rows.into_iter().fold(start, add).measurement()
}

#[test]
fn every_focus_has_the_same_decision_and_only_the_loop_counts_per_iteration() {
    let runs = [after_start_up(2, 10.0), after_start_up(8, 30.0)];
    let part = |name| Focus::default().region(name);
    let focuses = [
        Focus::default(),
        part("step"),
        part("setup"),
        Focus::default().ranks(0..=1),
    ];
    for focus in focuses {
        let series = of(&runs, focus, |_| {});
        assert_eq!(series.scaling, Scaling::Weak);
        assert!(
            series
                .scaling_reason
                .unwrap()
                .fact
                .contains("`step` runs 10 to 30 times")
        );
        assert_metrics(
            &series.runs[1].metrics,
            &[(ComputationScaling, 1.0), (Speedup, 4.0)],
        );
    }
}

#[test]
fn loops_over_the_mesh_or_over_the_ranks_are_no_iterations() {
    let run =
        |ranks: usize, visits: f64| made(ranks, visits, &[("cell", 16.0 / ranks as f64, visits)]);
    for visits in [[8000.0, 2000.0], [2.0, 8.0]] {
        let series = series(&[
            run(2, visits[0]).measurement(),
            run(8, visits[1]).measurement(),
        ]);
        assert_eq!(series.scaling, Scaling::Strong);
        assert_eq!(series.runs[1].metrics.value(Iterations), None);
        assert_metrics(&series.runs[1].metrics, &[(ComputationScaling, 1.0)]);
    }
}
