//! The definitions of a profile, as flat tables.

mod ids;
mod metric;
mod program;
mod system;
mod tree;
mod validate;

use compile_once::vec_of;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use ids::{CnodeId, GroupId, LocationId, MetricId, RegionId, SystemNodeId};
pub(crate) use ids::{Id, push};
pub use metric::{Formulas, Metric, MetricKind, Scope};
pub use program::{Cnode, Parameter, Region};
pub use system::{
    Dimension, Group, GroupKind, Location, LocationKind, SystemElement, SystemNode, Topology,
};
pub(crate) use tree::{Tree, positions};

/// Free key-value pairs, in the order of the file.
pub type Attributes = Vec<(String, String)>;

/// Everything about a profile but its values.
///
/// An id is a position in its table, and `definitions[id]` gives the item. In every tree a parent
/// comes before its children, so one loop over a table, forwards or backwards, walks the tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Definitions {
    /// Facts about the whole profile, such as `Creator`.
    pub attributes: Attributes,
    /// What `@mirror@` in a URL may stand for.
    pub mirrors: Vec<String>,
    /// The headings of the metric, call and system trees, which may be empty.
    pub titles: [String; 3],
    /// The metric tree.
    pub metrics: Vec<Metric>,
    /// The regions, some of which may never be called.
    pub regions: Vec<Region>,
    /// The call tree, which may have several roots.
    pub cnodes: Vec<Cnode>,
    /// The hardware.
    pub system_nodes: Vec<SystemNode>,
    /// The processes.
    pub groups: Vec<Group>,
    /// The threads, in the order of the values in a row.
    pub locations: Vec<Location>,
    /// Grids on which the system is laid out.
    pub topologies: Vec<Topology>,
    /// The file's own cnode ids, when they could not be kept as positions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) cnode_keys: Vec<u32>,
}

impl Definitions {
    /// The metric with this unique name.
    pub fn find_metric(&self, name: &str) -> Option<MetricId> {
        self.metric_ids().find(|&id| self[id].name == name)
    }

    /// Of metrics that share a name, the first.
    pub(crate) fn metrics_by_name(&self) -> FxHashMap<&str, MetricId> {
        let named = |id: MetricId| (self[id].name.as_str(), id);
        self.metric_ids().rev().map(named).collect()
    }

    /// The value of a global attribute.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(known, _)| known == key)?;
        Some(value)
    }

    /// Sets or replaces a global attribute.
    pub fn set_attribute(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let (key, value) = (key.into(), value.into());
        match self.attributes.iter_mut().find(|(known, _)| *known == key) {
            Some(attribute) => attribute.1 = value,
            None => self.attributes.push((key, value)),
        }
    }

    /// The ids of all metrics, parents first.
    pub fn metric_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = MetricId> + ExactSizeIterator + use<> {
        (0..self.metrics.len()).map(MetricId::at)
    }

    /// The ids of all call paths, parents first.
    pub fn cnode_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = CnodeId> + ExactSizeIterator + use<> {
        (0..self.cnodes.len()).map(CnodeId::at)
    }

    pub(crate) fn location_ids(&self) -> impl Iterator<Item = LocationId> + use<> {
        (0..self.locations.len()).map(LocationId::at)
    }

    /// The id that the file gives a call path. It differs from `cnode` only in files whose ids do
    /// not follow the tree.
    pub fn cnode_key(&self, cnode: CnodeId) -> u32 {
        *self.cnode_keys.get(cnode.index()).unwrap_or(&cnode.0)
    }

    /// The region that a call path ends in.
    pub fn region_of(&self, cnode: CnodeId) -> &Region {
        &self[self[cnode].region]
    }

    /// A call path, its caller, and so on up to its root.
    pub fn ancestors(&self, cnode: CnodeId) -> impl Iterator<Item = CnodeId> + Clone {
        std::iter::successors(Some(cnode), |&node| self[node].parent)
    }

    /// The region names from the root to `cnode`, joined with `/`.
    pub fn call_path(&self, cnode: CnodeId) -> String {
        self.call_path_end(cnode, usize::MAX)
    }

    /// The last `steps` names of [`call_path`](Self::call_path).
    pub fn call_path_end(&self, cnode: CnodeId, steps: usize) -> String {
        let nodes = self.ancestors(cnode).take(steps);
        let mut names = vec_of(nodes.map(|node| self.region_of(node).name.as_str()));
        names.reverse();
        names.join("/")
    }

    /// For each metric, whether it or one above it is switched off.
    pub(crate) fn void_metrics(&self) -> Vec<bool> {
        let mut void: Vec<bool> = Vec::with_capacity(self.metrics.len());
        for metric in &self.metrics {
            void.push(metric.is_void() || metric.parent.is_some_and(|parent| void[parent.index()]));
        }
        void
    }

    pub(crate) fn call_tree(&self) -> Tree<CnodeId> {
        Tree::new(self.cnodes.iter().map(|cnode| cnode.parent))
    }

    pub(crate) fn metric_tree(&self) -> Tree<MetricId> {
        Tree::new(self.metrics.iter().map(|metric| metric.parent))
    }

    pub(crate) fn system_tree(&self) -> Tree<SystemNodeId> {
        Tree::new(self.system_nodes.iter().map(|node| node.parent))
    }

    /// The groups that ran directly on each piece of hardware.
    pub(crate) fn groups_by_node(&self) -> Vec<Vec<GroupId>> {
        let mut groups = vec![Vec::new(); self.system_nodes.len()];
        for (index, group) in self.groups.iter().enumerate() {
            groups[group.node.index()].push(GroupId::at(index));
        }
        groups
    }

    /// The locations that are an element of the system or, if inclusive, lie below it.
    pub(crate) fn locations_in(&self, element: SystemElement, scope: Scope) -> Vec<LocationId> {
        let mut inside: Vec<bool> = Vec::with_capacity(self.system_nodes.len());
        for (index, node) in self.system_nodes.iter().enumerate() {
            let below = node.parent.is_some_and(|parent| inside[parent.index()]);
            inside.push(below || element == SystemElement::Node(Id::at(index)));
        }
        let is_below = |group: GroupId| {
            element == SystemElement::Group(group) || inside[self[group].node.index()]
        };
        let all = self.location_ids();
        vec_of(all.filter(|&id| {
            element == SystemElement::Location(id)
                || (scope == Scope::Inclusive && is_below(self[id].group))
        }))
    }

    /// The locations of each group, in the order of their ids.
    pub(crate) fn locations_by_group(&self) -> Vec<Vec<LocationId>> {
        let mut members = vec![Vec::new(); self.groups.len()];
        for (index, location) in self.locations.iter().enumerate() {
            members[location.group.index()].push(LocationId::at(index));
        }
        members
    }
}
