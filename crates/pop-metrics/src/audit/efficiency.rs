//! The efficiencies in every model, with the times that they are made of.

use crate::error::{Result, optional};
use serde::Serialize;

use crate::measurement::Measurement;
use crate::model::Quantities;
use crate::query::Query;

/// The times in the formulas of one run, in seconds. Runtime and ideal runtime are metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RawTimes {
    /// The useful time of a thread, on average.
    pub mean_useful: Option<f64>,
    /// The most useful time of any thread.
    pub max_useful: Option<f64>,
    /// A master's time outside MPI, on average.
    pub mean_outside_mpi: Option<f64>,
    /// The most of any master.
    pub max_outside_mpi: Option<f64>,
    /// A master's time in parallel regions and in serial computation, on average.
    pub mean_busy: Option<f64>,
    /// The most of any master.
    pub max_busy: Option<f64>,
    /// The time that a thread idles during serial computation, on average.
    pub idle_while_serial: Option<f64>,
    /// A thread's time in calls that feed and await accelerators, on average.
    pub mean_in_offload_calls: Option<f64>,
    /// A thread's time in those calls, in computation and in OpenMP, idle or not, on average.
    pub mean_host_time: Option<f64>,
}

impl RawTimes {
    /// For a query that has been assessed, so only a condensed profile has no times.
    pub(super) fn of(measurement: &Measurement, query: &Query) -> Result<Self> {
        let Some(times) = optional(measurement.times(query))? else {
            return Ok(Self::default());
        };
        let quantities = Quantities::of(&times);
        Ok(Self {
            mean_useful: quantities.useful.mean.0.ok(),
            max_useful: quantities.useful.max.0.ok(),
            mean_outside_mpi: quantities.outside_mpi.mean.0.ok(),
            max_outside_mpi: quantities.outside_mpi.max.0.ok(),
            mean_busy: quantities.busy.mean.0.ok(),
            max_busy: quantities.busy.max.0.ok(),
            idle_while_serial: quantities.idle_while_serial.0.ok(),
            mean_in_offload_calls: quantities.in_offload_calls.0.ok(),
            mean_host_time: quantities.host_time.0.ok(),
        })
    }
}
