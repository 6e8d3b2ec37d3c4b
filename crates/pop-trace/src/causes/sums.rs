//! Ticks by call path, for sums that touch few of many paths.

use crate::scan::NodeId;
use crate::scan::records::Stretch;

/// Emptying it takes no time, as a place counts only if the sum there names the node.
#[derive(Debug, Default)]
pub(super) struct Sums {
    sums: Vec<Stretch>,
    /// By node: its place in `sums`.
    places: Vec<u32>,
}

impl Sums {
    #[inline(always)]
    pub fn add(&mut self, node: NodeId, ticks: i64) {
        let Some(place) = self.places.get_mut(node as usize) else {
            return self.add_to_new(node, ticks);
        };
        match self.sums.get_mut(*place as usize) {
            Some(sum) if sum.node == node => sum.ticks = sum.ticks.wrapping_add(ticks),
            _ => {
                *place = self.sums.len() as u32;
                self.sums.push(Stretch { ticks, node });
            }
        }
    }

    #[cold]
    fn add_to_new(&mut self, node: NodeId, ticks: i64) {
        (self.places).resize(node as usize + 1, self.sums.len() as u32);
        self.sums.push(Stretch { ticks, node });
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Stretch] {
        &self.sums
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.sums.clear();
    }
}
