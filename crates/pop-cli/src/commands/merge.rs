//! `pop-cli merge` and `pop-cli analyze`: the commands that write what they found as a profile.

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::Args;
use compile_once::vec_of;
use cube_io::RemapOptions;
use pop_metrics::input::Input;
use pop_metrics::{Ideal, Measurement, Series, SeriesOptions};

use super::metrics::print_series;
use crate::options::{Format, QueryOptions, TraceOptions};
use crate::{Context, output};

#[derive(Args)]
pub(crate) struct Merge {
    /// A trace or its analysis, and profiles of the same configuration; or their directories
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to write the merged profile; without it, only the metrics are printed
    #[arg(long, short, value_name = "OUT.cubex")]
    output: Option<PathBuf>,
    #[command(flatten)]
    form: Form,
    /// How to print the metrics
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Merge {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if let Some(output) = &self.output {
            for input in &self.inputs {
                output::check(output, &vec_of(Input::find(input)?.files()))?;
            }
            output::check_profile_name(output)?;
        }
        let measurement = self.trace.load(context, |mut loader| {
            // The file gets the replay's waits, whichever ideal is printed now.
            loader.ideal = self.query.ideal.filter(|&ideal| ideal != Ideal::Waits);
            loader.root_causes = self.output.is_some();
            loader.merge(&self.inputs)
        })?;
        let runs = std::slice::from_ref(&measurement);
        let series = Series::with_findings(runs, &self.query.query(), &SeriesOptions::default())?;
        if let Some(output) = &self.output {
            self.form.write(context, &measurement, output)?;
        }
        Ok(print_series(context, &series, self.format)?)
    }
}

#[derive(Args)]
pub(crate) struct Analyze {
    /// A trace, or an experiment directory with one
    trace: PathBuf,
    /// Where to write the analysis
    #[arg(long, short, value_name = "OUT.cubex")]
    output: PathBuf,
    #[command(flatten)]
    form: Form,
    #[command(flatten)]
    options: TraceOptions,
}

impl Analyze {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let input = Input::find(&self.trace)?;
        if input.traces.is_empty() {
            bail!(
                "{}: a profile, not a trace; `pop-cli metrics` reads it as it is",
                self.trace.display()
            );
        }
        output::check(&self.output, &vec_of(input.files()))?;
        output::check_profile_name(&self.output)?;
        let measurement = self.options.load(context, |mut loader| {
            loader.root_causes = true;
            loader.merge(&input.traces)
        })?;
        context.warn_all(input.warnings.iter().chain(measurement.warnings()));
        self.form.write(context, &measurement, &self.output)
    }
}

#[derive(Args)]
struct Form {
    /// Write the flat form of scout.cubex, not the post-processed one for Cube's GUI
    #[arg(long)]
    raw: bool,
    /// Compress the values; only a Cube built with zlib reads them
    #[arg(long)]
    compress: bool,
}

impl Form {
    fn write(
        &self,
        context: &Context,
        measurement: &Measurement,
        output: &Path,
    ) -> anyhow::Result<()> {
        let profile = match self.raw {
            true => measurement.profile(),
            false => &measurement.profile().remap(&RemapOptions::default())?,
        };
        output::write_profile(context, profile, output, self.compress)
    }
}
