//! The receiver's side of messages: it matches the envelopes, and finds who waited.
//!
//! ```text
//! late sender                      late receiver
//! sender     ======[ send ]        [ send: wait    ]
//! receiver   [ wait  recv ]        ==========[ recv ]
//! ```
//!
//! A call that completes several messages waits once, for the latest.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::channels::{Channels, Envelope};
use super::segment::Segment;
use super::wrong_order::{Instance, Recent};
use super::{Wait, in_time_order};
use crate::DiagnosticKind as Fault;
use crate::exchange::{Outbox, Parcel};
use crate::replay::Plan;
use crate::report::{Ledger, Metric};
use crate::scan::records::{Call, Receive, Records};
use crate::scan::{LocalTree, MpiCall, Settings, Thread};
use crate::source::{LocationId, ProcessId, Ticks};
use crate::store::{Batch, Log, NONE, Store};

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
    answers: Outbox<Answer>,
    receipts: Outbox<Receipt>,
    /// Its own calls hear with the next answers, when they are in the cache again.
    own: Log<Answer>,
}

/// What a process works with in one round.
pub(super) struct Mail<'a> {
    pub replies: &'a mut Replies,
    pub plan: Option<&'a mut Plan>,
    pub is_last: bool,
    pub settings: &'a Settings<'a>,
}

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

/// The parts of a thread that its receives bear on.
struct Own<'a> {
    tree: &'a LocalTree,
    ledger: &'a mut Ledger,
    calls: &'a mut Log<Call>,
    /// The times of receives that count.
    window: Range<Ticks>,
}

#[derive(Debug, Default)]
struct Receiver {
    recent: Recent,
    /// The longest wait so far in the latest call.
    longest: Longest,
}

/// None if its instance has no ticks.
#[derive(Debug, Default)]
struct Longest {
    instance: Instance,
    call: u32,
    /// When the causer's call began and ended.
    until: Ticks,
    left: Ticks,
    causer: [u32; 2],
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
                    mail.answer_if_late(&mut own, receive, sent);
                    match is_in_order {
                        true => mail.acknowledge(receive, sent),
                        false => keep(&mut self.taken, receive.peer, sent),
                    }
                } else if mail.is_last || receive.peer == ProcessId::UNKNOWN.0 {
                    own.count(receive, receive.bytes);
                    own.ledger.faults.note(Fault::UnmatchedReceives);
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
            if let Some(sent) = channels.take(receive) {
                mail.acknowledge(receive, sent);
            }
        }
    }

    /// Tells the senders of all messages that nobody received.
    pub fn return_leftovers(&mut self, mail: &mut Mail) {
        for sent in std::mem::take(&mut self.channels).into_leftovers() {
            let receipt = Receipt {
                location: sent.location,
                send: sent.send,
                target: NONE,
                is_rendezvous: 0,
            };
            let sender = mail.settings.layout.process_of(LocationId(sent.location));
            mail.replies.receipts.send(sender.0, receipt);
        }
    }
}

#[inline(never)]
fn keep(taken: &mut Outbox<Envelope>, sender: u32, sent: &Envelope) {
    taken.send(sender, *sent);
}

impl<'a> Own<'a> {
    fn of(thread: &'a mut Thread, settings: &Settings) -> (&'a mut Log<Receive>, Self) {
        let Thread {
            tree,
            ledger,
            records,
            ..
        } = thread;
        let Records {
            calls, receives, ..
        } = records;
        (
            receives,
            Self {
                tree,
                ledger,
                calls,
                window: settings.window.inside(),
            },
        )
    }

    #[inline(always)]
    fn count(&mut self, receive: &Receive, bytes: u64) {
        if !self.window.contains(&receive.time) {
            return;
        }
        if bytes == 0 {
            return self.ledger.add(Metric::EmptyReceives, receive.node, 1);
        }
        self.ledger.add(Metric::Receives, receive.node, 1);
        self.ledger.add(Metric::BytesReceived, receive.node, bytes);
    }

    /// How long a call went on after `time`, which only the root causes ask.
    #[inline(always)]
    fn completion(&mut self, call: u32, time: Ticks, settings: &Settings) -> i64 {
        match settings.root_causes {
            true => self.calls.at(call).leave.saturating_sub(time) as i64,
            false => 0,
        }
    }

    /// Books a message that came before it was sent, and returns when the wait for it ended.
    #[cold]
    fn book_violation(&mut self, receive: &Receive, sent: &Envelope) -> Ticks {
        (self.ledger.faults).add(Fault::ClockViolations, 1, sent.time - receive.time);
        sent.enter.min(self.calls.at(receive.call).leave)
    }

    #[inline(always)]
    fn find_late_probe(&mut self, receive: &Receive, sent: &Envelope) {
        if receive.probe != NONE && receive.probe != receive.call {
            let probe = self.calls.at(receive.probe);
            // A message sent after the probe returned is not the one that it found.
            if sent.enter <= probe.leave {
                let ticks = sent.enter.saturating_sub(probe.enter);
                self.ledger.add(Metric::ProbeWait, probe.node, ticks);
            }
        }
    }
}

impl Receiver {
    #[inline(always)]
    fn find_late_sender(
        &mut self,
        own: &mut Own,
        receive: &Receive,
        sent: &Envelope,
        mail: &mut Mail,
    ) {
        if self.longest.call != receive.call {
            self.book_longest(own, mail);
            self.longest.call = receive.call;
        }
        let until = match sent.time > receive.time {
            true => own.book_violation(receive, sent),
            false => sent.enter,
        };
        self.recent.check(sent.time, receive.peer, own.ledger);
        if until > receive.entered + self.longest.instance.ticks
            && own.tree.mpi_call(receive.node) != MpiCall::Test
        {
            let instance = Instance {
                ticks: until - receive.entered,
                sent: sent.time,
                sender: receive.peer,
                node: receive.node,
                has_data: sent.bytes > 0,
            };
            self.longest = Longest {
                instance,
                call: receive.call,
                until: sent.enter,
                left: sent.leave,
                causer: [sent.location, sent.call],
            };
        }
    }

    #[inline(always)]
    fn book_longest(&mut self, own: &mut Own, mail: &mut Mail) {
        let Longest {
            instance,
            call,
            until,
            left,
            causer,
        } = &mut self.longest;
        if instance.ticks == 0 {
            return;
        }
        own.ledger
            .add(Metric::LateSender, instance.node, instance.ticks);
        match instance.has_data {
            true => own.ledger.add(Metric::LateSenders, instance.node, 1),
            false => own.ledger.add(Metric::EmptyLateSenders, instance.node, 1),
        }
        let completion = own.completion(*call, *left, mail.settings);
        mail.replies.own.push_with(
            #[inline(always)]
            || Answer {
                wait: Wait {
                    until: *until,
                    completion,
                    ..Wait::new(Metric::LateSender, instance.ticks, causer[0], causer[1])
                },
                location: own.ledger.location.0,
                call: *call,
            },
        );
        self.recent.remember(instance);
        instance.ticks = 0;
    }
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
    #[inline(always)]
    fn answer_if_late(&mut self, own: &mut Own, receive: &Receive, sent: &Envelope) {
        let is_late = sent.done_enter < receive.posted && receive.posted < sent.done_leave;
        if is_late && sent.has(Envelope::CAN_WAIT) {
            let completion = -own.completion(receive.post, sent.done_leave, self.settings);
            let (ticks, causer) = (receive.posted - sent.done_enter, own.ledger.location.0);
            self.replies.answers.open(receive.peer, 0).push_with(
                #[inline(always)]
                || Answer {
                    wait: Wait {
                        completion,
                        comm: sent.send,
                        has_data: (sent.bytes > 0).into(),
                        ..Wait::new(Metric::LateReceiver, ticks, causer, receive.post)
                    },
                    location: sent.location,
                    call: sent.done,
                },
            );
        }
    }

    /// Receives come here in the order of their posting.
    #[inline(always)]
    fn acknowledge(&mut self, receive: &Receive, sent: &Envelope) {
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
