//! The one way out of the program.

use std::io;
use std::process::ExitCode;

use crate::context::Context;

/// How a command that ran to its end turned out. Bad usage and bad input are errors instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// A comparison or a threshold failed.
    Failed,
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::Success
    }
}

impl Outcome {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failed }
    }
}

/// Reports an error with its causes, once, and picks the exit code.
pub(crate) fn finish(result: anyhow::Result<Outcome>, context: &Context) -> ExitCode {
    context.progress().hidden(|| ());
    match result {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            context.error(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

/// Prints the help, or what is wrong with the arguments.
pub(crate) fn usage(usage: &clap::Error) -> ExitCode {
    // A closed pipe changes nothing about the outcome.
    let _ = usage.print();
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let of_library = cause.downcast_ref().and_then(pop_metrics::Error::io_kind);
        of_library.or(cause.downcast_ref().map(io::Error::kind)) == Some(io::ErrorKind::BrokenPipe)
    })
}
