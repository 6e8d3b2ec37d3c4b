//! `pop_metrics._native`, on which the Python package is built. `_native.pyi` describes it.
//!
//! Each function turns its arguments into a library's options, and makes one call through
//! `work::run`. Results cross as JSON in their serde shapes, and long tables as NumPy arrays.

mod audit;
mod error;
mod frame;
mod measurement;
mod options;
mod profile;
mod replay;
mod shown;
mod trace;
mod wording;
mod work;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use pyo3::prelude::*;

/// As for the program: threads free what others have allocated all the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What a Rust program exits with after a panic.
const PANICKED: u8 = 101;

/// Runs `pop-cli` with these arguments, its name first, and returns the exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| std::panic::catch_unwind(|| pop_cli::run_with(arguments)).ok());
    // Only a program's own end does this. A closed pipe changes nothing about the outcome.
    let _ = std::io::stdout().flush();
    ((0..=u8::MAX).find(|&it| code == Some(ExitCode::from(it)))).unwrap_or(PANICKED)
}

#[pymodule]
#[pyo3(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        audit::Audit,
        main,
        measurement::{Measurement, find, findings, series},
        options::memory,
        profile::{Profile, Selection},
        replay::replay,
        trace::{Batches, Trace},
        work::panic,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const KINDS: &[&str] = pop_trace::columns::KINDS;
}
