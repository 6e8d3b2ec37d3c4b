//! Replays of a run: on a network that takes no time, and on a model of a machine.

pub(crate) mod ideal;
pub(crate) mod network;
