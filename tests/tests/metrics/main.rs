//! The commands `metrics`, `merge`, `analyze`, `regions` and `check`, and the program as a whole.

mod bad_input;
mod check;
mod common;
mod counters;
mod expected;
mod focus;
mod long;
mod manual;
mod merge;
mod output;
mod resources;
mod series;
mod shell;
