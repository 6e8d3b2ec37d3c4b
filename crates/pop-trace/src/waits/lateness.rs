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

use super::channels::Envelope;
use super::replies::{Acknowledgement, Replies};
use super::wrong_order::{Instance, Recent};
use super::{number_of, signals};
use crate::DiagnosticKind as Fault;
use crate::scan::records::{Call, Receive, Send, Signal, waits_as};
use crate::scan::{
    Journal, LocalTree, Metric, MpiCall, NodeId, Settings, Severities, Thread, Wait,
};
use crate::source::Ticks;
use crate::store::Log;

/// A call's longest wait for a sender, or its wait in a probe or for a signal.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LateSender {
    ticks: Ticks,
    /// When the delaying rank's call began and ended.
    until: Ticks,
    left: Ticks,
    delayer: [u32; 2],
    location: u32,
    call: u32,
    /// The code of its metric.
    metric: u64,
}

/// The wait of the call that completes a send. None if it has no ticks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LateReceiver {
    pub ticks: Ticks,
    completion: i64,
    /// The location that receives, and the call that posts.
    pub delayer: [u32; 2],
}

/// Gives the calls their waits, and empties the list.
#[inline(never)]
pub(super) fn take_late_senders(threads: &mut [&mut Thread], list: &mut Log<LateSender>) {
    list.drain(
        #[inline(always)]
        |late| {
            let thread = &mut *threads[number_of(threads, late.location)];
            let leave = thread.records.calls.at(late.call).leave;
            let wait = match Metric::from_code(late.metric as u8) {
                Metric::NonBlockingWait => Wait::non_blocking(late.ticks, late.delayer),
                metric => Wait {
                    until: late.until,
                    completion: leave.saturating_sub(late.left) as i64,
                    ..Wait::pairwise(metric, late.ticks, late.delayer)
                },
            };
            thread.attach(late.call, &wait);
        },
    );
}

impl LateReceiver {
    /// Takes the send with its number.
    #[inline(always)]
    pub fn attach(&self, thread: &mut Thread, send: &Send, number: u32) {
        let wait = Wait {
            completion: self.completion,
            comm: number,
            has_data: (send.bytes > 0).into(),
            ..Wait::pairwise(Metric::LateReceiver, self.ticks, self.delayer)
        };
        thread.attach(send.done, &wait);
    }
}

/// The parts of a thread that its receives bear on.
pub(super) struct Own<'a> {
    tree: &'a LocalTree,
    pub severities: &'a mut Severities,
    calls: &'a mut Log<Call>,
    polls: &'a mut Log<u32>,
    journal: Option<&'a mut Journal>,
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
    /// The latest call with a receive that has no send.
    pub unmatched: Option<u32>,
}

impl<'a> Own<'a> {
    pub fn of(thread: &'a mut Thread, settings: &Settings) -> (&'a mut Log<Receive>, Self) {
        let own = Self {
            tree: &thread.tree,
            severities: &mut thread.severities,
            calls: &mut thread.records.calls,
            polls: &mut thread.records.polls,
            journal: thread.journal.as_deref_mut(),
            window: settings.window.inside(),
            root_causes: settings.root_causes,
        };
        (&mut thread.records.receives, own)
    }

    #[inline(always)]
    pub fn count(&mut self, receive: &Receive, bytes: u64) {
        if !self.window.contains(&receive.time) {
            return;
        }
        if bytes == 0 {
            return self.severities.add(Metric::EmptyReceives, receive.node, 1);
        }
        self.severities.add(Metric::Receives, receive.node, 1);
        self.severities
            .add(Metric::BytesReceived, receive.node, bytes);
    }

    /// Tells the journal, if there is one, of a message that is on its way inside the window.
    #[inline(always)]
    pub fn note_message(&mut self, receive: &Receive, sent: &Envelope) {
        if let Some(journal) = &mut self.journal
            && (sent.time < self.window.end && receive.time >= self.window.start)
        {
            journal.add_message(sent.time..receive.time, sent.location, sent.bytes);
        }
    }

    /// Books a message that came before it was sent, and returns when the wait for it ended.
    #[cold]
    fn book_violation(&mut self, receive: &Receive, sent: &Envelope) -> Ticks {
        let place = (receive.time, receive.node);
        (self.severities.later_faults).note_at(
            Fault::ClockViolations,
            sent.time - receive.time,
            place,
        );
        sent.enter.min(self.calls.at(receive.call).leave)
    }

    #[inline(always)]
    pub fn find_late_receiver(&mut self, receive: &Receive, sent: &Envelope) -> LateReceiver {
        // Without a branch, as this is unpredictable.
        let is_in_time = receive.posted < sent.done_leave;
        let ticks = receive.posted.saturating_sub(sent.waits_from) * u64::from(is_in_time);
        let left = match self.root_causes {
            // The call that posted an old receive is kept if a sender waits for it.
            true => self.calls.at(receive.post.max(self.calls.first())).leave,
            false => 0,
        };
        LateReceiver {
            ticks,
            completion: sent.done_leave.saturating_sub(left) as i64,
            delayer: [self.severities.location.0, receive.post],
        }
    }

    #[inline(always)]
    fn is_mere_test(&mut self, call: u32, node: NodeId) -> bool {
        waits_as(self.tree.mpi_call(node), call, self.polls) == MpiCall::Test
    }

    /// Like the next, this returns the call that needs the send.
    #[inline(always)]
    pub fn find_late_probe(
        &mut self,
        receive: &Receive,
        sent: &Envelope,
        replies: &mut Replies,
    ) -> u32 {
        if !receive.was_probed(sent.enter, self.calls) {
            return receive.call;
        }
        self.offer(receive.probe, Metric::ProbeWait, sent, replies);
        receive.probe
    }

    #[inline(never)]
    pub fn find_late_signal(
        &mut self,
        signal: Signal,
        receive: &Receive,
        sent: &Envelope,
        replies: &mut Replies,
    ) -> u32 {
        let Some(call) = signals::awaiting_call(signal, receive, sent, self.calls, self.tree)
        else {
            return Acknowledgement::UNAWAITED;
        };
        let node = self.calls.at(call).node;
        if !self.is_mere_test(call, node) {
            let metric = signals::metric_of(signal, self.tree.mpi_call(node));
            self.offer(call, metric, sent, replies);
        }
        call
    }

    #[inline(never)]
    fn offer(&mut self, call: u32, metric: Metric, sent: &Envelope, replies: &mut Replies) {
        if let ticks @ 1.. = sent.enter.saturating_sub(self.calls.at(call).enter) {
            let late = self.wait_for(sent, call, metric, ticks);
            replies.late_senders.push(late);
        }
    }

    #[inline(always)]
    fn wait_for(&self, sent: &Envelope, call: u32, metric: Metric, ticks: Ticks) -> LateSender {
        LateSender {
            ticks,
            until: sent.enter,
            left: sent.leave,
            delayer: [sent.location, sent.call],
            location: self.severities.location.0,
            call,
            metric: metric as u64,
        }
    }

    /// Books a receive that has no send. `is_first` if its call has had no other.
    #[cold]
    pub fn book_unmatched(&mut self, receive: &Receive, is_first: bool) {
        if Signal::of(receive.tag).is_none() {
            self.count(receive, receive.bytes);
        }
        (self.severities.later_faults).note_at(
            Fault::UnmatchedReceives,
            0,
            (receive.time, receive.node),
        );
        if is_first {
            let ticks = self.calls.at(receive.call).leave - receive.entered;
            self.severities
                .add_unmatched(receive.node, receive.entered, ticks);
        }
    }
}

impl Receiver {
    /// Whether its latest message came in this call.
    pub fn is_in(&self, call: u32) -> bool {
        self.longest.call == call
    }

    #[inline(always)]
    pub fn find_late_sender(
        &mut self,
        own: &mut Own,
        receive: &Receive,
        sent: &Envelope,
        replies: &mut Replies,
    ) {
        if self.longest.call != receive.call {
            self.book_longest(own, replies);
            self.longest.call = receive.call;
        }
        let until = match sent.time > receive.time {
            true => own.book_violation(receive, sent),
            false => sent.enter,
        };
        self.recent.check(sent.time, receive.peer, own.severities);
        if until > receive.entered + self.longest.ticks
            && !own.is_mere_test(receive.call, receive.node)
        {
            self.instance = Instance {
                ticks: until - receive.entered,
                sent: sent.time,
                sender: receive.peer,
                node: receive.node,
                has_data: sent.bytes > 0,
            };
            self.longest =
                own.wait_for(sent, receive.call, Metric::LateSender, self.instance.ticks);
        }
    }

    #[inline(always)]
    pub fn book_longest(&mut self, own: &mut Own, replies: &mut Replies) {
        let (ticks, node) = (self.longest.ticks, self.instance.node);
        if ticks == 0 {
            return;
        }
        own.severities.add(Metric::LateSender, node, ticks);
        match self.instance.has_data {
            true => own.severities.add(Metric::LateSenders, node, 1),
            false => own.severities.add(Metric::EmptyLateSenders, node, 1),
        }
        replies.late_senders.push_with(
            #[inline(always)]
            || self.longest,
        );
        self.recent.remember(&self.instance);
        self.longest.ticks = 0;
    }
}
