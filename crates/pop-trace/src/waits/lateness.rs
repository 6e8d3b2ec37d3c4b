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

use super::Wait;
use super::channels::Envelope;
use super::replies::{Answer, Mail};
use super::wrong_order::{Instance, Recent};
use crate::DiagnosticKind as Fault;
use crate::report::{Ledger, Metric};
use crate::scan::records::{Call, Receive, Records};
use crate::scan::{LocalTree, MpiCall, Settings, Thread};
use crate::source::Ticks;
use crate::store::{Log, NONE};

/// The parts of a thread that its receives bear on.
pub(super) struct Own<'a> {
    tree: &'a LocalTree,
    pub ledger: &'a mut Ledger,
    calls: &'a mut Log<Call>,
    /// The times of receives that count.
    window: Range<Ticks>,
}

#[derive(Debug, Default)]
pub(super) struct Receiver {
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
    pub fn find_late_receiver(&mut self, receive: &Receive, sent: &Envelope, mail: &mut Mail) {
        let is_late = sent.done_enter < receive.posted && receive.posted < sent.done_leave;
        if is_late && sent.has(Envelope::CAN_WAIT) {
            let completion = -self.completion(receive.post, sent.done_leave, mail.settings);
            let (ticks, causer) = (receive.posted - sent.done_enter, self.ledger.location.0);
            mail.replies.answers.open(receive.peer, 0).push_with(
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
    pub fn book_longest(&mut self, own: &mut Own, mail: &mut Mail) {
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
