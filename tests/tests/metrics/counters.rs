//! Counters that are read in only a part of a run, or wrongly.

use std::fs;
use std::path::{Path, PathBuf};

use end_to_end::pop_cli;
use serde_json::Value;
use tempfile::TempDir;
use test_support::corpus;

const INSTRUCTIONS: u64 = 42_000_050;
const CYCLES: u64 = 42_000_059;
const FLOPS: u64 = 42_000_052;
const MISSES: u64 = 42_000_008;
const SET: u64 = 41_999_999;
const G: u64 = 1_000_000_000;

/// A rank from 1, a second, and events.
type Line<'a> = (usize, u64, &'a [(u64, u64)]);

/// A trace of ranks that compute for 4 s.
fn trace(ranks: usize, lines: &[Line]) -> (TempDir, PathBuf) {
    let tasks = vec!["1:0"; ranks].join(",");
    let mut text = format!("#Paraver (01/02/2025 at 10:00):4000_ms:0:1:{ranks}({tasks})\n");
    (1..=ranks).for_each(|rank| text += &format!("1:0:1:{rank}:1:0:4000:1\n"));
    for (rank, second, events) in lines {
        text += &format!("2:0:1:{rank}:1:{}", second * 1000);
        (events.iter()).for_each(|(kind, value)| text += &format!(":{kind}:{value}"));
        text += "\n";
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.prv");
    fs::write(&path, text).unwrap();
    let labels = "EVENT_TYPE\n7 42000052 PAPI_FP_INS [FP instructions]\n";
    fs::write(path.with_extension("pcf"), labels).unwrap();
    (folder, path)
}

fn assess(path: &Path) -> Value {
    pop_cli!("metrics", path, "--format", "json").json()["runs"][0].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let difference = found.as_f64().map(|found| (found - expected).abs());
    assert!(
        difference.is_some_and(|it| it <= tolerance),
        "{found} for {expected}"
    );
}

fn lcpi(path: &Path) -> Value {
    pop_cli!("lcpi", path, "--format", "json").json()["total"].take()
}

#[test]
fn ratios_are_those_of_the_intervals_that_have_both_counts() {
    let first = [(INSTRUCTIONS, 4 * G), (CYCLES, 2 * G), (SET, 2), (FLOPS, 0)];
    let second = [(INSTRUCTIONS, 30 * G), (FLOPS, 6 * G)];
    let (folder, path) = trace(1, &[(1, 0, &[(SET, 1)]), (1, 1, &first), (1, 4, &second)]);
    let [stored, raw, otf2] = ["a.cubex", "b.cubex", "c.otf2"].map(|it| folder.path().join(it));
    pop_cli!("analyze", path, "-o", stored).succeeds();
    pop_cli!("analyze", path, "-o", raw, "--raw").succeeds();
    pop_cli!("convert", path, otf2).succeeds();
    for input in [&path, &stored, &raw, &otf2] {
        let run = assess(input);
        assert_near(&run["metrics"]["ipc"], 4.0 / 2.0, 1e-12);
        assert_near(&run["metrics"]["frequency_ghz"], 2.0 / 1.0, 1e-12);
        assert_eq!(run["metrics"]["useful_instructions"], 34 * G);
        let reason = run["unavailable"]["useful_cycles"].to_string();
        assert!(reason.contains("only 25.0% of the useful time"), "{reason}");
        let total = lcpi(input);
        assert_near(&total["floating_point_share"], 6.0 / 30.0, 1e-12);
        assert_near(&total["values"]["overall"], 2.0 / 4.0, 1e-12);
        assert_near(&total["rates"]["PAPI_FP_INS"], 6e9 / 3.0, 1e-3);
    }
    // The only burst spans both sets.
    let phases = pop_cli!("phases", path, "--format", "json").json();
    assert_eq!(phases["runs"][0]["useful"]["instructions"], 34 * G);
    assert!(phases["runs"][0]["useful"]["ipc"].is_null());
}

#[test]
fn ranks_may_read_different_counters_or_none() {
    let both = [(INSTRUCTIONS, 12 * G), (CYCLES, 8 * G)];
    let (_folder, path) = trace(3, &[(1, 4, &both), (2, 4, &[(INSTRUCTIONS, G)])]);
    let metrics = &assess(&path)["metrics"];
    assert_near(&metrics["ipc"], 12.0 / 8.0, 1e-12);
    assert_near(&metrics["frequency_ghz"], 8.0 / 4.0, 1e-12);
    assert!(metrics["useful_instructions"].is_null());
}

#[test]
fn counters_that_are_never_read_together_have_no_ratio() {
    let (_folder, path) = trace(1, &[(1, 2, &[(INSTRUCTIONS, G)]), (1, 4, &[(CYCLES, G)])]);
    let reason = assess(&path)["unavailable"]["ipc"].to_string();
    assert!(reason.contains("never read together"), "{reason}");
}

#[test]
fn an_impossible_count_loses_its_interval_only() {
    let sound = [(INSTRUCTIONS, 3 * G), (CYCLES, 2 * G), (MISSES, G / 100)];
    let garbage = [(INSTRUCTIONS, 9 * G), (CYCLES, 6 * G), (MISSES, 8 << 60)];
    let (folder, path) = trace(1, &[(1, 1, &sound), (1, 4, &garbage)]);
    assert_eq!(assess(&path)["metrics"]["useful_instructions"], 12 * G);
    assert_near(&lcpi(&path)["rates"]["PAPI_L3_TCM"], 1e7, 1e-3);
    let check = pop_cli!("check", path).exits(1).stdout;
    assert!(check.contains("1 of PAPI_L3_TCM"), "{check}");
    let page = folder.path().join("audit.json");
    pop_cli!("audit", path, "-o", page).succeeds();
    let audit: Value = serde_json::from_slice(&fs::read(page).unwrap()).unwrap();
    let caches = audit["regions"][0]["serial"]["caches"].to_string();
    let expected = format!("\"per_thousand_instructions\":[{}]", 1000.0 * (1e7 / 3e9));
    assert!(caches.contains(&expected), "{caches}");
}

#[test]
fn a_counter_that_is_often_impossible_or_outside_the_window_is_unknown() {
    let garbage = [(INSTRUCTIONS, 1), (MISSES, 8 << 60)];
    let mut lines = vec![(1, 1, &[(INSTRUCTIONS, G), (MISSES, 7), (FLOPS, 5)][..])];
    lines.extend([(1, 2, &garbage[..]); 17]);
    lines.push((1, 3, &[(INSTRUCTIONS, G)]));
    let (_folder, path) = trace(1, &lines);
    let counted =
        |total: &Value| Vec::from_iter(total["counts"].as_object().unwrap().keys().cloned());
    assert_eq!(counted(&lcpi(&path)), ["PAPI_FP_INS", "PAPI_TOT_INS"]);
    let late = pop_cli!("lcpi", path, "--window", "2.5..4", "--format", "json").json();
    assert_eq!(counted(&late["total"]), ["PAPI_TOT_INS"]);
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_run_with_six_sets_has_the_floating_point_share_of_its_records() {
    let path = corpus("public/bt-sampled/bt.B.models.prv");
    let (mut flops, mut instructions) = (0.0, 0.0);
    for line in fs::read_to_string(&path).unwrap().lines() {
        // What follows a change of the set only starts its counters.
        let line = line.split(&format!(":{SET}:")).next().unwrap();
        let value = |kind: u64| {
            let (_, rest) = line.split_once(&format!(":{kind}:"))?;
            rest.split(':').next()?.parse::<f64>().ok()
        };
        if let Some(both) = value(FLOPS).zip(value(INSTRUCTIONS)) {
            (flops, instructions) = (flops + both.0, instructions + both.1);
        }
    }
    assert_near(
        &lcpi(&path)["floating_point_share"],
        flops / instructions,
        1e-5,
    );
}
