//! Tests of the trace analysis through its public API.

mod beyond_scout;
mod cells;
mod convert;
mod corpus;
mod faults;
mod lanes;
mod odd_programs;
mod programs;
mod properties;
mod replay;
mod same_bytes;
mod scout;
mod study;
mod threads;
mod waits;
mod windows;
