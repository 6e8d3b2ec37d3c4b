//! Frees a log whose records each belong to a call, but come in no order.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::Pod;

use super::Log;

/// How many calls there were at earlier times, and how many records.
#[derive(Debug, Default)]
pub(crate) struct Lengths(VecDeque<(u32, u32)>);

impl Lengths {
    /// Frees the first records, as far as they cannot belong to the calls that are left.
    pub fn discard<T: Pod>(&mut self, log: &mut Log<T>, calls: Range<u32>) {
        self.0.push_back((calls.end, log.len()));
        let done = self.0.partition_point(|it| it.0 <= calls.start);
        if let Some((_, records)) = self.0.drain(..done).next_back() {
            log.discard_before(records);
        }
    }
}
