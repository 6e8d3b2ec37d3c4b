//! The receiver's side of messages: it pairs its receives with the envelopes that have come.
//!
//! Receives take their sends in the order of posting, and wait for them in that of completion.
//!
//! A trace names a receive's channel only when it completes. Those that were posted after an old
//! one do not wait for that, in the hope that none of them is on its channel.

use std::ops::Range;

use bytemuck::Zeroable;
use compile_once::vec_of;
use rustc_hash::{FxHashMap, FxHashSet};

use super::channels::{Channels, Envelope};
use super::lateness::{Own, Receiver};
use super::plan::{OldRequest, Plan};
use super::posting_order::{Place, PostingOrder, place_of};
use super::replies::{Acknowledgement, Replies};
use crate::scan::records::{Receive, Signal};
use crate::scan::{Assumption, Settings, Thread};
use crate::source::{LocationId, ProcessId};
use crate::store::{Log, NONE, Store};

/// Stands for the location of a send that has yet to be found.
const UNPAIRED: u32 = NONE - 1;

/// What a process remembers from one receive to the next.
pub(super) struct Receiving {
    pub channels: Channels,
    order: PostingOrder,
    /// By thread.
    completions: Vec<Completions>,
    old: OldReceives,
}

/// One thread's receives in the order of their completion.
struct Completions {
    receiver: Receiver,
    /// How many are booked.
    done: u32,
    /// The sends of later ones that were paired first. The location is `NONE` if there is none.
    early: Log<Envelope>,
}

#[derive(Default)]
struct OldReceives {
    /// Those that are not paired yet, by thread and posting.
    open: FxHashSet<(usize, u32)>,
    /// While there are any: the latest receive that was paired on each channel.
    latest: FxHashMap<(u64, u32), Place>,
    /// The highest posting among them.
    newest: u32,
}

impl OldReceives {
    /// Notes that a receive is paired, and returns whether it is old.
    #[inline(always)]
    fn pair(&mut self, number: usize, receive: &Receive) -> bool {
        *self.latest.entry(channel_of(receive)).or_default() = place_of(number, receive);
        receive.order <= self.newest && self.open.remove(&(number, receive.order))
    }
}

#[inline(always)]
fn channel_of(receive: &Receive) -> (u64, u32) {
    let sender = u64::from(receive.comm) << 32 | u64::from(receive.peer);
    (sender, receive.tag)
}

impl Receiving {
    pub fn new(threads: usize, store: &Store) -> Self {
        let new = |_| Completions {
            receiver: Receiver::default(),
            done: 0,
            early: Log::rolling(store),
        };
        Self {
            channels: Channels::default(),
            order: PostingOrder::new(threads, store),
            completions: vec_of((0..threads).map(new)),
            old: OldReceives::default(),
        }
    }

    /// How many of a thread's receives are booked.
    pub fn done(&self, number: usize) -> u32 {
        self.completions[number].done
    }

    /// Whether any receive has been set aside.
    pub fn has_old(&self) -> bool {
        !self.old.open.is_empty()
    }

    /// Takes the receives up to the threads' frontiers.
    pub fn add(&mut self, threads: &mut [&mut Thread], plans: &mut [Plan], settings: &Settings) {
        let old = &mut self.old;
        for (number, thread) in threads.iter_mut().enumerate() {
            for [posting, call] in thread.old_requests.receives.drain(..) {
                old.open.insert((number, posting));
                old.newest = old.newest.max(posting);
                if let Some(plan) = plans.get_mut(number) {
                    plan.remember(call, OldRequest::Receive(posting));
                }
            }
        }
        self.order.add(threads, |number, receive| {
            if old.latest.get(&channel_of(receive)) > Some(&place_of(number, receive)) {
                settings.assumptions.refute(Assumption::OldRequestsCanWait);
            }
        });
        self.order.park();
    }

    /// Goes on as far as the sends have come.
    pub fn receive(&mut self, threads: &mut [&mut Thread], replies: &mut Replies) {
        let (channels, old) = (&mut self.channels, &mut self.old);
        self.order.visit(threads, |number, thread, run| {
            self.completions[number].pair(number, thread, run, (channels, old), replies)
        });
        if old.open.is_empty() {
            old.latest = FxHashMap::default();
        }
        self.order.park();
        for (thread, completions) in threads.iter_mut().zip(&mut self.completions) {
            completions.end_round(thread, replies);
        }
    }

    /// Tells the senders of all messages that nobody received.
    pub fn return_leftovers(&mut self, replies: &mut Replies) {
        for sent in std::mem::take(&mut self.channels).into_leftovers() {
            let sender = (replies.settings.layout).process_of(LocationId(sent.location));
            (replies.acknowledgements).send(sender.0, Acknowledgement::unmatched(&sent));
        }
    }
}

impl Completions {
    /// Returns the first receive whose send has not come.
    #[inline(never)]
    fn pair(
        &mut self,
        number: usize,
        thread: &mut Thread,
        mut rest: Range<u32>,
        (channels, old): (&mut Channels, &mut OldReceives),
        replies: &mut Replies,
    ) -> u32 {
        let (receives, mut own) = Own::of(thread, replies.settings);
        'pairing: while !rest.is_empty() {
            for receive in receives.piece(rest.clone()) {
                let sent = channels.take(receive);
                if sent.is_none() && !replies.is_last && receive.peer != ProcessId::UNKNOWN.0 {
                    break 'pairing;
                }
                let is_old = !old.open.is_empty() && old.pair(number, receive);
                if let Some(sent) = sent {
                    let target = match Signal::of(receive.tag) {
                        Some(signal) => own.find_late_signal(signal, receive, sent, replies),
                        None => {
                            own.count(receive, sent.bytes);
                            own.note_message(receive, sent);
                            own.find_late_probe(receive, sent, replies)
                        }
                    };
                    let late = own.find_late_receiver(receive, sent);
                    replies.acknowledge(number, (receive, is_old), target, sent, late);
                }
                match rest.start == self.done {
                    true => self.book(&mut own, receive, sent, replies),
                    false => self.keep(rest.start, sent),
                }
                rest.start += 1;
            }
        }
        while self.done < self.early.len() {
            let sent = self.early.get(self.done);
            if sent.location == UNPAIRED {
                break;
            }
            let sent = Some(&sent).filter(|sent| sent.location != NONE);
            self.book(&mut own, receives.at(self.done), sent, replies);
        }
        rest.start
    }

    #[inline(always)]
    fn book(
        &mut self,
        own: &mut Own,
        receive: &Receive,
        sent: Option<&Envelope>,
        replies: &mut Replies,
    ) {
        self.done += 1;
        match (sent, Signal::of(receive.tag)) {
            (Some(sent), None) => self.receiver.find_late_sender(own, receive, sent, replies),
            // Most locks are free when they are asked for.
            (Some(_), _) | (None, Some(Signal::Unlock)) => {}
            (None, _) => {
                let is_first = self.receiver.unmatched.replace(receive.call) != Some(receive.call);
                own.book_unmatched(receive, is_first);
            }
        }
    }

    #[inline(never)]
    fn keep(&mut self, index: u32, sent: Option<&Envelope>) {
        let without_send = |location| Envelope {
            location,
            ..Envelope::zeroed()
        };
        if self.early.len() <= self.done {
            self.early.restart_at(self.done);
        }
        self.early.fill_up(without_send(UNPAIRED), index + 1);
        *self.early.get_mut(index) = sent.copied().unwrap_or(without_send(NONE));
    }

    /// Books the latest call's wait, unless that call has more receives to come.
    fn end_round(&mut self, thread: &mut Thread, replies: &mut Replies) {
        let (receives, mut own) = Own::of(thread, replies.settings);
        if self.done == receives.len() || !self.receiver.is_in(receives.at(self.done).call) {
            self.receiver.book_longest(&mut own, replies);
        }
        self.early.discard_before(self.done.min(self.early.len()));
        self.early.park();
    }
}
