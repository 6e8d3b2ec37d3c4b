//! The energy of a focus, from counters of which none measures what another does.
//!
//! ```text
//! node      |<------------------------------------------------------>|
//! its parts |<-- packages, with their cores -->|<- memory ->|<- devices ->|
//! ```

use compile_once::{SortedMap, descending, vec_of};
use cube_io::{Sensor, SensorKind};
use serde::Serialize;

use super::Selection;
use super::sensors::Reading;
use crate::model::{Key, Known, Metrics};
use crate::words::counted;

/// One counter of those that make up the energy, over all nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EnergyCounter {
    /// As the measurement names it.
    pub name: String,
    /// What its name says that it measures: `node`, `package`, `memory`, `device`, `cores` or
    /// `unknown`.
    pub measures: &'static str,
    /// The nodes that have it.
    pub nodes: usize,
    /// Joules.
    pub energy: f64,
    /// Those over the runtime, in watts.
    pub mean_power: Option<f64>,
}

/// What a counter measures, by the first line that has a word of its name. Only the parts of a
/// node that have the lowest number count.
#[rustfmt::skip]
const DOMAINS: [(&str, u8, &[&str]); 7] = [
    ("cores", 3, &["pp", "core", "cores", "uncore", "subzone"]),
    ("device", 1, &["gpu", "accel", "device", "nvml", "rocm"]),
    ("memory", 1, &["dram", "ram", "ddr", "memory", "mem"]),
    ("node", 0, &["psys", "platform"]),
    ("package", 1, &["package", "pkg", "cpu", "socket", "zone"]),
    ("node", 0, &["node", "blade", "board", "system", "ipmi", "craypm"]),
    ("unknown", 2, &[]),
];

/// Counters whose names differ only in numbers, as those of a node's sockets or devices do.
#[derive(Default)]
struct Family<'a> {
    members: Vec<&'a Reading>,
    energy: f64,
    fault: Option<&'a str>,
}

impl Family<'_> {
    /// An energy counter misses nothing between two readings, as the integral of power may.
    fn merit(&self) -> (bool, bool, f64) {
        let is_sound = self.fault.is_none() && self.energy > 0.0;
        (
            is_sound,
            self.members[0].kind == SensorKind::Energy,
            self.energy,
        )
    }
}

/// For each part of one node, the best family that measures it.
fn best_families<'a>(readings: &[&'a Reading]) -> Vec<(&'static str, Family<'a>)> {
    let mut families = SortedMap::<_, Family>::new();
    for &reading in readings {
        let words = Sensor::words(&reading.name);
        let has =
            |known: &[&str]| known.is_empty() || words.iter().any(|it| known.contains(&&**it));
        let &(part, level, _) = DOMAINS.iter().find(|it| has(it.2)).unwrap_or(&DOMAINS[6]);
        let family = families
            .entry((level, part, reading.kind, words))
            .or_default();
        family.members.push(reading);
        match &reading.amount {
            Ok(joules) => family.energy += joules,
            Err(reason) => family.fault = Some(reason),
        }
    }
    let sound = families.iter().filter(|it| it.1.merit().0);
    let level = sound.chain(&families).map(|(key, _)| key.0).next();
    let mut best: Vec<(_, Family)> = Vec::new();
    for ((.., part, _, _), family) in families.into_iter().filter(|it| Some(it.0.0) == level) {
        match best.last_mut().filter(|last| last.0 == part) {
            Some(last) if last.1.merit() < family.merit() => last.1 = family,
            Some(_) => {}
            None => best.push((part, family)),
        }
    }
    best
}

pub(super) fn of(
    focus: &Selection,
    readings: &[Reading],
    runtime: Known,
    metrics: &mut Metrics,
) -> Vec<EnergyCounter> {
    let readings = vec_of(
        readings
            .iter()
            .filter(|it| it.kind != SensorKind::MemoryTraffic),
    );
    if readings.is_empty() {
        return Vec::new();
    }
    let (mut counters, mut fault, mut measured) = (SortedMap::new(), None, 0);
    for on_node in readings.chunk_by(|a, b| a.node == b.node) {
        measured += 1;
        for (measures, family) in best_families(on_node) {
            fault = fault.or(family.fault);
            for reading in family.members {
                if let Ok(joules) = reading.amount {
                    let (nodes, sum) = counters
                        .entry((&reading.name, measures))
                        .or_insert((0, 0.0));
                    (*nodes, *sum) = (*nodes + 1, *sum + joules);
                }
            }
        }
    }
    let counter = |((name, measures), (nodes, energy)): ((&String, _), (_, f64))| EnergyCounter {
        name: name.clone(),
        measures,
        nodes,
        energy,
        mean_power: runtime.0.ok().map(|seconds| energy / seconds),
    };
    let counters = descending(counters.into_iter().map(counter), |it| it.energy);
    let nodes = focus.distinct_nodes().len();
    let lacking = (measured < nodes).then(|| {
        format!(
            "there are counters on only {measured} of {}",
            counted(nodes as f64, "node")
        )
    });
    let energy = Known::new(counters.iter().map(|it| it.energy).sum())
        .positive("its counters counted nothing")
        .unless(lacking.as_deref())
        .unless(fault);
    metrics.set([(Key::Energy, energy), (Key::MeanPower, energy / runtime)]);
    counters
}
