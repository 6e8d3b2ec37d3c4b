//! The `pop-cli` program: arguments, progress and exit codes.
//!
//! This crate has no API. To embed the analysis, use `pop-metrics`.

mod arguments;
mod commands;
mod context;
mod exit;
mod interrupt;
mod options;
mod output;
mod progress;
#[cfg(feature = "mpi")]
mod ranks;
mod resources;
mod wording;

use std::ffi::OsString;
use std::process::ExitCode;

use pop_trace::{LEAST_MEMORY, Ranks};

use crate::arguments::Arguments;
use crate::context::Context;
use crate::exit::Outcome;
// The Python package guards its outputs and sizes its pools as the program does.
#[doc(hidden)]
pub use crate::{output::check as check_output, resources::threads};

/// Runs the program with the arguments of this process.
#[doc(hidden)]
pub fn run() -> ExitCode {
    run_with(std::env::args_os().collect())
}

/// Runs the program with these arguments, its name first. A process can do so once.
#[doc(hidden)]
pub fn run_with(arguments: Vec<OsString>) -> ExitCode {
    let read = || Arguments::read(&arguments);
    #[cfg(feature = "mpi")]
    return ranks::run(
        |ranks| lead(read(), ranks),
        || {
            // Rank 0 reports what is wrong with the arguments.
            let _ = read().map(|it| resources::claim(it.global.jobs, it.global.memory));
        },
    );
    #[cfg(not(feature = "mpi"))]
    lead(read(), None)
}

fn lead(arguments: Result<Arguments, clap::Error>, ranks: Option<Ranks>) -> ExitCode {
    let Arguments { global, command } = match arguments {
        Ok(arguments) => arguments,
        Err(usage) => return exit::usage(&usage),
    };
    let context = Context::new(&global, ranks);
    if global.memory.is_some_and(|memory| memory < LEAST_MEMORY) {
        context.warn(format_args!(
            "the program itself needs {} MiB, so --memory cannot be kept; it takes as little as it can",
            LEAST_MEMORY >> 20
        ));
    }
    wording::WORDING.during(|| {
        let result =
            resources::claim(global.jobs, global.memory).and_then(|()| command.run(&context));
        exit::finish(result, &context)
    })
}
