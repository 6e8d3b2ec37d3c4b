//! Accelerators, by the host and device model of TALP and BasicAnalysis.

mod efficiencies;
pub(crate) mod kernels;
pub(crate) mod times;
pub(crate) mod transfers;

use serde::Serialize;

pub(crate) use efficiencies::add_metrics;
pub use kernels::Kernel;
pub use times::DeviceTimes;
pub use transfers::{Direction, Transfers};

use crate::model::Metrics;
use crate::warning::Warning;

/// What a run's accelerators did. It serialises as `pop-cli devices --format json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Devices {
    /// The version of this layout.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// If there are no devices, what to measure. All else is then empty.
    pub missing: Option<String>,
    /// The runtime and the efficiencies whose keys start with `device_`.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// Each device, by rank.
    pub devices: Vec<DeviceTimes>,
    /// The kernels, the longest first.
    pub kernels: Vec<Kernel>,
    /// The copies of each direction.
    pub transfers: Vec<Transfers>,
    /// The copies of each direction and size class. Only a trace has them.
    pub transfers_by_size: Vec<Transfers>,
    /// Doubts about the run and about these numbers. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
}
