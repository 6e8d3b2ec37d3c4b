//! Pairs messages as MPI does, in posting order, for analyses that need both ends of each.

use std::cell::RefCell;

use rayon::prelude::*;

use super::sending::post;
use super::{Channels, Envelope, in_time_order};
use crate::exchange::{Outbox, Parcel};
use crate::run::Run;
use crate::scan::records::Receive;
use crate::scan::{Process, Thread};
use crate::store::{Log, NONE, Store};
use crate::{IdealNetwork, Result};

/// The envelopes that each process gets. The records stay as they are.
pub(crate) fn post_envelopes(run: &mut Run) -> Result<Vec<Vec<Parcel<Envelope>>>> {
    let settings = &run.settings;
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
    (run.exchange).deliver(run.processes.par_iter_mut().map(envelopes).collect())
}

/// Visits each receive of a process that has a send, in the order of posting.
pub(crate) fn for_each_pair(
    process: &mut Process,
    envelopes: Vec<Parcel<Envelope>>,
    store: &Store,
    mut visit: impl FnMut(&mut Thread, &Receive, &Envelope),
) {
    let mut channels = Channels::default();
    (envelopes.into_iter()).for_each(|it| channels.add(it.address.from, it.records, store));
    let sort = |thread: &Thread| {
        let (records, mut sorted) = (&thread.records, Log::new(store));
        let indices = records.in_posting_order(0..records.receives.len(), store);
        (indices.iter().filter(|&index| index != NONE)).for_each(|index| _ = sorted.push(index));
        RefCell::new(sorted)
    };
    let sorted: Vec<_> = process.threads.iter().map(sort).collect();
    let receive_at = |number: usize, thread: &mut Thread, place| {
        (thread.records.receives).get(sorted[number].borrow_mut().get(place))
    };
    in_time_order(
        &mut process.threads,
        |_, thread| 0..thread.records.receives.len(),
        |number, thread, place| receive_at(number, thread, place).posted,
        |number, thread, places| {
            for place in places {
                let receive = receive_at(number, thread, place);
                if let Some(sent) = channels.take(&receive) {
                    visit(thread, &receive, sent);
                }
            }
            true
        },
    );
    process.park();
}
