//! What a receiver writes back.

use bytemuck::{Pod, Zeroable};

use super::PENDING;
use super::channels::Envelope;
use super::lateness::{LateReceiver, LateSender};
use crate::exchange::Outbox;
use crate::replay::Plan;
use crate::scan::Settings;
use crate::scan::records::Receive;
use crate::store::{Log, NONE};

/// Tells a sender what became of its message.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Receipt {
    pub late: LateReceiver,
    pub location: u32,
    pub send: u32,
    /// The call that receives it: `NONE` if none does, and `PENDING` if a later receipt tells.
    pub target: u32,
    /// Whether in the replay the send waits for the receive to be posted.
    pub is_rendezvous: u32,
}

impl Receipt {
    pub fn unmatched(sent: &Envelope) -> Self {
        Self {
            location: sent.location,
            send: sent.send,
            target: NONE,
            ..Self::zeroed()
        }
    }
}

/// What a process works with in one round.
pub(super) struct Mail<'a> {
    pub receipts: &'a mut Outbox<Receipt>,
    /// Its own calls hear of these with the next receipts, when they are in the cache again.
    pub late_senders: &'a mut Log<LateSender>,
    pub plan: Option<&'a mut Plan>,
    pub is_last: bool,
    pub settings: &'a Settings<'a>,
}

impl Mail<'_> {
    /// Receives come here in the order of their posting.
    #[inline(always)]
    pub fn acknowledge(&mut self, receive: &Receive, sent: &Envelope, late: LateReceiver) {
        let is_rendezvous = sent.has(Envelope::ALWAYS_RENDEZVOUS | Envelope::RENDEZVOUS)
            && (sent.has(Envelope::ALWAYS_RENDEZVOUS) || receive.posted < sent.done_leave);
        if is_rendezvous && let Some(plan) = &mut self.plan {
            plan.notify(receive.post, receive.peer, sent.done);
        }
        self.receipts.open(receive.peer, 0).push_with(
            #[inline(always)]
            || Receipt {
                late,
                location: sent.location,
                send: sent.send,
                target: receive.call,
                is_rendezvous: is_rendezvous.into(),
            },
        );
    }

    /// Tells of a late receiver, if it is one, before the message can be acknowledged.
    pub fn tell_early(&mut self, receive: &Receive, sent: &Envelope, late: LateReceiver) {
        if late.ticks > 0 {
            let receipt = Receipt {
                late,
                target: PENDING,
                ..Receipt::unmatched(sent)
            };
            self.receipts.send(receive.peer, receipt);
        }
    }

    /// Says that in the replay no send will come for a receive.
    #[cold]
    pub fn give_up(&mut self, receive: &Receive) {
        (self.plan.iter_mut()).for_each(|plan| plan.remove_need(receive.call));
    }
}
