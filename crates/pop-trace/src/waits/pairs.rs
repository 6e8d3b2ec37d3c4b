//! Pairs messages as MPI does, in posting order, for analyses that need both ends of each.

use rayon::prelude::*;

use super::posting_order::PostingOrder;
use super::sending::post;
use super::signals::awaiting_call;
use super::{Channels, Envelope};
use crate::exchange::{Exchange, Outbox, Packet};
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
        let mut outbox = Outbox::new(process.id, &settings.store);
        let all = |_, thread: &Thread| 0..thread.records.sends.len();
        let rules = Some(IdealNetwork::Replay);
        post(
            &mut outbox,
            &mut process.threads,
            all,
            rules,
            false,
            settings,
        );
        process.park();
        outbox.close()
    };
    exchange.deliver(processes.par_iter_mut().map(envelopes).collect())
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
    let all = |_, thread: &Thread| 0..thread.records.receives.len();
    PostingOrder::new(&process.threads, all, store).visit(
        &mut process.threads,
        |_, thread, index| {
            let receive = thread.records.receives.get(index);
            let Some(sent) = channels.take(&receive) else {
                return true;
            };
            let calls = &mut thread.records.calls;
            match Signal::of(receive.tag) {
                None => visit(thread, &receive, sent),
                Some(signal) => {
                    if let Some(call) = awaiting_call(signal, &receive, sent, calls, &thread.tree) {
                        let time = calls.at(call).leave;
                        visit(
                            thread,
                            &Receive {
                                call,
                                time,
                                ..receive
                            },
                            sent,
                        );
                    }
                }
            }
            true
        },
    );
    process.park();
}
