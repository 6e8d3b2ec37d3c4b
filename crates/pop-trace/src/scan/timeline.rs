//! Where a thread's time went between one synchronisation and the next, for the root causes.

use super::NodeId;
use super::records::{Records, Stretch};
use crate::source::Ticks;
use crate::store::{NONE, lengthen};

/// Sums time by call path until the next cut, in the thread's records.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Timeline {
    /// The previous enter or leave.
    pub since: Ticks,
    /// The first stretch that can still grow.
    open: u32,
    /// By node: the index after its latest stretch.
    ends: Vec<u32>,
}

impl Timeline {
    /// Gives the time since the previous enter or leave to `node`.
    #[inline(always)]
    pub fn charge(&mut self, node: NodeId, now: Ticks, records: &mut Records) {
        let since = std::mem::replace(&mut self.since, now);
        self.add(node, now.saturating_sub(since), records);
    }

    #[inline(always)]
    pub fn add(&mut self, node: NodeId, ticks: Ticks, records: &mut Records) {
        if ticks == 0 {
            return;
        }
        match self.ends.get(node as usize) {
            Some(&end) if end > self.open => {
                let stretch = records.timeline.get_mut(end - 1);
                stretch.ticks = stretch.ticks.wrapping_add(ticks as i64);
            }
            _ => self.start(node, ticks, records),
        }
    }

    #[inline(always)]
    fn start(&mut self, node: NodeId, ticks: Ticks, records: &mut Records) {
        let ticks = ticks as i64;
        let end = records.timeline.push(Stretch { ticks, node }) + 1;
        match self.ends.get_mut(node as usize) {
            Some(known) => *known = end,
            None => self.add_node(node, end),
        }
    }

    #[cold]
    fn add_node(&mut self, node: NodeId, end: u32) {
        lengthen(&mut self.ends, node as usize + 1);
        self.ends[node as usize] = end;
    }

    /// Leaves out the time up to the next enter or leave: a fork's gap is known only later.
    pub fn skip_to_next_region(&mut self) {
        self.since = Ticks::MAX;
    }

    /// Notes that the next call lies here. Unless it is a join, the first stretch is its own.
    #[inline(always)]
    pub fn cut(&mut self, node: NodeId, ticks: Ticks, records: &mut Records) {
        self.open = records.timeline.len();
        records.cuts.push(self.open);
        if node != NONE {
            let ticks = ticks as i64;
            records.timeline.push(Stretch { ticks, node });
        }
    }

    /// Follows the emptying of the logs.
    pub fn restart(&mut self) {
        self.open = 0;
        self.ends.fill(0);
    }

    /// Forgets what has been charged since the last cut.
    pub fn discard(&mut self, records: &mut Records) {
        let end = records.timeline.len();
        for index in std::mem::replace(&mut self.open, end)..end {
            records.timeline.get_mut(index).ticks = 0;
        }
    }
}
