//! Finds the call path that a lane's enter leads to, without translating its region.

use super::NodeId;
use crate::source::RegionKey;

const SLOTS: usize = 256;

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Shortcut {
    key: RegionKey,
    parent: NodeId,
    child: NodeId,
}

/// The latest children of some parents.
pub(super) struct Shortcuts([Shortcut; SLOTS]);

impl Default for Shortcuts {
    fn default() -> Self {
        Self([Shortcut::default(); SLOTS])
    }
}

impl Shortcuts {
    #[inline(always)]
    pub fn child(&self, parent: NodeId, key: RegionKey) -> Option<NodeId> {
        let found = &self.0[slot(parent, key)];
        (found.key == key && found.parent == parent).then_some(found.child)
    }

    pub fn set(&mut self, parent: NodeId, key: RegionKey, child: NodeId) {
        self.0[slot(parent, key)] = Shortcut { key, parent, child };
    }
}

#[inline(always)]
fn slot(parent: NodeId, key: RegionKey) -> usize {
    (key >> 16).wrapping_add(parent.wrapping_mul(37)) as usize % SLOTS
}
