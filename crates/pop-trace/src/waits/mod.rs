//! Step two: pair each synchronisation with its partners, and book who waited for whom.

mod balance;
mod case;
mod channels;
mod collective_result;
mod collectives;
mod lateness;
mod locks;
mod matcher;
mod matching;
pub(crate) mod pairs;
pub(crate) mod plan;
mod posting_order;
mod receiving;
mod replies;
mod segment;
mod sending;
mod signals;
mod teams;
mod time_order;
mod window_locks;
mod wrong_order;

pub(crate) use balance::Balance;
pub(crate) use case::evaluate_collectives;
pub(crate) use channels::{Channels, Envelope};
pub(crate) use collective_result::{Arrival, CollectiveResult};
pub(crate) use matcher::Matcher;
pub(crate) use matching::Matching;
pub(crate) use segment::Closed;
pub(crate) use window_locks::order_window_locks;

use crate::scan::Thread;

/// The place among a process's threads of the one at `location`.
#[inline(always)]
fn number_of(threads: &[&mut Thread], location: u32) -> usize {
    (location - threads[0].severities.location.0) as usize
}
