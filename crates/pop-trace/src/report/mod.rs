//! The results: booked by location, and then put together as a Cube profile.

mod counter_sets;
mod ledger;
mod metric;
mod paths;
mod profile;

pub(crate) use ledger::{CounterColumn, CounterSet, Ledger, combine};
pub(crate) use metric::{Metric, Presence};
pub(crate) use paths::{EarlyPaths, PathTree};
pub(crate) use profile::build_profile;
