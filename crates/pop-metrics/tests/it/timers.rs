//! Series and findings of a caller's own timers.

use pop_metrics::advice::FindingKind::{self, *};
use pop_metrics::{
    Counters, ErrorKind, Findings, Focus, Key, Measurement, Model, ProcessTimes, Query,
    RunFindings, RunTimes, Scaling, Series, SeriesOptions, ThreadTimes,
};

use crate::made::assert_metrics;

fn run(name: &str, processes: impl IntoIterator<Item = ProcessTimes>) -> Measurement {
    Measurement::from_times(name, RunTimes::new(processes)).unwrap()
}

fn rank(elapsed: f64, useful: f64) -> ProcessTimes {
    ProcessTimes::new([ThreadTimes::new(elapsed, useful)])
}

fn search(runs: &[Measurement]) -> RunFindings {
    let found = Findings::new(
        runs,
        &Query::default(),
        &Default::default(),
        &Default::default(),
    );
    found.unwrap().largest().clone()
}

#[track_caller]
fn assert_stakes(found: &RunFindings, expected: &[(FindingKind, f64)], unexplained: f64) {
    let round = |seconds: f64| (seconds * 1e9).round() / 1e9;
    let stakes = found
        .findings
        .iter()
        .map(|it| (it.kind, round(it.time_at_stake)));
    assert_eq!(Vec::from_iter(stakes), expected);
    assert_eq!(
        round(found.losses.as_ref().unwrap().unexplained),
        unexplained
    );
}

#[test]
fn timers_are_assessed_as_the_formulas_take_them() {
    let times = RunTimes::new([rank(10.0, 8.0), rank(10.0, 4.0)]);
    let measurement = Measurement::from_times("mine", times.clone()).unwrap();
    for &model in Model::ALL {
        let found = measurement.assess(&Query::default().model(model)).unwrap();
        assert_eq!(found.metrics, times.metrics(model).unwrap());
        assert_eq!((found.input.as_str(), found.warnings), ("mine", Vec::new()));
    }
    let mut query = Query::default();
    query.focus.ranks = vec![1..=1];
    let second = measurement.assess(&query).unwrap();
    assert_metrics(&second.metrics, &[(Key::ParallelEfficiency, 0.4)]);

    let part = Query::default().focus(Focus::default().region("computation"));
    assert_eq!(
        measurement.assess(&part).unwrap_err().kind(),
        ErrorKind::BadQuery
    );
    let impossible = Measurement::from_times("odd", RunTimes::new([rank(1.0, 2.0)])).unwrap_err();
    assert_eq!(impossible.kind(), ErrorKind::BadTimes);
    assert!(impossible.to_string().starts_with("odd: rank 0"));
}

#[test]
fn a_series_of_timers_decides_its_scaling() {
    let runs = [
        run("two", vec![rank(10.0, 10.0); 2]),
        run("eight", vec![rank(4.0, 3.125); 8]),
    ];
    let series = Series::new(&runs, &Query::default(), &SeriesOptions::default()).unwrap();
    assert_eq!(series.scaling, Scaling::Strong);
    let expected = [
        (Key::Speedup, 2.5),
        (Key::ComputationScaling, 0.8),
        (Key::GlobalEfficiency, 0.625),
    ];
    assert_metrics(&series.runs[1].metrics, &expected);
    // Of a thread's 3.125 s, the reference's rate would need 2.5 s.
    assert_stakes(&search(&runs), &[(ComputationScaling, 0.625)], 0.875);

    let counted =
        ThreadTimes::new(2.0, 2.0).with_counters(Counters::new(4_000_000_000, 5_000_000_000));
    let runs = [2, 8].map(|ranks| run("counted", vec![ProcessTimes::new([counted]); ranks]));
    let series = Series::new(&runs, &Query::default(), &SeriesOptions::default()).unwrap();
    assert_eq!(series.scaling, Scaling::Weak);
    assert!(series.scaling_reason.unwrap().fact.contains("instructions"));
}

#[test]
fn the_reason_for_an_unknown_scaling_has_the_given_labels() {
    let runs = [
        run("a", vec![rank(8.0, 8.0); 2]),
        run("b", vec![rank(4.0, 4.0); 8]),
    ];
    let mut options = SeriesOptions::default();
    options.labels = vec!["small".into(), "large".into()];
    let reason = Series::new(&runs, &Query::default(), &options)
        .unwrap()
        .scaling_reason
        .unwrap();
    assert!(
        reason
            .fact
            .contains("of 2x1 (small)'s, is 2.00 on 8x1 (large)"),
        "{reason}"
    );
}

#[test]
fn findings_claim_only_what_the_timers_show() {
    let ranks = [rank(10.0, 7.0), rank(10.0, 3.0)];
    let found = search(&[run("useful time only", ranks.clone())]);
    assert_stakes(&found, &[(LoadImbalance, 2.0)], 3.0);
    assert_eq!(found.findings[0].ranks, [0]);
    assert_eq!(
        found.findings[0].evidence,
        ["Rank 0 works for 7.00 s, against 3.00 s on rank 1."]
    );

    let with_mpi = |mpi: [(f64, Option<f64>); 2]| {
        let both = ranks.iter().zip(mpi);
        search(&[run(
            "mpi",
            both.map(|(it, (all, waiting))| it.clone().with_mpi(all, waiting)),
        )])
    };
    let found = with_mpi([(1.0, None), (5.0, None)]);
    assert_stakes(&found, &[(LoadImbalance, 2.0), (Communication, 1.0)], 2.0);
    let found = with_mpi([(3.0, Some(0.5)), (7.0, Some(4.5))]);
    assert_stakes(
        &found,
        &[(Transfer, 2.5), (LoadImbalance, 2.0), (Serialisation, 0.5)],
        0.0,
    );
}

#[test]
fn threads_lose_to_serial_code_and_to_imbalance() {
    // The master computes 4 s alone. In the regions' 6 s it computes 5 s, and the worker 3 s.
    let team = ProcessTimes::new([ThreadTimes::new(10.0, 9.0), ThreadTimes::new(6.0, 3.0)]);
    let found = search(&[run(
        "regions",
        [team.clone().with_parallel_regions(6.0, 4.0)],
    )]);
    assert_stakes(&found, &[(SerialSection, 2.0), (ThreadImbalance, 1.0)], 1.0);
    assert_stakes(&search(&[run("no regions", [team])]), &[], 4.0);
}
