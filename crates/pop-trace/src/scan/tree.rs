//! The call tree of one location, as it grows during the scan.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kind::{Kind, MpiCall};
use crate::source::{Layout, RegionId, RegionKey, TeamId, Ticks};
use crate::store::NONE;

/// A call path in a [`LocalTree`].
pub(crate) type NodeId = u32;

/// The node that is current outside all regions.
pub(crate) const TOP: NodeId = 0;

/// The tables of children may take so many places, and so many more for each node.
const SPARE_PLACES: usize = 512;
const PLACES_PER_NODE: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub region: RegionId,
    pub kind: Kind,
    /// Its region as the fast cursor names it, or zero until that is known.
    pub key: RegionKey,
    /// Where its table of children starts in [`LocalTree::tables`], and its length less one.
    table: [u32; 2],
    /// Exclusive. Below zero, wrapped, only where scout's rules make it so.
    pub time: Ticks,
    pub visits: u64,
    /// When the open visit began. Recursion makes new paths, so there is at most one.
    pub entered: Ticks,
}

/// The place in the process's call tree that a part of a local tree hangs from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Anchor {
    /// The program's root, or the top if it has none.
    Program,
    /// Another thread of the process, by its number, and a node of its tree.
    Site([u32; 2]),
    /// Wherever this team is forked, in the hope that it is always the same place.
    Team(TeamId),
}

#[derive(Debug)]
pub(crate) struct LocalTree {
    /// Parents come first.
    pub nodes: Vec<Node>,
    children: FxHashMap<(NodeId, RegionId), NodeId>,
    /// The children by their keys: a table for each parent, in which a child's place is given by
    /// the last bits of its region's number. `TOP` marks a free place.
    tables: Vec<NodeId>,
    pub anchors: FxHashMap<Anchor, NodeId>,
    /// The [`Anchor::Site`] of those anchor nodes that have one.
    pub sites: FxHashMap<NodeId, [u32; 2]>,
    /// The nodes that turn out to be no call path.
    pub unused: FxHashSet<NodeId>,
}

impl Default for LocalTree {
    fn default() -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            children: FxHashMap::default(),
            tables: vec![TOP],
            anchors: FxHashMap::default(),
            sites: FxHashMap::default(),
            unused: FxHashSet::default(),
        };
        tree.push(TOP, RegionId(NONE), Kind::Anchor);
        tree
    }
}

impl LocalTree {
    pub fn child(&mut self, parent: NodeId, region: RegionId, layout: &Layout) -> NodeId {
        let known = self.children.get(&(parent, region)).copied();
        known.unwrap_or_else(|| self.add_child(parent, region, layout))
    }

    #[inline(always)]
    pub(super) fn keyed_children(&mut self, parent: NodeId) -> KeyedChildren<'_> {
        KeyedChildren {
            table: self[parent].table,
            tables: &self.tables,
            nodes: &mut self.nodes,
        }
    }

    /// Enters a child into its parent's table. Returns `false` if it has another key or no room.
    #[cold]
    pub(super) fn give_key(&mut self, child: NodeId, key: RegionKey) -> bool {
        let parent = self[child].parent;
        let [mut start, mut mask] = self[parent].table;
        let place = |key: RegionKey, start: u32, mask: u32| (start + (key >> 16 & mask)) as usize;
        let rival = self.tables[place(key, start, mask)];
        if start == 0 || rival != TOP {
            let old = start as usize..=(start + mask) as usize;
            if rival != TOP {
                // The shortest table that keeps the two apart.
                let difference = (self[rival].key ^ key) >> 16;
                mask = difference ^ difference.wrapping_sub(1);
            }
            let room = SPARE_PLACES + PLACES_PER_NODE * self.nodes.len();
            if self[child].key != 0 || self.tables.len() + mask as usize > room {
                return false;
            }
            start = self.tables.len() as u32;
            self.tables.resize((start + mask) as usize + 1, TOP);
            for index in old {
                let sibling = self.tables[index];
                if sibling != TOP {
                    let place = place(self[sibling].key, start, mask);
                    self.tables[place] = sibling;
                }
            }
            self[parent].table = [start, mask];
        }
        let is_new = self[child].key == 0;
        if is_new {
            (self.tables[place(key, start, mask)], self[child].key) = (child, key);
        }
        is_new
    }

    /// The kind of MPI call that a call path ends in.
    #[inline(always)]
    pub fn mpi_call(&self, node: NodeId) -> MpiCall {
        match self[node].kind {
            Kind::Mpi(call) => call,
            _ => MpiCall::Other,
        }
    }

    /// Frees what only finding and adding children needs.
    pub fn stop_growing(&mut self) {
        (self.children, self.tables) = Default::default();
    }

    #[cold]
    fn add_child(&mut self, parent: NodeId, region: RegionId, layout: &Layout) -> NodeId {
        let above = &self[parent];
        let kind = match Kind::of(region, above.kind, layout) {
            Kind::Plain
                if above.kind == Kind::Heading && layout.region(above.region).is_tasks_root() =>
            {
                Kind::Task
            }
            kind => kind,
        };
        let child = self.push(parent, region, kind);
        self.children.insert((parent, region), child);
        child
    }

    pub fn anchor(&mut self, anchor: Anchor) -> NodeId {
        if let Some(&node) = self.anchors.get(&anchor) {
            return node;
        }
        let node = self.push(TOP, RegionId(NONE), Kind::Anchor);
        self.anchors.insert(anchor, node);
        if let Anchor::Site(site) = anchor {
            self.sites.insert(node, site);
        }
        node
    }

    /// A heading such as `TASKS`, under the program's root.
    pub fn heading(&mut self, region: RegionId, layout: &Layout) -> NodeId {
        let program = self.anchor(Anchor::Program);
        let node = self.child(program, region, layout);
        self[node].kind = Kind::Heading;
        node
    }

    fn push(&mut self, parent: NodeId, region: RegionId, kind: Kind) -> NodeId {
        self.nodes.push(Node {
            parent,
            region,
            kind,
            key: 0,
            table: [0; 2],
            time: 0,
            visits: 0,
            entered: 0,
        });
        self.nodes.len() as NodeId - 1
    }
}

/// The children that have a place in one parent's table, as nearly all do.
pub(super) struct KeyedChildren<'t> {
    table: [u32; 2],
    tables: &'t [NodeId],
    nodes: &'t mut [Node],
}

impl KeyedChildren<'_> {
    #[inline(always)]
    pub fn get_mut(&mut self, key: RegionKey) -> Option<(NodeId, &mut Node)> {
        let [start, mask] = self.table;
        let child = *self.tables.get((start + (key >> 16 & mask)) as usize)?;
        let node = self.nodes.get_mut(child as usize)?;
        (node.key == key).then_some((child, node))
    }
}

impl std::ops::Index<NodeId> for LocalTree {
    type Output = Node;

    #[inline(always)]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }
}

impl std::ops::IndexMut<NodeId> for LocalTree {
    #[inline(always)]
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node as usize]
    }
}
