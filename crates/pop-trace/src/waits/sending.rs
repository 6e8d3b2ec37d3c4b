//! The sender's side of messages: it posts envelopes, and hears what became of them.
//!
//! An old send does not keep its calls open. If it is still open it goes out as one that never
//! completes, and if its receive is, it goes without an answer. Either is right unless the call that
//! completes it turns out to have waited for the receiver.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::channels::Envelope;
use super::number_of;
use super::plan::{OldRequest, Plan};
use super::replies::Acknowledgement;
use super::time_order::TimeOrder;
use crate::exchange::{Outbox, Packet};
use crate::scan::records::{Call, Records, Send, waits_as};
use crate::scan::{Assumption, LocalTree, MpiCall, NodeId, Settings, Thread};
use crate::source::{ProcessId, Ticks};
use crate::store::{Log, NONE, Store};
use crate::{DiagnosticKind as Fault, IdealNetwork};

/// A send is old once its thread has made so many calls without an answer to it.
const UNANSWERED_CALLS: u32 = 2048;
/// A thread with more old sends than this is not just ahead of a few of its receivers.
const MOST_OLD: usize = 1024;

pub(super) struct Sending {
    outbox: Outbox<Envelope>,
    rules: Option<IdealNetwork>,
    threads: Vec<Sends>,
}

/// Those of one thread.
#[derive(Clone, Default)]
struct Sends {
    /// From the first without an answer to the first that is not posted.
    open: Range<u32>,
    /// The time and the call path of those that have been left without an answer.
    unanswered: FxHashMap<u32, (Ticks, NodeId)>,
    /// Of those that went out before they had completed: when the latest of their receives so far
    /// was posted, and the completing calls' times of those that have no answer yet.
    latest_posting: Ticks,
    ends: FxHashMap<u32, Range<Ticks>>,
}

impl Sending {
    pub fn new(id: ProcessId, threads: usize, rules: Option<IdealNetwork>, store: &Store) -> Self {
        Self {
            outbox: Outbox::new(id, store),
            rules,
            threads: vec![Sends::default(); threads],
        }
    }

    /// Posts the sends up to the frontiers. Those to nobody count as unmatched.
    pub fn send(
        &mut self,
        threads: &mut [&mut Thread],
        packets: &mut Vec<Packet<Envelope>>,
        settings: &Settings,
    ) {
        for (thread, sends) in threads.iter_mut().zip(&mut self.threads) {
            if !sends.take_ends(thread) {
                (settings.assumptions).refute(Assumption::OldRequestsCanWait);
            }
        }
        let lost = |thread: &mut Thread, count| {
            (thread.severities.later_faults).add(Fault::UnmatchedSends, count, 0);
        };
        self.post(threads, packets, settings, lost);
    }

    /// Likewise, and tells how many of a thread's go to nobody.
    pub fn post(
        &mut self,
        threads: &mut [&mut Thread],
        packets: &mut Vec<Packet<Envelope>>,
        settings: &Settings,
        lost: impl Fn(&mut Thread, u64),
    ) {
        let processes = settings.layout.processes.len() as u32;
        let rest = |(thread, sends): (&mut &mut Thread, &Sends)| {
            let end = thread.frontier();
            let next = thread.records.sends.try_at(end.sends).map(|it| it.time);
            (sends.open.end..end.sends, next.unwrap_or(end.time))
        };
        let mut order = TimeOrder::new(threads.iter_mut().zip(&self.threads).map(rest));
        while let Some((number, run)) =
            order.next(|number, index| threads[number].records.sends.at(index).time)
        {
            self.threads[number].open.end = run.end;
            let count = self.post_run(threads[number], run, processes);
            if count > 0 {
                lost(threads[number], count);
            }
        }
        self.outbox.take(packets);
    }

    /// Returns how many go to nobody.
    #[inline(never)]
    fn post_run(&mut self, thread: &mut Thread, range: Range<u32>, processes: u32) -> u64 {
        let (calls, polls) = (&mut thread.records.calls, &mut thread.records.polls);
        let (tree, location) = (&thread.tree, thread.severities.location.0);
        let (rules, mut lost) = (self.rules, 0);
        thread.records.sends.for_each_in(
            range,
            #[inline(always)]
            |index, send| {
                if send.peer >= processes {
                    return lost += u64::from(send.peer != NONE);
                }
                self.outbox.open(send.peer, 0).push_with(
                    #[inline(always)]
                    || envelope(send, [location, index], calls, polls, tree, rules),
                );
            },
        );
        lost
    }

    #[inline(never)]
    pub fn take(
        &mut self,
        threads: &mut [&mut Thread],
        packets: impl Iterator<Item = Packet<Acknowledgement>>,
        plans: &mut [Plan],
        settings: &Settings,
    ) {
        for packet in packets {
            packet.records.consume(
                #[inline(always)]
                |answer| {
                    let number = number_of(threads, answer.location);
                    let (sends, plan) = (&mut self.threads[number], plans.get_mut(number));
                    let is_right = match answer.send >= sends.open.start {
                        true => sends.take(answer, threads[number], plan),
                        false => sends.take_for_old(answer, threads[number], plan),
                    };
                    if !is_right {
                        (settings.assumptions).refute(Assumption::OldRequestsCanWait);
                    }
                },
            );
        }
    }

    /// Whether any send has been left without an answer.
    pub fn has_old(&self) -> bool {
        self.threads.iter().any(|it| !it.unanswered.is_empty())
    }

    /// How many of a thread's first sends have their answers, or go without them.
    pub fn answered(
        &mut self,
        number: usize,
        thread: &mut Thread,
        mut plan: Option<&mut Plan>,
        settings: &Settings,
    ) -> u32 {
        let (sends, calls) = (&mut self.threads[number], &mut thread.records.calls);
        let processes = settings.layout.processes.len();
        let young = match settings.assumptions.has(Assumption::OldRequestsCanWait) {
            true => calls.len().saturating_sub(UNANSWERED_CALLS),
            false => 0,
        };
        loop {
            let log = &mut thread.records.sends;
            sends.open.start = log.skip_while(sends.open.clone(), |it| it.target != NONE);
            if sends.open.is_empty() {
                break;
            }
            let send = log.at(sends.open.start);
            if (send.peer as usize) < processes {
                let node = calls.at(send.call).node;
                let is_eager = !send.is_large() && !thread.tree.mpi_call(node).is_synchronous();
                if send.call >= young || !is_eager || sends.unanswered.len() >= MOST_OLD {
                    break;
                }
                sends.unanswered.insert(sends.open.start, (send.time, node));
                if let Some(plan) = &mut plan {
                    plan.remember(send.call, OldRequest::Send(sends.open.start));
                }
            }
            sends.open.start += 1;
        }
        sends.open.start
    }
}

/// Each of these returns whether what was taken for granted of old sends still holds.
impl Sends {
    #[inline(always)]
    fn take(
        &mut self,
        answer: &Acknowledgement,
        thread: &mut Thread,
        plan: Option<&mut Plan>,
    ) -> bool {
        let send = thread.records.sends.get_mut(answer.send);
        send.target = answer.target;
        let send = *send;
        match (answer.target, plan) {
            (NONE, _) => {
                let place = (send.time, thread.records.calls.get(send.call).node);
                (thread.severities.later_faults).note_at(Fault::UnmatchedSends, 0, place);
            }
            (Acknowledgement::UNAWAITED, _) | (_, None) => {}
            (target, Some(plan)) => {
                plan.notify(send.call, answer.late.delayer[0], target);
                if answer.is_rendezvous == 1 {
                    plan.add_need(send.done);
                }
            }
        }
        if answer.late.ticks > 0 {
            answer.late.attach(thread, &send, answer.send);
        }
        send.done != NONE || self.take_posting(answer)
    }

    #[cold]
    fn take_for_old(
        &mut self,
        answer: &Acknowledgement,
        thread: &mut Thread,
        plan: Option<&mut Plan>,
    ) -> bool {
        if let (Some(place), NONE) = (self.unanswered.remove(&answer.send), answer.target) {
            (thread.severities.later_faults).note_at(Fault::UnmatchedSends, 0, place);
        }
        if let Some(plan) = plan {
            let target = Some(answer.target).filter(|&it| it < Acknowledgement::UNAWAITED);
            let target = target.map(|call| [answer.late.delayer[0], call]);
            plan.pass_on(OldRequest::Send(answer.send), target);
        }
        answer.late.ticks == 0 && self.take_posting(answer)
    }

    #[cold]
    fn take_posting(&mut self, answer: &Acknowledgement) -> bool {
        self.latest_posting = self.latest_posting.max(answer.posted);
        (self.ends.remove(&answer.send)).is_none_or(|end| !end.contains(&answer.posted))
    }

    fn take_ends(&mut self, thread: &mut Thread) -> bool {
        let Records { calls, sends, .. } = &mut thread.records;
        let mut ended = thread.old_requests.ended_sends.drain(..);
        ended.all(|(index, call)| {
            if index >= self.open.end {
                let send = sends.get_mut(index);
                (send.done, send.peer) = call.map_or((NONE, NONE), |call| (call, send.peer));
                return true;
            }
            let Some(Call { enter, leave, .. }) = call.map(|call| calls.get(call)) else {
                return false;
            };
            if self.unanswered.contains_key(&index)
                || (index >= self.open.start && sends.at(index).target == NONE)
            {
                self.ends.insert(index, enter..leave);
                return true;
            }
            self.latest_posting <= enter
        })
    }
}

#[inline(always)]
fn envelope(
    send: &Send,
    [location, index]: [u32; 2],
    calls: &mut Log<Call>,
    polls: &mut Log<u32>,
    tree: &LocalTree,
    rules: Option<IdealNetwork>,
) -> Envelope {
    let &Call {
        enter, leave, node, ..
    } = calls.at(send.call);
    let (mut waits_from, mut done_leave, mut flags) = (Ticks::MAX, 0, 0);
    if send.done != NONE {
        let (kind, is_large) = (tree.mpi_call(node), send.is_large());
        if is_large || kind.is_synchronous() {
            let blocks = send.done == send.call && kind != MpiCall::BufferedSend;
            flags = match rules {
                Some(IdealNetwork::Replay) => Envelope::RENDEZVOUS,
                Some(IdealNetwork::Dimemas) if is_large && blocks => Envelope::ALWAYS_RENDEZVOUS,
                _ => 0,
            };
        }
        let done = calls.at(send.done);
        done_leave = done.leave;
        if waits_as(tree.mpi_call(done.node), send.done, polls).waits_for_receivers() {
            waits_from = done.enter;
        }
    }
    Envelope {
        time: send.time,
        bytes: send.bytes,
        enter,
        leave,
        waits_from,
        done_leave,
        comm: send.comm,
        tag: send.tag,
        location,
        send: index,
        call: send.call,
        done: send.done,
        flags,
    }
}
