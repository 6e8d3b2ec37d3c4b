//! Copies between hosts and devices.

use cube_io::{Definitions, Device};
use serde::de::value::{Error as ParseError, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::times::add_up;
use crate::error::Result;
use crate::reduce::Reducer;

/// Where the analysis of a trace keeps the copies.
const ATTRIBUTE: &str = "pop::transfers";

/// Which way a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// From the host to a device.
    HostToDevice,
    /// From a device to the host.
    DeviceToHost,
    /// Within a device, or to another.
    DeviceToDevice,
    /// The trace does not say which way.
    Unknown,
}

/// Copies of one direction, on all devices. A profile only knows their bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Transfers {
    /// Which way they go.
    pub direction: Direction,
    /// For a size class, its least size in bytes. It reaches to 16 times that, or from 0 to 16.
    pub least_bytes: Option<u64>,
    /// How many there are.
    pub count: Option<u64>,
    /// Their bytes together.
    pub bytes: Option<u64>,
    /// Their seconds together.
    pub time: Option<f64>,
    /// Bytes per second while they last.
    pub bandwidth: Option<f64>,
    /// The share of their time in which a kernel runs on the same device.
    pub overlap: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    direction: Direction,
    least_bytes: Option<u64>,
    count: u64,
    /// Unless some copy has no size.
    bytes: Option<u64>,
    time: f64,
    during_kernels: f64,
}

impl Sum {
    fn parse(entry: &str) -> Option<Self> {
        let mut words = entry.split_whitespace();
        let seconds = |word: &str| word.parse().ok().filter(|time: &f64| time.is_finite());
        let direction = Direction::deserialize(StrDeserializer::<ParseError>::new(words.next()?));
        let least_bytes = words.next()?.parse().ok();
        Some(Self {
            direction: direction.ok()?,
            least_bytes,
            count: words.next()?.parse().ok()?,
            bytes: least_bytes.and(Some(words.next()?.parse().ok()?)),
            time: seconds(words.next()?)?,
            during_kernels: seconds(words.next()?)?,
        })
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            bytes: (self.bytes.zip(other.bytes)).map(|(own, other)| own.saturating_add(other)),
            time: self.time + other.time,
            during_kernels: self.during_kernels + other.during_kernels,
            ..self
        }
    }

    fn finish(self) -> Transfers {
        let per_second = |amount: f64| (self.time > 0.0).then(|| amount / self.time);
        Transfers {
            direction: self.direction,
            least_bytes: self.least_bytes,
            count: Some(self.count),
            bytes: self.bytes,
            time: Some(self.time),
            bandwidth: self.bytes.and_then(|bytes| per_second(bytes as f64)),
            overlap: per_second(self.during_kernels),
        }
    }
}

pub(super) fn stored(definitions: &Definitions) -> Vec<Sum> {
    let text = definitions.attribute(ATTRIBUTE).unwrap_or_default();
    text.split(';').filter_map(Sum::parse).collect()
}

/// The copies by direction, and by direction and size.
pub(crate) fn of(
    reducer: &Reducer,
    devices: &[Device],
) -> Result<(Vec<Transfers>, Vec<Transfers>)> {
    let definitions = reducer.profile.definitions();
    let sums = stored(definitions);
    let by_direction = sums
        .chunk_by(|a, b| a.direction == b.direction)
        .filter_map(|sums| {
            let sum = sums.iter().copied().reduce(Sum::plus)?;
            Some(
                Sum {
                    least_bytes: None,
                    ..sum
                }
                .finish(),
            )
        });
    let mut by_direction: Vec<_> = by_direction.collect();
    if sums.is_empty() {
        // Score-P books a copy on the stream, which gets from the host and puts to it.
        for (direction, name) in [
            (Direction::HostToDevice, "bytes_get"),
            (Direction::DeviceToHost, "bytes_put"),
        ] {
            let Some(metric) = definitions.find_metric(name) else {
                continue;
            };
            let streams = devices
                .iter()
                .flat_map(|device| device.streams.iter().copied());
            let bytes = streams
                .map(add_up(reducer, metric, None)?)
                .sum::<f64>()
                .round() as u64;
            by_direction.extend((bytes > 0).then_some(Transfers {
                direction,
                least_bytes: None,
                count: None,
                bytes: Some(bytes),
                time: None,
                bandwidth: None,
                overlap: None,
            }));
        }
    }
    let sized = sums.iter().filter(|sum| sum.least_bytes.is_some());
    Ok((by_direction, sized.map(|sum| sum.finish()).collect()))
}
