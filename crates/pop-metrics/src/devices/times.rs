//! Each device's time in kernels and in copies.

use compile_once::vec_of;
use cube_io::{Device, DeviceActivity, MetricId};
use serde::Serialize;

use crate::error::Result;
use crate::reduce::Reducer;

/// The times of one device, in seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DeviceTimes {
    /// Such as `CUDA[0]`.
    pub name: String,
    /// The first of `ranks`.
    pub rank: Option<u64>,
    /// The ranks that drive it, as far as the measurement says.
    pub ranks: Vec<u64>,
    /// The number of its streams.
    pub streams: usize,
    /// The lengths of all its kernels added up, whether they overlap or not.
    pub summed_kernel_time: f64,
    /// The time in which at least one kernel runs. A profile cannot tell it for several streams.
    pub kernel_time: Option<f64>,
    /// The time in which it copies and no kernel runs. Only a trace tells it.
    pub copy_time: Option<f64>,
    /// The largest kernel time of one stream.
    #[serde(skip)]
    pub(super) busiest_stream: f64,
}

/// The own values of the call paths of one activity, added up for each location.
pub(super) fn add_up(
    reducer: &Reducer,
    metric: MetricId,
    activity: Option<DeviceActivity>,
) -> Result<impl Fn(cube_io::LocationId) -> f64 + use<>> {
    let definitions = reducer.definitions();
    let activities = vec_of(definitions.regions.iter().map(|it| it.device_activity()));
    let terms = reducer.terms_where(|id| {
        activity.is_none_or(|meant| meant == activities[definitions[id].region.index()])
    });
    let sums = reducer.by_column::<f64>(metric, &terms)?;
    Ok(move |location: cube_io::LocationId| sums[location.index()].max(0.0))
}

pub(crate) fn of(reducer: &Reducer, devices: &[Device]) -> Result<Vec<DeviceTimes>> {
    let definitions = reducer.definitions();
    let in_kernels = add_up(reducer, reducer.time()?, Some(DeviceActivity::Kernel))?;
    let stored = |name| {
        let metric = definitions.find_metric(name);
        metric.map(|it| add_up(reducer, it, None)).transpose()
    };
    let (kernels, copies) = (stored("device_kernel_time")?, stored("device_copy_time")?);
    let times = |device: &Device| {
        let streams = || device.streams.iter().copied();
        // Times that were stored for each rank apart may overlap on a device that they share.
        let has_times = |id: &_| kernels.iter().chain(&copies).any(|of| of(*id) > 0.0);
        let is_whole = streams().filter(has_times).count() < 2;
        let [kernel_time, copy_time] = [&kernels, &copies].map(|stored| {
            let stored = stored.as_ref().filter(|_| is_whole);
            stored.map(|of| streams().map(of).sum())
        });
        let ranks = (device.processes.iter()).map(|&group| u64::from(definitions[group].rank));
        let summed_kernel_time = streams().map(&in_kernels).sum();
        let busy_streams = streams().filter(|&id| in_kernels(id) > 1e-12).count();
        DeviceTimes {
            name: device.name.clone(),
            rank: ranks.clone().next(),
            ranks: vec_of(ranks),
            streams: device.streams.len(),
            summed_kernel_time,
            kernel_time: kernel_time.or((busy_streams < 2).then_some(summed_kernel_time)),
            copy_time,
            busiest_stream: streams().map(&in_kernels).fold(0.0, f64::max),
        }
    };
    Ok(vec_of(devices.iter().map(times)))
}
