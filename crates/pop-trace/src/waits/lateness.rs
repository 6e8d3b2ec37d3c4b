//! Who waited for whom in one message.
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

use super::Wait;
use super::channels::Envelope;
use super::replies::Mail;
use super::wrong_order::{Instance, Recent};
use crate::DiagnosticKind as Fault;
use crate::report::{Ledger, Metric};
use crate::scan::records::{Call, Receive, Records, Send};
use crate::scan::{Kind, LocalTree, MpiCall, Settings, Thread};
use crate::source::Ticks;
use crate::store::{Log, NONE};

/// A call's longest wait for a sender.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LateSender {
    ticks: Ticks,
    /// When the causer's call began and ended.
    until: Ticks,
    left: Ticks,
    causer: [u32; 2],
    location: u32,
    call: u32,
}

/// The wait of the call that completes a send. None if it has no ticks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LateReceiver {
    pub ticks: Ticks,
    completion: i64,
    causer: [u32; 2],
}

/// Gives the calls their waits, and empties the list.
#[inline(never)]
pub(super) fn take_late_senders(threads: &mut [Thread], list: &mut Log<LateSender>) {
    list.drain(
        #[inline(always)]
        |late| late.attach(threads),
    );
}

impl LateSender {
    #[inline(always)]
    fn attach(&self, threads: &mut [Thread]) {
        let thread = Thread::at(threads, self.location);
        let leave = thread.records.calls.at(self.call).leave;
        let wait = Wait {
            until: self.until,
            completion: leave.saturating_sub(self.left) as i64,
            ..Wait::new(
                Metric::LateSender,
                self.ticks,
                self.causer[0],
                self.causer[1],
            )
        };
        thread.attach(self.call, &wait);
    }
}

impl LateReceiver {
    /// Takes the send with its number.
    #[inline(always)]
    pub fn attach(&self, thread: &mut Thread, send: &Send, number: u32) {
        let wait = Wait {
            completion: self.completion,
            comm: number,
            has_data: (send.bytes > 0).into(),
            ..Wait::new(
                Metric::LateReceiver,
                self.ticks,
                self.causer[0],
                self.causer[1],
            )
        };
        thread.attach(send.done, &wait);
    }
}

/// The parts of a thread that its receives bear on.
pub(super) struct Own<'a> {
    tree: &'a LocalTree,
    pub ledger: &'a mut Ledger,
    calls: &'a mut Log<Call>,
    /// The times of receives that count.
    window: Range<Ticks>,
    root_causes: bool,
}

#[derive(Debug, Default)]
pub(super) struct Receiver {
    recent: Recent,
    /// The longest wait so far in the latest call, in both forms. None if it has no ticks.
    longest: LateSender,
    instance: Instance,
}

impl<'a> Own<'a> {
    pub fn of(thread: &'a mut Thread, settings: &Settings) -> (&'a mut Log<Receive>, Self) {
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
                root_causes: settings.root_causes,
            },
        )
    }

    #[inline(always)]
    pub fn count(&mut self, receive: &Receive, bytes: u64) {
        if !self.window.contains(&receive.time) {
            return;
        }
        if bytes == 0 {
            return self.ledger.add(Metric::EmptyReceives, receive.node, 1);
        }
        self.ledger.add(Metric::Receives, receive.node, 1);
        self.ledger.add(Metric::BytesReceived, receive.node, bytes);
    }

    /// Books a message that came before it was sent, and returns when the wait for it ended.
    #[cold]
    fn book_violation(&mut self, receive: &Receive, sent: &Envelope) -> Ticks {
        let place = (receive.time, receive.node);
        (self.ledger.faults).note_at(Fault::ClockViolations, sent.time - receive.time, place);
        sent.enter.min(self.calls.at(receive.call).leave)
    }

    #[inline(always)]
    pub fn find_late_receiver(&mut self, receive: &Receive, sent: &Envelope) -> LateReceiver {
        // Without a branch, as this is anybody's guess.
        let is_in_time = receive.posted < sent.done_leave;
        let ticks = receive.posted.saturating_sub(sent.waits_from) * u64::from(is_in_time);
        let left = match self.root_causes {
            true => self.calls.at(receive.post).leave,
            false => 0,
        };
        LateReceiver {
            ticks,
            completion: -(left.saturating_sub(sent.done_leave) as i64),
            causer: [self.ledger.location.0, receive.post],
        }
    }

    #[inline(always)]
    pub fn find_late_probe(&mut self, receive: &Receive, sent: &Envelope) {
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
    pub fn find_late_sender(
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
        if until > receive.entered + self.longest.ticks
            && own.tree[receive.node].kind != Kind::Mpi(MpiCall::Test)
        {
            self.instance = Instance {
                ticks: until - receive.entered,
                sent: sent.time,
                sender: receive.peer,
                node: receive.node,
                has_data: sent.bytes > 0,
            };
            self.longest = LateSender {
                ticks: self.instance.ticks,
                until: sent.enter,
                left: sent.leave,
                causer: [sent.location, sent.call],
                location: own.ledger.location.0,
                call: receive.call,
            };
        }
    }

    #[inline(always)]
    pub fn book_longest(&mut self, own: &mut Own, mail: &mut Mail) {
        let (ticks, node) = (self.longest.ticks, self.instance.node);
        if ticks == 0 {
            return;
        }
        own.ledger.add(Metric::LateSender, node, ticks);
        match self.instance.has_data {
            true => own.ledger.add(Metric::LateSenders, node, 1),
            false => own.ledger.add(Metric::EmptyLateSenders, node, 1),
        }
        mail.late_senders.push_with(
            #[inline(always)]
            || self.longest,
        );
        self.recent.remember(&self.instance);
        self.longest.ticks = 0;
    }
}
