//! The time of one instance of a parallel region that is not useful.
//!
//! No event is looked at for it. It is what the few call paths below the region that are not useful
//! have gained since its previous instance.

use super::kind::Kind;
use super::tree::{LocalTree, NodeId};
use crate::source::{Layout, Ticks};
use crate::store::NONE;

#[derive(Debug, Default)]
pub(super) struct NotUseful {
    /// By node: the number of the innermost top at or above it, or `NONE`.
    numbers: Vec<u32>,
    tops: Vec<Top>,
}

/// A parallel region or a heading.
#[derive(Debug)]
struct Top {
    /// The number of the next one above.
    outer: u32,
    /// The call paths below it that are not useful, and their time when it was last asked for.
    below: Vec<NodeId>,
    before: Ticks,
}

impl NotUseful {
    /// That below a parallel region or a heading, since the previous call for it.
    #[inline]
    pub fn gained(&mut self, top: NodeId, tree: &LocalTree, layout: &Layout) -> Ticks {
        if self.numbers.len() < tree.nodes.len() {
            self.add_nodes(tree, layout);
        }
        let top = self.tops.get_mut(self.numbers[top as usize] as usize);
        top.map_or(0, |Top { below, before, .. }| {
            let times = below.iter().map(|&node| tree[node].time);
            let now = times.fold(0, Ticks::wrapping_add);
            now.wrapping_sub(std::mem::replace(before, now))
        })
    }

    #[cold]
    fn add_nodes(&mut self, tree: &LocalTree, layout: &Layout) {
        for (id, node) in (0..).zip(&tree.nodes).skip(self.numbers.len()) {
            let mut number = match node.kind {
                Kind::Anchor => NONE,
                _ => self.numbers[node.parent as usize],
            };
            if matches!(node.kind, Kind::Parallel | Kind::Heading) {
                self.numbers.push(self.tops.len() as u32);
                self.tops.push(Top {
                    outer: number,
                    below: Vec::new(),
                    before: 0,
                });
                continue;
            }
            self.numbers.push(number);
            if number == NONE {
                continue;
            }
            // A user's region may be named like an MPI call.
            let class = layout.region(node.region).class();
            if class.is_useful() || (class.is_mpi() && node.kind == Kind::Plain) {
                continue;
            }
            while let Some(top) = self.tops.get_mut(number as usize) {
                top.below.push(id);
                number = top.outer;
            }
        }
    }
}
