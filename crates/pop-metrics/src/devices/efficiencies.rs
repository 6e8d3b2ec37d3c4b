//! The efficiencies of the devices, and of the hosts that feed them.
//!
//! ```text
//! device 0  |###### kernels ######|= copies =|...... idle ......|
//! device 1  |### kernels ###|= copies =|......... idle .........|
//!           0           mean K  max K    max (K + C)            R
//! ```
//!
//! Load balance is mean K / max K, communication is max K / max (K + C) and orchestration is
//! max (K + C) / R. Their product is device parallel efficiency, mean K / R.

use std::collections::HashSet;

use cube_io::{CnodeId, Device, DeviceIdentity, Message, Remedy, message};

use super::{DeviceTimes, times};
use crate::error::Result;
use crate::model::{Key, Known, Metrics, Reason, RunTimes};
use crate::query::Focus;
use crate::reduce::Reducer;
use crate::warning::{Warning, WarningKind};

/// A profile's kernel times are added up if overlap cannot matter by more than this share of the
/// runtime.
const HARMLESS_OVERLAP: f64 = 0.01;

const NO_KERNELS: &str = "no kernel was recorded; add `kernel` to SCOREP_CUDA_ENABLE or its like";
const NO_RUNNING_STREAM: &str =
    "no kernel was recorded; trace with the Extrae library for CUDA, HIP or OpenCL";
const NO_CALL_PATHS: &str =
    "kernels lie outside the hosts' call paths, so a focus on regions cannot select them";

/// Adds the metrics of the devices of the focus, if there are any. `metrics` must hold the runtime.
pub(crate) fn add_metrics(
    reducer: &Reducer,
    hosts: &RunTimes,
    focus: &Focus,
    metrics: &mut Metrics,
) -> Result<Vec<Warning>> {
    let definitions = reducer.definitions();
    let mut devices = definitions.devices();
    devices.retain(|device| {
        let mut ranks = (device.processes.iter()).map(|&group| u64::from(definitions[group].rank));
        let is_chosen = |rank| focus.ranks.iter().any(|ranks| ranks.contains(&rank));
        focus.ranks.is_empty() || ranks.any(is_chosen)
    });
    if devices.is_empty() {
        return Ok(Vec::new());
    }
    let times = times::of(reducer, &devices)?;
    let before = metrics.clone();
    let runtime = before.known(Key::Runtime);
    let runtime = runtime.positive("there is no time in the focus");
    let mut warnings = Vec::from_iter(warn_of_sharing(reducer, &devices));

    let doubt = |it: &DeviceTimes| {
        it.kernel_time
            .map_or(it.summed_kernel_time - it.busiest_stream, |_| 0.0)
    };
    let doubt = times.iter().map(doubt).fold(0.0, f64::max);
    let overlap = format!(
        "a profile cannot tell whether a device's streams overlap, by up to {doubt:.3e} s here"
    );
    let remedy = match reducer.metrics.is_analysis {
        true => "give the trace itself",
        false => "add a trace, measured with SCOREP_ENABLE_TRACING=true",
    };
    let too_much = format!("{overlap}; {remedy}");
    let no_copy_times = format!("a profile has no times of copies; {remedy}");
    let no_call_paths = Message::from(NO_CALL_PATHS).remedy(Remedy::Window);
    let no_kernels = reducer.paths.by_tracer(NO_KERNELS, NO_RUNNING_STREAM);
    let selects_paths =
        !focus.regions.is_empty() || !focus.excluded.is_empty() || focus.is_inverted;
    let gap: Option<Reason> = if selects_paths {
        Some((&no_call_paths).into())
    } else if times.iter().all(|device| device.summed_kernel_time <= 0.0) {
        Some(no_kernels.into())
    } else if doubt > HARMLESS_OVERLAP * runtime.0.unwrap_or(0.0) {
        Some(too_much.as_str().into())
    } else {
        let added = message!("{overlap}; their kernel times were added"; time = doubt);
        warnings.extend((doubt > 0.0).then(|| WarningKind::Times.caution(added)));
        None
    };
    let kernel_time = |it: &DeviceTimes| it.kernel_time.unwrap_or(it.summed_kernel_time);
    let kernels = || times.iter().map(kernel_time);
    let mean = Known::new(kernels().sum::<f64>() / times.len() as f64).unless(gap);
    let most = Known::new(kernels().fold(0.0, f64::max)).unless(gap);
    let active = times.iter().try_fold(0.0, |most, device| {
        Some(f64::max(most, kernel_time(device) + device.copy_time?))
    });
    let active = Known::given(active, no_copy_times.as_str()).unless(gap);
    let busy_share = (active / runtime).0.or((most / runtime).0);
    if busy_share.is_ok_and(|share| share > 1.0 + 1e-6) {
        let message = "a device is busy for longer than the hosts run: their clocks or their \
                       recorded stretches differ";
        warnings.push(WarningKind::Clocks.serious(message));
    }
    if active.0.is_ok() && lacks_copies(reducer) {
        let message = format!(
            "the hosts copy memory, but no device recorded a copy, so that copies count as idle \
             time; {}",
            reducer.paths.by_tracer(
                "add `memcpy` to SCOREP_CUDA_ENABLE or its like",
                "keep the streams' memory transfers when filtering the trace",
            )
        );
        warnings.push(WarningKind::Trace.caution(message));
    }
    metrics.set([
        (Key::DeviceOffloadEfficiency, hosts.offload_efficiency()),
        (Key::DeviceParallelEfficiency, mean / runtime),
        (Key::DeviceLoadBalance, mean / most),
        (Key::DeviceCommunicationEfficiency, most / active),
        (Key::DeviceOrchestrationEfficiency, active / runtime),
    ]);
    Ok(warnings)
}

fn lacks_copies(reducer: &Reducer) -> bool {
    let definitions = reducer.definitions();
    let copies = |id: CnodeId| {
        let name = &definitions.region_of(id).name;
        reducer.paths[id].class.is_offload() && name.to_ascii_lowercase().contains("memcpy")
    };
    definitions.annotations().transfers.is_empty() && definitions.cnode_ids().any(copies)
}

/// Where the file does not prove which ranks share a device.
fn warn_of_sharing(reducer: &Reducer, devices: &[Device]) -> Option<Warning> {
    let definitions = reducer.definitions();
    let mut seen = HashSet::new();
    let doubt = |device: &Device| {
        let name = &device.name;
        match (device.identity, &device.processes[..]) {
            (DeviceIdentity::Name, &[process])
                if name.contains('[')
                    && !seen.insert((definitions[process].node, name.clone())) =>
            {
                Some(message!(
                    "several ranks of one node use a device called {name}, and the file does not say \
                     whether it is the same; each rank's counts as a device of its own, so if they \
                     share one, it is busier than the device efficiencies say";
                    device = name.as_str()
                ))
            }
            (DeviceIdentity::Node, [_, _, ..]) => Some(message!(
                "the system tree has several ranks on the device {name}, so they count as sharing it; \
                 it has no UUID or PCI id, and would look the same if each rank saw only its own";
                device = name.as_str()
            )),
            _ => None,
        }
    };
    let message = devices.iter().find_map(doubt)?;
    Some(WarningKind::Focus.caution(message))
}
