//! What the commands share that take several runs.

use std::path::PathBuf;

use clap::Args;
use clap::builder::TypedValueParser;
use compile_once::vec_of;
use pop_metrics::{Scaling, Series, SeriesOptions};

use super::choices;
use crate::Context;

#[derive(Args)]
pub(crate) struct SeriesArguments {
    /// How the work changes along the series [default: found from instructions, else visits, bytes and useful time]
    #[arg(long, help_heading = "Series", value_parser = scalings())]
    scaling: Option<Scaling>,
    /// Each INPUT's problem size in any unit, in their order, such as 1,2,4
    #[arg(
        long,
        value_name = "SIZES",
        help_heading = "Series",
        value_delimiter = ',',
        conflicts_with = "scaling"
    )]
    work: Vec<f64>,
    /// The run that scalings are relative to: its path, label or layout, such as 4x2 [default: the smallest]
    #[arg(long, value_name = "RUN", help_heading = "Series")]
    reference: Option<String>,
    /// Compare one iteration: divide each run's work by the visits of this region [default: the main loop, where its iterations differ]
    #[arg(long, value_name = "REGION", help_heading = "Series")]
    per: Option<String>,
    /// Compare whole runs, even where their iterations differ
    #[arg(long, help_heading = "Series", conflicts_with = "per")]
    per_run: bool,
    /// A name for each INPUT, in their order; repeat the option or separate by commas
    #[arg(long, value_name = "NAME", help_heading = "Series")]
    label: Vec<String>,
    /// Show what changed since this run of another version of the code
    #[arg(long, value_name = "RUN", help_heading = "Series")]
    pub baseline: Option<PathBuf>,
}

impl SeriesArguments {
    /// The options for this many runs, without the baseline, which has to be loaded.
    pub fn options(&self, runs: usize) -> SeriesOptions {
        let mut options = SeriesOptions::default();
        options.scaling = self.scaling;
        options.reference = self.reference.clone();
        options.work = self.work.clone();
        options.per = self.per.clone();
        options.per_run = self.per_run;
        options.labels = split_labels(&self.label, runs);
        options
    }
}

pub(crate) fn scalings() -> impl TypedValueParser<Value = Scaling> {
    choices([
        (Scaling::Strong.name(), "every run solves the same problem"),
        (Scaling::Weak.name(), "the problem grows with the threads"),
    ])
}

/// A comma separates labels only where there are too few without that.
pub(crate) fn split_labels(given: &[String], runs: usize) -> Vec<String> {
    let split = given.iter().flat_map(|labels| labels.split(','));
    match given.len() < runs {
        true => vec_of(split.map(Into::into)),
        false => given.to_vec(),
    }
}

/// Prints each warning once, with the runs that it concerns.
pub(crate) fn warn_of(context: &Context, series: &Series) {
    for (warning, labels) in series.warnings() {
        match series.runs.len() == 1 && series.baseline.is_none() {
            true => context.warn(warning),
            false => context.warn(format_args!("{}: {warning}", labels.join(", "))),
        }
    }
}
