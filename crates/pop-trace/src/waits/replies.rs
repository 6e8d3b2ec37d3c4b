//! The acknowledgements that a receiver sends back.

use bytemuck::{Pod, Zeroable};

use super::channels::Envelope;
use super::lateness::{LateReceiver, LateSender};
use crate::exchange::Outbox;
use crate::scan::Settings;
use crate::scan::records::Receive;
use crate::source::Ticks;
use crate::store::{Log, NONE};
use crate::waits::plan::{OldRequest, Plan};

/// Tells a sender what became of its message.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Acknowledgement {
    pub late: LateReceiver,
    /// When the receive was posted.
    pub posted: Ticks,
    pub location: u32,
    pub send: u32,
    /// The call that waits for it: `NONE` if none does, and `UNAWAITED` if no call needs it.
    pub target: u32,
    /// Whether in the replay the send waits for the receive to be posted.
    pub is_rendezvous: u32,
}

impl Acknowledgement {
    pub const UNAWAITED: u32 = NONE - 1;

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
pub(super) struct Replies<'a> {
    pub acknowledgements: &'a mut Outbox<Acknowledgement>,
    /// Its own calls hear of these with the next acknowledgements, when they are in the cache
    /// again.
    pub late_senders: &'a mut Log<LateSender>,
    /// By thread, if there is a replay.
    pub plans: &'a mut [Plan],
    pub is_last: bool,
    pub settings: &'a Settings<'a>,
}

impl Replies<'_> {
    /// Takes the number of the receiving thread, and its call that waits for the message.
    #[inline(always)]
    pub fn acknowledge(
        &mut self,
        number: usize,
        (receive, is_old): (&Receive, bool),
        target: u32,
        sent: &Envelope,
        late: LateReceiver,
    ) {
        let is_rendezvous = sent.has(Envelope::ALWAYS_RENDEZVOUS | Envelope::RENDEZVOUS)
            && (sent.has(Envelope::ALWAYS_RENDEZVOUS) || receive.posted < sent.done_leave);
        if let Some(plan) = self.plans.get_mut(number) {
            if is_old {
                let to = is_rendezvous.then_some([sent.location, sent.done]);
                plan.pass_on(OldRequest::Receive(receive.order), to);
            } else if is_rendezvous {
                plan.notify(receive.post, sent.location, sent.done);
            }
            if target != Acknowledgement::UNAWAITED {
                plan.add_need(target);
            }
        }
        self.acknowledgements.open(receive.peer, 0).push_with(
            #[inline(always)]
            || Acknowledgement {
                late,
                posted: receive.posted,
                location: sent.location,
                send: sent.send,
                target,
                is_rendezvous: is_rendezvous.into(),
            },
        );
    }
}
