//! `pop-cli ranks`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::inspect::ThreadTable;
use pop_report::thread_table;

use crate::Context;
use crate::commands::assess::options::{FocusOptions, Format};
use crate::load::{TraceOptions, profile_with, summed};

#[derive(Args)]
pub(crate) struct Ranks {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// The metrics or counters, stored or derived, such as comp,mpi,PAPI_TOT_INS [default: time]
    #[arg(long, short, value_name = "NAME", value_delimiter = ',')]
    metric: Vec<String>,
    /// A row for each thread, not one for each rank with its threads together
    #[arg(long)]
    threads: bool,
    /// Leave out what the --region calls
    #[arg(long, requires = "region")]
    exclusive: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Ranks {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let profile = profile_with(context, &self.input, &self.metric, &self.trace)?;
        let (profile, focus) = (summed(context, &profile)?, self.focus.focus());
        let table = ThreadTable::new(
            &profile,
            &self.metric,
            &focus,
            !self.exclusive,
            self.threads,
        )?;
        Ok((self.format).print(context, &table, thread_table)?)
    }
}
