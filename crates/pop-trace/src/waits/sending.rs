//! The sender's side of messages: it posts envelopes, and hears what became of them.

use std::ops::Range;

use super::channels::Envelope;
use super::in_time_order;
use super::replies::Acknowledgement;
use crate::exchange::{Outbox, Packet};
use crate::scan::records::{Call, Records, Send, waits_as};
use crate::scan::{LocalTree, MpiCall, Settings, Thread};
use crate::source::Ticks;
use crate::store::{Log, NONE};
use crate::waits::plan::{EAGER_LIMIT, Plan};
use crate::{DiagnosticKind as Fault, IdealNetwork};

/// Posts a range of each thread's sends. With `notes_faults`, those to nobody count as unmatched.
pub(super) fn post(
    outbox: &mut Outbox<Envelope>,
    threads: &mut [Thread],
    range: impl Fn(usize, &Thread) -> Range<u32>,
    rules: Option<IdealNetwork>,
    notes_faults: bool,
    settings: &Settings,
) {
    let processes = settings.layout.processes.len() as u32;
    in_time_order(
        threads,
        range,
        |_, thread, index| thread.records.sends.at(index).time,
        |_, thread, range| {
            let lost = post_run(outbox, thread, range, rules, processes);
            let faults = &mut thread.severities.faults;
            faults.add(
                Fault::UnmatchedSends,
                if notes_faults { lost } else { 0 },
                0,
            );
            true
        },
    );
}

/// Returns how many go to nobody.
#[inline(never)]
fn post_run(
    outbox: &mut Outbox<Envelope>,
    thread: &mut Thread,
    range: Range<u32>,
    rules: Option<IdealNetwork>,
    processes: u32,
) -> u64 {
    let Records {
        sends,
        calls,
        polls,
        ..
    } = &mut thread.records;
    let (tree, location, mut lost) = (&thread.tree, thread.severities.location.0, 0);
    sends.for_each_in(
        range,
        #[inline(always)]
        |index, send| {
            if send.peer >= processes {
                return lost += u64::from(send.peer != NONE);
            }
            let envelopes = outbox.open(send.peer, 0);
            envelopes.push_with(
                #[inline(always)]
                || envelope(send, [location, index], calls, polls, tree, rules),
            );
        },
    );
    lost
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
        let (kind, is_large) = (tree.mpi_call(node), send.bytes >= EAGER_LIMIT);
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

/// Returns how many there are.
#[inline(never)]
pub(super) fn take_acknowledgements(
    threads: &mut [Thread],
    packets: impl Iterator<Item = Packet<Acknowledgement>>,
    plans: &mut [Plan],
) -> u64 {
    let mut answered = 0;
    for packet in packets {
        answered += u64::from(packet.records.len());
        packet.records.consume(
            #[inline(always)]
            |acknowledgement| {
                let number = Thread::number(threads, acknowledgement.location);
                let thread = &mut threads[number];
                let send = thread.records.sends.get_mut(acknowledgement.send);
                match acknowledgement.target {
                    NONE => {
                        let place = (send.time, thread.records.calls.get(send.call).node);
                        (thread.severities.faults).note_at(Fault::UnmatchedSends, 0, place);
                    }
                    Acknowledgement::UNAWAITED => send.target = acknowledgement.target,
                    target => {
                        send.target = target;
                        if let Some(plan) = plans.get_mut(number) {
                            plan.notify(send.call, acknowledgement.late.delayer[0], target);
                            if acknowledgement.is_rendezvous == 1 {
                                plan.add_need(send.done);
                            }
                        }
                    }
                }
                if acknowledgement.late.ticks > 0 {
                    let send = *send;
                    acknowledgement
                        .late
                        .attach(thread, &send, acknowledgement.send);
                }
            },
        );
    }
    answered
}
