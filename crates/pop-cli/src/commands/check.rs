//! `pop-cli check`.

use std::path::PathBuf;

use clap::Args;

use crate::options::{Format, TraceOptions};
use crate::{Context, Outcome};

#[derive(Args)]
pub(crate) struct Check {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Check {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let check = self.trace.load(context, |mut loader| {
            // That the run was killed is a finding here, not a reason to stop.
            loader.partial = true;
            loader.open(&self.input)?.check()
        })?;
        self.format.print(context, &check, pop_report::check)?;
        Ok(Outcome::passed_if(check.trusted))
    }
}
