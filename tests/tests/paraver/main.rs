//! Paraver traces through the program: published values, and small traces with their arithmetic.

mod extrae;
mod modes;
mod published;
mod round_trip;
mod small;
mod tools;

use std::path::Path;

use end_to_end::{program, run};
use serde_json::Value;

/// The only run of `metrics --format json`.
fn assess(trace: &Path, options: &[&str]) -> Value {
    let output = run(program!()
        .arg("metrics")
        .arg(trace)
        .args(["--format", "json"])
        .args(options));
    output.json()["runs"][0].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let is_near = found
        .as_f64()
        .is_some_and(|found| (found - expected).abs() <= tolerance);
    assert!(is_near, "found {found}, expected {expected}");
}
