//! A process's receives in the order of their posting, in which MPI gives them their messages.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::Zeroable;

use super::{Channels, Envelope, in_time_order};
use crate::scan::Thread;
use crate::scan::records::Receive;
use crate::source::ProcessId;
use crate::store::{Log, NONE, Store};

pub(super) struct PostingOrder {
    /// By thread: the indices of the receives.
    sorted: Vec<RefCell<Log<u32>>>,
    /// How many of the master's have been visited.
    done: u32,
}

impl PostingOrder {
    pub fn new(
        threads: &[Thread],
        range: impl Fn(usize, &Thread) -> Range<u32>,
        store: &Store,
    ) -> Self {
        let sort = |(number, thread): (usize, &Thread)| {
            let range = range(number, thread);
            let orders = || {
                thread
                    .records
                    .receives
                    .range(range.clone())
                    .map(|it| it.order)
            };
            let (first, mut by_order) = (orders().min().unwrap_or(0), Log::new(store));
            for (index, order) in (range.start..).zip(orders()) {
                by_order.fill_up(NONE, order - first + 1);
                *by_order.get_mut(order - first) = index;
            }
            let mut sorted = Log::new(store);
            (by_order.iter().filter(|&index| index != NONE))
                .for_each(|index| _ = sorted.push(index));
            RefCell::new(sorted)
        };
        Self {
            sorted: threads.iter().enumerate().map(sort).collect(),
            done: 0,
        }
    }

    /// Goes on as long as `visit`, given a thread's number and a receive's index, returns `true`.
    /// Returns whether it came to the end. Only a master alone can go on after a stop.
    pub fn visit(
        &mut self,
        threads: &mut [Thread],
        mut visit: impl FnMut(usize, &mut Thread, u32) -> bool,
    ) -> bool {
        let (sorted, start) = (&self.sorted, self.done);
        let index_at = |number: usize, place| sorted[number].borrow_mut().get(place);
        in_time_order(
            threads,
            |number, _| if number == 0 { start } else { 0 }..sorted[number].borrow().len(),
            |number, thread, place| thread.records.receives.at(index_at(number, place)).posted,
            |number, thread, mut places| {
                places.all(|place| {
                    self.done = place;
                    visit(number, thread, index_at(number, place))
                })
            },
        )
    }
}

/// The sends of receives that complete in another order, kept until it is their turn.
pub(super) struct Paired {
    order: PostingOrder,
    /// By thread: its first receive, and the send of each, whose location is `NONE` if it has none.
    sends: Vec<(u32, Log<Envelope>)>,
}

impl Paired {
    pub fn new(
        threads: &[Thread],
        range: impl Fn(usize, &Thread) -> Range<u32>,
        store: &Store,
    ) -> Self {
        let none = Envelope {
            location: NONE,
            ..Envelope::zeroed()
        };
        let empty = |(number, thread)| {
            let (range, mut sends) = (range(number, thread), Log::new(store));
            sends.roll();
            sends.fill_up(none, range.len() as u32);
            (range.start, sends)
        };
        Self {
            sends: threads.iter().enumerate().map(empty).collect(),
            order: PostingOrder::new(threads, range, store),
        }
    }

    /// Takes the sends that have come, and returns whether no more are needed.
    pub fn take_from(
        &mut self,
        channels: &mut Channels,
        threads: &mut [Thread],
        is_last: bool,
    ) -> bool {
        self.order.visit(threads, |number, thread, index| {
            let (receive, (first, sends)) =
                (thread.records.receives.at(index), &mut self.sends[number]);
            let sent = channels.take(receive);
            sent.map(|sent| *sends.get_mut(index - *first) = *sent)
                .is_some()
                || is_hopeless(receive, is_last)
        })
    }

    #[inline(always)]
    pub fn send_of(&mut self, number: usize, receive: u32) -> Option<&Envelope> {
        let (first, sends) = &mut self.sends[number];
        Some(sends.at(receive - *first)).filter(|sent| sent.location != NONE)
    }
}

/// Whether a receive whose send has not come will have none.
#[inline]
pub(super) fn is_hopeless(receive: &Receive, is_last: bool) -> bool {
    is_last || receive.peer == ProcessId::UNKNOWN.0
}
