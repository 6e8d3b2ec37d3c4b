//! Values along the system tree.

use compile_once::vec_of;
use cube_io::Definitions;
use serde::Serialize;

/// A value for each element of the system, by its id.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SystemValues {
    /// For each piece of hardware, with all on it.
    pub nodes: Vec<f64>,
    /// For each process or device.
    pub groups: Vec<f64>,
    /// For each thread or stream.
    pub locations: Vec<f64>,
}

impl SystemValues {
    /// The values of the locations, joined upwards. An element without a location has no number.
    pub(super) fn folded(
        definitions: &Definitions,
        locations: Vec<f64>,
        join: fn(f64, f64) -> f64,
    ) -> Self {
        let add = |sum: &mut Option<f64>, value: Option<f64>| {
            *sum = sum.iter().copied().chain(value).reduce(join);
        };
        let mut groups = vec![None; definitions.groups.len()];
        for (location, &value) in definitions.locations.iter().zip(&locations) {
            add(&mut groups[location.group.index()], Some(value));
        }
        let mut nodes = vec![None; definitions.system_nodes.len()];
        for (group, &value) in definitions.groups.iter().zip(&groups) {
            add(&mut nodes[group.node.index()], value);
        }
        for (place, node) in definitions.system_nodes.iter().enumerate().rev() {
            if let (Some(parent), value) = (node.parent, nodes[place]) {
                add(&mut nodes[parent.index()], value);
            }
        }
        let numbers = |all: Vec<Option<f64>>| vec_of(all.iter().map(|it| it.unwrap_or(f64::NAN)));
        Self {
            nodes: numbers(nodes),
            groups: numbers(groups),
            locations,
        }
    }
}
