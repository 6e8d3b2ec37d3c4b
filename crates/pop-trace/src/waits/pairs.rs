//! Pairs messages as MPI does, in posting order, for analyses that need both ends of each.

use compile_once::parallel;

use super::posting_order::PostingOrder;
use super::sending::Sending;
use super::signals::awaiting_call;
use super::{Channels, Envelope};
use crate::exchange::{Exchange, Packet};
use crate::scan::records::{Receive, Signal};
use crate::scan::{Process, Settings, Thread};
use crate::store::Store;
use crate::{IdealNetwork, Result};

/// The envelopes that each process gets. The records stay as they are.
pub(crate) fn post_envelopes(
    processes: &mut [Process],
    settings: &Settings,
    exchange: &Exchange,
) -> Result<Vec<Vec<Packet<Envelope>>>> {
    let envelopes = |process: &mut Process| {
        let (rules, mut packets) = (Some(IdealNetwork::Replay), Vec::new());
        let mut threads = Vec::from_iter(&mut process.threads);
        let mut sending = Sending::new(process.id, threads.len(), rules, &settings.store);
        sending.post(&mut threads, &mut packets, settings, |_, _| {});
        process.park();
        packets
    };
    exchange.deliver(parallel::map(processes, envelopes))
}

/// Visits each receive of a process that has a send, in the order of posting. A signal's receive
/// is given in the call that waited for it, and left out if none did.
pub(crate) fn for_each_pair(
    process: &mut Process,
    envelopes: Vec<Packet<Envelope>>,
    store: &Store,
    mut visit: impl FnMut(&mut Thread, &Receive, &Envelope),
) {
    let mut channels = Channels::default();
    (envelopes.into_iter()).for_each(|it| channels.add(it.address.from, it.records, store));
    let mut threads = Vec::from_iter(&mut process.threads);
    let mut order = PostingOrder::new(threads.len(), store);
    order.add(&mut threads, |_, _| {});
    order.visit(&mut threads, |_, thread, run| {
        for index in run.clone() {
            let mut receive = thread.records.receives.get(index);
            let Some(sent) = channels.take(&receive) else {
                continue;
            };
            if let Some(signal) = Signal::of(receive.tag) {
                let calls = &mut thread.records.calls;
                let Some(call) = awaiting_call(signal, &receive, sent, calls, &thread.tree) else {
                    continue;
                };
                (receive.call, receive.time) = (call, calls.at(call).leave);
            }
            visit(thread, &receive, sent);
        }
        run.end
    });
    process.park();
}
