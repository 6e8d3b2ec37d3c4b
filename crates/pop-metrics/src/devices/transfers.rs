//! Copies between hosts and devices.

use compile_once::vec_of;
pub use cube_io::TransferDirection as Direction;
use cube_io::{Device, TransferSum};
use serde::Serialize;

use super::times::add_up;
use crate::error::Result;
use crate::reduce::Reducer;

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

impl Transfers {
    /// The total of size classes of one direction.
    fn of(sums: &[TransferSum], least_bytes: Option<u64>) -> Self {
        let time: f64 = sums.iter().map(|sum| sum.time).sum();
        let bytes = (sums.iter()).try_fold(0, |all, sum| Some(sum.bytes?.saturating_add(all)));
        let count = sums.iter().map(|it| it.count).fold(0, u64::saturating_add);
        let per_second = |amount: f64| (time > 0.0).then(|| amount / time);
        Self {
            direction: sums[0].direction,
            least_bytes,
            count: Some(count),
            bytes,
            time: Some(time),
            bandwidth: bytes.and_then(|bytes| per_second(bytes as f64)),
            overlap: per_second(sums.iter().map(|sum| sum.during_kernels).sum()),
        }
    }
}

/// The copies by direction, and by direction and size.
pub(crate) fn of(
    reducer: &Reducer,
    devices: &[Device],
) -> Result<(Vec<Transfers>, Vec<Transfers>)> {
    let definitions = reducer.definitions();
    let sums = definitions.annotations().transfers;
    let by_direction = sums.chunk_by(|a, b| a.direction == b.direction);
    let mut by_direction = vec_of(by_direction.map(|it| Transfers::of(it, None)));
    if sums.is_empty() {
        // Score-P books a copy on the stream, which gets from the host and puts to it.
        for (direction, name) in [
            (Direction::HostToDevice, "bytes_get"),
            (Direction::DeviceToHost, "bytes_put"),
        ] {
            let Some(metric) = definitions.find_metric(name) else {
                continue;
            };
            let streams = devices.iter().flat_map(|device| &device.streams).copied();
            let bytes: f64 = streams.map(add_up(reducer, metric, None)?).sum();
            let bytes = bytes.round() as u64;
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
    let by_size = sized.map(|sum| Transfers::of(&[*sum], sum.least_bytes));
    Ok((by_direction, vec_of(by_size)))
}
