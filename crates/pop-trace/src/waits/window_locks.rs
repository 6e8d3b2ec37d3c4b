//! Finds who held a window's lock before whom, and makes each such release a signal.
//!
//! A trace does not say when a lock was granted. As in Scalasca, the order is that of the releases.

use bytemuck::{Pod, Zeroable};
use compile_once::{Order, parallel};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::exchange::{Exchange, Outbox, Packet};
use crate::scan::records::{LockEpoch, Send, Signal};
use crate::scan::{Process, Settings};
use crate::source::{CommId, LocationId, ProcessId};
use crate::store::{Log, NONE};

/// An epoch that began before another, with which it cannot overlap, had ended.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Handover {
    holder: LockEpoch,
    waiter: LockEpoch,
    /// The one of the two that this goes to.
    to_waiter: u64,
}

/// Comes before the matching, on a trace that was scanned in one go.
pub(crate) fn order_window_locks(
    processes: &mut [Process],
    settings: &Settings,
    exchange: &Exchange,
) -> Result<()> {
    let threads = || processes.iter().flat_map(|process| &process.threads);
    let is_exclusive =
        threads().any(|thread| thread.records.epochs.iter().any(|it| it.is_exclusive == 1));
    if !exchange.any(is_exclusive)? {
        return Ok(());
    }
    let epochs = parallel::map(&mut *processes, |process| post_epochs(process, settings));
    let each = processes.iter().zip(exchange.deliver(epochs)?);
    let handovers = parallel::map(each, |(process, epochs)| {
        find_handovers(process.id, epochs, settings)
    });
    let each = processes.iter_mut().zip(exchange.deliver(handovers)?);
    parallel::map(each, |(process, handovers)| {
        add_signals(process, handovers, settings)
    });
    Ok(())
}

/// Sends each epoch to a member of its window.
fn post_epochs(process: &mut Process, settings: &Settings) -> Vec<Packet<LockEpoch>> {
    let mut outbox = Outbox::new(process.id, &settings.store);
    for thread in &mut process.threads {
        thread.records.epochs.drain(|epoch| {
            let window = settings.layout.comm(CommId(epoch.window));
            if let Some(members @ [_, ..]) = window.map(|it| it.members()) {
                outbox.send(members[epoch.window as usize % members.len()].0, *epoch);
            }
        });
    }
    outbox.close()
}

fn find_handovers(
    id: ProcessId,
    packets: Vec<Packet<LockEpoch>>,
    settings: &Settings,
) -> Vec<Packet<Handover>> {
    const ALL: u32 = ProcessId::UNKNOWN.0;
    let mut epochs = Vec::new();
    (packets.into_iter()).for_each(|packet| packet.records.consume(|epoch| epochs.push(*epoch)));
    epochs.order_by_key(|it| (it.released, it.location, it.receive));
    // By window, target, and whether only exclusive locks count: the place of the latest release.
    let mut latest = FxHashMap::default();
    let mut outbox = Outbox::new(id, &settings.store);
    for (place, &waiter) in epochs.iter().enumerate() {
        let of = |target, is_exclusive| latest.get(&(waiter.window, target, is_exclusive)).copied();
        let holder = match waiter.is_exclusive {
            1 => of(waiter.target, false).max(of(ALL, false)),
            _ => of(waiter.target, true),
        };
        if let Some(holder) = holder.map(|place: usize| epochs[place])
            && holder.released > waiter.requested
            && holder.location != waiter.location
        {
            for (to_waiter, location) in (0..).zip([holder.location, waiter.location]) {
                let process = settings.layout.process_of(LocationId(location));
                let handover = Handover {
                    holder,
                    waiter,
                    to_waiter,
                };
                outbox.send(process.0, handover);
            }
        }
        latest.insert((waiter.window, waiter.target, false), place);
        if waiter.is_exclusive == 1 {
            latest
                .extend([waiter.target, ALL].map(|target| ((waiter.window, target, true), place)));
        }
    }
    outbox.close()
}

/// Tells the receives of the waiters who sends, and puts the holders' sends among their others.
fn add_signals(process: &mut Process, packets: Vec<Packet<Handover>>, settings: &Settings) {
    let process_of = |epoch: &LockEpoch| settings.layout.process_of(LocationId(epoch.location)).0;
    let mut given = Vec::new();
    for packet in packets {
        packet.records.consume(|handover| {
            let (holder, waiter) = (handover.holder, handover.waiter);
            // The two ends need a channel of their own, as they come in no common order.
            let comm = waiter.receive;
            if handover.to_waiter == 1 {
                let records = &mut process.thread(waiter.location).records;
                let receive = records.receives.get_mut(waiter.receive);
                return (receive.peer, receive.comm) = (process_of(&holder), comm);
            }
            let records = &mut process.thread(holder.location).records;
            let send = Send {
                time: records.calls.at(holder.call).enter,
                bytes: 0,
                call: holder.call,
                done: NONE,
                peer: process_of(&waiter),
                comm,
                tag: Signal::Unlock.tag(),
                target: NONE,
            };
            given.push((holder.location, send));
        });
    }
    given.order_by_key(|(location, send)| (*location, send.call, send.peer, send.comm));
    for of_thread in given.chunk_by(|a, b| a.0 == b.0) {
        let sends = &mut process.thread(of_thread[0].0).records.sends;
        let others = std::mem::replace(sends, Log::new(&settings.store));
        let mut others = others.iter();
        for (_, send) in of_thread {
            while let Some(other) = others.next_if(|other| other.call <= send.call) {
                sends.push(other);
            }
            sends.push(*send);
        }
        others.for_each(|other| _ = sends.push(other));
    }
    process.park();
}
