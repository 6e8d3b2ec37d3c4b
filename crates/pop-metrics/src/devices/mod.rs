//! Accelerators, by the host and device model of TALP and BasicAnalysis.

mod efficiencies;
mod kernels;
mod times;
mod transfers;

use serde::Serialize;

pub(crate) use efficiencies::add_metrics;
pub use kernels::Kernel;
pub use times::DeviceTimes;
pub use transfers::{Direction, Transfers};

use crate::SCHEMA;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::model::{Key, Metrics};
use crate::query::Query;
use crate::warning::{Warning, WarningKind};

const NO_DEVICES: &str = "no accelerator was recorded; measure with SCOREP_CUDA_ENABLE=yes, \
    SCOREP_HIP_ENABLE=yes or SCOREP_OPENCL_ENABLE=yes";
const NO_STREAMS: &str = "no accelerator was recorded; enable <cuda>, <hip> or <opencl> in \
    extrae.xml, and keep the .row file beside the trace";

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

impl Measurement {
    /// The efficiencies, kernels and transfers of the whole run's accelerators.
    ///
    /// # Errors
    ///
    /// As for [`assess`](Self::assess).
    pub fn devices(&self) -> Result<Devices> {
        let mut result = Devices {
            schema: SCHEMA,
            input: self.name().into(),
            ..Devices::default()
        };
        let (reducer, devices) = (self.reducer(), self.profile().definitions().devices());
        if devices.is_empty() {
            result.missing = Some(reducer.paths.by_tracer(NO_DEVICES, NO_STREAMS).into());
            return Ok(result);
        }
        let run = self.assess(&Query::default())?;
        for (key, value) in run.metrics.iter() {
            if key == Key::Runtime || key.name().starts_with("device_") {
                result.metrics.insert(key, value.clone());
            }
        }
        let named = |error: crate::error::Error| error.at(self.name());
        result.devices = times::of(reducer, &devices).map_err(named)?;
        result.kernels = kernels::of(reducer, &devices).map_err(named)?;
        (result.transfers, result.transfers_by_size) =
            transfers::of(reducer, &devices).map_err(named)?;
        result.warnings = run.warnings;
        if self.input().traces.len() > 1 {
            let message = "the transfers are those of the first trace; all else is a mean";
            result
                .warnings
                .push(WarningKind::RunsDiffer.caution(message));
        }
        Ok(result)
    }
}
