//! The time of one instance of a parallel region that is not useful.
//!
//! No event is looked at for it. It is what the few call paths below the region that are not useful
//! have gained since its previous instance.

use rustc_hash::FxHashMap;

use super::kind::Kind;
use super::tree::{LocalTree, NodeId, TOP};
use crate::source::{Layout, Ticks};

#[derive(Debug, Default)]
pub(super) struct NotUseful {
    /// By node: the innermost parallel region or heading at or above it, or `TOP`.
    tops: Vec<NodeId>,
    /// By top: those call paths, and their time when it was last asked for.
    below: FxHashMap<NodeId, (Vec<NodeId>, Ticks)>,
}

impl NotUseful {
    /// That below a parallel region or a heading, since the previous call for it.
    #[inline]
    pub fn gained(&mut self, top: NodeId, tree: &LocalTree, layout: &Layout) -> Ticks {
        if self.tops.len() < tree.nodes.len() {
            self.add_nodes(tree, layout);
        }
        self.below.get_mut(&top).map_or(0, |(nodes, before)| {
            let times = nodes.iter().map(|&node| tree[node].time);
            let now = times.fold(0, Ticks::wrapping_add);
            now.wrapping_sub(std::mem::replace(before, now))
        })
    }

    #[cold]
    fn add_nodes(&mut self, tree: &LocalTree, layout: &Layout) {
        for (id, node) in (0..).zip(&tree.nodes).skip(self.tops.len()) {
            let mut top = match node.kind {
                Kind::Anchor => TOP,
                Kind::Parallel | Kind::Heading => id,
                _ => self.tops[node.parent as usize],
            };
            self.tops.push(top);
            if top == TOP || top == id {
                continue;
            }
            // A user's region may be named like an MPI call.
            let class = layout.region(node.region).class();
            if class.is_useful() || (class.is_mpi() && node.kind == Kind::Plain) {
                continue;
            }
            while top != TOP {
                self.below.entry(top).or_default().0.push(id);
                top = self.tops[tree[top].parent as usize];
            }
        }
    }
}
