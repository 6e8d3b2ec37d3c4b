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
const FREE: (RegionKey, NodeId) = (0, TOP);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub region: RegionId,
    pub kind: Kind,
    /// Whether that is an [ordinary](MpiCall::is_ordinary) MPI call.
    pub(super) is_ordinary_call: bool,
    /// Its region as the fast cursor names it, or zero until that is known.
    pub key: RegionKey,
    pub(super) table: Table,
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
    /// the last bits of its region's number.
    pub(super) tables: Vec<(RegionKey, NodeId)>,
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
            tables: vec![FREE],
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
    pub(super) fn keyed_child(&self, table: Table, key: RegionKey) -> Option<NodeId> {
        let &(known, child) = self.tables.get(table.place(key))?;
        (known == key).then_some(child)
    }

    /// Enters a child into its parent's table. Returns `false` if it has another key or no room.
    #[cold]
    pub(super) fn give_key(&mut self, child: NodeId, key: RegionKey) -> bool {
        let (parent, room) = (
            self[child].parent,
            SPARE_PLACES + PLACES_PER_NODE * self.nodes.len(),
        );
        let old = self[parent].table;
        let rival = self.tables[old.place(key)];
        // The shortest table that keeps the two apart.
        let difference = if rival == FREE {
            1
        } else {
            (rival.0 ^ key) >> 16
        };
        let new = Table {
            start: self.tables.len() as u32,
            mask: difference ^ difference.wrapping_sub(1),
        };
        let grows = old.start == 0 || rival != FREE;
        if self[child].key != 0 || (grows && self.tables.len() + new.mask as usize > room) {
            return false;
        }
        if grows {
            self.tables.resize(new.place(RegionKey::MAX) + 1, FREE);
            for index in old.place(0)..=old.place(RegionKey::MAX) {
                let sibling = self.tables[index];
                if sibling != FREE {
                    self.tables[new.place(sibling.0)] = sibling;
                }
            }
            self[parent].table = new;
        }
        self.tables[self.nodes[parent as usize].table.place(key)] = (key, child);
        self[child].key = key;
        true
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
            is_ordinary_call: matches!(kind, Kind::Mpi(call) if call.is_ordinary()),
            key: 0,
            table: Table::default(),
            time: 0,
            visits: 0,
            entered: 0,
        });
        self.nodes.len() as NodeId - 1
    }
}

/// Where a node's children are in [`LocalTree::tables`]. Those without any share the first place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Table {
    start: u32,
    /// Its length, which is a power of two, less one.
    mask: u32,
}

impl Table {
    #[inline(always)]
    pub fn place(self, key: RegionKey) -> usize {
        (self.start + (key >> 16 & self.mask)) as usize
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
