//! Exact sums over the stretch that is shown.

use compile_once::{SortedMap, vec_of};
use pop_metrics::computation::BurstLayers;
use pop_trace::observe::Layer;
use serde::{Deserialize, Serialize};

use crate::call::{Call, Reply};
use crate::error::Result;
use crate::indexed::{ACTIVITIES, set_apart};

/// The rows and the columns of the communication matrix.
const MOST_GROUPS: usize = 128;

/// A key, the number of its spans, and their seconds.
type Sum = (u32, u64, f64);

#[derive(Serialize)]
struct Totals {
    /// The seconds of each activity.
    activities: Vec<f64>,
    /// Each region with its own seconds.
    regions: Vec<(u32, f64)>,
}

pub(super) fn totals(call: &Call) -> Result<Reply> {
    let (trace, ticks) = super::open(call)?;
    let all = trace.map(&super::chosen(call, trace)?, &|location| {
        let (mut sums, mut calls) = ([0; ACTIVITIES], None);
        for (layer, activity) in trace.layers() {
            let totals = layer.totals(location, ticks.clone())?;
            (totals.iter()).for_each(|it| sums[activity(trace, it.key) as usize] += it.ticks);
            calls.get_or_insert(totals);
        }
        Ok((
            set_apart(&sums, ticks.end - ticks.start),
            calls.unwrap_or_default(),
        ))
    })?;
    let (mut activities, mut regions) = ([0.0; ACTIVITIES], SortedMap::new());
    for (sums, calls) in all {
        (activities.iter_mut().zip(sums)).for_each(|(sum, ticks)| *sum += trace.seconds(ticks));
        for total in calls.iter().filter(|it| it.ticks > 0) {
            *regions.entry(trace.region_of(total.key)).or_default() += trace.seconds(total.ticks);
        }
    }
    Reply::json(&Totals {
        activities: activities.into(),
        regions: regions.into_iter().collect(),
    })
}

#[derive(Serialize)]
struct Matrix {
    /// How many neighbouring processes form a group.
    group: usize,
    /// The sending and the receiving group, the messages and their bytes.
    pairs: Vec<(usize, usize, u64, u64)>,
}

/// The messages that all ranks send.
pub(super) fn matrix(call: &Call) -> Result<Reply> {
    let (trace, ticks) = super::open(call)?;
    let (index, group) = (trace.index(), trace.ranks.len().div_ceil(MOST_GROUPS));
    let mut pairs = SortedMap::new();
    for locations in trace.rows.chunks(super::AT_ONCE) {
        let all = trace.map(locations, &|it| {
            Ok(index.sends.totals(it, ticks.clone())?)
        })?;
        for (&location, totals) in locations.iter().zip(all) {
            for total in totals {
                let [from, to] = [index.rank_of(location), total.key].map(|it| it as usize / group);
                let pair = pairs.entry((from, to)).or_insert((from, to, 0, 0_u64));
                (pair.2, pair.3) = (pair.2 + total.count, pair.3.saturating_add(total.bytes));
            }
        }
    }
    let pairs = vec_of(pairs.into_values());
    Reply::json(&Matrix { group, pairs })
}

fn by_key(call: &Call, layer: &Layer) -> Result<Vec<Sum>> {
    let ((trace, ticks), mut sums) = (super::open(call)?, SortedMap::new());
    let of_one = |location| Ok(layer.totals(location, ticks.clone())?);
    for total in trace
        .map(&super::chosen(call, trace)?, &of_one)?
        .iter()
        .flatten()
    {
        let sum = sums.entry(total.key).or_insert((total.key, 0, 0.0));
        (sum.1, sum.2) = (sum.1 + total.count, sum.2 + trace.seconds(total.ticks));
    }
    Ok(vec_of(sums.into_values()))
}

#[derive(Deserialize)]
#[serde(tag = "color", rename_all = "snake_case")]
enum Scaled {
    Length,
    Ipc,
    Phase,
}

#[derive(Default, Serialize)]
struct Scale {
    sums: Vec<Sum>,
    /// The IPC of the key 1.
    step: Option<f64>,
    /// For each phase from 1 on, the call path in which most of it lies.
    places: Vec<String>,
}

/// The bursts by what their colours stand for.
pub(super) fn bursts(call: &Call) -> Result<Reply> {
    let ((trace, _), mut scale) = (super::open(call)?, Scale::default());
    let layer = match call.arguments()? {
        Scaled::Length => &super::bursts(call, trace)?.lengths,
        Scaled::Ipc => {
            scale.step = Some(BurstLayers::IPC_STEP);
            super::ipc(call, trace)?
        }
        Scaled::Phase => {
            let (layer, run) = super::phases(call, trace)?;
            let places = run.clusters.iter().map(|it| it.places.first());
            scale.places = vec_of(places.map(|it| it.map_or("", |it| &it.within).into()));
            layer
        }
    };
    scale.sums = by_key(call, layer)?;
    Reply::json(&scale)
}
