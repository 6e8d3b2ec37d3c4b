//! Replays of a trace on another network.

mod gathering;
mod ideal;
mod plan;
mod step;
mod tidings;

pub(crate) use gathering::{Gathering, Rule};
pub(crate) use ideal::IdealReplay;
pub(crate) use plan::{EAGER_LIMIT, Plan};
pub(crate) use step::Step;
