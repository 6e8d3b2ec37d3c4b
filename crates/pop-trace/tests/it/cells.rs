//! Profiles as plain maps, so that they compare by names and not by ids.

use std::collections::BTreeMap;

use cube_io::{GroupKind, LocationKind, Profile};
use otf2_lite::TraceBuilder;
use pop_trace::{Analysis, DiagnosticKind, IdealNetwork, Options, Trace, analyze};

/// Exclusive values by call path, rank and thread. Zeros are left out.
pub type Cells = BTreeMap<(String, u32, u32), f64>;

pub fn cells(profile: &Profile, metric: &str) -> Cells {
    let definitions = profile.definitions();
    let mut cells = Cells::new();
    let id = profile.metric(metric).unwrap();
    let visit = |cnode: cube_io::CnodeId, row: &[f64]| {
        let mut names = Vec::new();
        for cnode in std::iter::successors(Some(cnode), |&cnode| definitions[cnode].parent) {
            names.insert(0, definitions.region_of(cnode).name.as_str());
        }
        for (location, &value) in definitions.locations.iter().zip(row) {
            if value != 0.0 && location.kind == LocationKind::Thread {
                let key = (
                    names.join("/"),
                    definitions[location.group].rank,
                    location.rank,
                );
                *cells.entry(key).or_default() += value;
            }
        }
    };
    profile.for_each_exclusive_f64(id, visit).unwrap();
    cells
}

/// One line for each cell in which two profiles differ by more than `tolerance` of the expected.
pub fn differences(found: &Cells, expected: &Cells, tolerance: impl Fn(f64) -> f64) -> Vec<String> {
    let only_expected = expected.keys().filter(|key| !found.contains_key(key));
    let compare = |key| {
        let [found, expected] = [found, expected].map(|cells| *cells.get(key).unwrap_or(&0.0));
        let agrees = (found - expected).abs() <= tolerance(expected);
        (!agrees).then(|| format!("{key:?}: {found} for {expected}"))
    };
    found
        .keys()
        .chain(only_expected)
        .filter_map(compare)
        .collect()
}

/// The sum of a metric over the call paths that end in `path`, by rank.
pub fn by_rank(profile: &Profile, metric: &str, path: &str) -> Vec<f64> {
    let groups = &profile.definitions().groups;
    let mut sums = vec![
        0.0;
        groups
            .iter()
            .filter(|it| it.kind == GroupKind::Process)
            .count()
    ];
    for ((found, rank, _), value) in cells(profile, metric) {
        if found.ends_with(path) {
            sums[rank as usize] += value;
        }
    }
    sums
}

/// A built trace's analysis. Its clock ticks in seconds, so that values read as in the test.
pub struct Found(pub Analysis);

impl Found {
    pub fn new(trace: TraceBuilder) -> Self {
        Self::with(trace, |_| ())
    }

    /// With the root causes and the replay, and then what `adjust` changes.
    pub fn with(mut trace: TraceBuilder, adjust: impl FnOnce(&mut Options)) -> Self {
        trace.ticks_per_second(1);
        let (trace, mut options) = (
            Trace::from_otf2(trace.build().unwrap()).unwrap(),
            everything(),
        );
        adjust(&mut options);
        Self(analyze(&trace, &options).unwrap())
    }

    pub fn by_rank(&self, metric: &str, path: &str) -> Vec<f64> {
        by_rank(&self.0.profile, metric, path)
    }

    /// On the first three threads of rank 0.
    pub fn by_thread(&self, metric: &str, path: &str) -> [f64; 3] {
        let cells = cells(&self.0.profile, metric);
        [0, 1, 2].map(|thread| *cells.get(&(path.into(), 0, thread)).unwrap_or(&0.0))
    }

    pub fn faults(&self) -> Vec<(DiagnosticKind, u64)> {
        self.0
            .diagnostics
            .iter()
            .map(|it| (it.kind, it.count))
            .collect()
    }
}

pub fn everything() -> Options {
    let mut options = Options::default();
    options.root_causes = true;
    // Many of these traces have violations on purpose.
    options.time_correct = false;
    options.ideal = Some(IdealNetwork::Replay);
    options
}
