//! The results that add to the assessment of a whole run: its check, and its devices.

use compile_once::Order;

use crate::SCHEMA;
use crate::check::{Check, without_mpi};
use crate::devices::{Devices, kernels, times, transfers};
use crate::error::Result;
use crate::measurement::Measurement;
use crate::model::Key;
use crate::query::Query;
use crate::warning::{Severity, WarningKind};

const NO_DEVICES: &str = "no accelerator was recorded; measure with SCOREP_CUDA_ENABLE=yes, \
    SCOREP_HIP_ENABLE=yes or SCOREP_OPENCL_ENABLE=yes";
const NO_STREAMS: &str = "no accelerator was recorded; enable <cuda>, <hip> or <opencl> in \
    extrae.xml, and keep the .row file beside the trace";

impl Measurement {
    /// Gathers every doubt about the whole run: its files, trace, counters and overhead.
    ///
    /// # Errors
    ///
    /// If the profile cannot be read, or holds no times.
    pub fn check(&self) -> Result<Check> {
        let mut warnings = self.assess(&Query::default())?.warnings;
        warnings.extend(without_mpi(self.reducer()));
        warnings.extend_from_slice(self.harmless_defects());
        warnings.order_by_key(|warning| std::cmp::Reverse(warning.severity));
        Ok(Check {
            schema: SCHEMA,
            input: self.name().into(),
            trusted: warnings.iter().all(|it| it.severity < Severity::Serious),
            traces: self.input().traces.len(),
            warnings,
        })
    }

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
        let (reducer, devices) = (self.reducer(), self.definitions().devices());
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
            let warning = WarningKind::RunsDiffer.caution(message);
            result.warnings.push(warning);
        }
        Ok(result)
    }
}
