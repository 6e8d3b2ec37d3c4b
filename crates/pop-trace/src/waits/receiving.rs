//! The receiver's side of messages: it pairs its receives with the envelopes that have come.
//!
//! Receives take their sends in the order of posting, and wait for them in that of completion.

use std::ops::Range;

use super::channels::Channels;
use super::in_time_order;
use super::lateness::{Own, Receiver};
use super::posting_order::{Paired, is_hopeless};
use super::replies::{Acknowledgement, Replies};
use super::segment::Segment;
use crate::scan::Thread;
use crate::scan::records::Signal;
use crate::source::LocationId;

/// What a process remembers from one receive to the next.
#[derive(Default)]
pub(super) struct Receiving {
    pub channels: Channels,
    /// By thread.
    receivers: Vec<Receiver>,
    /// Whether it has looked at the present segment, and if the two orders differ there, the sends.
    has_begun: bool,
    paired: Option<Paired>,
}

impl Receiving {
    /// Goes on with a segment as far as its sends have come. Returns whether it is through.
    pub fn receive(
        &mut self,
        threads: &mut [Thread],
        segment: &mut Segment,
        replies: &mut Replies,
    ) -> bool {
        if self.receivers.len() < threads.len() {
            self.receivers.resize_with(threads.len(), Receiver::default);
        }
        let range = |number, thread: &Thread| match (
            number,
            segment.range(number, thread, |marks| marks.receives),
        ) {
            (0, range) => segment.done.receives..range.end,
            (_, range) => range,
        };
        if !std::mem::replace(&mut self.has_begun, true)
            && !are_in_order(threads, range(0, &threads[0]))
        {
            self.paired = Some(Paired::new(threads, range, &replies.settings.store));
        }
        if let Some(paired) = &mut self.paired
            && !paired.take_from(&mut self.channels, threads, replies.is_last)
        {
            return false;
        }
        let mut next = segment.done.receives;
        let is_through = in_time_order(
            threads,
            range,
            |_, thread, index| thread.records.receives.at(index).time,
            |number, thread, range| {
                next = self.receive_run(number, thread, range.clone(), replies);
                next == range.end
            },
        );
        segment.done.receives = next;
        if is_through {
            (segment.is_received, self.has_begun, self.paired) = (true, false, None);
            for (thread, receiver) in threads.iter_mut().zip(&mut self.receivers) {
                receiver.book_longest(&mut Own::of(thread, replies.settings).1, replies);
            }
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
        replies: &mut Replies,
    ) -> u32 {
        let (receiver, is_final) = (
            &mut self.receivers[number],
            replies.is_last || self.paired.is_some(),
        );
        let (receives, mut own) = Own::of(thread, replies.settings);
        while !rest.is_empty() {
            for receive in receives.piece(rest.clone()) {
                let sent = match &mut self.paired {
                    Some(paired) => paired.send_of(number, rest.start),
                    None => self.channels.take(receive),
                };
                if let Some(sent) = sent {
                    let target = match Signal::of(receive.tag) {
                        Some(signal) => own.find_late_signal(signal, receive, sent, replies),
                        None => {
                            own.count(receive, sent.bytes);
                            receiver.find_late_sender(&mut own, receive, sent, replies);
                            own.find_late_probe(receive, sent, replies)
                        }
                    };
                    replies.acknowledge(
                        number,
                        receive,
                        target,
                        sent,
                        own.find_late_receiver(receive, sent),
                    );
                } else if is_hopeless(receive, is_final) {
                    // Most locks are free when they are asked for.
                    if receive.tag != Signal::Unlock.tag() {
                        let is_first =
                            receiver.unmatched.replace(receive.call) != Some(receive.call);
                        own.book_unmatched(receive, is_first);
                    }
                    replies.move_need(number, receive, Acknowledgement::UNAWAITED);
                } else {
                    return rest.start;
                }
                rest.start += 1;
            }
        }
        rest.end
    }

    /// Tells the senders of all messages that nobody received.
    pub fn return_leftovers(&mut self, replies: &mut Replies) {
        for sent in std::mem::take(&mut self.channels).into_leftovers() {
            let sender = replies
                .settings
                .layout
                .process_of(LocationId(sent.location));
            replies
                .acknowledgements
                .send(sender.0, Acknowledgement::unmatched(&sent));
        }
    }
}

/// Whether only the master receives, and these of its receives complete as they were posted.
fn are_in_order(threads: &[Thread], receives: Range<u32>) -> bool {
    let records = &threads[0].records;
    let orders = || {
        records
            .receives
            .range(receives.clone())
            .map(|receive| receive.order)
    };
    (threads[1..].iter()).all(|worker| worker.records.receives.is_empty()) && orders().is_sorted()
}
