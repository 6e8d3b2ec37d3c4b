//! Replays on another machine, or after a fix.

use std::path::PathBuf;

use pop_metrics::predict::{Parameter, ReplayOptions, parse_collective, parse_placement};
use pyo3::prelude::*;

use crate::error::{Failure, Result};
use crate::options::{LoadArguments, parse};
use crate::shown::show;
use crate::work::run;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct ReplayArguments {
    model: Option<String>,
    network: Option<String>,
    placement: Option<String>,
    half_duplex: bool,
    collectives: Vec<String>,
    balance: Vec<String>,
    /// Regions, and the keys of the other parameters, each with a list of values.
    speedups: Vec<(String, String)>,
    sweeps: Vec<(String, String)>,
}

impl ReplayArguments {
    fn options(self) -> Result<ReplayOptions> {
        use Parameter::*;
        let mut options = ReplayOptions::default();
        options.model = self.model.as_deref().map(str::parse).transpose()?;
        options.network = self.network.as_deref().map(str::parse).transpose()?;
        let placement = self
            .placement
            .map(|it| parse("placement", &it, parse_placement));
        options.placement = placement.transpose()?;
        (options.half_duplex, options.balanced) = (self.half_duplex, self.balance);
        for text in &self.collectives {
            (options.collectives).push(parse("collectives", text, parse_collective)?);
        }
        let parameters = [
            Latency,
            Bandwidth,
            Buses,
            Links,
            NodeLatency,
            NodeBandwidth,
            NodeBuses,
            NodeLinks,
            EagerLimit,
            CpuSpeed,
        ];
        for (key, values) in self.sweeps {
            let parameter = parameters.iter().find(|it| it.key() == key).cloned();
            let parameter =
                parameter.ok_or_else(|| Failure::bad_query(format!("no parameter {key}")))?;
            parse(&key, &values, |it| options.vary(parameter, it))?;
        }
        for (region, values) in self.speedups {
            parse("speedup", &values, |it| options.vary(Speedup(region), it))?;
        }
        Ok(options)
    }
}

#[pyfunction]
pub(crate) fn replay(
    py: Python<'_>,
    path: PathBuf,
    load: LoadArguments,
    scenarios: ReplayArguments,
) -> PyResult<String> {
    run(py, || {
        let replay = load.loader()?.replay(path, &scenarios.options()?)?;
        show(&replay, &pop_report::replay(&replay), &replay.warnings)
    })
}
