//! `pop-cli regions`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::units;

use crate::Context;
use crate::options::{Format, QueryOptions, TraceOptions};

#[derive(Args)]
pub(crate) struct Regions {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// The least share of the runtime to list, such as 5% or 0.05; parallel regions are always listed
    #[arg(long, short, visible_alias = "min-share", value_name = "SHARE", default_value = "1%", value_parser = units::share)]
    threshold: f64,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Regions {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let regions = self.trace.load(context, |mut loader| {
            loader.ideal = self.query.ideal;
            loader
                .open(&self.input)?
                .regions(&self.query.query(), self.threshold)
        })?;
        context.warn_all(&regions.run.warnings);
        self.format.print(context, &regions, pop_report::regions)?;
        Ok(())
    }
}
