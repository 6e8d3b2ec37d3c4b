//! `check`, and the same doubts as warnings of `metrics`.

use std::fs;

use end_to_end::{copy_folder, pop_cli};
use otf2_lite::TraceBuilder;
use test_support::corpus;

use crate::common::{SECOND, heat, runs, warnings, written};

#[track_caller]
fn assert_serious(trace: TraceBuilder, kind: &str) {
    let folder = tempfile::tempdir().unwrap();
    let trace = written(trace, folder.path());
    let checked = pop_cli!("check", trace, "--format", "json").exits(1);
    let check: serde_json::Value = serde_json::from_str(&checked.stdout).unwrap();
    let found = check["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|warning| warning["kind"] == kind);
    let message = found.unwrap_or_else(|| panic!("no {kind} in {check:#}"))["message"]
        .as_str()
        .unwrap();

    let analysis = folder.path().join("analysis.cubex");
    pop_cli!("analyze", trace, "-o", analysis).succeeds();
    for input in [trace, analysis] {
        assert!(
            warnings(&runs!(input)[0]).contains(message),
            "{}",
            input.display()
        );
    }
}

#[test]
fn the_samples_can_be_trusted() {
    assert!(
        pop_cli!("check", heat(2))
            .succeeds()
            .stdout
            .contains("no problem found")
    );
}

#[test]
fn bad_nesting_is_found() {
    let mut trace = TraceBuilder::new(1);
    let region = trace.region("a");
    trace
        .rank(0)
        .enter(0, "a")
        .enter(SECOND, "b")
        .event(2 * SECOND, otf2_lite::Event::Leave { region });
    assert_serious(trace, "nesting");
}

#[test]
fn an_unmatched_message_is_found() {
    let mut trace = TraceBuilder::new(2);
    trace
        .rank(0)
        .enter(0, "main")
        .send(1, 2, 1, 0, 8)
        .leave(SECOND);
    trace.rank(1).visit(0, SECOND, "main");
    assert_serious(trace, "messages");
}

/// The message is received 5 ms before it is sent.
fn early_message() -> TraceBuilder {
    let mut trace = TraceBuilder::new(2);
    trace
        .rank(0)
        .enter(0, "main")
        .send(15_000_000, 16_000_000, 1, 0, 8)
        .leave(SECOND);
    trace
        .rank(1)
        .enter(0, "main")
        .recv(9_000_000, 10_000_000, 0, 0, 8)
        .leave(SECOND);
    trace
}

#[test]
fn clocks_that_disagree_are_serious_unless_they_are_corrected() {
    let folder = tempfile::tempdir().unwrap();
    let trace = written(early_message(), folder.path());
    let found = pop_cli!("check", trace, "--time-correct=no").exits(1);
    assert!(
        found.stdout.contains("clock violations"),
        "{}",
        found.stdout
    );
    let corrected = pop_cli!("check", trace).succeeds();
    assert!(
        corrected.stdout.contains("events moved by up to"),
        "{}",
        corrected.stdout
    );
}

#[test]
fn a_killed_run_needs_partial_and_is_labelled() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(heat(2), folder.path());
    let events = folder.path().join("scorep_heat_2x2_c1/traces/1.evt");
    fs::write(&events, &fs::read(&events).unwrap()[..6000]).unwrap();
    pop_cli!("metrics", folder.path()).refuses(&["1.evt", "--partial"]);
    assert!(
        pop_cli!("check", folder.path())
            .exits(1)
            .stdout
            .contains("cut-off")
    );
    assert!(
        pop_cli!("metrics", folder.path(), "--partial", "--quiet")
            .succeeds()
            .stdout
            .contains("PARTIAL")
    );

    let merged = folder.path().join("merged.cubex");
    pop_cli!("merge", folder.path(), "--partial", "-o", merged).succeeds();
    assert_eq!(runs!(merged)[0]["partial"], true);
}

#[test]
#[ignore = "needs the corpus"]
fn real_faults_are_found() {
    let cases = [
        ("measured/flushes-2/run", "trace buffer flushes: 2"),
        ("public/fem-cpp", "tiny functions"),
        ("public/kripke-papi", "PAPI_L2_DCM wrapped"),
        ("public/imagemagick-openmp/omp1.prv.gz", "PAPI_L3_TCM"),
    ];
    for (input, words) in cases {
        let report = pop_cli!("check", corpus(input)).stdout;
        assert!(report.contains(words), "{report}");
    }
}
