//! `pop-cli replay`, and the correction of clocks.

mod clocks;
mod corpus;
mod options;
mod output;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use serde_json::Value;

const MILLISECOND: u64 = 1_000_000;

/// Rank 0 computes for 30 ms in `solve` and sends 1 MB, which takes 1 ms. Rank 1 computes for 10.
fn pair(folder: &Path) -> PathBuf {
    let ms = |time| time * MILLISECOND;
    let mut t = TraceBuilder::new(2);
    t.rank(0).enter(0, "main").visit(0, ms(30), "solve");
    t.rank(0)
        .send(ms(30), ms(31), 1, 0, 1_000_000)
        .leave(ms(31));
    t.rank(1).enter(0, "main").visit(0, ms(10), "solve");
    t.rank(1)
        .recv(ms(10), ms(31), 0, 0, 1_000_000)
        .leave(ms(31));
    write(t, folder)
}

fn write(builder: TraceBuilder, folder: &Path) -> PathBuf {
    let path = folder.join("traces.otf2");
    builder.write(&path).unwrap();
    path
}

/// Runs `replay` with options that hold no spaces.
fn replay(trace: impl AsRef<OsStr>, options: &str) -> end_to_end::Finished {
    end_to_end::run(
        end_to_end::program!()
            .arg("replay")
            .arg(trace)
            .args(options.split_whitespace()),
    )
}

fn replayed(trace: impl AsRef<OsStr>, options: &str) -> Value {
    replay(trace, &format!("{options} --format json")).json()
}

fn predicted(json: &Value, key: &str) -> f64 {
    json["scenarios"][0]["metrics"][key].as_f64().unwrap()
}

fn metric(trace: &Path, ideal: &str, key: &str) -> f64 {
    let json = pop_cli!("metrics", trace, "--ideal", ideal, "--format", "json").json();
    json["runs"][0]["metrics"][key].as_f64().unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} for {expected}"
    );
}
