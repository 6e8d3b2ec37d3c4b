//! Runs side by side.

use pop_metrics::Key::*;
use pop_metrics::{Measurement, Model, Query, Scaling, Series, SeriesOptions, WarningKind};

use crate::made::{Made, assert_metrics, warned};

/// Each rank computes for `seconds` in `steps` visits, and waits for 1 s.
fn timed(ranks: usize, seconds: f64, steps: f64) -> Made {
    Made::new(&vec![1; ranks])
        .time("main > step", &vec![seconds; ranks])
        .time("main > MPI_Wait", &vec![1.0; ranks])
        .set("visits", "main > step", &vec![steps; ranks])
}

fn counted(ranks: usize, seconds: f64, instructions: f64, cycles: f64) -> Measurement {
    timed(ranks, seconds, 10.0)
        .set(
            "PAPI_TOT_INS",
            "main > step",
            &vec![instructions * 1e9; ranks],
        )
        .set("PAPI_TOT_CYC", "main > step", &vec![cycles * 1e9; ranks])
        .measurement()
}

fn series(runs: &[Measurement], set: impl FnOnce(&mut SeriesOptions)) -> Series {
    let mut options = SeriesOptions::default();
    set(&mut options);
    Series::new(runs, &Query::default(), &options).unwrap()
}

#[test]
fn strong_scaling_is_found_from_constant_instructions() {
    let series = series(
        &[counted(4, 3.0, 10.0, 4.5), counted(1, 9.0, 36.0, 18.0)],
        |_| {},
    );
    assert_eq!(
        (series.scaling, series.reference, series.runs[1].threads),
        (Scaling::Strong, 0, 4)
    );
    let expected = [
        (Speedup, 10.0 / 4.0),
        (ComputationScaling, 9.0 / 12.0),
        (InstructionScaling, 36.0 / 40.0),
        (IpcScaling, (10.0 / 4.5) / 2.0),
        (FrequencyScaling, 1.5 / 2.0),
        (GlobalEfficiency, 0.75 * 0.75),
    ];
    assert_metrics(&series.runs[1].metrics, &expected);
    assert!(series.runs.iter().all(|run| run.warnings.is_empty()));
}

#[test]
fn weak_scaling_is_found_from_growing_instructions() {
    let series = series(
        &[counted(1, 9.0, 36.0, 18.0), counted(4, 10.0, 40.0, 20.0)],
        |_| {},
    );
    assert_eq!(series.scaling, Scaling::Weak);
    assert_metrics(
        &series.runs[1].metrics,
        &[
            (Speedup, 40.0 / 11.0),
            (ComputationScaling, 0.9),
            (InstructionScaling, 0.9),
        ],
    );
}

#[test]
fn the_reference_can_be_any_run() {
    let runs = [counted(4, 3.0, 10.0, 4.5), counted(1, 9.0, 36.0, 18.0)];
    let found = series(&runs, |options| options.reference = Some("4x1".into()));
    assert_eq!(found.reference, 1);
    assert_metrics(
        &found.runs[0].metrics,
        &[(Speedup, 0.4), (ComputationScaling, 12.0 / 9.0)],
    );

    let mut options = SeriesOptions::default();
    options.reference = Some("2x1".into());
    assert!(
        Series::new(&runs, &Query::default(), &options)
            .unwrap_err()
            .to_string()
            .contains("`4x1`, `1x1`")
    );
}

#[test]
fn other_iteration_counts_are_divided_out_unless_whole_runs_are_wanted() {
    let runs = [
        timed(1, 8.0, 10.0).measurement(),
        timed(2, 6.0, 15.0).measurement(),
    ];
    let named = series(&runs, |options| options.per = Some("step".into()));
    for per_step in [series(&runs, |_| {}), named] {
        assert_eq!(per_step.scaling, Scaling::Strong);
        assert_metrics(
            &per_step.runs[1].metrics,
            &[
                (Iterations, 15.0),
                (ComputationScaling, 1.0),
                (Speedup, 0.9 / (7.0 / 15.0)),
            ],
        );
        assert_eq!(per_step.runs[1].warnings, []);
    }
    let whole = series(&runs, |options| {
        (options.per_run, options.scaling) = (true, Some(Scaling::Strong));
    });
    assert_metrics(&whole.runs[1].metrics, &[(ComputationScaling, 8.0 / 12.0)]);
    assert!(warned(&whole.runs[1], WarningKind::Series).contains("15 times, against 10 in 1x1"));
}

#[test]
fn layouts_stand_side_by_side_with_distinct_labels() {
    let named =
        |made: Made, name| Measurement::from_profile(made.profile().with_name(name)).unwrap();
    let threaded = Made::new(&[2]).time("main > !$omp parallel @a:1", &[4.0, 4.0]);
    let runs = [
        named(timed(2, 4.0, 1.0), "gcc/profile.cubex"),
        named(threaded, "omp"),
        named(timed(2, 3.0, 1.0), "icc/profile.cubex"),
    ];
    let labels = |series: &Series| {
        series
            .runs
            .iter()
            .map(|run| run.label.clone())
            .collect::<Vec<_>>()
    };
    let plain = series(&runs, |_| {});
    assert_eq!(labels(&plain), ["2x1 (gcc)", "1x2", "2x1 (icc)"]);
    assert_eq!(plain.model, Model::Additive);
    assert_metrics(
        &plain.runs[0].metrics,
        &[
            (ThreadEfficiency, 1.0),
            (AmdahlEfficiency, 1.0),
            (OpenmpRegionEfficiency, 1.0),
        ],
    );
    let given = series(&runs, |options| {
        options.labels = ["a", "b", "c"].map(Into::into).into()
    });
    assert_eq!(labels(&given), ["2x1 (a)", "1x2 (b)", "2x1 (c)"]);
}

#[test]
fn a_baseline_gives_the_changes_and_the_regions_behind_them() {
    let old = timed(1, 8.0, 1.0).time("main > !$omp parallel @a.c:7", &[1.0]);
    let new = timed(1, 2.0, 1.0)
        .time("main > !$omp parallel @a.c:9", &[1.0])
        .time("main > sort", &[1.0]);
    let series = series(&[new.measurement()], |options| {
        options.baseline = Some(old.measurement())
    });
    let comparison = series.runs[0].comparison.as_ref().unwrap();
    assert!((comparison.changes[&ParallelEfficiency] - (0.8 - 0.9)).abs() < 1e-12);
    let regions: Vec<_> = comparison
        .regions
        .iter()
        .map(|region| (region.name.as_str(), region.change))
        .collect();
    assert_eq!(regions, [("step", -6.0), ("sort", 1.0)]);
}
