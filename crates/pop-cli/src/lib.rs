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

use std::process::ExitCode;

use pop_trace::{LEAST_MEMORY, Ranks};

use crate::arguments::Arguments;
use crate::context::Context;
use crate::exit::Outcome;

/// Runs the program with the arguments of this process.
#[doc(hidden)]
pub fn run() -> ExitCode {
    #[cfg(feature = "mpi")]
    return ranks::run(lead, || {
        // Rank 0 reports what is wrong with the arguments.
        let _ = Arguments::read().map(|it| resources::claim(it.global.jobs, it.global.memory));
    });
    #[cfg(not(feature = "mpi"))]
    lead(None)
}

fn lead(ranks: Option<Ranks>) -> ExitCode {
    let Arguments { global, command } = match Arguments::read() {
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
