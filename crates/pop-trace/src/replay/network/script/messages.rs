//! Tells both ends of each message where the other is.

use bytemuck::{Pod, Zeroable};
use compile_once::parallel;

use super::Script;
use super::progress::{Waits, connect_progress};
use crate::Result;
use crate::exchange::{Exchange, Outbox, Packet};
use crate::scan::{MpiCall, Process, Settings, Thread};
use crate::store::NONE;
use crate::waits::Envelope;
use crate::waits::pairs::{for_each_pair, post_envelopes};

/// When the call that completes a send must wait for the receive to be posted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Protocol(u32);

impl Protocol {
    /// On the ideal and the measured network.
    pub const RENDEZVOUS: u32 = 1;
    /// On the measured network: whatever its size, it did wait.
    pub const WAITED: u32 = 2;
    /// On the model network, from the eager limit on.
    pub const BLOCKS: u32 = 4;

    #[inline]
    pub fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }
}

/// A send, in the order of the calls that start them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Outgoing {
    pub bytes: u64,
    pub call: u32,
    pub done: u32,
    /// A location, or `NONE` if nobody receives it.
    pub receiver: u32,
    /// The receiver's call that completes it.
    pub target: u32,
    /// The receiver's call that probes for it, or `NONE`.
    pub probe: u32,
    pub protocol: Protocol,
}

/// A matched receive, in the order of the calls that post them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Incoming {
    pub bytes: u64,
    pub post: u32,
    pub call: u32,
    pub sender: u32,
    /// Its number among the sender's sends, and the call there that completes it.
    pub send: u32,
    pub done: u32,
    pub protocol: Protocol,
}

/// What a sender learns.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Acknowledgement {
    /// When the call that completes the receive began, and when the message came.
    waited: [u64; 2],
    sender: u32,
    send: u32,
    receiver: u32,
    target: u32,
    probe: u32,
    protocol: u32,
}

/// `scripts` are by process, then by thread.
pub(crate) fn connect_messages(
    processes: &mut [Process],
    settings: &Settings,
    exchange: &Exchange,
    scripts: &mut [Vec<Script>],
) -> Result<()> {
    let envelopes = post_envelopes(processes, settings, exchange)?;
    let both = processes.iter_mut().zip(&mut *scripts);
    let received = parallel::map(both.zip(envelopes), |((process, scripts), envelopes)| {
        receive(process, scripts, envelopes, settings)
    });
    let (acknowledgements, mut waits): (Vec<_>, Vec<_>) = received.into_iter().unzip();
    let acknowledgements = exchange.deliver(acknowledgements)?;

    let both = settings.layout.processes.iter().zip(&mut *scripts);
    parallel::map(
        both.zip(acknowledgements).zip(&mut waits),
        |(((process, scripts), acknowledgements), waits)| {
            let mut take = |acknowledgement: &Acknowledgement| {
                let script =
                    &mut scripts[(acknowledgement.sender - process.locations.start) as usize];
                let send = script.sends.get_mut(acknowledgement.send);
                (send.receiver, send.target) = (acknowledgement.receiver, acknowledgement.target);
                send.probe = acknowledgement.probe;
                send.protocol.0 |= acknowledgement.protocol;
                let (send, [from, to]) = (*send, acknowledgement.waited);
                let call = script.progress_in(send.call..=send.done, send.bytes, from..to);
                let waiter = [acknowledgement.receiver, acknowledgement.target];
                waits.extend(
                    call.map(|call| [[acknowledgement.sender, call], waiter])
                        .as_slice(),
                );
            };
            (acknowledgements.into_iter()).for_each(|packet| packet.records.consume(&mut take));
            scripts.iter_mut().for_each(Script::park);
            waits.park();
        },
    );
    connect_progress(waits, scripts);
    Ok(())
}

/// Lists a thread's sends as if nobody received them.
fn list_sends(thread: &mut Thread, script: &mut Script) {
    for index in 0..thread.records.sends.len() {
        let send = thread.records.sends.get(index);
        let node = thread.records.calls.get(send.call).node;
        let blocks = send.done == send.call && thread.tree.mpi_call(node) != MpiCall::BufferedSend;
        script.sends.push(Outgoing {
            bytes: send.bytes,
            call: send.call,
            done: send.done,
            receiver: NONE,
            target: NONE,
            probe: NONE,
            protocol: Protocol(if blocks { Protocol::BLOCKS } else { 0 }),
        });
    }
}

fn receive(
    process: &mut Process,
    scripts: &mut [Script],
    envelopes: Vec<Packet<Envelope>>,
    settings: &Settings,
) -> (Vec<Packet<Acknowledgement>>, Waits) {
    (process.threads.iter_mut().zip(&mut *scripts)).for_each(|(it, script)| list_sends(it, script));
    let mut acknowledgements = Outbox::new(process.id, &settings.store);
    let mut waits = Waits::new(&settings.store);
    let first = process.threads[0].severities.location.0;
    for_each_pair(
        process,
        envelopes,
        &settings.store,
        |thread, receive, sent| {
            let receiver = thread.severities.location.0;
            let script = &mut scripts[(receiver - first) as usize];
            let protocol = protocol_of(sent, receive.posted);
            let probes = &mut script.probes;
            let is_probed = receive.was_probed(sent.enter, &mut thread.records.calls)
                && (probes.is_empty() || probes.get(probes.len() - 1) < receive.probe);
            if is_probed {
                probes.push(receive.probe);
            }
            script.receives.push(Incoming {
                bytes: sent.bytes,
                post: receive.post,
                call: receive.call,
                sender: sent.location,
                send: sent.send,
                done: sent.done,
                protocol: Protocol(protocol),
            });
            let (waited, waiter) = (sent.waits_from..sent.done_leave, [sent.location, sent.done]);
            let call = script.progress_in(receive.post..=receive.call, sent.bytes, waited);
            waits.extend(call.map(|call| [[receiver, call], waiter]).as_slice());
            let acknowledgement = Acknowledgement {
                waited: [receive.entered, receive.time],
                sender: sent.location,
                send: sent.send,
                receiver,
                target: receive.call,
                probe: if is_probed { receive.probe } else { NONE },
                protocol,
            };
            acknowledgements.send(receive.peer, acknowledgement);
        },
    );
    scripts.iter_mut().for_each(Script::park);
    waits.park();
    (acknowledgements.close(), waits)
}

fn protocol_of(sent: &Envelope, posted: u64) -> u32 {
    if posted >= sent.done_leave {
        0
    } else if sent.has(Envelope::RENDEZVOUS) {
        Protocol::RENDEZVOUS
    } else if sent.waits_from < posted {
        Protocol::WAITED
    } else {
        0
    }
}
