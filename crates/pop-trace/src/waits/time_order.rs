//! Merges one kind of record of a process's threads by time, as far as that order is certain.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use compile_once::vec_of;

use crate::source::Ticks;

/// Of records with the same time, those of the lower thread come first.
pub(super) struct TimeOrder {
    /// By thread: the records that are left, and a time that none after them is earlier than.
    rests: Vec<(Range<u32>, Ticks)>,
    /// No thread's next record is earlier than its entry.
    heads: BinaryHeap<Reverse<(Ticks, usize)>>,
}

impl TimeOrder {
    pub fn new(rests: impl Iterator<Item = (Range<u32>, Ticks)>) -> Self {
        let rests = vec_of(rests);
        let head = |(number, (rest, bound)): (usize, &(Range<u32>, Ticks))| match rest.is_empty() {
            true => (*bound < Ticks::MAX).then_some(Reverse((*bound, number))),
            false => Some(Reverse((0, number))),
        };
        let heads = rests.iter().enumerate().filter_map(head).collect();
        Self { rests, heads }
    }

    /// A thread's number and the run of its records that comes next, given the time of any record.
    #[inline]
    pub fn next(
        &mut self,
        mut time: impl FnMut(usize, u32) -> Ticks,
    ) -> Option<(usize, Range<u32>)> {
        loop {
            let Reverse((_, number)) = self.heads.pop()?;
            let (rest, bound) = self.rests[number].clone();
            if rest.is_empty() {
                self.heads.clear();
                return None;
            }
            let mut timed = rest.clone().map(|index| (time(number, index), index));
            let later =
                (self.heads.peek()).and_then(|other| timed.find(|it| (it.0, number) > other.0));
            let (head, end) = later.unwrap_or((bound, rest.end));
            if later.is_some() || bound < Ticks::MAX {
                self.heads.push(Reverse((head, number)));
            }
            self.rests[number].0.start = end;
            if rest.start < end {
                return Some((number, rest.start..end));
            }
        }
    }
}

#[test]
fn the_merge_stops_where_a_thread_may_yet_have_an_earlier_record() {
    let times = [[1, 4, 4, 9], [2, 3, 4, 5]];
    let runs = |bound| {
        let mut order = TimeOrder::new([(0..4, Ticks::MAX), (0..3, bound)].into_iter());
        Vec::from_iter(std::iter::from_fn(|| {
            order.next(|number, at| times[number][at as usize])
        }))
    };
    assert_eq!(runs(5), [(0, 0..1), (1, 0..2), (0, 1..3), (1, 2..3)]);
    assert_eq!(runs(Ticks::MAX)[4..], [(0, 3..4)]);
}
