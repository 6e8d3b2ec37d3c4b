//! Small profiles from a table of call paths.

use std::collections::HashMap;

use cube_io::{
    Cnode, CnodeId, DataType, Metric, MetricId, MetricKind, Profile, ProfileBuilder, Region,
};
use pop_metrics::{Assessment, Focus, Key, Measurement, Metrics, Query, WarningKind};

pub struct Made {
    pub builder: ProfileBuilder,
    metrics: HashMap<String, MetricId>,
    regions: HashMap<String, cube_io::RegionId>,
    paths: HashMap<String, CnodeId>,
}

impl Made {
    /// A run whose ranks have these numbers of threads.
    pub fn new(threads: &[u32]) -> Self {
        let mut builder = ProfileBuilder::new();
        for (rank, &threads) in (0..).zip(threads) {
            builder.add_process(rank, threads);
        }
        Self {
            builder,
            metrics: HashMap::new(),
            regions: HashMap::new(),
            paths: HashMap::new(),
        }
    }

    /// Sets own times. The steps of `path` are joined with ` > `.
    pub fn time(self, path: &str, values: &[f64]) -> Self {
        self.set("time", path, values)
    }

    /// Sets own values. As in Score-P, `time` and the counters are stored inclusive.
    pub fn set(mut self, name: &str, path: &str, values: &[f64]) -> Self {
        let is_counter = name.starts_with("PAPI")
            || name.eq_ignore_ascii_case("instructions")
            || name.contains("cycles");
        let is_count = is_counter || matches!(name, "visits" | "num_threads");
        let cnode = self.path(path);
        let metric = *self.metrics.entry(name.into()).or_insert_with(|| {
            let metric = match is_count {
                true => Metric::new(name, DataType::Uint64, "occ"),
                false => Metric::new(name, DataType::Double, "sec"),
            };
            let kind = if is_counter || name == "time" {
                MetricKind::Inclusive
            } else {
                MetricKind::Exclusive
            };
            self.builder
                .add_metric_given_exclusive(metric.with_kind(kind))
        });
        match is_count {
            true => self.builder.set_row(
                metric,
                cnode,
                values.iter().map(|&v| v as i64 as u64).collect(),
            ),
            false => self.builder.set_row(metric, cnode, values.to_vec()),
        }
        self
    }

    fn path(&mut self, path: &str) -> CnodeId {
        if let Some(&known) = self.paths.get(path) {
            return known;
        }
        let (parent, name) = match path.rsplit_once(" > ") {
            Some((parent, name)) => (Some(self.path(parent)), name),
            None => (None, path),
        };
        let (paradigm, role) = match name {
            "TASKS" => ("openmp", "artificial"),
            "TRACE BUFFER FLUSH" => ("measurement", "artificial"),
            _ if name.starts_with("MPI_") => ("mpi", "function"),
            _ if name.starts_with("!$omp ") => ("openmp", name[6..].split(" @").next().unwrap()),
            _ => ("compiler", "function"),
        };
        let add = || self.builder.add_region(Region::new(name, paradigm, role));
        let region = *self.regions.entry(name.into()).or_insert_with(add);
        let cnode = self.builder.add_cnode(Cnode::new(region, parent));
        self.paths.insert(path.into(), cnode);
        cnode
    }

    pub fn profile(self) -> Profile {
        self.builder.build().unwrap()
    }

    pub fn measurement(self) -> Measurement {
        Measurement::from_profile(self.profile()).unwrap()
    }
}

pub fn assess(run: &Measurement, focus: Focus) -> Assessment {
    run.assess(&Query::default().focus(focus)).unwrap()
}

#[track_caller]
pub fn assert_metrics(metrics: &Metrics, expected: &[(Key, f64)]) {
    for &(key, expected) in expected {
        let found = metrics
            .get(key)
            .unwrap_or_else(|| panic!("{key} is {:?}", metrics.value(key)));
        assert!(
            (found - expected).abs() < 1e-12,
            "{key} is {found}, not {expected}"
        );
    }
}

#[track_caller]
pub fn reason(metrics: &Metrics, key: Key) -> String {
    metrics
        .value(key)
        .and_then(|value| value.reason())
        .expect("an unavailable value")
        .to_string()
}

/// The messages of one kind, joined.
pub fn warned(run: &Assessment, kind: WarningKind) -> String {
    let of_kind = run.warnings.iter().filter(|warning| warning.kind == kind);
    of_kind
        .map(|warning| warning.to_string())
        .collect::<Vec<_>>()
        .join("\n")
}
