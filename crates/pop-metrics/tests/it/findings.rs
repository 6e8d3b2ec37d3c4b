//! Findings from profiles alone, each with its arithmetic.

mod balance;
mod causes;
mod remedies;

use pop_metrics::advice::FindingKind::*;
use pop_metrics::advice::{Finding, FindingKind, NotMeasured};
use pop_metrics::{
    FindingOptions, Findings, Focus, Key, Measurement, Model, Query, RunFindings, SeriesOptions,
};
use proptest::prelude::*;

use crate::made::{Made, assess};

fn largest(runs: &[Measurement], query: &Query) -> RunFindings {
    let mut options = FindingOptions::default();
    options.most = usize::MAX;
    let found = Findings::new(runs, query, &SeriesOptions::default(), &options).unwrap();
    found.largest().clone()
}

fn search(runs: &[Measurement], focus: Focus) -> Vec<Finding> {
    largest(runs, &Query::default().focus(focus)).findings
}

/// Exactly these kinds in this order, each with its first place and its time at stake.
#[track_caller]
fn expect(runs: &[Measurement], expected: &[(FindingKind, &str, f64)]) -> Vec<Finding> {
    let found = search(runs, Focus::default());
    let round = |seconds: f64| (seconds * 1e9).round() / 1e9;
    let summary = found.iter().map(|finding| {
        let place = finding.places.first().map_or("", |place| &place.name);
        (finding.kind, place, round(finding.time_at_stake))
    });
    assert_eq!(summary.collect::<Vec<_>>(), expected, "{found:#?}");
    found
}

#[test]
fn the_cause_of_a_wait_is_named_and_not_its_victim() {
    let run = Made::new(&[1; 4])
        .time("main > even", &[4.0; 4])
        .time("main > uneven", &[2.0, 2.0, 6.0, 2.0])
        .time("main > MPI_Allreduce", &[4.0, 4.0, 0.0, 4.0]);
    // The most less the mean: 6 - 3.
    let found = expect(&[run.measurement()], &[(LoadImbalance, "uneven", 3.0)]);
    assert_eq!((found[0].share, &found[0].ranks[..]), (0.3, &[2][..]));
    assert_eq!(found[0].places[0].path, "main/uneven");
    assert!(found[0].evidence.concat().contains("Rank 2 is an outlier"));
}

#[test]
fn a_loss_counts_although_its_efficiency_is_high() {
    let run = Made::new(&[1; 2])
        .time("main > work", &[10.0, 9.0])
        .time("main > MPI_Barrier", &[0.0, 1.0])
        .measurement();
    assert_eq!(
        assess(&run, Focus::default()).metrics.get(Key::LoadBalance),
        Some(0.95)
    );
    expect(&[run], &[(LoadImbalance, "work", 0.5)]);
}

#[test]
fn uneven_parts_that_make_nobody_wait_are_no_finding() {
    let run = Made::new(&[1; 2])
        .time("main > ocean", &[8.0, 2.0])
        .time("main > land", &[2.0, 8.0])
        .time("main > MPI_Barrier", &[0.01; 2]);
    expect(&[run.measurement()], &[]);
}

#[test]
fn an_imbalance_over_many_small_functions_is_their_callers() {
    let mut run = Made::new(&[1; 2]).time("main > other", &[10.0; 2]);
    for part in 0..40 {
        run = run.time(&format!("main > physics > part{part}"), &[0.25, 0.15]);
    }
    let run = run.time("main > MPI_Barrier", &[0.0, 4.0]);
    expect(&[run.measurement()], &[(LoadImbalance, "physics", 2.0)]);
}

#[test]
fn phases_whose_imbalances_cancel_in_the_totals_are_serialisation() {
    let run = Made::new(&[1; 2])
        .time("main > ocean", &[8.0, 2.0])
        .time("main > land", &[2.5, 7.5])
        .time("main > MPI_Barrier", &[5.0, 6.0]);
    let run = run.set("mpi_barrier_wait", "main > MPI_Barrier", &[5.0, 6.0]);
    // The totals are 10.5 s and 9.5 s, in a run of 15.5 s.
    let expected = [(Serialisation, "ocean", 5.0), (LoadImbalance, "ocean", 0.5)];
    let found = expect(&[run.measurement()], &expected);
    assert_eq!(found[0].factors[0].metric, Key::SerialisationEfficiency);
    assert_eq!(found[1].factors[0].metric, Key::LoadBalance);
    assert!(found[0].title.contains("differs between the phases"));
}

#[test]
fn uneven_threads_that_make_other_ranks_wait_are_no_imbalance_of_ranks() {
    let the_loop = "main > !$omp parallel @a.c:1 > !$omp for @a.c:2";
    let run = Made::new(&[2, 2])
        .time(the_loop, &[3.0, 9.0, 6.0, 6.0])
        .time(
            &format!("{the_loop} > !$omp implicit barrier @a.c:3"),
            &[6.0, 0.0, 0.0, 0.0],
        )
        .time("main > MPI_Barrier", &[0.0, 0.0, 3.0, 0.0]);
    // Both ranks compute for 12 s. Even threads would need 6 s and not 9 s.
    let found = expect(
        &[run.measurement()],
        &[(ThreadImbalance, "!$omp for @a.c:2", 3.0)],
    );
    let factors = found[0]
        .factors
        .iter()
        .map(|it| (it.metric, (it.time_at_stake * 1e6).round()));
    let mut factors: Vec<_> = factors.collect();
    factors.sort_by_key(|it| it.0);
    assert_eq!(
        factors,
        [
            (Key::LoadBalance, 1.5e6),
            (Key::OpenmpRegionEfficiency, 1.5e6)
        ]
    );
}

#[test]
fn forking_and_joining_in_a_profile_is_no_serial_code() {
    let region = "main > sweep > !$omp parallel @a.c:1";
    let run = |forks: f64| {
        Made::new(&[2])
            .time("main > sweep", &[2.0, 0.0])
            .time(region, &[8.0; 2])
            .set("visits", region, &[forks; 2])
            .measurement()
    };
    // 10 us for each fork, and 0.2 s.
    expect(&[run(2e5)], &[(OpenmpOverhead, "sweep", 1.0)]);
    expect(&[run(10.0)], &[(SerialSection, "sweep", 1.0)]);
}

#[test]
fn overhead_that_may_take_a_quarter_is_the_only_finding() {
    let run = |visits: f64| {
        let made = Made::new(&[1; 2])
            .time("main > tiny", &[visits * 2e-7; 2])
            .set("visits", "main > tiny", &[visits; 2])
            .time("main > work", &[10.0 - visits * 2e-7, 8.0 - visits * 2e-7])
            .time("main > MPI_Barrier", &[0.0, 2.0]);
        [made.measurement()]
    };
    // At 0.1 us for each call, 5 % is sure; and 15 %, which may be twice as much.
    let both = [
        (LoadImbalance, "work", 1.0),
        (MeasurementOverhead, "tiny", 0.5),
    ];
    let found = expect(&run(5e6), &both);
    assert!(found[1].factors.is_empty() && found[1].in_useful_time == 0.5);
    let found = expect(&run(15e6), &[(MeasurementOverhead, "tiny", 1.5)]);
    assert!(!found[0].is_a_saving() && found[0].evidence.concat().contains("at least 15%"));
    let losses = largest(&run(15e6), &Query::default()).losses.unwrap();
    assert!(losses.distorted && losses.explained == 0.0);
}

#[test]
fn a_lack_of_findings_says_what_was_not_measured() {
    let gaps = |threads: &[u32]| {
        let run = Made::new(threads).time("main > work", &vec![1.0; threads.len()]);
        largest(&[run.measurement()], &Query::default())
            .losses
            .unwrap()
            .not_measured
    };
    assert_eq!(
        gaps(&[1]),
        [NotMeasured::Parallelism, NotMeasured::Counters]
    );
    assert_eq!(
        gaps(&[1, 1]),
        [NotMeasured::Communication, NotMeasured::Counters]
    );
}

#[test]
fn each_loss_of_threads_has_its_own_kind() {
    let region = "main > !$omp parallel @a.c:1";
    let run = Made::new(&[4])
        .time("main > prepare", &[4.0, 0.0, 0.0, 0.0])
        .time(&format!("{region} > loop"), &[2.0, 4.0, 4.0, 6.0])
        .time(&format!("{region} > !$omp critical @a.c:5"), &[1.0; 4])
        .time(
            &format!("{region} > !$omp implicit barrier @a.c:9"),
            &[4.0, 2.0, 2.0, 0.0],
        );
    // Three of four threads idle for 4 s; the longest loop exceeds the mean by 2 s.
    let expected = [
        (SerialSection, "prepare", 3.0),
        (ThreadImbalance, "loop", 2.0),
        (LockContention, "!$omp critical @a.c:5", 1.0),
    ];
    expect(&[run.measurement()], &expected);
}

#[test]
fn very_many_short_barriers_are_overhead() {
    let barrier = "main > !$omp parallel @a.c:1 > !$omp implicit barrier @a.c:9";
    let run = |visits: f64| {
        let made = Made::new(&[2]).time("main > !$omp parallel @a.c:1", &[8.0; 2]);
        made.time(barrier, &[2.0; 2])
            .set("visits", barrier, &[visits; 2])
            .measurement()
    };
    expect(
        &[run(1e6)],
        &[(OpenmpOverhead, "!$omp parallel @a.c:1", 2.0)],
    );
    expect(
        &[run(10.0)],
        &[(ThreadImbalance, "!$omp parallel @a.c:1", 2.0)],
    );
}

#[test]
fn waiting_for_a_file_or_a_flush_is_booked_to_it() {
    for (name, kind) in [
        ("MPI_File_write", FileIo),
        ("TRACE BUFFER FLUSH", MeasurementOverhead),
    ] {
        let run = Made::new(&[1; 2])
            .time("main > work", &[8.0; 2])
            .time(&format!("main > {name}"), &[2.0, 0.0])
            .time("main > MPI_Barrier", &[0.0, 2.0]);
        expect(&[run.measurement()], &[(kind, name, 2.0)]);
    }
}

#[test]
fn mpi_start_up_counts_only_in_a_focus_that_holds_it() {
    let run = Made::new(&[1; 2])
        .time("main > MPI_Init", &[5.0; 2])
        .time("main > work", &[5.0; 2]);
    let runs = [run.measurement()];
    expect(&runs, &[]);
    let found = search(&runs, Focus::default().region("main"));
    assert_eq!(
        (found[0].kind, found[0].share, found.len()),
        (Startup, 0.5, 1)
    );
}

/// Each rank computes for `seconds` at 1 GHz.
fn counted(ranks: usize, seconds: f64, instructions: f64) -> Measurement {
    Made::new(&vec![1; ranks])
        .time("main > kernel", &vec![seconds; ranks])
        .set("PAPI_TOT_INS", "main > kernel", &vec![instructions; ranks])
        .set("PAPI_TOT_CYC", "main > kernel", &vec![seconds * 1e9; ranks])
        .measurement()
}

#[test]
fn a_falling_ipc_is_not_counted_again_as_a_low_one() {
    // At an IPC of 0.4, an IPC of 1 would save 60 % of 10 s.
    expect(&[counted(4, 10.0, 4e9)], &[(LowIpc, "kernel", 6.0)]);
    // On one rank the IPC is 0.8, so scaling explains 5 s of those 6 s.
    let series = [counted(1, 20.0, 16e9), counted(4, 10.0, 4e9)];
    let found = expect(
        &series,
        &[(ComputationScaling, "kernel", 5.0), (LowIpc, "kernel", 1.0)],
    );
    assert!(found[0].title.contains("falling IPC") && !found[0].title.contains("frequency"));
}

#[test]
fn a_growing_problem_without_counters_is_not_taken_for_bad_scaling() {
    let run = |ranks: usize| Made::new(&vec![1; ranks]).time("main > kernel", &vec![10.0; ranks]);
    expect(&[run(2).measurement(), run(16).measurement()], &[]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

    /// Two ranks of two threads: serial work, a parallel loop and a barrier.
    #[test]
    fn the_findings_split_the_loss_of_every_model(times in prop::array::uniform6(0.0..10.0f64), transfer in 0.0..3.0f64) {
        let [serial0, serial1, a, b, c, d] = times;
        let (team0, team1) = (a.max(b), c.max(d));
        let runtime = (serial0 + team0).max(serial1 + team1) + transfer;
        let region = "main > !$omp parallel @a.c:1";
        let run = Made::new(&[2, 2])
            .time("main > serial", &[serial0, 0.0, serial1, 0.0])
            .time(&format!("{region} > loop"), &[a, b, c, d])
            .time(&format!("{region} > !$omp implicit barrier @a.c:2"), &[team0 - a, team0 - b, team1 - c, team1 - d])
            .time("main > MPI_Barrier", &[runtime - serial0 - team0, 0.0, runtime - serial1 - team1, 0.0]);
        let runs = [run.measurement()];
        let lost = runtime - times.iter().sum::<f64>() / 4.0;
        for &model in Model::ALL {
            let RunFindings { findings, losses, .. } = largest(&runs, &Query::default().model(model));
            let losses = losses.unwrap();
            let at_stake: f64 = findings.iter().map(|finding| finding.time_at_stake).sum();
            let by_factor: f64 = losses.factors.iter().map(|factor| factor.lost).sum();
            for sum in [losses.lost, by_factor, at_stake + losses.unlisted] {
                prop_assert!((sum - lost).abs() < 1e-6, "{model}: {sum} of {lost}: {losses:?}");
            }
            prop_assert!(losses.factors.iter().all(|it| it.explained <= it.lost + 1e-9));
            prop_assert!(findings.is_sorted_by(|a, b| a.time_at_stake >= b.time_at_stake));
        }
    }
}
