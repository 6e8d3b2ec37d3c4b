//! What the user docs show keeps working, and what a release stored keeps opening.
//!
//! The docs' Rust programs are doctests, see `tests/src/lib.rs`.

mod commands;
mod pages;
mod programs;
mod stored;
