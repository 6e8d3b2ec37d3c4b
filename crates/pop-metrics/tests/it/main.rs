//! Tests of the public API, on profiles and times that the tests make.

mod checks;
mod directories;
mod findings;
mod focus;
mod inspect;
mod lcpi;
mod made;
mod main_phase;
mod merging;
mod models;
mod offload;
mod polling;
mod projection;
mod regions;
mod scaling;
mod series;
mod square;
mod timers;
mod units;
