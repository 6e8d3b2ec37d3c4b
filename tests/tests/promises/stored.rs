//! The files that a release wrote open whole, with the values that it printed for them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use end_to_end::{Finished, program, run};
use serde_json::{Value, json};
use test_support::{files_ending, repository};

fn folder() -> PathBuf {
    repository().join("tests/stored/format-1")
}

fn pop_cli(line: &str) -> Finished {
    run(program!().args(line.split(' ')).current_dir(folder())).succeeds()
}

/// Each command with what the release printed, as `make.sh` recorded it.
fn records() -> Vec<(String, Value)> {
    let text = std::fs::read_to_string(folder().join("printed.json")).unwrap();
    let records: Vec<Value> = serde_json::from_str(&text).unwrap();
    let pair = |mut it: Value| (it["command"].take(), it["printed"].take());
    let pairs = records.into_iter().map(pair);
    pairs
        .map(|(command, printed)| (command.as_str().unwrap().into(), printed))
        .collect()
}

/// For each metric or kind of event: its rows, their sum, and their sum weighted by row number.
fn sums(rows: &Value, name: &str, value: &str) -> Value {
    let mut sums = BTreeMap::<&str, [f64; 3]>::new();
    for row in rows.as_array().unwrap() {
        let [count, sum, weighted] = sums.entry(row[name].as_str().unwrap()).or_default();
        let value = row[value].as_f64().unwrap();
        *count += 1.0;
        *sum += value;
        *weighted += *count * value;
    }
    json!(sums)
}

/// Objects may have gained keys.
fn assert_holds(found: &Value, printed: &Value, place: &str) {
    match (printed, found) {
        (Value::Object(printed), _) => {
            for (key, value) in printed {
                assert_holds(&found[key], value, &format!("{place} /{key}"));
            }
        }
        (Value::Array(printed), Value::Array(found)) if printed.len() == found.len() => {
            for (index, value) in printed.iter().enumerate() {
                assert_holds(&found[index], value, &format!("{place} /{index}"));
            }
        }
        (Value::Number(printed), Value::Number(found)) => {
            let [printed, found] = [printed, found].map(|it| it.as_f64().unwrap());
            let is_close = (found - printed).abs() <= 1e-9 * printed.abs() + 1e-12;
            assert!(is_close, "{place}: {found}, not {printed}");
        }
        _ => assert_eq!(found, printed, "{place}"),
    }
}

#[test]
fn stored_files_give_the_values_that_the_release_printed() {
    for (line, printed) in records() {
        let mut found = pop_cli(&format!("{line} --format json")).json();
        if line.ends_with("--events") {
            found = sums(&found, "event", "seconds");
        } else if line.starts_with("dump") {
            found = sums(&found, "metric", "value");
        }
        assert_holds(&found, &printed, &line);
    }
}

#[test]
fn every_stored_profile_and_trace_is_dumped() {
    let records = records();
    let kinds = [".cubex", ".cube", ".gz", ".otf2"];
    let files = kinds.map(|end| files_ending(&folder(), end)).concat();
    assert!(files.len() >= 20);
    for file in files {
        let start = format!("dump {} ", file.strip_prefix(folder()).unwrap().display());
        let is_dumped = records.iter().any(|(line, _)| line.starts_with(&start));
        assert!(is_dumped, "{start}");
    }
}

#[test]
fn stored_warnings_keep_their_figures() {
    let warnings = pop_cli("metrics profiles/warning.cubex").stderr;
    for words in ["clock violations", "14", "rank 1, thread 0", "10.999 ms"] {
        assert!(warnings.contains(words), "no {words:?} in {warnings}");
    }
}

#[test]
fn stored_notes_reach_their_sections() {
    let scratch = tempfile::tempdir().unwrap();
    let audit = scratch.path().join("audit.md");
    let arguments = ["audit", "profiles/merge.cubex", "--notes", "notes.md", "-o"];
    run(program!().args(arguments).arg(&audit).current_dir(folder())).succeeds();
    let audit = std::fs::read_to_string(audit).unwrap();
    let notes = std::fs::read_to_string(folder().join("notes.md")).unwrap();
    for section in notes.split("## ") {
        // The audit numbers its headings, and leaves a line free below them.
        let expected = section.trim().replace('\n', "\n\n");
        assert!(audit.contains(&expected), "{expected:?} in\n{audit}");
    }
}
