//! `phases`, `fold`, `devices` and `tasks`, and the device efficiencies of `metrics`.

mod common;
mod devices;
mod devices_corpus;
mod epoch;
mod folding;
mod marks;
mod phases;
mod programs;
mod series;
mod tasks;
