//! The receiver's side of messages: it pairs its receives with the envelopes that have come.

use std::ops::Range;

use bytemuck::Zeroable;

use super::channels::{Channels, Envelope};
use super::in_time_order;
use super::lateness::{LateReceiver, Own, Receiver};
use super::replies::{Mail, Receipt};
use super::segment::Segment;
use crate::DiagnosticKind as Fault;
use crate::exchange::Outbox;
use crate::scan::Thread;
use crate::scan::records::Receive;
use crate::source::{LocationId, ProcessId};
use crate::store::{NONE, Store};

/// What a process remembers from one receive to the next.
pub(super) struct Receiving {
    pub channels: Channels,
    /// By thread.
    receivers: Vec<Receiver>,
    /// Whether the present segment's receives complete in the order of their posting.
    is_in_order: Option<bool>,
    /// If not: the sends that they took, by sender, to be paired again in that order.
    taken: Outbox<Envelope>,
}

impl Receiving {
    pub fn new(store: &Store) -> Self {
        Self {
            channels: Channels::default(),
            receivers: Vec::new(),
            is_in_order: None,
            taken: Outbox::new(ProcessId::UNKNOWN, store),
        }
    }

    /// Goes on with a segment as far as its sends have come. Returns whether it is through.
    pub fn receive(
        &mut self,
        threads: &mut [Thread],
        segment: &mut Segment,
        mail: &mut Mail,
    ) -> bool {
        if self.receivers.len() < threads.len() {
            self.receivers.resize_with(threads.len(), Receiver::default);
        }
        let records = &threads[0].records;
        // scout pairs receives in the order of completion, MPI and the replay in that of posting.
        self.is_in_order.get_or_insert_with(|| {
            let receives = records
                .receives
                .range(segment.from.receives..segment.to.receives);
            mail.plan.is_none()
                || records.in_order_from <= segment.from.receives
                || receives.map(|receive| receive.order).is_sorted()
        });
        let mut next = segment.done.receives;
        let is_through = in_time_order(
            threads,
            |number, thread| match (
                number,
                segment.range(number, thread, |marks| marks.receives),
            ) {
                (0, range) => segment.done.receives..range.end,
                (_, range) => range,
            },
            |_, thread, index| thread.records.receives.at(index).time,
            |number, thread, range| {
                next = self.receive_run(number, thread, range.clone(), mail);
                next == range.end
            },
        );
        segment.done.receives = next;
        if is_through {
            self.finish(threads, segment, mail);
        }
        is_through
    }

    /// Returns the first receive whose send has not come.
    #[inline(never)]
    fn receive_run(
        &mut self,
        number: usize,
        thread: &mut Thread,
        mut rest: Range<u32>,
        mail: &mut Mail,
    ) -> u32 {
        let (receiver, is_in_order) = (&mut self.receivers[number], self.is_in_order == Some(true));
        let (receives, mut own) = Own::of(thread, mail.settings);
        while !rest.is_empty() {
            for receive in receives.piece(rest.clone()) {
                if let Some(sent) = self.channels.take(receive) {
                    own.count(receive, sent.bytes);
                    receiver.find_late_sender(&mut own, receive, sent, mail);
                    own.find_late_probe(receive, sent);
                    match is_in_order {
                        true => {
                            mail.acknowledge(receive, sent, own.find_late_receiver(receive, sent))
                        }
                        false => keep(&mut self.taken, receive, sent, &mut own, mail),
                    }
                } else if mail.is_last || receive.peer == ProcessId::UNKNOWN.0 {
                    own.count(receive, receive.bytes);
                    let place = (receive.time, receive.node);
                    (own.ledger.faults).note_at(Fault::UnmatchedReceives, 0, place);
                    if is_in_order {
                        mail.give_up(receive);
                    }
                } else {
                    return rest.start;
                }
                rest.start += 1;
            }
        }
        rest.end
    }

    fn finish(&mut self, threads: &mut [Thread], segment: &mut Segment, mail: &mut Mail) {
        segment.is_received = true;
        for (thread, receiver) in threads.iter_mut().zip(&mut self.receivers) {
            receiver.book_longest(&mut Own::of(thread, mail.settings).1, mail);
        }
        if self.is_in_order.take() == Some(true) {
            return;
        }
        let empty = Outbox::new(ProcessId::UNKNOWN, &mail.settings.store);
        let mut channels = Channels::default();
        for parcel in std::mem::replace(&mut self.taken, empty).close() {
            channels.add(parcel.address.to, parcel.records, &mail.settings.store);
        }
        let records = &mut threads[0].records;
        let receives = segment.from.receives..segment.to.receives;
        let indices = records.in_posting_order(receives, &mail.settings.store);
        for index in indices.iter().filter(|&index| index != NONE) {
            let receive = records.receives.at(index);
            match channels.take(receive) {
                Some(sent) => mail.acknowledge(receive, sent, LateReceiver::zeroed()),
                None => mail.give_up(receive),
            }
        }
    }

    /// Tells the senders of all messages that nobody received.
    pub fn return_leftovers(&mut self, mail: &mut Mail) {
        for sent in std::mem::take(&mut self.channels).into_leftovers() {
            let sender = mail.settings.layout.process_of(LocationId(sent.location));
            mail.receipts.send(sender.0, Receipt::unmatched(&sent));
        }
    }
}

#[inline(never)]
fn keep(
    taken: &mut Outbox<Envelope>,
    receive: &Receive,
    sent: &Envelope,
    own: &mut Own,
    mail: &mut Mail,
) {
    mail.tell_early(receive, sent, own.find_late_receiver(receive, sent));
    taken.send(receive.peer, *sent);
}
