//! Which files a directory stands for.

use pop_metrics::input::{FileKind, Input};
use pop_metrics::{ErrorKind, Result};

/// Makes the files, of which only the anchors have content, and lists those that are chosen.
fn chosen(files: &[&str]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(
            path,
            if file.contains(".otf2") {
                "\x03\x42OTF2\0"
            } else {
                ""
            },
        )
        .unwrap();
    }
    let input = Input::find(folder.path())?;
    Ok(input
        .files()
        .map(|path| {
            path.strip_prefix(folder.path())
                .unwrap()
                .display()
                .to_string()
        })
        .collect())
}

#[test]
#[cfg(feature = "trace")]
fn a_trace_comes_before_its_analysis() {
    let files = [
        "traces.otf2",
        "traces/0.evt",
        "scout.cubex",
        "profile.cubex",
        "summary.cubex",
    ];
    assert_eq!(chosen(&files).unwrap(), ["traces.otf2", "profile.cubex"]);
}

#[test]
fn an_analysis_stands_in_for_removed_events() {
    let files = [
        "traces.otf2",
        "scout.cubex",
        "trace.cubex",
        "summary.cubex",
        "._profile.cubex",
    ];
    assert_eq!(chosen(&files).unwrap(), ["scout.cubex", "summary.cubex"]);
}

#[test]
fn a_multi_run_experiment_gives_its_runs_and_else_its_aggregate() {
    let runs = [
        "a_c1_r1/scout.cubex",
        "a_c1_r2/scout.cubex",
        "a_c2_r1/profile.cubex",
    ];
    let top = [
        "scalasca_run.cfg",
        "profile_aggr.cubex",
        "trace+summary.cubex",
        "a_c2_r2/scorep.cfg",
    ];
    assert_eq!(chosen(&[&runs[..], &top].concat()).unwrap(), runs);
    assert_eq!(chosen(&runs).unwrap(), runs);
    assert_eq!(chosen(&top).unwrap(), ["trace+summary.cubex"]);
}

#[test]
fn a_lone_profile_may_have_any_name_and_lie_deeper() {
    assert_eq!(chosen(&["My Résumé.CUBEX"]).unwrap(), ["My Résumé.CUBEX"]);
    assert_eq!(
        chosen(&["job.log", "scorep-1/profile.cubex"]).unwrap(),
        ["scorep-1/profile.cubex"]
    );
}

#[test]
fn a_file_with_another_extension_is_found_by_its_content() {
    assert_eq!(
        chosen(&["notes.txt", "run.otf2.old"]).unwrap(),
        ["run.otf2.old"]
    );
}

#[test]
fn unrelated_measurements_are_listed_and_not_mixed() {
    for files in [
        ["a.otf2", "b.otf2"],
        ["a.cubex", "b.cubex"],
        ["small/profile.cubex", "large/profile.cubex"],
    ] {
        let error = chosen(&files).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Ambiguous);
        assert!(
            files
                .iter()
                .all(|file| error.to_string().contains(file.split('/').next().unwrap())),
            "{error}"
        );
    }
}

#[test]
fn a_crashed_run_is_named_as_such() {
    assert!(
        chosen(&["scorep.cfg"])
            .unwrap_err()
            .to_string()
            .contains("crashed")
    );
    assert_eq!(
        chosen(&["notes.txt"]).unwrap_err().kind(),
        ErrorKind::NotAMeasurement
    );
}

#[test]
fn the_kind_of_a_file_comes_from_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("misleading.otf2");
    let kind = |content: &str| {
        std::fs::write(&path, content).unwrap();
        FileKind::of(&path).ok()
    };
    assert_eq!(
        kind("#Paraver (01/01/2020 at 10:00):10_ns:1(1):1:1(1:1)"),
        Some(FileKind::Paraver)
    );
    assert_eq!(
        kind("\u{feff}<?xml version=\"1.0\"?>\r\n<cube version=\"3.0\">"),
        Some(FileKind::Cube)
    );
    assert_eq!(kind("<html></html>"), None);
}
