//! `pop-cli compare`.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use pop_metrics::inspect::{Over, Rows, RunTable, RunTableOptions};
use pop_metrics::units;
use pop_report::run_table;

use crate::Context;
use crate::options::{FocusOptions, Format, TraceOptions, choices, split_labels};

#[derive(Args)]
pub(crate) struct Compare {
    /// The runs of a series, or the one before a change and the one after
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What the rows are
    #[arg(long, value_name = "ROWS", default_value = "region", value_parser = choices::<Rows, 3>([
        (Rows::Regions.name(), "regions, whoever calls them"),
        (Rows::CallPaths.name(), "call paths"),
        (Rows::WaitStates.name(), "the kinds of waiting, from traces or their analyses"),
    ]))]
    rows: Rows,
    /// The metric, stored or derived, such as mpi or mpi_latesender [default: time]
    #[arg(long, short, value_name = "NAME")]
    metric: Option<String>,
    /// Each region or call path with all that it calls
    #[arg(long)]
    inclusive: bool,
    /// How the threads' values become one [default: master for time, else sum]
    #[arg(long, value_name = "HOW", value_parser = choices::<Over, 3>([
        (Over::Master.name(), "the mean of the master threads, whose times add up to the runtime"),
        (Over::Mean.name(), "the mean of all CPU threads"),
        (Over::Sum.name(), "the sum over all threads and devices"),
    ]))]
    over: Option<Over>,
    /// The least share of the total that a row must have in some run, such as 5% or 0.05
    #[arg(long, short, value_name = "SHARE", default_value = "1%", value_parser = units::share)]
    threshold: f64,
    /// A name for each INPUT, in their order; repeat the option or separate by commas
    #[arg(long, value_name = "NAME")]
    label: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Compare {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if self.rows == Rows::WaitStates && (self.metric.is_some() || self.inclusive) {
            bail!(
                "--rows wait-state takes no --metric or --inclusive; for one wait state in each place, use --rows call-path --metric NAME"
            );
        }
        let runs = self.trace.load(context, |loader| {
            loader
                .for_metrics(self.metric.as_slice())
                .open_all(&self.inputs)
        })?;
        for run in &runs {
            let warn = |warning| context.warn(format_args!("{}: {warning}", run.name()));
            run.warnings().iter().for_each(warn);
        }
        let mut options = RunTableOptions::default();
        (options.rows, options.metric, options.over) = (self.rows, self.metric, self.over);
        (options.inclusive, options.min_share) = (self.inclusive, self.threshold);
        options.focus = self.focus.focus();
        options.labels = split_labels(&self.label, runs.len());
        let table = RunTable::new(&runs, &options)?;
        Ok((self.format).print(context, &table, run_table)?)
    }
}
