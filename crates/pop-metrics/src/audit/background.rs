//! What was run, where, and how it was measured.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use serde::Serialize;

use crate::check::Check;
use crate::error::Result;
use crate::measurement::Measurement;

const LONGEST_SETTINGS: u64 = 1 << 20;
/// The parts of the names of those Score-P variables that change what a measurement means.
const RELEVANT_SETTINGS: &[&str] = &[
    "_ENABLE_PROFILING",
    "_ENABLE_TRACING",
    "_ENABLE_UNWINDING",
    "_TOTAL_MEMORY",
    "_TIMER",
    "_FILTERING_FILE",
    "_METRIC_",
    "_MPI_ENABLE_GROUPS",
    "_CUDA_ENABLE",
    "_HIP_ENABLE",
    "_OPENCL_ENABLE",
    "_OPENACC_ENABLE",
];

/// One run as its files describe it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Background {
    /// Its title in tables.
    pub label: String,
    /// The program's name, if it was recorded.
    pub program: Option<String>,
    /// The machine's name, if it was recorded.
    pub machine: Option<String>,
    /// The tool that wrote the files, if it says.
    pub tool: Option<String>,
    /// The number of compute nodes.
    pub nodes: usize,
    /// The number of processes.
    pub processes: usize,
    /// The number of CPU threads of all processes together.
    pub threads: usize,
    /// The runtime of the whole run in seconds, if known.
    pub runtime: Option<f64>,
    /// The number of profiles. `check` has that of the traces.
    pub profiles: usize,
    /// Whether one of those profiles is the analysis of a trace.
    pub has_analysis: bool,
    /// The hardware counters.
    pub counters: Vec<String>,
    /// The variables of each `scorep.cfg` that affect the measurement, with the values that they took.
    pub settings: BTreeMap<String, BTreeSet<String>>,
    /// Whether the measurement can be trusted.
    pub check: Check,
}

impl Background {
    pub(super) fn of(measurement: &Measurement, label: &str) -> Result<Self> {
        let definitions = measurement.definitions();
        let roots = measurement.profile().roots().iter();
        let program = roots
            .map(|&root| definitions.region_of(root))
            .find(|region| region.paradigm == "measurement" && region.class().is_useful());
        let mut system = definitions.system_nodes.iter();
        let machine = system.find(|it| it.parent.is_none());
        let creator = definitions.attribute("Creator").map(String::from);
        let mut tools = definitions.annotations().tracer.into_iter().chain(creator);
        let tool = tools.find(|name| !name.starts_with("pop-"));
        Ok(Self {
            label: label.into(),
            // Where a trace records no name, its analysis puts the plain word.
            program: program
                .map(|region| region.name.clone())
                .filter(|name| name != "program"),
            machine: machine
                .map(|it| it.name.trim_start_matches("machine ").to_owned())
                .filter(|name| !["", "machine"].contains(&name.as_str())),
            tool,
            nodes: measurement.nodes(),
            processes: measurement.processes(),
            threads: measurement.threads(),
            runtime: measurement.whole_runtime()?,
            profiles: measurement.input().profiles.len(),
            has_analysis: measurement.reducer().metrics.is_analysis
                && measurement.input().traces.is_empty(),
            counters: measurement.counter_names(),
            settings: settings(measurement.input().files()),
            check: measurement.check()?,
        })
    }
}

fn settings<'a>(files: impl Iterator<Item = &'a Path>) -> BTreeMap<String, BTreeSet<String>> {
    let mut settings = BTreeMap::<String, BTreeSet<String>>::new();
    let paths = files.map(|file| file.with_file_name("scorep.cfg"));
    for path in paths.filter(|it| it.is_file()) {
        // The settings only describe the run, so an audit does without those that it cannot read.
        let mut bytes = Vec::new();
        let _ = std::fs::File::open(path)
            .and_then(|it| it.take(LONGEST_SETTINGS).read_to_end(&mut bytes));
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let value = value.trim().replace('\'', "");
            let tells = RELEVANT_SETTINGS.iter().any(|part| name.contains(part));
            if tells && !name.ends_with("_SEP") && !["", "false", "no"].contains(&value.as_str()) {
                settings.entry(name.into()).or_default().insert(value);
            }
        }
    }
    settings
}
