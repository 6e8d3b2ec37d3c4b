use compile_once::vec_of;

use super::Id;

/// The children of each node of a table that lists parents first.
#[derive(Clone, Debug)]
pub(crate) struct Tree<I> {
    /// Slot 0 is for the roots and slot n + 1 for node n.
    starts: Vec<u32>,
    children: Vec<I>,
}

impl<I: Id> Tree<I> {
    pub fn new(parents: impl Iterator<Item = Option<I>>) -> Self {
        let slots = vec_of(parents.map(|it| it.map_or(0, |parent| parent.position() + 1)));
        let mut starts = vec![0u32; slots.len() + 2];
        for &slot in &slots {
            starts[slot + 1] += 1;
        }
        for slot in 1..starts.len() {
            starts[slot] += starts[slot - 1];
        }
        let mut next = starts.clone();
        let mut children = vec![I::at(0); slots.len()];
        for (node, &slot) in slots.iter().enumerate() {
            children[next[slot] as usize] = I::at(node);
            next[slot] += 1;
        }
        Self { starts, children }
    }

    fn slot(&self, slot: usize) -> &[I] {
        &self.children[self.starts[slot] as usize..self.starts[slot + 1] as usize]
    }

    pub fn roots(&self) -> &[I] {
        self.slot(0)
    }

    pub fn children(&self, node: I) -> &[I] {
        self.slot(node.position() + 1)
    }

    /// Depth first from `tops`, each node before its children, with its depth.
    pub fn descend<'a>(&'a self, tops: &[I]) -> impl Iterator<Item = (I, usize)> + use<'a, I> {
        let mut pending = vec_of(tops.iter().rev().map(|&top| (top, 0)));
        std::iter::from_fn(move || {
            let (node, depth) = pending.pop()?;
            let children = self.children(node).iter().rev();
            pending.extend(children.map(|&child| (child, depth + 1)));
            Some((node, depth))
        })
    }

    /// All that lies below a node, depth first.
    pub fn descendants(&self, node: I) -> Vec<I> {
        vec_of(self.descend(self.children(node)).map(|it| it.0))
    }

    pub fn preorder(&self) -> impl Iterator<Item = I> {
        self.descend(self.roots()).map(|(node, _)| node)
    }

    /// The order of a file's rows. Exclusive rows are in preorder. For inclusive rows, each root
    /// is followed by the children of each node of its tree, in preorder.
    pub fn row_order(&self, scope: super::Scope) -> Vec<I> {
        if scope == super::Scope::Exclusive {
            return vec_of(self.preorder());
        }
        let mut order = Vec::with_capacity(self.children.len());
        for (node, depth) in self.descend(self.roots()) {
            if depth == 0 {
                order.push(node);
            }
            order.extend_from_slice(self.children(node));
        }
        order
    }
}

/// For a list of all ids, the position of each id in it.
pub(crate) fn positions<I: Id>(order: &[I]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    for (position, id) in order.iter().enumerate() {
        positions[id.position()] = position as u32;
    }
    positions
}
