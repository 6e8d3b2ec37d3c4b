//! The counters of nodes and devices. Several threads or processes may read one, and it counts once.

use compile_once::{SortedMap, distinct, vec_of};
use cube_io::{LocationKind, Sensor, SensorKind};

use super::Selection;
use crate::error::Result;
use crate::words::{names::quote, time};

/// Readings stand for a runtime if they cover this much of it.
const COVERED: std::ops::Range<f64> = 0.9..1.1;

pub(super) const NO_PATHS: &str = "its counters belong to no call path; look at the whole run, or at a \
                                   window of its trace";

/// One counter of one node.
pub(super) struct Reading {
    pub name: String,
    pub node: usize,
    pub kind: SensorKind,
    /// Joules or bytes, or why they are unknown.
    pub amount: Result<f64, String>,
}

/// Those of the nodes that the focus runs on, by node and name.
pub(super) fn readings(focus: &Selection, runtime: Option<f64>) -> Result<Vec<Reading>> {
    let (reducer, definitions) = (focus.reducer, focus.reducer.definitions());
    let (nodes, has_all_paths) = (focus.distinct_nodes(), focus.query.focus.has_all_paths());
    let mut found = SortedMap::<(usize, &str), (SensorKind, Result<f64, String>)>::new();
    let mut add = |node: usize, name, sensor: Sensor, amount: Result<f64, String>| {
        let no_unit = || format!("the unit of {} is unknown", quote(name));
        let amount = amount.and_then(|it| Ok(it * sensor.scale.ok_or_else(no_unit)?));
        let size = |amount: &Result<f64, String>| amount.as_ref().ok().copied();
        if nodes.binary_search(&node).is_ok()
            && found
                .get(&(node, name))
                .is_none_or(|old| size(&old.1) < size(&amount))
        {
            found.insert((node, name), (sensor.kind, amount));
        }
    };
    let processes = &reducer.team.processes;
    for sum in focus.sensors {
        let sensor = Sensor::of(&sum.name, &sum.unit).filter(|it| it.kind != SensorKind::Heap);
        let process = processes
            .binary_search_by_key(&sum.rank.into(), |it| it.rank)
            .ok();
        let Some((sensor, process)) = sensor.zip(process) else {
            continue;
        };
        let runtime = runtime.unwrap_or(sum.seconds);
        let amount = match sum.seconds / runtime {
            _ if !has_all_paths => Err(NO_PATHS.into()),
            share if COVERED.contains(&share) => Ok(sum.amount),
            // Counter sets take turns, and a rate needs no more than its own intervals.
            share @ 0.01..1.0 if sensor.kind == SensorKind::MemoryTraffic => Ok(sum.amount / share),
            _ => Err(format!(
                "the sound readings of {} cover {} of a run of {}",
                quote(&sum.name),
                time(sum.seconds),
                time(runtime)
            )),
        };
        add(
            focus.node_of(processes[process].master()),
            sum.name.as_str(),
            sensor,
            amount,
        );
    }
    let summed = distinct(focus.sensors.iter().map(|sum| sum.name.as_str()));
    for id in definitions.metric_ids() {
        let metric = &definitions[id];
        let is_count = metric.data_type.is_summed_number() && !metric.ghost && !metric.is_void();
        let sensor = Sensor::of(&metric.name, &metric.unit)
            .filter(|it| matches!(it.kind, SensorKind::Energy | SensorKind::MemoryTraffic));
        let Some(sensor) =
            sensor.filter(|_| is_count && summed.binary_search(&&*metric.name).is_err())
        else {
            continue;
        };
        let is_whole = reducer
            .path_counts(&[id], focus.team)?
            .of(focus.terms)
            .total(id);
        let amounts = reducer.by_column::<f64>(id, focus.terms)?;
        let is_metric = |&at: &usize| definitions.locations[at].kind == LocationKind::Metric;
        let others = (0..amounts.len()).filter(is_metric);
        let mut readers = vec_of(focus.team.columns().chain(others));
        readers.retain(|&column| amounts[column] > 0.0);
        for &column in &readers {
            let amount = match is_metric(&column) && !has_all_paths {
                true => Err(NO_PATHS.into()),
                false => is_whole.clone().map(|_| amounts[column]),
            };
            add(focus.node_of(column), metric.name.as_str(), sensor, amount);
        }
        if readers.is_empty() {
            add(nodes[0], metric.name.as_str(), sensor, Ok(0.0));
        }
    }
    let reading = |((node, name), (kind, amount)): ((_, &str), _)| Reading {
        name: name.into(),
        node,
        kind,
        amount,
    };
    Ok(vec_of(found.into_iter().map(reading)))
}
