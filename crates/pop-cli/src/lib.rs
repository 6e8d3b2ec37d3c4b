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
mod wording;

use std::process::ExitCode;

use anyhow::Context as _;
use pop_trace::Ranks;

use crate::arguments::Arguments;
use crate::context::Context;
use crate::exit::Outcome;

/// Runs the program with the arguments of this process.
#[doc(hidden)]
pub fn run() -> ExitCode {
    #[cfg(feature = "mpi")]
    return ranks::run(lead, || {
        // Rank 0 reports what is wrong with the arguments.
        let _ = Arguments::read().map(|arguments| start_threads(arguments.global.jobs));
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
    wording::WORDING.during(|| {
        let result = start_threads(global.jobs).and_then(|()| command.run(&context));
        exit::finish(result, &context)
    })
}

fn start_threads(jobs: Option<u16>) -> anyhow::Result<()> {
    let Some(jobs) = jobs else { return Ok(()) };
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.into())
        .build_global()
        .with_context(|| format!("cannot start {jobs} threads"))
}
