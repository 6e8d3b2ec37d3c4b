//! Projections of series whose efficiencies follow known curves.

use pop_metrics::Key::{self, *};
use pop_metrics::{
    Curve, ErrorKind, Measurement, Model, Projection, Query, Result, Scaling, Series, SeriesOptions,
};

use crate::made::Made;

fn amdahl(f: f64, threads: usize) -> f64 {
    1.0 / (f + (1.0 - f) * threads as f64)
}

fn pipeline(f: f64, threads: usize) -> f64 {
    threads as f64 / (1.0 - f + f * (2.0 * threads as f64 - 1.0))
}

/// A run of a fixed problem with this load balance, communication efficiency and computation scaling.
fn run(ranks: usize, [balance, communication, computation]: [f64; 3]) -> Measurement {
    let mean = 64.0 / ranks as f64 / computation;
    let (longest, runtime) = (mean / balance, mean / balance / communication);
    let mut useful = vec![(mean * ranks as f64 - longest) / (ranks as f64 - 1.0); ranks];
    useful[0] = longest;
    Made::new(&vec![1; ranks])
        .time("main > step", &useful)
        .time(
            "main > MPI_Wait",
            &Vec::from_iter(useful.iter().map(|it| runtime - it)),
        )
        .measurement()
}

fn runs(factors: impl Fn(usize) -> [f64; 3]) -> [Measurement; 4] {
    [2, 4, 8, 16].map(|ranks| run(ranks, factors(ranks)))
}

fn project(runs: &[Measurement], query: &Query, threads: &[usize]) -> Result<Series> {
    let mut options = SeriesOptions::default();
    (options.scaling, options.project) = (Some(Scaling::Strong), threads.to_vec());
    Series::new(runs, query, &options)
}

#[track_caller]
fn assert_projected(projection: &Projection, expected: &[(Key, f64)]) {
    for &(key, expected) in expected {
        let (found, [low, high]) = (projection.metrics.get(key).unwrap(), projection.range[&key]);
        assert!(
            (found / expected - 1.0).abs() < 1e-6,
            "{key} is {found}, not {expected}"
        );
        assert!(
            0.0 <= low && low <= found && found <= high,
            "{key}: {low} to {high}"
        );
    }
}

#[test]
fn exact_curves_are_continued_and_parents_are_their_products() {
    let factors = |ranks| {
        [
            pipeline(0.6, ranks),
            amdahl(0.99, ranks),
            amdahl(0.998, ranks),
        ]
    };
    let series = project(&runs(factors), &Query::default(), &[1024, 32, 32]).unwrap();
    let fit = series.projection_fit.as_ref().unwrap();
    let first: f64 = factors(2)[..2].iter().product();
    let all = series.projections.iter().chain([&fit.check]);
    for (projection, threads) in all.zip([32, 1024, 16]) {
        let [balance, communication, computation] = factors(threads);
        let computation = computation / factors(2)[2];
        let global = balance * communication * computation;
        assert_eq!(projection.threads, threads);
        assert_projected(
            projection,
            &[
                (LoadBalance, balance),
                (CommunicationEfficiency, communication),
                (ComputationScaling, computation),
                (ParallelEfficiency, balance * communication),
                (GlobalEfficiency, global),
                (Speedup, threads as f64 / 2.0 * global / first),
            ],
        );
    }
    let limits = Vec::from_iter(series.projections.iter().map(|it| it.limiting_factor));
    assert_eq!(limits, [Some(CommunicationEfficiency); 2]);
    assert_eq!(fit.check.limiting_factor, Some(LoadBalance));
    assert_eq!(fit.curves[&LoadBalance], Curve::Pipeline);
    assert_eq!(fit.curves[&CommunicationEfficiency], Curve::Amdahl);
    assert!(fit.errors.values().all(|error| error.abs() < 1e-5));

    let transfer = series.projections[0]
        .metrics
        .value(TransferEfficiency)
        .unwrap();
    assert!(transfer.reason().unwrap().fact.contains("no waiting times"));
    assert!(
        !series.projections[0]
            .range
            .contains_key(&TransferEfficiency)
    );
}

/// Two threads in each rank. Of a rank's time outside MPI, the share `serial` has one thread idle.
fn hybrid(ranks: usize, serial: f64, communication: f64) -> Measurement {
    let busy = 64.0 / ranks as f64;
    let each = |master: f64, worker: f64| [master, worker].repeat(ranks);
    let parallel = busy * (1.0 - serial);
    Made::new(&vec![2; ranks])
        .time("main", &each(busy * serial, 0.0))
        .time("main > !$omp parallel @a.c:1", &each(parallel, parallel))
        .time("main > MPI_Wait", &each(busy / communication - busy, 0.0))
        .measurement()
}

#[test]
fn every_model_keeps_the_relations_of_its_tree() {
    // The threads' efficiency is 1 - serial / 2.
    let factors = |threads| (pipeline(0.7, threads), amdahl(0.98, threads));
    let runs = [2, 4, 8, 16].map(|ranks| {
        let (threads, communication) = factors(2 * ranks);
        hybrid(ranks, 2.0 * (1.0 - threads), communication)
    });
    let (threads, communication) = factors(512);
    let lost_in_threads = communication * (1.0 - threads);
    for (model, expected) in [
        (
            Model::Additive,
            vec![
                (ProcessEfficiency, communication),
                (ThreadEfficiency, 1.0 - lost_in_threads),
                (AmdahlEfficiency, 1.0 - lost_in_threads),
                (OpenmpRegionEfficiency, 1.0),
            ],
        ),
        (
            Model::ProcessThread,
            vec![
                (ProcessEfficiency, communication),
                (AmdahlEfficiency, threads),
            ],
        ),
        (
            Model::Multiplicative,
            vec![
                (MpiParallelEfficiency, communication),
                (OpenmpParallelEfficiency, threads),
                (LoadBalance, threads),
                (CommunicationEfficiency, communication),
            ],
        ),
    ] {
        let series = project(&runs, &Query::default().model(model), &[512]).unwrap();
        assert_projected(&series.projections[0], &expected);
        assert_projected(
            &series.projections[0],
            &[(ParallelEfficiency, threads * communication)],
        );
    }
}

/// BasicAnalysis can follow the line, which gives -220% on 320 threads.
#[test]
fn a_line_bounds_the_range_and_never_gives_the_value() {
    let runs = runs(|ranks| [1.0, 1.0 - 0.01 * ranks as f64, 1.0]);
    let series = project(&runs, &Query::default(), &[50, 320]).unwrap();
    let key = CommunicationEfficiency;
    let [near, far] = [0, 1].map(|it| &series.projections[it]);
    assert!((0.49..0.5).contains(&near.range[&key][0]));
    assert_eq!(far.range[&key][0], 0.0);
    assert!(far.metrics.get(key).unwrap() > 0.1);
}

#[test]
fn a_factor_that_rises_keeps_its_last_value() {
    let runs = runs(|ranks| [1.0, 0.9, 1.0 + 0.05 * (ranks - 2) as f64]);
    let series = project(&runs, &Query::default(), &[4096]).unwrap();
    let expected = [(ComputationScaling, 1.7), (CommunicationEfficiency, 0.9)];
    assert_projected(&series.projections[0], &expected);
    assert_eq!(series.projections[0].range[&ComputationScaling][0], 1.0);
    assert_eq!(
        series.projection_fit.unwrap().curves[&ComputationScaling],
        Curve::Constant
    );
}

#[test]
fn the_check_does_not_see_the_largest_run() {
    let doubted = |last: f64| {
        let factors = |ranks| {
            [
                1.0,
                if ranks == 16 {
                    last
                } else {
                    amdahl(0.99, ranks)
                },
                1.0,
            ]
        };
        let series = project(&runs(factors), &Query::default(), &[32]).unwrap();
        let fit = series.projection_fit.unwrap();
        assert!((fit.errors[&GlobalEfficiency] - (1.0 / 1.15 - last)).abs() < 1e-6);
        fit.doubts.iter().any(|it| it.figure("error").is_some())
    };
    assert!(doubted(0.6));
    assert!(!doubted(0.86));
}

#[test]
fn an_unknown_scaling_leaves_only_the_parallel_efficiency() {
    // The useful time in all grows as the root of the ranks.
    let runs = runs(|ranks| [1.0, amdahl(0.99, ranks), (ranks as f64).powf(-0.55)]);
    let mut options = SeriesOptions::default();
    options.project = vec![101];
    let series = Series::new(&runs, &Query::default(), &options).unwrap();
    let (projection, fit) = (
        &series.projections[0],
        series.projection_fit.as_ref().unwrap(),
    );
    assert_eq!(
        (series.scaling, fit.metric),
        (Scaling::Unknown, ParallelEfficiency)
    );
    assert_projected(projection, &[(ParallelEfficiency, 0.5)]);
    for key in [GlobalEfficiency, ComputationScaling, Speedup] {
        assert!(projection.metrics.value(key).unwrap().reason().is_some());
    }
    assert!(
        fit.doubts
            .iter()
            .any(|it| it.remedy == Some(pop_metrics::Remedy::StateScaling))
    );
}

#[test]
fn nonsense_is_refused() {
    let (four, all) = (runs(|_| [1.0, 0.9, 1.0]), Query::default());
    let repeated = [2, 4, 8, 8].map(|ranks| run(ranks, [1.0, 0.9, 1.0]));
    let mut some = Query::default();
    some.focus.ranks = vec![0..=1];
    for (runs, query, threads, cause) in [
        (&four[..3], &all, vec![64], "has only 2, 4 and 8"),
        (&repeated[..], &all, vec![64], "has only 2, 4 and 8"),
        (&four[..], &all, vec![64, 16], "largest run's 16, not to 16"),
        (&four[..], &all, vec![0], "not to 0"),
        (&four[..], &all, vec![usize::MAX], "at most 1000000000"),
        (&four[..], &all, Vec::from_iter(20..40), "at most 16"),
        (&four[..], &some, vec![64], "all ranks"),
    ] {
        let error = project(runs, query, &threads).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadQuery);
        assert!(error.to_string().contains(cause), "{error}");
    }
}
