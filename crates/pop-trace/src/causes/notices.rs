//! Wait notices: which of a thread's calls others waited for.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::source::Ticks;
use crate::store::{Lengths, Log, NONE, Store};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WaitNotice {
    /// From when on the waiter's call counts as work again.
    pub over: Ticks,
    pub delayer: u32,
    pub delayer_call: u32,
    pub waiter: u32,
    pub waiter_call: u32,
    pub waiter_process: u32,
    /// The code of the wait's metric.
    pub metric: u16,
    pub is_pairwise: u16,
}

/// One thread's wait notices, as a linked list for each call, which sorts them in bounded memory.
#[derive(Debug)]
pub(super) struct WaitNotices {
    /// By call. Ends after the last call that has any.
    heads: Log<u32>,
    links: Log<Link>,
    lengths: Lengths,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Link {
    notice: WaitNotice,
    next: u32,
}

impl WaitNotices {
    pub fn new(store: &Store) -> Self {
        Self {
            heads: Log::new(store),
            links: Log::new(store),
            lengths: Lengths::default(),
        }
    }

    /// Makes room for the wait notices of this many calls.
    pub fn extend_to(&mut self, calls: u32) {
        self.heads.fill_up(NONE, calls);
    }

    #[inline]
    pub fn add(&mut self, notice: WaitNotice) {
        if self.heads.len() <= notice.delayer_call {
            self.extend_to(notice.delayer_call + 1);
        }
        let head = self.heads.get_mut(notice.delayer_call);
        *head = self.links.push(Link {
            notice,
            next: *head,
        });
    }

    /// Where the lists of a range's first calls start, or `NONE`.
    pub fn heads(&mut self, calls: Range<u32>) -> &[u32] {
        self.heads.piece(calls)
    }

    /// Puts a list into `notices`, in an order that does not depend on how they came.
    #[inline(always)]
    pub fn list(&mut self, mut next: u32, notices: &mut Vec<WaitNotice>) {
        // Links only go back, so even a page that could not be read makes no circle.
        let mut previous = NONE;
        while next < previous {
            let link = self.links.get(next);
            notices.push(link.notice);
            (previous, next) = (next, link.next);
        }
        if notices.len() > 1 {
            notices.sort_unstable_by_key(|notice| (notice.waiter, notice.waiter_call));
        }
    }

    /// Frees the wait notices of the calls before this one.
    pub fn discard_before(&mut self, call: u32) {
        self.heads.roll();
        self.links.roll();
        (self.lengths).discard(&mut self.links, call..self.heads.len());
        self.heads.discard_before(call.min(self.heads.len()));
    }

    pub fn park(&mut self) {
        self.heads.park();
        self.links.park();
    }
}
