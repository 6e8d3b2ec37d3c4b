//! The union of systems. Locations match by rank and thread number, never by id or host.

use std::hash::Hash;

use compile_once::vec_of;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::push;
use crate::{
    Definitions, GroupId, GroupKind, Location, LocationId, LocationKind, Profile, SystemElement,
    SystemNodeId, Topology,
};

/// Pairs each key with the number of equal keys before it, so that repeated ranks stay apart.
pub fn numbered<K: Hash + Eq + Copy>(
    keys: impl Iterator<Item = K>,
) -> impl Iterator<Item = (K, u32)> {
    let mut seen: FxHashMap<K, u32> = FxHashMap::default();
    keys.map(move |key| {
        let count = seen.entry(key).or_default();
        (key, std::mem::replace(count, *count + 1))
    })
}

/// Puts the systems of all inputs into `union`. Returns where each location of each input went.
pub fn unite(inputs: &[Profile], union: &mut Definitions) -> Vec<Vec<LocationId>> {
    let (mut known_nodes, mut known_groups, mut known_locations) =
        <(FxHashMap<_, _>, FxHashMap<_, _>, FxHashMap<_, _>)>::default();
    let mut places = Vec::new();
    for (index, own) in inputs.iter().map(Profile::definitions).enumerate() {
        let group_keys = vec_of(numbered(
            own.groups.iter().map(|group| (group.kind, group.rank)),
        ));
        // Hardware comes along only if a process that is new ran on it.
        let mut needed = vec![index == 0; own.system_nodes.len()];
        for (group, key) in own.groups.iter().zip(&group_keys) {
            needed[group.node.index()] |= !known_groups.contains_key(key);
        }
        for (child, node) in own.system_nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                needed[parent.index()] |= needed[child];
            }
        }
        let mut nodes: Vec<Option<SystemNodeId>> = Vec::new();
        for (node, needed) in own.system_nodes.iter().zip(needed) {
            let parent = node.parent.and_then(|parent| nodes[parent.index()]);
            let key = (parent, &node.class, &node.name);
            let mut place = known_nodes.get(&key).copied().filter(|_| index > 0);
            if needed && place.is_none() {
                let mut copy = node.clone();
                copy.parent = parent;
                place = Some(push(&mut union.system_nodes, copy));
                known_nodes.extend(place.map(|place| (key, place)));
            }
            nodes.push(place);
        }
        let mut groups: Vec<GroupId> = Vec::new();
        for (group, key) in own.groups.iter().zip(group_keys) {
            let mut copy = group.clone();
            copy.node = nodes[group.node.index()].unwrap_or_default();
            let add = || push(&mut union.groups, copy);
            groups.push(*known_groups.entry(key).or_insert_with(add));
        }

        let key = |it: &Location| (groups[it.group.index()], it.kind, it.rank);
        let keys = numbered(own.locations.iter().map(key));
        let mut locations: Vec<LocationId> = Vec::new();
        for (location, key @ ((group, ..), _)) in own.locations.iter().zip(keys) {
            locations.push(*known_locations.entry(key).or_insert_with(|| {
                let mut copy = location.clone();
                copy.group = group;
                push(&mut union.locations, copy)
            }));
        }
        add_topologies(own, union, |element| match element {
            SystemElement::Node(id) => nodes[id.index()].map(SystemElement::Node),
            SystemElement::Group(id) => Some(SystemElement::Group(groups[id.index()])),
            SystemElement::Location(id) => Some(SystemElement::Location(locations[id.index()])),
        });
        places.push(locations);
    }
    places
}

fn add_topologies(
    own: &Definitions,
    union: &mut Definitions,
    place: impl Fn(SystemElement) -> Option<SystemElement>,
) {
    let known = FxHashSet::from_iter(union.topologies.iter().map(|it| it.name.clone()));
    for topology in own.topologies.iter().filter(|it| !known.contains(&it.name)) {
        let all = topology.coordinates.iter();
        let moved = all.filter_map(|(element, at)| Some((place(*element)?, at.clone())));
        union.topologies.push(Topology {
            coordinates: vec_of(moved),
            ..Topology::new(&topology.name, topology.dimensions.clone())
        });
    }
}

pub fn thread_count(definitions: &Definitions) -> usize {
    let is_thread = |it: &&Location| {
        it.kind == LocationKind::Thread && definitions[it.group].kind == GroupKind::Process
    };
    definitions.locations.iter().filter(is_thread).count()
}

/// Such as `4 processes with 8 threads in all`.
pub fn describe(definitions: &Definitions) -> String {
    let groups = definitions.groups.iter();
    let processes = groups.filter(|it| it.kind == GroupKind::Process).count();
    let threads = thread_count(definitions);
    let plural = |count, ending| if count == 1 { "" } else { ending };
    format!(
        "{processes} process{} with {threads} thread{} in all",
        plural(processes, "es"),
        plural(threads, "s")
    )
}
