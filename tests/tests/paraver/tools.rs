//! Traces of 100 ms, so that a time in the file is a percentage.

use std::fs;
use std::path::PathBuf;

use end_to_end::pop_cli;
use tempfile::TempDir;

use crate::{assert_near, assess};

pub const TWO_RANKS: &str = "2(1:0,1:0)";

pub struct Small {
    folder: TempDir,
    pub path: PathBuf,
}

impl Small {
    /// `records` are separated by spaces, and lack the processor and the application.
    pub fn new(tasks: &str, records: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.prv");
        let line = |record: &str| format!("{}:0:1{}\n", &record[..1], &record[1..]);
        let body: String = records.split_whitespace().map(line).collect();
        fs::write(
            &path,
            format!("#Paraver (01/02/2025 at 10:00):100_ms:0:1:{tasks}\n{body}"),
        )
        .unwrap();
        Self { folder, path }
    }

    pub fn with(self, extension: &str, text: &str) -> Self {
        fs::write(self.folder.path().join(format!("run.{extension}")), text).unwrap();
        self
    }

    #[track_caller]
    pub fn gives(&self, options: &[&str], expected: &[(&str, f64)]) {
        let run = assess(&self.path, options);
        expected
            .iter()
            .for_each(|(key, value)| assert_near(&run["metrics"][key], *value, 1e-9));
    }

    /// The sum of a metric on the call paths with this ending.
    pub fn total(&self, metric: &str, ending: &str) -> serde_json::Value {
        let rows = pop_cli!("dump", self.path, "--metric", metric, "--format", "json").json();
        let rows = rows
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["callpath"].as_str().unwrap().ends_with(ending));
        rows.map(|row| row["value"].as_f64().unwrap())
            .sum::<f64>()
            .into()
    }

    /// Checks the time, in milliseconds over all threads, of the call paths with these endings.
    #[track_caller]
    pub fn spends(&self, expected: &[(&str, f64)]) {
        for (ending, milliseconds) in expected {
            println!("{ending}");
            assert_near(&self.total("time", ending), milliseconds * 1e-3, 1e-12);
        }
    }

    pub fn warnings(&self) -> String {
        assess(&self.path, &[])["warnings"].to_string()
    }
}

/// A block of a `.pcf`: its types and its values, each as a number and a label.
pub fn labels(types: &[&str], values: &[&str]) -> String {
    let types: String = types.iter().map(|it| format!("0 {it}\n")).collect();
    format!("EVENT_TYPE\n{types}VALUES\n{}\n", values.join("\n"))
}
