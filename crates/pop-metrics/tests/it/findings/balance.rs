//! The findings split the loss of the efficiency table, on every input of the corpus.

use std::path::PathBuf;

use pop_metrics::advice::FindingKind;
use pop_metrics::audit::Audit;
use pop_metrics::{
    Findings, Key, Loader, MainPhase, Measurement, Metrics, Model, Query, RunFindings, Series,
};
use test_support::{corpus, files_ending};

/// Every profile and trace that has a runtime.
fn inputs() -> impl Iterator<Item = (PathBuf, Measurement)> {
    let endings = [".cubex", ".cube", ".otf2", ".prv", ".prv.gz"];
    let paths = endings
        .into_iter()
        .flat_map(|ending| files_ending(&corpus(""), ending));
    paths.filter_map(|path| {
        let run = Measurement::open(&path).ok()?;
        run.times(&Query::default()).ok()?;
        Some((path, run))
    })
}

fn search(run: &Measurement, query: &Query) -> RunFindings {
    let runs = std::slice::from_ref(run);
    let found = Findings::new(runs, query, &Default::default(), &Default::default());
    found.unwrap().runs.remove(0)
}

/// What the table loses to transfer, serialisation and load balance, by the manual's formulas.
fn between_ranks(metrics: &Metrics, model: Model) -> Option<[f64; 3]> {
    let either = |of_mpi, key| metrics.get(of_mpi).or(metrics.get(key));
    let (runtime, ideal) = (metrics.get(Key::Runtime)?, metrics.get(Key::IdealRuntime)?);
    let most = runtime
        * either(
            Key::MpiCommunicationEfficiency,
            Key::CommunicationEfficiency,
        )?;
    let unbalanced = 1.0 - either(Key::MpiLoadBalance, Key::LoadBalance)?;
    let whole = if model == Model::Additive {
        runtime
    } else {
        most
    };
    Some([runtime - ideal, ideal - most, whole * unbalanced])
}

fn assert_balance(run: &Measurement, query: &Query) {
    let (found, table) = (search(run, query), run.assess(query).unwrap());
    let losses = found.losses.as_ref().unwrap();
    let context = format!("{}, {}: {found:#?}", run.name(), table.model);
    let runtime = table.metrics.get(Key::Runtime).unwrap();
    let without_polling = table.metrics.get(Key::ParallelEfficiencyWithoutPolling);
    let efficiency = without_polling.or(table.metrics.get(Key::ParallelEfficiency));
    let lost = runtime * (1.0 - efficiency.unwrap());
    let rounding = 1e-6 * runtime;

    let in_sum = found
        .findings
        .iter()
        .map(|it| it.time_at_stake - it.in_useful_time);
    let explained: f64 = in_sum.sum();
    let rest = losses.unlisted + losses.busy_devices + losses.unexplained;
    let by_factor = losses.factors.iter().map(|factor| factor.lost).sum();
    for sum in [
        losses.lost,
        by_factor,
        explained + rest,
        losses.explained + rest,
    ] {
        assert!(
            (sum - lost).abs() < rounding,
            "{sum} of {lost} in {context}"
        );
    }
    for factor in &losses.factors {
        assert!(factor.explained <= factor.lost + rounding, "{context}");
        // The table has no factors of the efficiency without polling.
        if without_polling.is_none() {
            assert_eq!(table.metrics.get(factor.metric), Some(factor.efficiency));
        }
    }
    assert!(
        found.findings.is_sorted_by_key(|it| -it.time_at_stake),
        "{context}"
    );
    assert!(losses.unexplained < 0.1 * runtime, "{context}");
    let is_excused = losses.busy_devices > 0.5 * lost;
    assert!(
        lost < 0.2 * runtime || !found.findings.is_empty() || is_excused,
        "{context}"
    );

    let Some(limits) = between_ranks(&table.metrics, table.model) else {
        return;
    };
    let kinds = [
        FindingKind::Transfer,
        FindingKind::Serialisation,
        FindingKind::LoadImbalance,
    ];
    for (kind, limit) in kinds.into_iter().zip(limits) {
        let stakes = found.findings.iter().filter(|it| it.kind == kind);
        // The table counts MPI inside parallel regions as a loss of the threads.
        let outside = stakes.flat_map(|it| &it.factors).filter(|it| {
            kind == FindingKind::Serialisation
                || ![Key::OpenmpRegionEfficiency, Key::OpenmpParallelEfficiency]
                    .contains(&it.metric)
        });
        let at_stake: f64 = outside.map(|it| it.time_at_stake).sum();
        assert!(
            at_stake <= limit.max(0.0) + rounding,
            "{kind:?} exceeds {limit} in {context}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_findings_of_every_input_split_the_loss_of_its_table() {
    let mut searched = 0;
    for (_, run) in inputs() {
        let phase = MainPhase::find(std::slice::from_ref(&run)).unwrap();
        let query = Query::default().focus(phase.focus);
        assert_balance(&run, &query);
        assert_balance(&run, &query.model(Model::Multiplicative));
        searched += 1;
    }
    assert!(searched > 150, "{searched}");
}

#[test]
#[ignore = "needs the corpus"]
fn metrics_findings_and_audit_lead_with_the_same_kind() {
    let first = |findings: &[pop_metrics::advice::Finding]| findings.first().map(|it| it.kind);
    let (query, mut loader) = (Query::default(), Loader::default());
    loader.root_causes = true;
    for (path, run) in inputs().filter(|(_, run)| !run.input().traces.is_empty()) {
        let series = Series::with_findings(&[run], &query, &Default::default()).unwrap();
        let kind = first(series.runs[0].findings.as_ref().unwrap());
        let with_causes = search(&loader.open(&path).unwrap(), &query);
        assert_eq!(first(&with_causes.findings), kind, "{}", path.display());
        let audit = Audit::open(&[&path], &loader, &query, &Default::default()).unwrap();
        let audited = audit.regions[0].findings.largest();
        assert_eq!(first(&audited.findings), kind, "{}", path.display());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn no_call_path_loses_more_than_its_caller() {
    for (path, run) in inputs() {
        let ranked = run.regions(&Query::default(), 0.01).unwrap();
        let rounding = 1e-6 * ranked.run.metrics.get(Key::Runtime).unwrap();
        for region in &ranked.regions {
            let parent = run.profile().definitions()[region.cnode].parent;
            for caller in ranked.regions.iter().filter(|it| Some(it.cnode) == parent) {
                let excess = region.time_lost.unwrap() - caller.time_lost.unwrap();
                assert!(
                    excess < rounding,
                    "{}: {} by {excess}",
                    path.display(),
                    region.path
                );
            }
        }
    }
}
