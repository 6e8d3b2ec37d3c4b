//! A process's receives in the order of their posting, in which MPI gives them their messages.

use std::collections::BTreeMap;
use std::ops::Range;

use compile_once::vec_of;

use super::time_order::TimeOrder;
use crate::scan::Thread;
use crate::scan::records::Receive;
use crate::source::Ticks;
use crate::store::{Log, NONE, Store};

/// A receive's place in that order: when it was posted, by which thread, and its number there.
pub(super) type Place = (Ticks, usize, u32);

#[inline(always)]
pub(super) fn place_of(number: usize, receive: &Receive) -> Place {
    (receive.posted, number, receive.order)
}

pub(super) struct PostingOrder {
    /// By thread: the index of each posting's receive, or `NONE`, from the first that has not been
    /// visited, and how many receives are in there.
    threads: Vec<(Log<u32>, u32)>,
    /// The indices of old receives that completed when their turn had passed.
    overdue: BTreeMap<Place, u32>,
}

impl PostingOrder {
    pub fn new(threads: usize, store: &Store) -> Self {
        let new = |_| (Log::rolling(store), 0);
        Self {
            threads: vec_of((0..threads).map(new)),
            overdue: BTreeMap::new(),
        }
    }

    /// Takes the receives that have completed since the last call, and tells of the overdue ones.
    pub fn add(&mut self, threads: &mut [&mut Thread], mut overdue: impl FnMut(usize, &Receive)) {
        for (number, (thread, (table, added))) in
            threads.iter_mut().zip(&mut self.threads).enumerate()
        {
            let end = thread.frontier().receives;
            thread.records.receives.for_each_in(
                std::mem::replace(added, end)..end,
                #[inline(always)]
                |index, receive| {
                    if receive.order == table.len() {
                        table.push(index);
                    } else if receive.order >= table.first() {
                        table.fill_up(NONE, receive.order.saturating_add(1));
                        *table.get_mut(receive.order) = index;
                    } else {
                        self.overdue.insert(place_of(number, receive), index);
                        overdue(number, receive);
                    }
                },
            );
        }
    }

    /// Gives `visit` a thread's number and a run of its receives, as long as no open one can come
    /// before them. That returns the first that must wait, or else the end of the run.
    pub fn visit(
        &mut self,
        threads: &mut [&mut Thread],
        mut visit: impl FnMut(usize, &mut Thread, Range<u32>) -> u32,
    ) {
        while let Some(first) = self.overdue.first_entry() {
            let (number, index) = (first.key().1, *first.get());
            if visit(number, threads[number], index..index + 1) == index {
                return;
            }
            first.remove();
        }
        let rest = |(thread, (table, _)): (&&mut Thread, &(Log<u32>, u32))| {
            let (open, posted) = thread.frontier().open_posting;
            (table.first()..table.len().min(open), posted)
        };
        let mut order = TimeOrder::new(threads.iter().zip(&self.threads).map(rest));
        while let Some((number, mut postings)) =
            order.next(
                |number, posting| match self.threads[number].0.get(posting) {
                    NONE => 0,
                    index => threads[number].records.receives.at(index).posted,
                },
            )
        {
            let table = &mut self.threads[number].0;
            while !postings.is_empty() {
                let indices = table.piece(postings.clone());
                let (first, follows) = (indices[0], |it: &&[u32]| it[0].wrapping_add(1) == it[1]);
                if first == NONE {
                    postings.start += 1;
                    continue;
                }
                let end = first + 1 + indices.windows(2).take_while(follows).count() as u32;
                let stop = visit(number, threads[number], first..end);
                postings.start += stop - first;
                if stop < end {
                    return table.discard_before(postings.start);
                }
            }
            table.discard_before(postings.end);
        }
    }

    pub fn park(&mut self) {
        self.threads.iter_mut().for_each(|it| it.0.park());
    }
}
