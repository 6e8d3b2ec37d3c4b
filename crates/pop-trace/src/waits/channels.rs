//! Finds the send of each receive: on a channel, the k-th of one pairs with the k-th of the other.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use crate::scan::records::Receive;
use crate::source::Ticks;
use crate::store::{Batch, ByPartner, Queue, Store};

/// Overtaken messages are searched one by one up to this many, and by channel beyond.
const FEW: usize = 8;

/// What a receiver learns about a send.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Envelope {
    pub time: Ticks,
    pub bytes: u64,
    /// The call that starts it.
    pub enter: Ticks,
    pub leave: Ticks,
    /// The call that completes it. The start is the highest time if it cannot wait for a receiver.
    pub waits_from: Ticks,
    pub done_leave: Ticks,
    pub comm: u32,
    pub tag: u32,
    pub location: u32,
    /// Its number among that location's sends.
    pub send: u32,
    pub call: u32,
    pub done: u32,
    pub flags: u64,
}

impl Envelope {
    /// By the rules of the replay, it needs the receive to be posted if it was so in time.
    pub const RENDEZVOUS: u64 = 1;
    /// It needs that in any case.
    pub const ALWAYS_RENDEZVOUS: u64 = 2;

    #[inline(always)]
    fn channel(&self) -> (u32, u32) {
        (self.comm, self.tag)
    }

    #[inline]
    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }
}

/// The messages to one process that have not been received yet.
#[derive(Default)]
pub(crate) struct Channels {
    senders: ByPartner<Sender>,
}

#[derive(Default)]
struct Sender {
    unread: Queue<Envelope>,
    /// Older than those.
    overtaken: Option<Box<Overtaken>>,
}

#[derive(Default)]
struct Overtaken {
    /// The oldest, by communicator and tag.
    many: FxHashMap<(u32, u32), VecDeque<Envelope>>,
    few: Vec<Envelope>,
    /// The one that was taken last.
    taken: Option<Envelope>,
}

impl Channels {
    pub fn add(&mut self, sender: u32, envelopes: Batch<Envelope>, store: &Store) {
        (self.senders.entry(sender.into(), Sender::default).unread).append(envelopes, store);
    }

    #[inline(always)]
    pub fn take(&mut self, receive: &Receive) -> Option<&Envelope> {
        let sender = self.senders.entry(receive.peer.into(), Sender::default);
        let channel = (receive.comm, receive.tag);
        match sender.overtaken.as_ref().is_none_or(|it| it.is_empty())
            && sender.unread.peek()?.channel() == channel
        {
            true => sender.unread.take_one(),
            false => sender.search(channel),
        }
    }

    /// The sends that no receive took.
    pub fn into_leftovers(self) -> impl Iterator<Item = Envelope> {
        self.senders.values.into_iter().flat_map(|(_, sender)| {
            let overtaken = sender.overtaken.unwrap_or_default();
            let many = overtaken.many.into_values().flatten();
            many.chain(overtaken.few).chain(sender.unread)
        })
    }
}

impl Sender {
    #[inline(never)]
    fn search(&mut self, channel: (u32, u32)) -> Option<&Envelope> {
        let overtaken = self.overtaken.get_or_insert_default();
        if overtaken.take(channel) {
            return overtaken.taken.as_ref();
        }
        while self.unread.peek()?.channel() != channel {
            overtaken.add(self.unread.take_one()?);
        }
        self.unread.take_one()
    }
}

impl Overtaken {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.few.is_empty() && self.many.is_empty()
    }

    /// Moves the oldest message of a channel to `taken`, if it has one.
    #[inline(always)]
    fn take(&mut self, channel: (u32, u32)) -> bool {
        if !self.many.is_empty()
            && let Some(queue) = self.many.get_mut(&channel)
        {
            self.taken = queue.pop_front();
            if queue.is_empty() {
                self.many.remove(&channel);
            }
            return true;
        }
        match self.few.iter().position(|it| it.channel() == channel) {
            Some(last) if last + 1 == self.few.len() => self.taken = self.few.pop(),
            Some(index) => self.taken = Some(self.few.remove(index)),
            None => return false,
        }
        true
    }

    #[inline(always)]
    fn add(&mut self, envelope: &Envelope) {
        if self.few.len() == FEW {
            for old in self.few.drain(..) {
                self.many.entry(old.channel()).or_default().push_back(old);
            }
        }
        self.few.push(*envelope);
    }
}
