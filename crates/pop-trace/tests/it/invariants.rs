//! What holds for every way to synchronise, on generated programs and on all real traces.

use cube_io::Profile;
use pop_trace::network::{Network, Recording, Scenario};
use pop_trace::{Trace, analyze};
use test_support::real_traces;

use crate::cells::{cells, everything};
use crate::programs::program;
use crate::synchronising::synchronising_program;

/// Each kind of delay cost, with the waits that it explains.
const COSTS: [(&str, &str); 12] = [
    ("latesender", "mpi_latesender"),
    ("latereceiver", "mpi_latereceiver"),
    ("barrier", "mpi_barrier_wait"),
    ("n2n", "mpi_wait_nxn"),
    ("12n", "mpi_latebroadcast"),
    ("n21", "mpi_earlyreduce"),
    ("ompbarrier", "omp_ibarrier_wait omp_ebarrier_wait"),
    ("probe", "mpi_wait_probe"),
    (
        "other_collective",
        "mpi_earlyscan mpi_wait_nxn_irregular mpi_wait_neighbourhood mpi_wait_nonblocking_collective",
    ),
    (
        "rma",
        "mpi_rma_wait_at_create mpi_rma_wait_at_free mpi_rma_wait_at_fence mpi_rma_early_wait \
        mpi_rma_sync_late_post mpi_rma_comm_late_post mpi_rma_sync_lock_competition mpi_rma_comm_lock_competition",
    ),
    ("finalize", "mpi_finalize_wait"),
    (
        "lock",
        "omp_lock_contention_api omp_lock_contention_critical",
    ),
];

/// Of metrics that are separated by spaces, and need not exist.
fn sum(profile: &Profile, metrics: &str) -> f64 {
    let present = metrics.split(' ').filter(|it| profile.metric(it).is_ok());
    present
        .flat_map(|it| cells(profile, it).into_values())
        .sum()
}

/// The costs of each kind, and its waits.
fn costs_and_waits(profile: &Profile) -> [(&'static str, f64, f64); COSTS.len()] {
    COSTS.map(|(kind, waits)| {
        let costs = sum(profile, &format!("delay_{kind} delay_{kind}_longterm"));
        (kind, costs, sum(profile, waits))
    })
}

/// The longest time of a master, with its calls of MPI replaced by the waits in `metric`.
fn runtime(profile: &Profile, replaced: impl Fn(&str) -> bool, metric: Option<&str>) -> f64 {
    let mut times = std::collections::BTreeMap::<_, f64>::new();
    let kept = cells(profile, "time")
        .into_iter()
        .filter(|it| !replaced(&it.0.0));
    for ((_, rank, thread), time) in
        kept.chain(metric.into_iter().flat_map(|it| cells(profile, it)))
    {
        *times.entry(rank).or_default() += if thread == 0 { time } else { 0.0 };
    }
    times.into_values().fold(0.0, f64::max)
}

fn is_mpi(path: &str) -> bool {
    path.rsplit('/').next().unwrap().starts_with("MPI_")
}

fn generated() -> impl Iterator<Item = (u64, Trace)> {
    (0..120).map(|seed| {
        (
            seed,
            Trace::from_otf2(synchronising_program(seed, 60).build().unwrap()).unwrap(),
        )
    })
}

#[test]
fn the_analysis_and_the_replay_have_one_ideal_runtime() {
    let mut with_teams = 0;
    for (seed, trace) in generated() {
        let recording = Recording::new(&trace, &everything()).unwrap();
        let analysis = analyze(&trace, &everything()).unwrap();
        assert_eq!(analysis.diagnostics, [], "seed {seed}");
        let profile = &analysis.profile;
        let measured = runtime(profile, |_| false, None);
        let ideal = runtime(profile, is_mpi, Some("ideal_wait_replay"));
        let replayed = |network| recording.predict(&Scenario::on(network)).unwrap().runtime;
        assert!(
            (ideal - replayed(Network::Ideal)).abs() < 1e-12,
            "seed {seed}"
        );
        assert!(
            (measured - replayed(Network::Measured)).abs() < 1e-12,
            "seed {seed}"
        );
        assert!(ideal < measured, "seed {seed}");
        if profile.metric("ideal_wait_between_teams").is_ok() {
            let is_serial_mpi = |path: &str| is_mpi(path) && !path.contains("!$omp");
            let between = runtime(profile, is_serial_mpi, Some("ideal_wait_between_teams"));
            assert!(between <= measured + 1e-12, "seed {seed}");
            with_teams += 1;
        }
    }
    assert!(with_teams > 50);
}

#[test]
fn the_critical_path_is_one_chain_from_the_start_to_the_end() {
    for (seed, trace) in generated() {
        let profile = analyze(&trace, &everything()).unwrap().profile;
        // It ends where the last rank enters MPI_Finalize, which takes one tick.
        let expected = runtime(&profile, |_| false, None) - 1e-6;
        let length = sum(&profile, "critical_path");
        assert!(
            (length - expected).abs() < 1e-12,
            "seed {seed}: {length} for {expected}"
        );
    }
}

fn assert_path_and_costs(trace: &Trace, name: &str) {
    let mut options = everything();
    options.time_correct = true;
    let profile = analyze(trace, &options).unwrap().profile;
    let measured = runtime(&profile, |_| false, None) * (1.0 + 1e-9);
    let path = sum(&profile, "critical_path");
    assert!(
        path <= measured,
        "{name}: a path of {path} s in {measured} s"
    );
    for (kind, costs, waits) in costs_and_waits(&profile) {
        assert!(
            (costs - waits).abs() <= 1e-9 * waits + 1e-15,
            "{name}, {kind}: {costs} for {waits}"
        );
    }
}

#[test]
fn the_costs_add_up_to_the_waits_and_the_path_fits_into_the_run() {
    generated().for_each(|(seed, trace)| assert_path_and_costs(&trace, &format!("seed {seed}")));
    for seed in 0..60 {
        let trace = Trace::from_otf2(program(seed, 150, 3).build().unwrap()).unwrap();
        assert_path_and_costs(&trace, &format!("seed {seed}"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_same_holds_in_real_traces() {
    for path in real_traces() {
        assert_path_and_costs(&Trace::open(&path).unwrap(), &path.to_string_lossy());
    }
}
