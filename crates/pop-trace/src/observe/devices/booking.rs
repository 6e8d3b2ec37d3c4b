//! From the kernels and copies of streams to the times of their devices, in the profile.

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{TransferDirection, TransferSum};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Stream;
use super::intervals::Union;
use crate::run::Run;
use crate::scan::CounterColumn;
use crate::source::{
    Counter, CounterMode, CounterType, Direction, LocationId, ProcessId, Ticks, size_class,
};
use crate::{Analysis, Result};

/// The metrics that hold a device's times.
const TIMES: [(&str, &str); 2] = [
    ("device_kernel_time", "A device runs at least one kernel"),
    ("device_copy_time", "A device copies and runs no kernel"),
];

/// The copies of one direction and size class.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sum {
    count: u64,
    bytes: u64,
    ticks: Ticks,
    during_kernels: Ticks,
}

impl Sum {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ticks = self.ticks.saturating_add(other.ticks);
        self.during_kernels = self.during_kernels.saturating_add(other.during_kernels);
    }
}

/// Ends the analysis of a matched run, with the observers of its streams. Only rank 0 gets the
/// result.
pub(crate) fn conclude(
    mut run: Run,
    streams: Vec<Stream>,
    root_causes: bool,
) -> Result<Option<Analysis>> {
    let transfers = match super::has_devices(run.settings.layout) {
        true => book(&mut run, streams)?,
        false => Vec::new(),
    };
    if root_causes {
        run.attribute()?;
    }
    Ok(run.report()?.map(|mut analysis| {
        analysis.profile = analysis.profile.annotated(|it| it.transfers = transfers);
        analysis
    }))
}

/// Books each device's times on its first stream that has events. Returns the copies, on
/// rank 0.
fn book(run: &mut Run, streams: Vec<Stream>) -> Result<Vec<TransferSum>> {
    let layout = run.settings.layout;
    let counters = TIMES.map(|(name, description)| {
        layout.counters.intern(Counter {
            name: name.into(),
            description: description.into(),
            unit: "sec".into(),
            mode: CounterMode::Increase,
            value_type: CounterType::Real,
            base: 10,
            exponent: 0,
        })
    });
    let streams = streams.into_iter().flatten();
    let streams = streams.filter_map(|it| Some((it.location, (it.heading?, it))));
    let mut streams: FxHashMap<_, _> = streams.collect();
    // Processes that share a device may be analysed by different ranks.
    let headings = streams.iter().map(|(id, (node, _))| (id.0, *node));
    let headings = run.exchange.share(vec_of(headings))?;
    let headings: FxHashMap<_, _> = headings.into_iter().flatten().collect();
    let mut outgoing = Vec::new();
    for device in layout.system.devices() {
        let first = (device.streams.iter()).find_map(|id| Some((id.0, *headings.get(&id.0)?)));
        let Some(place) = first else { continue };
        for (_, stream) in device.streams.iter().filter_map(|id| streams.remove(id)) {
            let ProcessId(process) = layout.process_of(LocationId(place.0));
            outgoing.push((process, (place, stream.kernels, stream.copies)));
        }
    }
    let mut streams = run.exchange.scatter(outgoing.into_iter())?;
    streams.order_by_key(|(place, ..)| *place);

    let mut sums: SortedMap<(Option<Direction>, Option<u64>), Sum> = SortedMap::new();
    for streams in streams.chunk_by(|a, b| a.0 == b.0) {
        let (location, node) = (LocationId(streams[0].0.0), streams[0].0.1);
        let kernels = Union::new(streams.iter().flat_map(|(_, kernels, _)| kernels).cloned());
        let copies = || streams.iter().flat_map(|(.., copies)| copies);
        for copy in copies() {
            let class = copy.bytes.map(size_class);
            sums.entry((copy.direction, class)).or_default().add(Sum {
                count: 1,
                bytes: copy.bytes.unwrap_or(0),
                ticks: copy.time.end - copy.time.start,
                during_kernels: kernels.overlap(&copy.time),
            });
        }
        let copying = Union::new(copies().map(|copy| copy.time.clone()));
        let hidden: Ticks = copying.parts().map(|part| kernels.overlap(part)).sum();

        let ProcessId(process) = layout.process_of(location);
        let own = (process - run.exchange.own_processes().start) as usize;
        let severities = &mut run.processes[own].thread(location.0).severities;
        let times = [kernels.length(), copying.length() - hidden];
        for (counter, ticks) in counters.into_iter().zip(times) {
            let mut values = vec![None; node as usize];
            values.push(Some(layout.seconds(ticks as f64).to_bits()));
            severities.counters.push(CounterColumn { counter, values });
        }
    }
    let mut whole: SortedMap<_, Sum> = SortedMap::new();
    for (key, sum) in run.exchange.gather(Vec::from_iter(sums))? {
        whole.entry(key).or_default().add(sum);
    }
    let in_seconds = |((direction, least_bytes), sum): ((_, Option<u64>), Sum)| TransferSum {
        direction: match direction {
            Some(Direction::ToDevice) => TransferDirection::HostToDevice,
            Some(Direction::ToHost) => TransferDirection::DeviceToHost,
            Some(Direction::BetweenDevices) => TransferDirection::DeviceToDevice,
            None => TransferDirection::Unknown,
        },
        least_bytes,
        count: sum.count,
        bytes: least_bytes.and(Some(sum.bytes)),
        time: layout.seconds(sum.ticks as f64),
        during_kernels: layout.seconds(sum.during_kernels as f64),
    };
    Ok(vec_of(whole.into_iter().map(in_seconds)))
}
