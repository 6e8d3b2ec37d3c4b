//! `pop-cli regions`.

use std::path::PathBuf;

use clap::Args;

use super::options::{Format, QueryOptions};
use crate::load::{TraceOptions, with_loader};
use crate::quantities::parse_share;
use crate::{Context, Outcome};

#[derive(Args)]
pub(crate) struct Regions {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// The least share of the runtime to list, such as 5% or 0.05; parallel regions are always listed
    #[arg(long, alias = "threshold", value_name = "SHARE", default_value = "1%", value_parser = parse_share)]
    min_share: f64,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Regions {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let regions = with_loader(context, |mut loader| {
            loader.ideal = self.query.ideal;
            self.trace
                .apply(loader)
                .open(&self.input)?
                .regions(&self.query.query(), self.min_share)
        })?;
        regions
            .run
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        self.format.print(context, &regions, pop_report::regions)?;
        Ok(Outcome::Success)
    }
}
