//! The union of call trees.

use std::collections::VecDeque;

use compile_once::{Order, vec_of};
use rustc_hash::FxHashMap;

use crate::model::{Tree, positions, push};
use crate::{CnodeId, Definitions, Parameter, Profile, Region, RegionId};

/// Puts the call trees of all inputs into `union`. Returns where each cnode of each input went.
pub fn unite(inputs: &[Profile], union: &mut Definitions) -> Vec<Vec<CnodeId>> {
    let mut regions = FxHashMap::default();
    let mut places = vec_of(inputs.iter().map(|it| add_tree(it, union, &mut regions)));
    // Some tools assume that ids are in preorder.
    let order = vec_of(union.call_tree().preorder());
    let new_ids = positions(&order);
    let renumber = |id: CnodeId| CnodeId(new_ids[id.index()]);
    let mut old = std::mem::take(&mut union.cnodes);
    for id in order {
        let mut cnode = std::mem::take(&mut old[id.index()]);
        cnode.parent = cnode.parent.map(renumber);
        union.cnodes.push(cnode);
    }
    for place in places.iter_mut().flatten() {
        *place = renumber(*place);
    }
    number_regions_by_first_call(union);
    places
}

fn number_regions_by_first_call(union: &mut Definitions) {
    let mut old = std::mem::take(&mut union.regions);
    let mut new_ids = vec![None; old.len()];
    for cnode in &mut union.cnodes {
        let index = cnode.region.index();
        cnode.region = *new_ids[index]
            .get_or_insert_with(|| push(&mut union.regions, std::mem::take(&mut old[index])));
    }
}

fn add_tree<'a>(
    input: &'a Profile,
    union: &mut Definitions,
    regions: &mut FxHashMap<&'a Region, RegionId>,
) -> Vec<CnodeId> {
    let own = input.definitions();
    let known: Tree<CnodeId> = union.call_tree();
    let known_count = union.cnodes.len();
    let mut places = vec![CnodeId(0); own.cnodes.len()];
    for parent in [None].into_iter().chain(own.cnode_ids().map(Some)) {
        let children = parent.map_or(input.roots(), |parent| input.children(parent));
        let parent = parent.map(|parent| places[parent.index()]);
        let candidates = match parent {
            None => known.roots(),
            Some(parent) if parent.index() < known_count => known.children(parent),
            Some(_) => &[],
        };
        let partners = pair_siblings(own, children, union, candidates);
        for (&child, partner) in children.iter().zip(partners) {
            let region = own.region_of(child);
            places[child.index()] = if let Some(partner) = partner {
                let known = &mut union.regions[union.cnodes[partner.index()].region.index()];
                if known.attributes.is_empty() {
                    known.attributes.clone_from(&region.attributes);
                }
                partner
            } else {
                let add = || push(&mut union.regions, region.clone());
                let mut copy = own[child].clone();
                (copy.region, copy.parent) = (*regions.entry(region).or_insert_with(add), parent);
                push(&mut union.cnodes, copy)
            };
        }
    }
    places
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    name: &'a str,
    parameters: Vec<&'a Parameter>,
    /// The files and lines of the region and of the call.
    source: Option<([&'a str; 2], [Option<u32>; 3])>,
}

fn key(definitions: &Definitions, id: CnodeId, with_source: bool) -> Key<'_> {
    let (cnode, region) = (&definitions[id], definitions.region_of(id));
    let mut parameters: Vec<_> = cnode.parameters.iter().collect();
    parameters.order();
    let source = (
        [region.file.as_str(), &cnode.file],
        [region.begin_line, region.end_line, cnode.line],
    );
    Key {
        name: &region.name,
        parameters,
        source: with_source.then_some(source),
    }
}

/// Finds a partner of the same name and parameters for each child. Where several share those, the
/// place in the source decides, and then the order.
fn pair_siblings(
    own: &Definitions,
    children: &[CnodeId],
    union: &Definitions,
    candidates: &[CnodeId],
) -> Vec<Option<CnodeId>> {
    let mut partners = vec![None; children.len()];
    let mut free = candidates.to_vec();
    for with_source in [true, false] {
        let mut waiting: FxHashMap<Key, VecDeque<CnodeId>> = FxHashMap::default();
        for &candidate in &free {
            let key = key(union, candidate, with_source);
            waiting.entry(key).or_default().push_back(candidate);
        }
        for (&child, partner) in children.iter().zip(&mut partners) {
            *partner =
                partner.or_else(|| waiting.get_mut(&key(own, child, with_source))?.pop_front());
        }
        free = vec_of(waiting.into_values().flatten());
        free.order();
    }
    partners
}
