//! `pop-cli ranks`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::inspect::ThreadTable;
use pop_report::thread_table;

use crate::Context;
use crate::options::{FocusOptions, Format, TraceOptions};

#[derive(Args)]
pub(crate) struct Ranks {
    /// An experiment directory, a profile or a trace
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
        let input = self.trace.load(context, |it| {
            it.profile(&self.input, &self.metric)?.summed()
        })?;
        context.warn_all(&input.warnings);
        let (profile, focus) = (input.profile, self.focus.focus());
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
