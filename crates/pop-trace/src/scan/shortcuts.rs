//! Finds the call path that a lane's enter leads to, without translating its region.

use super::kind::Kind;
use super::tree::{Node, NodeId};
use crate::source::{RegionKey, Ticks};

const SLOTS: usize = 128;

/// A child, with the time and the visits that its node does not have yet.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Shortcut {
    pub time: Ticks,
    key: RegionKey,
    /// The parent's id, inverted if the child is an MPI call.
    parent: u32,
    pub child: NodeId,
    pub visits: u64,
}

/// The latest children of some parents.
pub(super) struct Shortcuts([Shortcut; SLOTS]);

impl Default for Shortcuts {
    fn default() -> Self {
        Self([Shortcut::default(); SLOTS])
    }
}

impl Shortcuts {
    /// The only one that can be for this child.
    #[inline(always)]
    pub fn candidate(&mut self, parent: NodeId, key: RegionKey) -> &mut Shortcut {
        &mut self.0[(key >> 16).wrapping_add(parent.wrapping_mul(37)) as usize % SLOTS]
    }

    /// Makes a shortcut to a plain function or an ordinary MPI call, and says whether it is one.
    pub fn add(&mut self, key: RegionKey, child: NodeId, nodes: &mut [Node]) -> bool {
        let Node { kind, parent, .. } = nodes[child as usize];
        if kind.is_ordinary() {
            let shortcut = self.candidate(parent, key);
            shortcut.book(nodes);
            let parent = if let Kind::Mpi(_) = kind {
                !parent
            } else {
                parent
            };
            *shortcut = Shortcut {
                key,
                parent,
                child,
                ..Shortcut::default()
            };
            nodes[child as usize].key = key;
        }
        kind.is_ordinary()
    }

    /// Gives the nodes their time and their visits.
    pub fn book(&self, nodes: &mut [Node]) {
        self.0.iter().for_each(|shortcut| shortcut.book(nodes));
    }
}

impl Shortcut {
    #[inline(always)]
    pub fn is_function(&self, parent: NodeId, key: RegionKey) -> bool {
        self.key == key && self.parent == parent
    }

    #[inline(always)]
    pub fn is_mpi_call(&self, parent: NodeId, key: RegionKey) -> bool {
        self.key == key && self.parent == !parent
    }

    fn book(&self, nodes: &mut [Node]) {
        let node = &mut nodes[self.child as usize];
        (node.time, node.visits) = (node.time.wrapping_add(self.time), node.visits + self.visits);
    }
}
