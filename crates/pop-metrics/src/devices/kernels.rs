//! The kernels, by name.

use compile_once::{SortedMap, descending};
use cube_io::{Device, DeviceActivity, MetricId, Scope};
use serde::Serialize;

use crate::error::Result;
use crate::reduce::Reducer;

/// All launches of one kernel, on all devices.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// How often it ran, if that was recorded.
    pub launches: Option<u64>,
    /// The seconds of all launches added up, whether they overlap or not.
    pub time: f64,
    /// Its share of that time of all kernels.
    pub share: f64,
}

pub(crate) fn of(reducer: &Reducer, devices: &[Device]) -> Result<Vec<Kernel>> {
    let definitions = reducer.definitions();
    let streams = || devices.iter().flat_map(|device| &device.streams);
    let on_streams = |metric: MetricId| {
        let sum = |row: &[f64]| streams().map(|id| row[id.index()]).sum::<f64>();
        reducer.per_path(metric, Scope::Exclusive, sum)
    };
    let times = on_streams(reducer.time()?)?;
    let visits = reducer.metrics.visits.map(on_streams).transpose()?;
    let mut sums: SortedMap<&str, (f64, f64)> = SortedMap::new();
    for id in definitions.cnode_ids() {
        let (region, time) = (definitions.region_of(id), times[id.index()]);
        let launches = visits.as_ref().map_or(0.0, |visits| visits[id.index()]);
        if (time > 1e-12 || launches > 0.0) && region.device_activity() == DeviceActivity::Kernel {
            let sum = sums.entry(&region.name).or_default();
            *sum = (sum.0 + time.max(0.0), sum.1 + launches);
        }
    }
    let whole: f64 = sums.values().map(|sum| sum.0).sum();
    let kernel = |(name, (time, launches)): (&str, (f64, f64))| Kernel {
        name: name.into(),
        launches: (launches > 0.0).then_some(launches.round() as u64),
        time,
        share: if whole > 0.0 { time / whole } else { 0.0 },
    };
    Ok(descending(sums.into_iter().map(kernel), |it| it.time))
}
