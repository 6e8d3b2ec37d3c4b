//! The high-water marks and the leaks of the processes' heaps.

use compile_once::{Order, vec_of};
use cube_io::{MetricId, Row, Scope, Sensor, SensorKind};
use serde::Serialize;

use super::sensors::NO_PATHS;
use super::{Selection, counted};
use crate::error::Result;
use crate::model::{Key, Metrics};

const NOT_RECORDED: &str = "no allocation was recorded; link with `scorep --memory`, and measure with \
                            SCOREP_MEMORY_RECORDING=true";
const NO_ALLOCATION: &str = "nothing is allocated in the focus";
const NO_END: &str = "the measurement does not reach to the end of the run, where leaks show";
const NO_LEAKS: &str = "the profile has no metric `bytes_leaked`";

/// The heap of one process, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Heap {
    /// Its rank.
    pub rank: u64,
    /// The most that it holds after any allocation in the focus, also from earlier ones.
    pub heap_peak: Option<u64>,
    /// What it allocates in the focus and never frees.
    pub leaked_bytes: Option<u64>,
}

pub(super) fn of(focus: &Selection, metrics: &mut Metrics) -> Result<Vec<Heap>> {
    // Score-P declares its metrics whether or not it records allocations.
    let declared = focus.metric("maximum_heap_memory_allocated");
    let peaks = declared.map(|metric| peaks(focus, metric)).transpose()?;
    let (heaps, [no_peak, no_leaks]) = match peaks.flatten() {
        Some(peaks) => (of_profile(focus, &peaks)?, [NO_ALLOCATION, NO_LEAKS]),
        None => match of_trace(focus) {
            Some(heaps) if focus.query.focus.has_all_paths() => (heaps, [NO_ALLOCATION, NO_END]),
            Some(heaps) => (heaps, [NO_PATHS; 2]),
            None if declared.is_some() => (Vec::new(), [NOT_RECORDED; 2]),
            None => return Ok(Vec::new()),
        },
    };
    let peak = heaps.iter().filter_map(|it| it.heap_peak).max();
    let leaks = heaps
        .iter()
        .filter_map(|it| it.leaked_bytes)
        .reduce(u64::saturating_add);
    for (key, bytes, reason) in [
        (Key::HeapPeak, peak, no_peak),
        (Key::LeakedBytes, leaks, no_leaks),
    ] {
        metrics.insert(key, counted(bytes.map(|it| it as f64).ok_or(reason)));
    }
    Ok(heaps)
}

/// Each location's largest value in the focus, unless the whole profile has none.
fn peaks(focus: &Selection, metric: MetricId) -> Result<Option<Vec<f64>>> {
    let (reducer, definitions) = (focus.reducer, focus.reducer.definitions());
    let is_in = reducer.flags(focus.own_terms().map(|term| term.cnode));
    let (mut row, mut buffer, mut peaks) = (Row::new(), Vec::new(), None);
    for id in definitions.cnode_ids() {
        if (is_in[id.index()] || peaks.is_none())
            && reducer
                .profile
                .read_row(metric, id, Scope::Exclusive, &mut row)?
            && let values = row.to_f64(&mut buffer)
            && values.iter().any(|&bytes| bytes >= 1.0)
        {
            let peaks = peaks.get_or_insert_with(|| vec![0.0; values.len()]);
            for (peak, &bytes) in peaks.iter_mut().zip(values).filter(|_| is_in[id.index()]) {
                *peak = bytes.max(*peak);
            }
        }
    }
    Ok(peaks)
}

/// Each thread notes the level of its whole process, and the leaks of its own allocations.
fn of_profile(focus: &Selection, peaks: &[f64]) -> Result<Vec<Heap>> {
    let leaks = focus.metric("bytes_leaked");
    let leaks = leaks.map(|metric| focus.reducer.by_column::<f64>(metric, focus.terms));
    let leaks = leaks.transpose()?;
    let heaps = focus.team.processes.iter().map(|process| {
        let peak = process
            .columns
            .iter()
            .map(|&at| peaks[at])
            .fold(0.0, f64::max);
        Heap {
            rank: process.rank,
            heap_peak: (peak >= 1.0).then(|| peak.round() as u64),
            leaked_bytes: leaks
                .as_ref()
                .map(|leaks| process.sum(leaks).round() as u64),
        }
    });
    Ok(vec_of(heaps))
}

/// What is still allocated at the end of a trace was never freed.
fn of_trace(focus: &Selection) -> Option<Vec<Heap>> {
    let sums = focus.sensors.iter().filter(|sum| {
        Sensor::of(&sum.name, &sum.unit).is_some_and(|sensor| sensor.kind == SensorKind::Heap)
    });
    let is_whole = focus.query.focus.has_all_paths();
    let heaps = sums
        .filter(|sum| focus.team.has_rank(sum.rank.into()))
        .map(|sum| Heap {
            rank: sum.rank.into(),
            heap_peak: (is_whole && sum.amount >= 1.0).then(|| sum.amount.round() as u64),
            leaked_bytes: (is_whole && focus.sees_the_end).then(|| sum.last.round() as u64),
        });
    let mut heaps = vec_of(heaps);
    heaps.order_by_key(|heap| (heap.rank, std::cmp::Reverse(heap.heap_peak)));
    heaps.dedup_by_key(|heap| heap.rank);
    Some(heaps).filter(|heaps| !heaps.is_empty())
}
