//! The call tree of one location, as it grows during the scan.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kind::{Kind, MpiCall};
use crate::source::{Layout, RegionId, RegionKey, TeamId, Ticks};
use crate::store::NONE;

/// A call path in a [`LocalTree`].
pub(crate) type NodeId = u32;

/// The node that is current outside all regions.
pub(crate) const TOP: NodeId = 0;

const RECENT: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub region: RegionId,
    pub kind: Kind,
    /// Its region in a lane, or zero until that is known.
    pub key: RegionKey,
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
    children: FxHashMap<u64, NodeId>,
    /// The latest child of each region, after its region and parent. This lookup need not wait for
    /// the parent.
    recent: Vec<[u32; 3]>,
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
            recent: Vec::new(),
            anchors: FxHashMap::default(),
            sites: FxHashMap::default(),
            unused: FxHashSet::default(),
        };
        tree.push(TOP, RegionId(NONE), Kind::Anchor);
        tree
    }
}

impl LocalTree {
    #[inline(always)]
    pub fn child(&mut self, parent: NodeId, region: RegionId, layout: &Layout) -> NodeId {
        match self.recent_child(parent, region) {
            Some(child) => child,
            None => self.look_up(parent, region, layout),
        }
    }

    /// The child, if it is the latest of its region.
    #[inline(always)]
    pub fn recent_child(&self, parent: NodeId, region: RegionId) -> Option<NodeId> {
        let recent = self.recent.get(region.0 as usize % RECENT)?;
        (recent[0] == region.0 && recent[1] == parent).then_some(recent[2])
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, parent: NodeId, region: RegionId, layout: &Layout) -> NodeId {
        let known = self.children.get(&key(parent, region)).copied();
        let child = known.unwrap_or_else(|| self.add_child(parent, region, layout));
        let slot = region.0 as usize % RECENT;
        if self.recent.len() <= slot {
            self.recent.resize(slot + 1, [NONE; 3]);
        }
        self.recent[slot] = [region.0, parent, child];
        child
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
        (self.children, self.recent) = Default::default();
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
        self.children.insert(key(parent, region), child);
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
            time: 0,
            visits: 0,
            entered: 0,
        });
        self.nodes.len() as NodeId - 1
    }
}

#[inline(always)]
fn key(parent: NodeId, region: RegionId) -> u64 {
    u64::from(parent) << 32 | u64::from(region.0)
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
