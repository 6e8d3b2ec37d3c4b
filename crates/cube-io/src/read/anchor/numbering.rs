//! From the ids in a document to positions in tables.

use compile_once::{Order, vec_of};
use rustc_hash::FxHashMap;

use super::Anchor;
use super::elements::{Document, Level};
use crate::model::{Id, Tree, positions};
use crate::read::members::RowNumbers;
use crate::{Error, Result, Scope, SystemElement};

/// Finds the position of an id.
pub struct Lookup {
    what: &'static str,
    positions: FxHashMap<u64, usize>,
}

impl Lookup {
    pub fn new(what: &'static str, keys: impl IntoIterator<Item = u64>) -> Result<Self> {
        let mut positions = FxHashMap::default();
        for (position, key) in keys.into_iter().enumerate() {
            if positions.insert(key, position).is_some() {
                return Err(Error::malformed(format!("{what} {key} is defined twice")));
            }
        }
        Ok(Self { what, positions })
    }

    /// For ids that writers do not keep unique: the first with an id has it.
    fn lenient(what: &'static str, keys: &[u64]) -> Self {
        let positions = keys.iter().copied().zip(0..keys.len()).rev().collect();
        Self { what, positions }
    }

    pub fn find<I: Id>(&self, key: u64) -> Result<I> {
        let found = self.positions.get(&key).map(|&position| I::at(position));
        found.ok_or_else(|| {
            Error::malformed(format_args!("{} {key} is used but not defined", self.what))
        })
    }
}

/// Whether the ids can be positions: all of 0..n, parents first, siblings in the order of the text.
fn ids_follow_tree<I: Id>(keys: &[u64], tree: &Tree<I>) -> bool {
    let key = |node: &I| keys[node.position()];
    let is_sorted_below = |node| {
        [node]
            .iter()
            .chain(tree.children(node))
            .is_sorted_by_key(key)
    };
    keys.iter().all(|&key| key < keys.len() as u64)
        && tree.roots().is_sorted_by_key(key)
        && (0..keys.len()).map(I::at).all(is_sorted_below)
}

fn sort_by_keys<T>(items: &mut Vec<T>, keys: &[u64]) {
    if !keys.is_sorted() {
        let mut keyed = vec_of(keys.iter().zip(items.drain(..)));
        keyed.order_by_key(|&(key, _)| key);
        items.extend(keyed.into_iter().map(|(_, item)| item));
    }
}

pub fn resolve(mut document: Document) -> Result<Anchor> {
    resolve_system(&mut document)?;
    let row_numbers = resolve_program(&mut document)?;
    let (mut definitions, mut metric_keys) = (document.definitions, document.metric_keys);
    Lookup::new("metric", metric_keys.iter().copied())?;
    if ids_follow_tree(&metric_keys, &definitions.metric_tree()) {
        for metric in &mut definitions.metrics {
            metric.parent = (metric.parent).map(|it| Id::at(metric_keys[it.index()] as usize));
        }
        sort_by_keys(&mut definitions.metrics, &metric_keys);
        metric_keys.order();
    }
    Ok(Anchor {
        definitions,
        metric_keys,
        row_numbers,
        rows: document.rows,
        version: document.version.unwrap_or_default(),
    })
}

fn resolve_program(document: &mut Document) -> Result<RowNumbers> {
    let definitions = &mut document.definitions;
    sort_by_keys(&mut definitions.regions, &document.region_keys);
    document.region_keys.order();
    let regions = Lookup::new("region", document.region_keys.iter().copied())?;
    for (cnode, &callee) in definitions.cnodes.iter_mut().zip(&document.callee_keys) {
        cnode.region = regions.find(callee)?;
    }
    let keys = &document.cnode_keys;
    Lookup::new("cnode", keys.iter().copied())?;
    if ids_follow_tree(keys, &definitions.call_tree()) {
        for cnode in &mut definitions.cnodes {
            cnode.parent = cnode.parent.map(|it| Id::at(keys[it.index()] as usize));
        }
        sort_by_keys(&mut definitions.cnodes, keys);
    } else {
        let narrow = |&key: &u64| {
            u32::try_from(key)
                .map_err(|_| Error::malformed(format_args!("cnode id {key} is too large")))
        };
        definitions.cnode_keys = keys.iter().map(narrow).collect::<Result<_>>()?;
    }
    let tree = definitions.call_tree();
    Ok(RowNumbers {
        exclusive: positions(&tree.row_order(Scope::Exclusive)),
        inclusive: positions(&tree.row_order(Scope::Inclusive)),
    })
}

fn resolve_system(document: &mut Document) -> Result<()> {
    let definitions = &mut document.definitions;
    let keys = &mut document.location_keys;
    sort_by_keys(&mut definitions.locations, keys);
    keys.order();
    let locations = Lookup::new("location", keys.iter().copied())?;
    let is_cube3 = matches!(&document.version, Some(version) if version.starts_with('3'));
    if !is_cube3 && let Some(last) = keys.last().filter(|&&last| last >= keys.len() as u64) {
        return Err(Error::malformed(format_args!(
            "location {last} has no column: there are {} locations",
            keys.len()
        )));
    }
    let nodes = Lookup::lenient("system node", &document.node_keys);
    let groups = Lookup::lenient("location group", &document.group_keys);
    for coordinate in document.coordinates.drain(..) {
        let element = match coordinate.level {
            Level::Node => SystemElement::Node(nodes.find(coordinate.key)?),
            Level::Group => SystemElement::Group(groups.find(coordinate.key)?),
            Level::Location => SystemElement::Location(locations.find(coordinate.key)?),
        };
        let topology = &mut definitions.topologies[coordinate.topology];
        topology.coordinates.push((element, coordinate.position));
    }
    Ok(())
}
