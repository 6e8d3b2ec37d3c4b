//! What a receiver writes back.

use bytemuck::{Pod, Zeroable};

use super::Wait;
use super::channels::Envelope;
use crate::exchange::{Outbox, Parcel};
use crate::replay::Plan;
use crate::scan::Settings;
use crate::scan::records::Receive;
use crate::source::ProcessId;
use crate::store::{Batch, Log, Store};

/// Tells a call that it waited for the other side of a message.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Answer {
    pub wait: Wait,
    pub location: u32,
    pub call: u32,
}

/// Tells a sender which call receives its message.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Receipt {
    pub location: u32,
    pub send: u32,
    /// `NONE` if none does.
    pub target: u32,
    /// Whether in the replay the send waits for the receive to be posted.
    pub is_rendezvous: u32,
}

/// What a process writes to its senders.
pub(super) struct Replies {
    pub answers: Outbox<Answer>,
    pub receipts: Outbox<Receipt>,
    /// Its own calls hear with the next answers, when they are in the cache again.
    pub own: Log<Answer>,
}

/// What a process works with in one round.
pub(super) struct Mail<'a> {
    pub replies: &'a mut Replies,
    pub plan: Option<&'a mut Plan>,
    pub is_last: bool,
    pub settings: &'a Settings<'a>,
}

impl Replies {
    pub fn new(id: ProcessId, store: &Store) -> Self {
        Self {
            answers: Outbox::new(id, store),
            receipts: Outbox::new(id, store),
            own: Log::new(store),
        }
    }

    pub fn take(&mut self, answers: &mut Vec<Parcel<Answer>>, receipts: &mut Vec<Parcel<Receipt>>) {
        self.own.park();
        self.answers.take(answers);
        self.receipts.take(receipts);
    }

    pub fn take_own(&mut self) -> Batch<Answer> {
        self.own.take_batch()
    }
}

impl Mail<'_> {
    /// Receives come here in the order of their posting.
    #[inline(always)]
    pub fn acknowledge(&mut self, receive: &Receive, sent: &Envelope) {
        let is_rendezvous = sent.has(Envelope::ALWAYS_RENDEZVOUS | Envelope::RENDEZVOUS)
            && (sent.has(Envelope::ALWAYS_RENDEZVOUS) || receive.posted < sent.done_leave);
        if let Some(plan) = &mut self.plan {
            plan.add_need(receive.call);
            if is_rendezvous {
                plan.add_release(receive, sent.done);
            }
        }
        self.replies.receipts.open(receive.peer, 0).push_with(
            #[inline(always)]
            || Receipt {
                location: sent.location,
                send: sent.send,
                target: receive.call,
                is_rendezvous: is_rendezvous.into(),
            },
        );
    }
}
