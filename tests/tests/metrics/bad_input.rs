//! Bad input exits with 2, names the file and the cause, and writes nothing.

use std::fs;
use std::path::Path;

use end_to_end::{copy_folder, pop_cli};
use test_support::corpus;

use crate::common::{heat, heat_profile, heat_trace};

/// Every command that assesses `input` refuses it, and leaves an old output as it was.
#[track_caller]
fn assert_refused(input: &Path, words: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.cubex");
    fs::write(&output, "old").unwrap();
    pop_cli!("metrics", input).refuses(words);
    pop_cli!("regions", input).refuses(words);
    pop_cli!("merge", input, heat_profile(2), "-o", output).refuses(words);
    assert_eq!(fs::read_to_string(&output).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

fn cut_in_half(file: &Path) {
    let bytes = fs::read(file).unwrap();
    fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
}

#[test]
fn missing_empty_and_foreign_files() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input.cubex");
    assert_refused(&file, &["input.cubex", "No such file"]);
    fs::write(&file, "").unwrap();
    assert_refused(&file, &["input.cubex", "empty"]);
    fs::write(&file, "%PDF-1.7").unwrap();
    assert_refused(&file, &["input.cubex", "not a Cube profile"]);
    assert_refused(
        &heat_trace(2).with_extension("def"),
        &["traces.def", "give its anchor"],
    );
}

#[test]
fn truncated_files_anywhere_in_an_experiment() {
    for file in [
        "c2/profile.cubex",
        "c1/traces.def",
        "c1/traces/1.evt",
        "c1/traces.otf2",
    ] {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(heat(2), folder.path());
        cut_in_half(&folder.path().join(format!("scorep_heat_2x2_{file}")));
        assert_refused(folder.path(), &[file]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_crashed_run() {
    assert_refused(&corpus("measured/aborted-4/run"), &["aborted-4", "crashed"]);
}

#[test]
fn an_unknown_region_leaves_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.cubex");
    pop_cli!("metrics", heat(2), "--region", "slove").refuses(&[
        "scorep_heat_2x2",
        "`slove`",
        "are `solve`",
    ]);
    pop_cli!("merge", heat(2), "--region", "slove", "-o", output).refuses(&["`slove`"]);
    assert!(!output.exists());
}

#[test]
fn a_trace_and_a_profile_of_different_sizes() {
    pop_cli!("merge", heat_trace(2), heat_profile(4))
        .refuses(&["traces.otf2 has 2x2", "profile.cubex has 4x2"]);
}

#[test]
#[ignore = "needs the corpus"]
fn a_trace_and_a_profile_of_different_programs() {
    let jacobi = corpus("measured/jacobi-2x2/scorep_jacobi_2x2_preset_pop_c2/scorep_jacobi_2x2_c2");
    pop_cli!("merge", heat_trace(2), jacobi).refuses(&["different programs", "`heat`", "`jacobi`"]);
    let [patterns, pipeline] = ["patterns-4/run/traces.otf2", "pipeline-4/run/profile.cubex"]
        .map(|run| corpus("measured").join(run));
    pop_cli!("merge", patterns, pipeline).refuses(&[
        "different programs",
        "patterns-4",
        "pipeline-4",
    ]);
}

#[test]
fn a_profile_where_a_trace_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    pop_cli!(
        "analyze",
        heat_profile(2),
        "-o",
        folder.path().join("out.cubex")
    )
    .refuses(&["profile.cubex", "not a trace"]);
    pop_cli!("metrics", heat_profile(2), "--window", "0..1")
        .refuses(&["profile.cubex", "needs a trace"]);
}

#[test]
fn an_output_that_is_an_input_or_has_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(heat(2), folder.path());
    let profile = folder
        .path()
        .join("scorep_heat_2x2_c2/../scorep_heat_2x2_c2/profile.cubex");
    pop_cli!("merge", folder.path(), "-o", profile).refuses(&["also an input"]);
    assert_eq!(
        fs::read(&profile).unwrap(),
        fs::read(heat_profile(2)).unwrap()
    );
    for part in ["traces.def", "traces/0.evt"] {
        pop_cli!(
            "analyze",
            folder.path(),
            "-o",
            folder.path().join("scorep_heat_2x2_c1").join(part)
        )
        .refuses(&["also an input"]);
    }
    pop_cli!("merge", heat(2), "-o", folder.path().join("none/out.cubex"))
        .refuses(&["no directory"]);
}

#[test]
#[ignore = "needs the corpus"]
fn only_check_tells_a_harmless_defect_of_the_writer() {
    let file = test_support::corpus("public/btmz-checksum-bug/cube4.8_with_checksum_bug.cubex");
    assert!(
        pop_cli!("check", file)
            .succeeds()
            .stdout
            .contains("checksums")
    );
    for command in ["metrics", "info", "tree", "findings"] {
        let run = pop_cli!(command, file).succeeds();
        assert!(
            !(run.stdout + &run.stderr).contains("checksums"),
            "{command}"
        );
    }
}
