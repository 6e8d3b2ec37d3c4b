//! `pop-cli check`.

use std::path::PathBuf;

use clap::Args;

use super::options::Format;
use crate::load::{TraceOptions, with_loader};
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
        let check = with_loader(context, |loader| {
            let mut loader = self.trace.apply(loader);
            // That the run was killed is a finding here, not a reason to stop.
            loader.partial = true;
            loader.open(&self.input)?.check()
        })?;
        self.format.print(context, &check, pop_report::check)?;
        Ok(if check.trusted {
            Outcome::Success
        } else {
            Outcome::Failed
        })
    }
}
