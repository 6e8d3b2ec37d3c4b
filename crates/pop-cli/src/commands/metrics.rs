//! `pop-cli metrics`.

use std::path::PathBuf;

use clap::Args;
use cube_io::Profile;
use pop_metrics::{Measurement, Query, Series, SeriesOptions, Threshold};

use crate::options::{
    Format, MachineOption, ProjectionArguments, QueryOptions, SeriesArguments, TraceOptions,
    warn_of,
};
use crate::{Context, Outcome};

#[derive(Args)]
pub(crate) struct Metrics {
    /// An experiment directory, a profile or a trace; several make a series
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 if a metric of any run is below a value, such as parallel_efficiency=0.8; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    fail_below: Vec<Threshold>,
    #[command(flatten)]
    machine: MachineOption,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    series: SeriesArguments,
    #[command(flatten)]
    projection: ProjectionArguments,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Metrics {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let query = self.query.query().machine(&self.machine.machine()?);
        let paths: Vec<&PathBuf> = self.inputs.iter().chain(&self.series.baseline).collect();
        let mut measurements = self.trace.load(context, |mut loader| {
            loader.ideal = self.query.ideal;
            loader.open_all(&paths)
        })?;
        let mut options = self.series.options(self.inputs.len());
        options.project = self.projection.project;
        options.baseline = self.series.baseline.and_then(|_| measurements.pop());
        let series = Series::with_findings(&measurements, &query, &options)?;
        let failures = series.shortfalls(&self.fail_below)?;
        print_series(context, &series, self.format)?;
        failures.iter().for_each(|failure| context.error(failure));
        Ok(Outcome::passed_if(failures.is_empty()))
    }
}

/// Prints the default metrics of a profile that another command made.
pub(crate) fn print_metrics(
    context: &Context,
    label: &str,
    profile: Profile,
) -> anyhow::Result<()> {
    let measurement = Measurement::from_profile(profile.with_name(label))?;
    let series =
        Series::with_findings(&[measurement], &Query::default(), &SeriesOptions::default())?;
    Ok(print_series(context, &series, Format::Table)?)
}

pub(super) fn print_series(
    context: &Context,
    series: &Series,
    format: Format,
) -> std::io::Result<()> {
    warn_of(context, series);
    format.print(context, series, pop_report::series)
}
