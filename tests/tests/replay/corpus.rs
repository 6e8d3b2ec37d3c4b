//! Real measurements.

use end_to_end::pop_cli;
use pop_metrics::{Measurement, Severity, WarningKind};
use test_support::{corpus, real_traces};

use crate::{assert_close, metric, predicted, replayed};

#[test]
#[ignore = "needs the corpus"]
fn the_default_machine_gives_the_published_ideal_runtimes_of_epoch() {
    for (ranks, expected) in [(2, 11.504_370_091), (4, 6.051_059_081)] {
        let trace = corpus(&format!("public/epoch-mpi/epoch_{ranks}proc.prv.gz"));
        assert_close(predicted(&replayed(trace, ""), "runtime"), expected, 1e-8);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_measured_network_gives_the_measured_runtime() {
    let runs = [
        "funneled-2x2",
        "mixed-4x2",
        "modern-4",
        "omp-tasks-1x4",
        "omp-teams-1x4",
    ];
    let traces = runs.map(|run| format!("measured/{run}/run/traces.otf2"));
    let paraver = ["public/imagemagick-openmp/omp8.prv.gz".into()];
    for trace in traces.iter().chain(&paraver).map(|trace| corpus(trace)) {
        let runtime = predicted(&replayed(&trace, "--network measured"), "runtime");
        assert_close(runtime, metric(&trace, "waits", "runtime"), 1e-9);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn metrics_and_replay_have_one_ideal_runtime_which_fits_into_the_run() {
    for trace in real_traces() {
        let json = pop_cli!("metrics", trace, "--model", "standard", "--format", "json").json();
        let [measured, ideal] = ["runtime", "ideal_runtime"]
            .map(|key| json["runs"][0]["metrics"][key].as_f64().unwrap());
        assert!(ideal <= measured * (1.0 + 1e-12), "{}", trace.display());
        let replayed = predicted(&replayed(&trace, "--network ideal"), "runtime");
        assert_close(replayed, ideal, 1e-6 * ideal);
    }
}

/// By rank, the waiting for senders and at barriers in the region `pass`.
fn waits(measurement: &Measurement) -> [f64; 4] {
    let (profile, mut sums) = (measurement.profile(), [0.0; 4]);
    let definitions = profile.definitions();
    for name in ["mpi_latesender", "mpi_barrier_wait"] {
        let add = |cnode: cube_io::CnodeId, row: &[f64]| {
            let mut path = std::iter::successors(Some(cnode), |&it| definitions[it].parent);
            if path.any(|it| definitions.region_of(it).name == "pass") || !has_pass(definitions) {
                (sums.iter_mut().zip(row)).for_each(|(sum, wait)| *sum += wait);
            }
        };
        (profile.for_each_exclusive_f64(profile.metric(name).unwrap(), add)).unwrap();
    }
    sums
}

/// EZTrace records only the MPI calls.
fn has_pass(definitions: &cube_io::Definitions) -> bool {
    definitions.regions.iter().any(|it| it.name == "pass")
}

#[test]
#[ignore = "needs the corpus"]
fn corrected_waits_of_eztrace_come_near_those_of_score_p() {
    let corrected = Measurement::open(corpus("measured/eztrace-4")).unwrap();
    assert!(
        !corrected
            .warnings()
            .iter()
            .any(|it| it.kind == WarningKind::Clocks && it.severity == Severity::Serious)
    );
    let reference = Measurement::open(corpus("measured/pipeline-4/run")).unwrap();
    // They are two runs of one program, in which each rank waits for 1.5 s.
    for (found, expected) in waits(&corrected).into_iter().zip(waits(&reference)) {
        assert_close(found, expected, 0.03 * expected);
    }
}
