//! OTF2's machines, processes, locations and topologies as Cube's system tree.

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{
    Dimension, Group, GroupId, GroupKind, Location, LocationId, LocationKind, SystemElement,
    SystemNode, SystemNodeId, Topology,
};
use otf2_lite::definition::{self, LocationGroup};
use otf2_lite::{
    Communicator, Definition, Definitions, LocationGroupRef, LocationGroupType, LocationRef,
    LocationType, Paradigm, SystemTreeNodeRef, Value,
};

use crate::source::{Process, ProcessId};

/// The system tree, with the locations listed process by process.
#[derive(Debug, Default)]
pub(super) struct System {
    pub tree: cube_io::Definitions,
    pub processes: Vec<Process>,
    /// By [`LocationId`].
    pub locations: Vec<LocationRef>,
    pub places: SortedMap<LocationRef, (ProcessId, LocationId)>,
    nodes: SortedMap<SystemTreeNodeRef, SystemNodeId>,
}

/// What makes locations one process. One without a defined group is a process of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Owner {
    Group(u32),
    Itself(u64),
}

impl System {
    pub fn new(definitions: &Definitions) -> Self {
        let world = definitions.world(Paradigm::MPI);
        let ranks: SortedMap<_, _> = world.iter().copied().zip(0..).collect();
        let mut owned: SortedMap<Owner, Vec<&definition::Location>> = SortedMap::new();
        for location in definitions.locations() {
            (owned.entry(owner(definitions, location)).or_default()).push(location);
        }
        let rank =
            |location: &definition::Location| ranks.get(&location.id).map_or(u32::MAX, |r| *r);
        let mut owned: Vec<_> = owned.into_iter().collect();
        for (_, locations) in &mut owned {
            locations.order_by_key(|at| (kind(at) != LocationKind::Thread, rank(at), at.id.0));
        }
        owned.order_by_key(|(owner, locations)| {
            let has_no_thread = kind(locations[0]) != LocationKind::Thread;
            (has_no_thread, rank(locations[0]), *owner)
        });
        let mut system = Self::default();
        let mut other_ranks = owned.len() as u32..;
        for (_, locations) in owned {
            system.add_process(definitions, &locations, &mut other_ranks);
        }
        system.add_topologies(definitions);
        system.add_properties(definitions);
        system
    }

    fn add_process(
        &mut self,
        definitions: &Definitions,
        locations: &[&definition::Location],
        other_ranks: &mut impl Iterator<Item = u32>,
    ) {
        let process = ProcessId(self.processes.len() as u32);
        let first = self.locations.len() as u32;
        // Each of the process's groups, with the number of its locations so far.
        let mut groups: SortedMap<LocationGroupRef, (GroupId, u32)> = SortedMap::new();
        for location in locations {
            let (group, rank) = groups.entry(location.location_group).or_insert_with(|| {
                let given = definitions.location_group(location.location_group);
                let group = self.group(definitions, given, process, kind(location), other_ranks);
                self.tree.groups.push(group);
                (GroupId(self.tree.groups.len() as u32 - 1), 0)
            });
            let mut defined = Location::thread(definitions.string(location.name), *rank, *group);
            defined.kind = kind(location);
            *rank += 1;
            let id = LocationId(self.locations.len() as u32);
            self.places.insert(location.id, (process, id));
            self.locations.push(location.id);
            self.tree.locations.push(defined);
        }
        let threads = locations
            .iter()
            .filter(|at| kind(at) == LocationKind::Thread);
        self.processes.push(Process {
            locations: first..self.locations.len() as u32,
            threads: threads.count() as u32,
        });
    }

    /// A group whose first location is of the kind `first`.
    fn group(
        &mut self,
        definitions: &Definitions,
        given: Option<&LocationGroup>,
        process: ProcessId,
        first: LocationKind,
        other_ranks: &mut impl Iterator<Item = u32>,
    ) -> Group {
        let parent = given.map_or(SystemTreeNodeRef::UNDEFINED, |it| it.system_tree_parent);
        let name = given.map(|group| definitions.string(group.name).to_owned());
        let name = name.unwrap_or_else(|| format!("Process {}", process.0));
        let mut group = Group::process(name, process.0, self.node(definitions, parent));
        if first != LocationKind::Thread {
            group.rank = other_ranks.next().unwrap_or_default();
            group.kind = match first {
                LocationKind::Accelerator => GroupKind::Accelerator,
                _ => GroupKind::Metrics,
            };
        }
        let creator = given.and_then(|it| definitions.location_group(it.creating_location_group));
        if let Some(creator) = creator {
            let name = definitions.string(creator.name).to_owned();
            (group.attributes).push(("Creating location group".into(), name));
        }
        group
    }

    /// The node with this id. It is added with its ancestors, and made up if it is not defined.
    fn node(&mut self, definitions: &Definitions, id: SystemTreeNodeRef) -> SystemNodeId {
        let (mut missing, mut next) = (Vec::new(), id);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(node) = definitions.system_tree_node(next)
            && !self.nodes.contains_key(&next)
            && seen.insert(next)
        {
            missing.push(node);
            next = node.parent;
        }
        let mut parent = next.defined().and(self.nodes.get(&next).copied());
        let nodes = &mut self.tree.system_nodes;
        for node in missing.into_iter().rev() {
            let class = definitions.string(node.class_name);
            let name = format!("{class} {}", definitions.string(node.name));
            nodes.push(SystemNode::new(name, class, parent));
            let id = SystemNodeId(nodes.len() as u32 - 1);
            self.nodes.insert(node.id, id);
            parent = Some(id);
        }
        parent.unwrap_or_else(|| {
            let made_up = self.nodes.entry(SystemTreeNodeRef::UNDEFINED);
            *made_up.or_insert_with(|| {
                nodes.push(SystemNode::new("machine", "machine", None));
                SystemNodeId(nodes.len() as u32 - 1)
            })
        })
    }

    /// The properties of nodes and locations, among which are the ids of devices.
    fn add_properties(&mut self, definitions: &Definitions) {
        for record in definitions.records() {
            let (attributes, name, value) = match record {
                Definition::SystemTreeNodeProperty(given) => {
                    let node = self.nodes.get(&given.system_tree_node);
                    let node = node.map(|node| &mut self.tree.system_nodes[node.index()]);
                    (node.map(|it| &mut it.attributes), given.name, given.value)
                }
                Definition::LocationProperty(given) => {
                    let place = self.places.get(&given.location);
                    let at = place.map(|place| &mut self.tree.locations[place.1.index()]);
                    (at.map(|it| &mut it.attributes), given.name, given.value)
                }
                _ => continue,
            };
            if let (Some(attributes), Value::String(value)) = (attributes, value) {
                let [name, value] = [name, value].map(|id| definitions.string(id).to_owned());
                attributes.push((name, value));
            }
        }
    }

    fn add_topologies(&mut self, definitions: &Definitions) {
        let (mut dimensions, mut topologies) = (SortedMap::new(), SortedMap::new());
        for record in definitions.records() {
            match record {
                Definition::CartDimension(given) => {
                    let (name, size) = (definitions.string(given.name), given.size.into());
                    let periodic = given.cart_periodicity == 1;
                    dimensions.insert(given.id, Dimension::new(name, size, periodic));
                }
                Definition::CartTopology(given) => {
                    let known =
                        (given.cart_dimensions.iter()).map(|id| dimensions.get(id).cloned());
                    if let Some(known) = known.collect::<Option<Vec<_>>>()
                        && let Some(Communicator::Intra(members)) =
                            definitions.communicator(given.communicator)
                        && !known.is_empty()
                    {
                        topologies.insert(given.id, (self.tree.topologies.len(), members));
                        let name = definitions.string(given.name);
                        self.tree.topologies.push(Topology::new(name, known));
                    }
                }
                Definition::CartCoordinate(given) => {
                    if let Some((index, members)) = topologies.get(&given.cart_topology)
                        && let Some(location) = members.resolve(given.rank, LocationRef::UNDEFINED)
                        && let Some(&(_, location)) = self.places.get(&location)
                        && let topology = &mut self.tree.topologies[*index]
                        && topology.dimensions.len() == given.coordinates.len()
                    {
                        let point = vec_of(given.coordinates.iter().map(|&at| at.into()));
                        (topology.coordinates).push((SystemElement::Location(location), point));
                    }
                }
                _ => {}
            }
        }
    }
}

fn owner(definitions: &Definitions, location: &definition::Location) -> Owner {
    let Some(group) = definitions.location_group(location.location_group) else {
        return Owner::Itself(location.id.0);
    };
    let is_device = group.location_group_type == LocationGroupType::ACCELERATOR;
    match definitions.location_group(group.creating_location_group) {
        Some(creator) if is_device => Owner::Group(creator.id.0),
        _ => Owner::Group(group.id.0),
    }
}

fn kind(location: &definition::Location) -> LocationKind {
    match location.location_type {
        LocationType::ACCELERATOR_STREAM => LocationKind::Accelerator,
        LocationType::METRIC => LocationKind::Metric,
        _ => LocationKind::Thread,
    }
}
