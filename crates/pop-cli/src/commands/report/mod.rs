//! Commands that write a report, or one of its figures.

mod audit;
mod plot;
mod subject;

use std::path::Path;

use clap::Subcommand;

use crate::{Context, Outcome};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a POP performance audit: where the time goes, why, and what to try
    ///
    /// All runs are compared, and the largest is looked into. Each --region is audited on its own;
    /// without one, the program's main phase is.
    Audit(audit::Audit),
    /// Write one figure of the audit as SVG, or its numbers as CSV
    Plot(plot::Plot),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Audit(command) => command.run(context)?,
            Self::Plot(command) => command.run(context)?,
        }
        Ok(Outcome::Success)
    }
}

fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}
