//! Puts the results of all locations together as a Cube profile.

mod build;
mod counter_sets;
mod files;

pub(crate) use build::build_profile;
