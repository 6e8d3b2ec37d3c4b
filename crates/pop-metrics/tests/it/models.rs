//! The formulas, on per-thread times.

use pop_metrics::Key::*;
use pop_metrics::{Counters, ErrorKind, Key, Metrics, Model, ProcessTimes, RunTimes, ThreadTimes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::made::{assert_metrics, reason};

/// Two ranks run for R = 10 s, on T = 4 threads.
///
/// ```text
///          threads  S  O  M  W  U of each thread
/// rank 0         3  2  6  2  1  7, 4, 2
/// rank 1         1  4  1  5  3  5
/// ```
///
/// avg U = 18/4 = 4.5 and max U = 7. O + S = N = (8, 5), so Avg = (3*8 + 5)/4 = 7.25 and Max = 8.
/// I = max(8 + 1, 5 + 3) = 9. Avg S = (3*2 + 4)/4 = 2.5, Avg O = 4.75 and U_omp = (18 - 6)/4 = 3.
fn hybrid(model: Model) -> Metrics {
    let first = [(10.0, 7.0), (6.0, 4.0), (6.0, 2.0)].map(|(e, u)| ThreadTimes::new(e, u));
    let second = [ThreadTimes::new(10.0, 5.0)];
    let run = RunTimes::new([
        ProcessTimes::new(first)
            .with_parallel_regions(6.0, 2.0)
            .with_mpi(2.0, Some(1.0)),
        ProcessTimes::new(second)
            .with_parallel_regions(1.0, 4.0)
            .with_mpi(5.0, Some(3.0)),
    ]);
    let metrics = run.metrics(model).unwrap();
    assert_metrics(
        &metrics,
        &[
            (Runtime, 10.0),
            (IdealRuntime, 9.0),
            (UsefulTime, 18.0),
            (ParallelEfficiency, 0.45),
        ],
    );
    metrics
}

#[test]
fn standard_model() {
    let expected = [
        (LoadBalance, 4.5 / 7.0),
        (CommunicationEfficiency, 0.7),
        (SerialisationEfficiency, 7.0 / 9.0),
        (TransferEfficiency, 0.9),
    ];
    assert_metrics(&hybrid(Model::Standard), &expected);
}

#[test]
fn additive_model() {
    let expected = [
        (ProcessEfficiency, 0.725),
        (LoadBalance, 1.0 - 0.075),
        (CommunicationEfficiency, 0.8),
        (SerialisationEfficiency, 0.9),
        (TransferEfficiency, 0.9),
        (ThreadEfficiency, 1.0 - 0.275),
        (AmdahlEfficiency, 1.0 - 2.0 * 2.0 / 40.0),
        (OpenmpRegionEfficiency, 1.0 - 0.175),
    ];
    assert_metrics(&hybrid(Model::Additive), &expected);
}

#[test]
fn process_thread_model() {
    let expected = [
        (ProcessEfficiency, 0.725),
        (LoadBalance, 7.25 / 8.0),
        (SerialisationEfficiency, 8.0 / 9.0),
        (ThreadEfficiency, 4.5 / 7.25),
        (AmdahlEfficiency, 4.5 / 5.5),
        (OpenmpRegionEfficiency, 5.5 / 7.25),
    ];
    assert_metrics(&hybrid(Model::ProcessThread), &expected);
}

#[test]
fn multiplicative_model() {
    let expected = [
        (MpiParallelEfficiency, 0.725),
        (MpiLoadBalance, 7.25 / 8.0),
        (MpiCommunicationEfficiency, 0.8),
        (MpiSerialisationEfficiency, 8.0 / 9.0),
        (MpiTransferEfficiency, 0.9),
        (OpenmpParallelEfficiency, 0.45 / 0.725),
        (OpenmpLoadBalance, (4.5 / 7.0) / (7.25 / 8.0)),
        (OpenmpCommunicationEfficiency, 0.7 / 0.8),
    ];
    assert_metrics(&hybrid(Model::Multiplicative), &expected);
}

#[test]
fn ipc_is_a_ratio_of_sums() {
    let thread = |instructions, cycles| {
        ThreadTimes::new(1.0, 1.0).with_counters(Counters::new(instructions, cycles))
    };
    let run = RunTimes::new([ProcessTimes::new([thread(900, 300), thread(10, 100)])]);
    // 910 / 400, where the mean of the threads' 3 and 0.1 would be 1.55.
    assert_metrics(&run.metrics(Model::Standard).unwrap(), &[(Ipc, 2.275)]);
}

#[test]
fn what_was_not_given_is_unavailable() {
    let run = RunTimes::new([ProcessTimes::new([ThreadTimes::new(2.0, 1.0); 2])]);
    let metrics = run.metrics(Model::Additive).unwrap();
    assert_metrics(&metrics, &[(ParallelEfficiency, 0.5)]);
    assert!(reason(&metrics, AmdahlEfficiency).contains("parallel regions"));
    assert!(reason(&metrics, TransferEfficiency).contains("MPI"));
    assert!(reason(&metrics, Ipc).contains("PAPI_TOT_INS was not given"));
}

#[test]
fn impossible_times_are_refused() {
    for (elapsed, useful) in [
        (1.0, 2.0),
        (-1.0, 0.0),
        (f64::NAN, 0.0),
        (1.0, f64::NAN),
        (f64::INFINITY, 1.0),
    ] {
        let run = RunTimes::new([ProcessTimes::new([ThreadTimes::new(elapsed, useful)])]);
        assert_eq!(
            run.metrics(Model::Standard).unwrap_err().kind(),
            ErrorKind::BadTimes
        );
    }
    let waiting = ProcessTimes::new([ThreadTimes::new(2.0, 1.0)]).with_mpi(1.0, Some(f64::NAN));
    assert!(RunTimes::new([waiting]).metrics(Model::Standard).is_err());
    assert!(RunTimes::new([]).metrics(Model::Standard).is_err());
    assert!(
        RunTimes::new([ProcessTimes::new([])])
            .metrics(Model::Standard)
            .is_err()
    );
}

fn any_process() -> impl Strategy<Value = ProcessTimes> {
    let (time, share) = (|| 0.01..10.0f64, || 0.0..1.0f64);
    let shares = prop::collection::vec(share(), 1..5);
    (time(), time(), time(), share(), shares).prop_map(|(serial, parallel, mpi, waiting, busy)| {
        let mut threads: Vec<_> = busy
            .iter()
            .map(|busy| ThreadTimes::new(parallel, parallel * busy))
            .collect();
        threads[0] = ThreadTimes::new(serial + parallel + mpi, serial + threads[0].useful);
        ProcessTimes::new(threads)
            .with_parallel_regions(parallel, serial)
            .with_mpi(mpi, Some(mpi * waiting))
            .with_offload(0.1 * parallel)
    })
}

fn children(model: Model, parent: usize) -> Vec<Key> {
    let (tree, depth) = (model.tree(), model.tree()[parent].0);
    let below = tree[parent + 1..].iter().take_while(|node| node.0 > depth);
    below
        .filter(|node| node.0 == depth + 1)
        .map(|node| node.1)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn children_combine_to_their_parent(processes in prop::collection::vec(any_process(), 1..6)) {
        let run = RunTimes::new(processes);
        for &model in Model::ALL {
            let metrics = run.metrics(model).unwrap();
            for (position, &(_, parent)) in model.tree().iter().enumerate() {
                let values: Vec<f64> = children(model, position).iter().map(|&key| metrics.get(key).unwrap()).collect();
                let combined = match model {
                    Model::Additive => 1.0 - values.iter().map(|value| 1.0 - value).sum::<f64>(),
                    _ => values.iter().product(),
                };
                prop_assert!(values.is_empty() || (combined - metrics.get(parent).unwrap()).abs() < 1e-12, "{model} {parent}");
            }
        }
    }
}
