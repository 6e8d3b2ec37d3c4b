//! Commands that show or convert an input.

mod convert;
mod dump;
mod info;

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::Subcommand;
use pop_metrics::input::Input;

use crate::{Context, Outcome};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Say what a profile, a trace or an experiment directory holds
    Info(info::Info),
    /// Print a metric's values for each call path and thread, or the events of a trace
    Dump(dump::Dump),
    /// Write a profile or a trace in another format, or cut a trace
    Convert(convert::Convert),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Info(command) => command.run(context)?,
            Self::Dump(command) => command.run(context)?,
            Self::Convert(command) => command.run(context)?,
        }
        Ok(Outcome::Success)
    }
}

/// The one trace that an INPUT is or holds.
pub(super) fn only_trace(input: &Path) -> anyhow::Result<PathBuf> {
    let mut traces = Input::find(input)?.traces;
    let names: Vec<_> = traces
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    match traces.len() {
        0 => bail!(
            "{}: this needs a trace, and a profile has no events",
            input.display()
        ),
        1 => Ok(traces.remove(0)),
        _ => bail!(
            "{}: name one of its traces:\n{}",
            input.display(),
            names.join("\n")
        ),
    }
}
