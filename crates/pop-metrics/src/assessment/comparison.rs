//! What changed between two versions of a code. `series` works it out.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::Key;

/// What changed from a baseline to a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The run's value less the baseline's, for each metric that both have.
    pub changes: BTreeMap<Key, f64>,
    /// The regions that gained or lost time, the largest change first.
    pub regions: Vec<RegionChange>,
    /// The wait states likewise, summed over all threads. `None` unless both runs were traced.
    pub wait_states: Option<Vec<RegionChange>>,
}

/// A region's own time on a master thread, averaged over the processes, in seconds.
///
/// These times add up to the runtime, so the changes explain the change in runtime.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegionChange {
    /// The region, demangled. An OpenMP construct that an edit moved has its new line.
    pub name: String,
    /// Its time in the baseline.
    pub before: f64,
    /// Its time in the run.
    pub after: f64,
    /// `after` less `before`: negative for a gain.
    pub change: f64,
}
