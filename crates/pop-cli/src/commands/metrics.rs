//! `pop-cli metrics`.

use clap::Args;
use compile_once::vec_of;
use cube_io::Profile;
use pop_metrics::{Measurement, Query, Series, SeriesOptions, Threshold};

use crate::options::{Format, Subject, warn_of};
use crate::{Context, Outcome};

#[derive(Args)]
pub(crate) struct Metrics {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 if a metric of any run is below a value, such as parallel_efficiency=0.8; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    fail_below: Vec<Threshold>,
    #[command(flatten)]
    subject: Subject,
}

impl Metrics {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let subject = &self.subject;
        let query = subject.query.query().machine(&subject.machine.machine()?);
        let baseline = subject.series.baseline.as_ref();
        let paths = vec_of(subject.inputs.iter().chain(baseline));
        let mut measurements = subject.trace.load(context, |mut loader| {
            loader.ideal = subject.query.ideal;
            loader.open_all(&paths)
        })?;
        let mut options = subject.series_options();
        options.baseline = baseline.and_then(|_| measurements.pop());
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
