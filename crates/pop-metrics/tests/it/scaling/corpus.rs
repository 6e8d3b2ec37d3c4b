//! Every series of the corpus, against what its sources say about it.

use std::path::PathBuf;

use pop_metrics::advice::{Finding, FindingKind};
use pop_metrics::audit::Audit;
use pop_metrics::{Findings, Key, Loader, MainPhase, Measurement, Query, Scaling, Series};
use test_support::{corpus, files_ending};

fn public(folder: &str, suffix: &str) -> Vec<PathBuf> {
    files_ending(&corpus(&format!("public/{folder}")), suffix)
}

fn mapflow(cases: &[&str]) -> Vec<PathBuf> {
    let path = |case| {
        corpus(&format!(
            "public/mapflow-scaling/profile-{case}-nsteps10.cubex"
        ))
    };
    cases.iter().map(path).collect()
}

/// The experiments, or with `part` one of the files in each.
fn heat(kind: &str, layouts: &[&str], part: &str) -> Vec<PathBuf> {
    let path = |layout| {
        let folder = corpus(&format!(
            "measured/{kind}-{layout}/scorep_heat_{layout}_preset_pop_c2"
        ));
        match part {
            "" => folder,
            part => folder.join(format!("scorep_heat_{layout}_{part}")),
        }
    };
    layouts.iter().map(path).collect()
}

fn every_series() -> Vec<(Vec<PathBuf>, Scaling)> {
    let mut all = vec![
        (public("lulesh-scaling", ".cubex"), Scaling::Weak),
        (public("epoch-mpi", ".prv.gz"), Scaling::Strong),
        (public("imagemagick-openmp", ".prv.gz"), Scaling::Strong),
        (mapflow(&["5m-nproc40", "5m-nproc20"]), Scaling::Strong),
        (mapflow(&["10m-nproc40", "5m-nproc20"]), Scaling::Weak),
        (public("mapflow-scaling", ".cubex"), Scaling::Unknown),
        (public("mapflow-papi", ".cubex"), Scaling::Versions),
        (public("mm-compressed", ".cubex"), Scaling::Versions),
        (public("imbalance", ".cubex"), Scaling::Versions),
        (public("btmz-cube3", ".cube"), Scaling::Versions),
    ];
    for part in ["", "c1/traces.otf2", "c2/profile.cubex"] {
        all.push((
            heat("heat", &["8x2", "1x1", "4x2", "2x2"], part),
            Scaling::Strong,
        ));
        all.push((heat("heat-weak", &["4x2", "2x2"], part), Scaling::Weak));
    }
    all
}

fn open(paths: &[PathBuf]) -> Vec<Measurement> {
    Loader::default().open_all(paths).unwrap()
}

fn findings(runs: &[Measurement]) -> Findings {
    Findings::new(
        runs,
        &Query::default(),
        &Default::default(),
        &Default::default(),
    )
    .unwrap()
}

fn of_scaling(findings: &[Finding]) -> Option<&Finding> {
    findings
        .iter()
        .find(|it| it.kind == FindingKind::ComputationScaling)
}

#[test]
#[ignore = "needs the corpus"]
fn every_series_has_one_decision_that_all_results_follow() {
    for (paths, scaling) in every_series() {
        let (runs, query, what) = (open(&paths), Query::default(), paths[0].display());
        let metrics = Series::with_findings(&runs, &query, &Default::default()).unwrap();
        let audit = Audit::open(&paths, &Loader::default(), &query, &Default::default()).unwrap();
        let (found, region) = (findings(&runs), &audit.regions[0]);
        let series = [&metrics, &audit.whole, &region.series]
            .into_iter()
            .chain(&region.other_models);
        let mut decisions: Vec<_> = series.map(|it| (it.scaling, &it.scaling_reason)).collect();
        decisions.extend([&found, &region.findings].map(|it| (it.scaling, &it.scaling_reason)));
        decisions.extend(
            audit
                .inside
                .phases
                .get()
                .ok()
                .filter(|it| it.runs.len() > 1)
                .map(|it| (it.scaling, &it.scaling_reason)),
        );
        assert!(metrics.scaling_reason.is_some(), "{what}");
        for decision in decisions {
            assert_eq!(decision, (scaling, &metrics.scaling_reason), "{what}");
        }

        let base = &region.series.runs[0];
        for (run, found) in region.series.runs.iter().zip(&found.runs) {
            let ratio = |key| Some(run.metrics.get(key)? / base.metrics.get(key)?);
            let size = match scaling {
                Scaling::Strong => Some(1.0),
                Scaling::Weak => Some(run.threads as f64 / base.threads as f64),
                _ => None,
            };
            let per_iteration =
                ratio(Key::UsefulTime).unwrap() / ratio(Key::Iterations).unwrap_or(1.0);
            let (expected, given) = (
                size.map(|size| size / per_iteration),
                run.metrics.get(Key::ComputationScaling),
            );
            assert_eq!(expected.is_some(), given.is_some(), "{what}");
            let Some((expected, given)) = expected.zip(given) else {
                assert_eq!(of_scaling(&found.findings), None, "{what}");
                continue;
            };
            // All these programs share their work out well; a wrong decision would halve it.
            assert!(
                (given - expected).abs() < 1e-9 && (0.7..1.05).contains(&given),
                "{what}: {given}"
            );
            let useful = run.metrics.get(Key::UsefulTime).unwrap() / run.threads as f64;
            if let Some(finding) = of_scaling(&found.findings) {
                assert!(
                    (finding.time_at_stake - useful * (1.0 - expected)).abs() < 1e-9,
                    "{what}"
                );
                assert!(!finding.places.is_empty(), "{what}");
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_audit_of_lulesh_compares_its_iterations() {
    let paths = public("lulesh-scaling", ".cubex");
    let audit = Audit::open(
        &paths,
        &Loader::default(),
        &Query::default(),
        &Default::default(),
    );
    let series = audit.unwrap().regions.remove(0).series;
    // 3,145 iterations take 138.8 s on 27 ranks, and 7,624 take 367.6 s on 343.
    let expected = (138.8 / 3145.0) / (367.6 / 7624.0);
    let efficiency = series.runs[4].metrics.get(Key::Speedup).unwrap() / series.ideal_speedups[4];
    assert!((efficiency - expected).abs() < 1e-3, "{efficiency}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_matrix_product_is_in_the_focus_at_every_size() {
    for run in open(&public("mm-compressed", ".cubex")) {
        let phase = MainPhase::find(std::slice::from_ref(&run)).unwrap();
        assert_eq!(phase.focus, Default::default(), "{}", run.name());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn one_rank_of_mapflow_works_alone_for_a_third_of_the_run() {
    for cases in [&["5m-nproc40"][..], &["5m-nproc20", "5m-nproc40"]] {
        let found = findings(&open(&mapflow(cases)));
        let top = &found.largest().outside.as_ref().unwrap().findings[0];
        assert_eq!(
            (top.kind, top.places[0].name.as_str()),
            (FindingKind::OneRankWork, "splitblocks_")
        );
        assert!((0.31..0.35).contains(&top.share_of_run.unwrap()), "{top:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_ipc_of_epoch_falls_in_its_start_up_and_not_in_its_solver() {
    let found = findings(&open(&public("epoch-mpi", ".prv.gz")));
    let run = found.largest();
    for finding in &run.findings {
        assert!(
            !finding.title.contains("IPC") && finding.share < 0.1,
            "{finding:?}"
        );
    }
    let top = &run.outside.as_ref().unwrap().findings[0];
    assert_eq!(
        (top.kind, top.places[0].name.as_str()),
        (FindingKind::ComputationScaling, "START-UP")
    );
    // A rank computes for 0.80 s there, of which 0.36 s / 16 are its share.
    assert!((top.time_at_stake - 0.78).abs() < 0.01, "{top:?}");
}
