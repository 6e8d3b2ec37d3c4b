//! Real runs of programs whose faults are known.

use std::path::PathBuf;

use end_to_end::pop_cli;
use pop_metrics::advice::FindingKind;
use pop_metrics::{Key, MainPhase, Measurement, Query};
use test_support::{corpus, repository};

use crate::common::{epoch, find, findings, json, number, sample};

/// What heat.c plants, on its largest run.
fn assert_heat(command: &str, inputs: &[PathBuf]) {
    let found = findings(command, inputs);
    assert!(found.len() <= 6);
    for (kind, place, line) in [
        ("load_imbalance", "relax", 33),
        ("serial_section", "boundary", 43),
        ("one_rank_work", "checkpoint", 55),
        ("computation_scaling", "relax", 33),
    ] {
        let finding = find(&found, kind, place);
        assert!(
            finding["places"][0]["file"]
                .as_str()
                .unwrap()
                .ends_with("heat.c")
        );
        assert_eq!(finding["places"][0]["line"], line);
        assert!(finding["evidence"][0].is_string() && finding["remedies"][0].is_string());
        assert_eq!(
            finding["predicted_gain"].is_number(),
            command == "findings" && inputs[0].is_dir()
        );
    }
    assert_eq!(
        find(&found, "one_rank_work", "checkpoint")["ranks"],
        serde_json::json!([0])
    );
    let scaling = &find(&found, "computation_scaling", "relax")["title"];
    assert!(scaling.as_str().unwrap().contains("falling IPC"));
}

#[test]
fn the_samples_show_what_is_planted_with_a_trace_or_without() {
    let series = [2, 4, 8].map(sample);
    assert_heat("findings", &series);
    assert_heat("metrics", &series);
    let profile = |ranks| sample(ranks).join(format!("scorep_heat_{ranks}x2_c2/profile.cubex"));
    assert_heat("findings", &[2, 4, 8].map(profile));
}

#[test]
fn the_table_of_metrics_ends_with_the_top_finding_of_the_main_phase() {
    let table = pop_cli!("metrics", sample(8)).succeeds().stdout;
    let end: Vec<&str> = table.lines().rev().take(3).collect();
    assert_eq!(end[2], "Top finding (solve)");
    assert_eq!(end[1], findings("metrics", &[sample(8)])[0]["title"]);
    let given = pop_cli!(
        "metrics",
        sample(8),
        "--region",
        "checkpoint",
        "--format",
        "json"
    )
    .json();
    assert_eq!(given["findings_focus"], "checkpoint");
    assert_eq!(given["runs"][0]["findings"][0]["kind"], "one_rank_work");
}

#[test]
#[ignore = "needs the corpus"]
fn the_heat_series_shows_what_is_planted() {
    let run = |size| {
        corpus(&format!(
            "measured/heat-{size}/scorep_heat_{size}_preset_pop_c2"
        ))
    };
    let series = ["1x1", "2x2", "4x2", "8x2"].map(run);
    assert_heat("findings", &series);
    assert_heat("metrics", &series);
    assert_eq!(
        findings("findings", &series[..1]),
        [(); 0].map(|()| serde_json::Value::Null)
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_focus_of_mapflow_is_its_time_step_and_not_its_longer_start_up() {
    let open = |case| {
        Measurement::open(corpus(&format!(
            "public/mapflow-scaling/profile-{case}-nsteps10.cubex"
        )))
        .unwrap()
    };
    let runs = ["5m-nproc40", "5m-nproc20", "10m-nproc40"].map(open);
    for series in [&runs[..], &runs[..1], &runs[1..2], &runs[2..]] {
        let phase = MainPhase::find(series).unwrap();
        assert_eq!((phase.name.as_str(), phase.iterations), ("ns3d_", Some(10)));
        assert!(phase.reason.contains("`initia_`"));
    }
    let query = Query::default().focus(MainPhase::find(&runs).unwrap().focus);
    let efficiency = runs[0]
        .assess(&query)
        .unwrap()
        .metrics
        .get(Key::ParallelEfficiency);
    assert!((efficiency.unwrap() - 0.95).abs() < 0.01, "{efficiency:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn a_pipeline_is_serialisation_and_not_load_imbalance() {
    for input in [
        "pipeline-4/run",
        "pipeline-4/run/profile.cubex",
        "eztrace-4/run",
    ] {
        for command in ["findings", "metrics"] {
            let found = findings(command, &[corpus(&format!("measured/{input}"))]);
            assert_eq!(
                (found.len(), &found[0]["kind"]),
                (1, &"serialisation".into())
            );
            // One of four ranks works at a time.
            assert!((number(&found[0]["share"]) - 0.75).abs() < 0.02);
        }
    }
    find(
        &findings("findings", &[corpus("measured/pipeline-4/run")]),
        "serialisation",
        "stage",
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_falling_ipc_of_epoch_is_reported_outside_the_focus() {
    for command in ["findings", "metrics"] {
        let result = json(command, &[1, 2, 16].map(epoch));
        let title = |finding: &serde_json::Value| finding["title"].as_str().unwrap().to_owned();
        assert!(!title(&result["runs"][2]["findings"][0]).contains("IPC"));
        let outside = title(&result["runs"][2]["outside"]["findings"][0]);
        assert!(outside.contains("falling IPC in `START-UP`"), "{outside}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_faults_of_threads_are_found_where_they_are_planted() {
    let of = |name: &str| findings("findings", &[corpus(&format!("measured/{name}/run"))]);
    let sync = of("omp-sync-1x4");
    // Three of four threads idle for 5 x 30 ms.
    let serial = &find(&sync, "serial_section", "serial_part")["places"][0];
    assert!((number(&serial["time_at_stake"]) - 0.1125).abs() < 0.002);
    assert!(
        sync.iter()
            .any(|finding| finding["kind"] == "lock_contention")
    );
    find(&of("omp-tasks-1x4"), "task_granularity", "tree");
    find(&of("pthreads-1x4"), "lock_contention", "pthread_mutex_lock");
    find(&of("windows-io-4"), "one_rank_work", "fence");
    assert_eq!(
        json("findings", &[corpus("measured/iterations-2/run")])["focus"],
        "step"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_last_line_says_how_much_is_lost_and_explained() {
    let input = corpus("public/late-sender-barrier/traces.otf2");
    let text = pop_cli!("findings", input).succeeds().stdout;
    // Rank 0 computes for all 19.95 s, and the mean rank for 7.09 s.
    let closing =
        "Lost: 12.86 s, 64.5% of the focus. The findings explain 12.86 s, 100.0% of that.\n";
    assert!(text.ends_with(closing), "{text}");
}

#[test]
#[ignore = "needs the corpus"]
fn an_audit_promises_no_saving_from_removing_overhead() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("audit.md");
    let input = corpus("public/fem-cpp/profile_cpp.cubex");
    pop_cli!("audit", input, "-o", &report).succeeds();
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains("none of a real run") && !report.contains("could save"));
}

#[test]
fn the_manual_has_every_kind() {
    let page = std::fs::read_to_string(repository().join("docs/findings.md")).unwrap();
    for kind in FindingKind::ALL {
        assert!(page.contains(&format!("`{}`", kind.name())), "{kind:?}");
    }
}
