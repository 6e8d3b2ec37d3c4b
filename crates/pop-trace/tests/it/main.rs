//! Tests of the trace analysis through its public API.

mod beyond_scout;
mod calls;
mod cells;
mod convert;
mod corpus;
mod counters;
mod fast_path;
mod faults;
mod invariants;
mod observers;
mod odd_programs;
mod one_sided;
mod paraver;
mod polling;
mod programs;
mod properties;
mod replay;
mod root_causes;
mod rounds;
mod same_bytes;
mod scout;
mod study;
mod synchronising;
mod threads;
mod waits;
mod windows;
