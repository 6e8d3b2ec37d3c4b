//! OpenMP's loss, and the balance between and within nodes.

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use serde_json::{Value, json};
use test_support::corpus;

use super::{case, saved_alike, trace};
use crate::common::{assert_metrics, heat_profile, runs, written};

/// The three efficiencies for N, S, L and H.
fn openmp([n, s, l, h]: [f64; 4]) -> Value {
    json!({
        "openmp_serial_efficiency": n / (n + s),
        "openmp_balance_efficiency": (n + s) / (n + s + l),
        "openmp_scheduling_efficiency": (n + s + l) / (n + s + l + h),
    })
}

/// One instance of a parallel region, in which each thread works twice, with a barrier after each.
fn team(trace: &mut TraceBuilder, from: u64, works: &[[u64; 2]]) {
    trace.parallel(0, works.len() as u32, from, from + 20, |thread, number| {
        for (begin, work) in [from, from + 10].into_iter().zip(works[number as usize]) {
            thread.visit(begin, begin + work, "work");
            thread.visit(begin + work, begin + 10, "!$omp barrier");
        }
    });
}

#[test]
fn imbalance_is_that_of_each_instance_of_a_region() {
    let mut trace = trace(&[3]);
    trace.rank(0).enter(0, "main");
    // The threads' totals are even, and those of the third instance too.
    team(&mut trace, 10, &[[9, 9], [3, 3], [6, 6]]);
    team(&mut trace, 30, &[[3, 3], [9, 9], [6, 6]]);
    team(&mut trace, 50, &[[8, 2], [2, 8]]);
    trace.rank(0).visit(70, 75, "MPI_Comm_rank").leave(100);
    let folder = tempfile::tempdir().unwrap();
    let path = written(trace, folder.path());
    // The workers idle for 40 s, and one of them during the third instance too.
    let times = [40.0 + 36.0 + 36.0 + 20.0, 100.0, 2.0 * (12.0 + 6.0), 32.0];
    assert_eq!(times.iter().sum::<f64>(), 300.0);
    assert_metrics(&saved_alike(&path), &openmp(times), 1e-9);
    let first = runs!(path, "--window", "10..30")[0].take();
    assert_metrics(&first, &openmp([36.0, 0.0, 18.0, 6.0]), 1e-9);
    let cut = runs!(path, "--exclude", "work")[0].take();
    assert_metrics(&cut, &json!({"openmp_balance_efficiency": null}), 0.0);
}

#[test]
fn a_profile_gives_only_the_serial_part() {
    let run = runs!(heat_profile(2))[0].take();
    let unknown = json!({"openmp_balance_efficiency": null, "openmp_scheduling_efficiency": null});
    assert_metrics(&run, &unknown, 0.0);
    assert!(run["metrics"]["openmp_serial_efficiency"].is_f64());
}

#[test]
fn extrae_s_workers_wait_in_a_region_although_they_idle() {
    // From the states and the events of type 60000001: running and in MPI, S and L. The runtime has
    // the masters' states 5 and 7, and what the four workers do not run of the regions.
    let working = 1_349_927_103.0 + 2_654_523_042.0 + 902_820_543.0;
    let (serial, imbalance) = (3_656_803_970.0, 1_554_307_311.0);
    let of_workers = 4.0 * 1_715_730_581.0 - serial - 2_654_523_042.0;
    let rest = 46_458.0 + 1_020_549_156.0 + of_workers - imbalance;
    // One process starts late and the other ends early, and each has two workers.
    let serial = serial - 2.0 * (141_966_897.0 + 15_993_860.0);
    let run = saved_alike(&case("extrae-hybrid/hyb.prv"));
    assert_metrics(&run, &openmp([working, serial, imbalance, rest]), 1e-4);
}

#[test]
#[ignore = "needs the corpus"]
fn score_p_s_teams_give_the_sums_of_their_records() {
    for (name, [n, s, l, all]) in [
        (
            "omp-teams-1x4",
            [1.209_472_410, 0.658_698_435, 0.376_604_832, 2.999_204_399],
        ),
        (
            "omp-sync-1x4",
            [1.010_095_080, 0.456_776_537, 0.380_561_440, 2.601_653_717],
        ),
        (
            "funneled-2x2",
            [2.229_718_612, 0.694_826_888, 0.119_130_345, 3.138_174_194],
        ),
        (
            "uneven-3",
            [3.977_555_732, 0.698_750_801, 0.173_618_015, 4.862_835_052],
        ),
    ] {
        let run = runs!(corpus(&format!("measured/{name}/run/traces.otf2")))[0].take();
        assert_metrics(&run, &openmp([n, s, l, all - n - s - l]), 1e-6);
    }
}

#[test]
fn the_balance_is_split_between_and_within_nodes() {
    let mut trace = trace(&[1; 4]);
    for (rank, work) in (0..).zip([10, 8, 3, 3]) {
        trace.place(rank, if rank < 2 { "a" } else { "b" });
        trace
            .rank(rank)
            .enter(0, "main")
            .visit(0, work, "solve")
            .barrier(work, 10)
            .leave(10);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = written(trace, folder.path());
    let split = json!({"load_balance_between_nodes": 6.0 / 9.0, "load_balance_within_nodes": 0.9});
    for model in ["standard", "additive", "multiplicative"] {
        assert_metrics(&runs!(path, "--model", model)[0], &split, 1e-9);
    }
    let text = pop_cli!("findings", path).succeeds().stdout;
    assert!(
        text.contains("most of the imbalance lies between nodes"),
        "{text}"
    );
    let one_node = runs!(path, "--ranks", "0-1")[0].take();
    assert!(
        one_node["metrics"]
            .get("load_balance_within_nodes")
            .is_none()
    );
}

#[test]
#[ignore = "needs the corpus"]
fn lulesh_is_uneven_within_its_nodes() {
    let run = runs!(corpus("public/lulesh-scaling/lulesh.p125.size30.r1"))[0].take();
    let split = json!({"load_balance_between_nodes": 0.991_434_249, "load_balance_within_nodes": 0.889_064_220});
    assert_metrics(&run, &split, 1e-8);
}
