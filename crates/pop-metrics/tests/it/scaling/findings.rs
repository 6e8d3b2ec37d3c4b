//! What a focus leaves out, and which regions a loss in computation scaling is traced to.

use pop_metrics::advice::FindingKind;
use pop_metrics::{Findings, Focus, Measurement, Query, RunFindings};

use crate::made::Made;

/// Each row is a call path, its visits, and the time of each rank.
fn made(rows: &[(&str, f64, &[f64])]) -> Made {
    let ranks = rows[0].2.len();
    let add = |made: Made, &(path, visits, times): &(&str, f64, &[f64])| {
        (made.time(path, times)).set("visits", path, &vec![visits; ranks])
    };
    rows.iter().fold(Made::new(&vec![1; ranks]), add)
}

fn largest(runs: &[Measurement], focus: Focus) -> RunFindings {
    let query = Query::default().focus(focus);
    let found = Findings::new(runs, &query, &Default::default(), &Default::default());
    found.unwrap().largest().clone()
}

#[track_caller]
fn assert_near(found: impl Into<Option<f64>>, expected: f64) {
    let found = found.into().unwrap();
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn the_largest_loss_outside_the_focus_is_given_with_shares_of_the_whole_run() {
    let runs = [made(&[
        ("main", 1.0, &[0.0; 2]),
        ("main > read", 1.0, &[60.0, 0.0]),
        ("main > MPI_Bcast", 1.0, &[0.0, 60.0]),
        ("main > step", 10.0, &[40.0, 20.0]),
        ("main > step > MPI_Barrier", 10.0, &[0.0, 20.0]),
    ])
    .measurement()];
    for focus in [Focus::default(), Focus::default().region("step")] {
        let run = largest(&runs, focus);
        assert_near(run.focus_share, 0.4);
        // The mean rank waits 10 s of the 40 s in the steps, and 30 s of the 60 s before.
        assert_near(run.findings[0].share, 0.25);
        assert_near(run.findings[0].share_of_run, 0.1);
        let outside = run.outside.unwrap();
        assert_near(outside.runtime, 60.0);
        assert_near(outside.lost, 30.0);
        let top = &outside.findings[0];
        assert_eq!(
            (top.kind, top.places[0].name.as_str()),
            (FindingKind::OneRankWork, "read")
        );
        assert_near(top.share_of_run, 0.3);
    }
    assert_eq!(
        largest(&runs, Focus::default().region("main")).outside,
        None
    );
}

#[test]
fn a_staggered_start_is_not_blamed_on_the_code_after_it() {
    let run = made(&[
        ("main", 1.0, &[0.0; 2]),
        ("main > MPI_Init", 1.0, &[2.0, 10.0]),
        ("main > setup", 1.0, &[1.1, 1.0]),
        ("main > MPI_Bcast", 1.0, &[0.0, 0.1]),
        ("main > step", 10.0, &[5.0; 2]),
        ("main > step > MPI_Barrier", 10.0, &[0.0; 2]),
    ]);
    let outside = largest(&[run.measurement()], Focus::default())
        .outside
        .unwrap();
    let kinds: Vec<_> = outside
        .findings
        .iter()
        .map(|finding| finding.kind)
        .collect();
    assert_eq!(kinds, [FindingKind::Startup]);
    assert_near(outside.findings[0].time_at_stake, 10.0);
}

/// A strong series in which every rank builds the same table. Counts are in billions.
fn with_a_table(ranks: usize, counters: &[&str], slowdown: f64) -> Measurement {
    let all = |value: f64| vec![value; ranks];
    let share = 32.0 / ranks as f64;
    let mut run = made(&[
        ("main", 1.0, &all(0.0)),
        ("main > step", 10.0, &all(0.0)),
        ("main > step > solve", 10.0, &all(share * slowdown)),
        ("main > step > table", 10.0, &all(4.0)),
        ("main > step > MPI_Barrier", 10.0, &all(0.0)),
    ]);
    for &counter in counters {
        let solve = if counter == "PAPI_TOT_CYC" {
            share * slowdown
        } else {
            share
        };
        run = run.set(counter, "main > step > solve", &all(2e9 * solve));
        run = run.set(counter, "main > step > table", &all(2e9 * 4.0));
    }
    run.measurement()
}

const BOTH: &[&str] = &["PAPI_TOT_INS", "PAPI_TOT_CYC"];

#[test]
fn work_that_every_rank_repeats_is_named_and_a_slight_fall_of_ipc_is_not() {
    for (counters, cause) in [
        (BOTH, "work that every rank repeats in `table`"),
        (&BOTH[..1], "work that every rank repeats in `table`"),
        (&BOTH[1..], "time that does not fall in `table`"),
        (&[], "time that does not fall in `table`"),
    ] {
        let runs = [
            with_a_table(1, counters, 1.0),
            with_a_table(8, counters, 1.05),
        ];
        let finding = largest(&runs, Focus::default()).findings.remove(0);
        assert_eq!(
            finding.title,
            format!("Computation scaling from 1x1 to 8x1: {cause}")
        );
        // Seven eighths of the table's 4 s, and 5 % of the solver's.
        assert_near(finding.time_at_stake, 3.5 + 0.2);
        assert_near(finding.places[0].time_at_stake, 3.5);
        assert!(
            !finding.remedies.iter().any(|it| it.fact.contains("IPC")),
            "{:?}",
            finding.remedies
        );
    }
}

#[test]
fn each_region_is_blamed_for_its_own_cause() {
    let runs = [with_a_table(1, BOTH, 1.0), with_a_table(8, BOTH, 2.0)];
    let findings = largest(&runs, Focus::default()).findings;
    let expected = "falling IPC in `solve`; work that every rank repeats in `table`";
    assert!(
        findings[0].title.ends_with(expected),
        "{}",
        findings[0].title
    );
}

#[test]
fn a_rest_that_runs_beside_the_focus_says_so() {
    let runs = [made(&[
        ("main", 1.0, &[0.0; 2]),
        ("main > write", 1.0, &[6.0, 0.0]),
        ("main > MPI_Barrier", 1.0, &[4.0, 10.0]),
    ])
    .measurement()];
    let run = largest(&runs, Focus::default().region("write"));
    let outside = run.outside.unwrap();
    assert_near(run.focus_share, 0.6);
    assert_near(outside.share_of_run, 1.0);
    assert!(outside.overlaps);
}

#[test]
fn polling_is_no_growth_of_the_work() {
    // The solver is shared out without loss. All ranks but the first then poll until it is done.
    let run = |ranks: usize, slowest: f64| {
        let others = (32.0 - slowest) / (ranks - 1) as f64;
        let each = |first, other| [vec![first], vec![other; ranks - 1]].concat();
        let polls = each(10.0, 1e6 * (slowest - others));
        let run = made(&[
            ("main", 1.0, &each(0.0, 0.0)),
            ("main > step", 10.0, &each(0.0, 0.0)),
            ("main > step > solve", 10.0, &each(slowest, others)),
            ("main > step > MPI_Irecv", 10.0, &each(0.0, 0.0)),
            (
                "main > step > poll",
                10.0,
                &each(0.0, 0.8 * (slowest - others)),
            ),
            (
                "main > step > MPI_Test",
                10.0,
                &each(0.0, 0.2 * (slowest - others)),
            ),
        ]);
        (run.set("visits", "main > step > poll", &polls))
            .set("visits", "main > step > MPI_Test", &polls)
            .measurement()
    };
    let runs = [run(2, 18.0), run(8, 18.0)];
    let found = Findings::new(
        &runs,
        &Query::default(),
        &Default::default(),
        &Default::default(),
    );
    let found = found.unwrap();
    assert_eq!(
        found.scaling,
        pop_metrics::Scaling::Strong,
        "{:?}",
        found.scaling_reason
    );
    let kinds: Vec<_> = found.largest().findings.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [FindingKind::LoadImbalance]);
}
