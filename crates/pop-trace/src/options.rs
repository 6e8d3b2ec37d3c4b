//! What an analysis is asked to do.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cube_io::Progress;
use serde::{Deserialize, Serialize};

use crate::Ranks;
use crate::store::Store;

/// The settings of [`analyze`](crate::analyze). The default finds the wait states of a whole trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// Also find the critical path and the delay costs.
    pub root_causes: bool,
    /// Also store the waiting that would remain on an ideal network.
    pub ideal: Option<IdealNetwork>,
    /// Count only this stretch, in seconds from the first event. The end may be infinite.
    pub window: Option<Range<f64>>,
    /// Count only what lies between the program's switching the measurement on and off.
    pub measurement_on_only: bool,
    /// Analyse the trace of a killed run as far as it goes, instead of refusing it.
    pub partial: bool,
    /// If a message arrives before it was sent, correct the clocks and analyse again. On by
    /// default.
    pub time_correct: bool,
    /// Bytes of memory for synchronisation records; the rest goes to a temporary file. The
    /// default is half of what the machine or its control group has.
    pub memory: Option<u64>,
    /// Other ranks to share the work with. [`memory`](Self::memory) then holds for each.
    #[serde(skip)]
    pub ranks: Option<Ranks>,
    /// Hears how far the analysis is, and can stop it.
    #[serde(skip)]
    pub progress: Progress,
    /// If there is one, a clock violation sets it and cancels the analysis.
    #[serde(skip)]
    pub(crate) violation: Option<Arc<OnceLock<()>>>,
    /// If there is one, each location keeps a journal in it. That excludes root causes.
    #[serde(skip)]
    pub(crate) journal: Option<Store>,
    /// Likewise for its stretches on the critical path.
    #[serde(skip)]
    pub(crate) critical_path: Option<Store>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            root_causes: false,
            ideal: None,
            window: None,
            measurement_on_only: false,
            partial: false,
            time_correct: true,
            memory: None,
            ranks: None,
            progress: Progress::default(),
            violation: None,
            journal: None,
            critical_path: None,
        }
    }
}

/// The rules of a replay on a network without latency and with unlimited bandwidth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IdealNetwork {
    /// A call waits only for those that it took data from in the real run. Stored as the metric
    /// `ideal_wait_replay`.
    Replay,
    /// As Dimemas under BasicAnalysis: every collective is a barrier, and every large blocking send
    /// waits for its receiver. Stored as `ideal_wait_dimemas`.
    Dimemas,
}
