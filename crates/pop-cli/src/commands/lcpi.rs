//! `pop-cli lcpi`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use pop_metrics::{CounterPlan, Ideal, LcpiOptions, Measurement, units};

use crate::Context;
use crate::options::{FocusOptions, Format, MachineOption, TraceOptions, top};

#[derive(Args)]
pub(crate) struct Lcpi {
    /// Runs of one job, each with some of the counters; they are merged
    #[arg(required_unless_present = "plan", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    machine: MachineOption,
    /// The least share of the cycles that a function or loop must have, such as 5% or 0.05
    #[arg(long, short, value_name = "SHARE", default_value_t = LcpiOptions::default().threshold, value_parser = units::share)]
    threshold: f64,
    /// The most functions and loops to list; 0 lists all
    #[arg(long, value_name = "N", default_value_t = LcpiOptions::default().most, value_parser = top)]
    top: usize,
    /// Compare with this run of another version of the code; repeat it to merge several
    #[arg(
        long,
        visible_alias = "compare",
        value_name = "RUN",
        conflicts_with = "plan"
    )]
    baseline: Vec<PathBuf>,
    /// Print the Score-P settings of the counter runs that LCPI and the metrics of memory still need, and nothing else
    #[arg(long)]
    plan: bool,
    /// How many counters the processor can count at once
    #[arg(long, value_name = "N", default_value_t = 4, requires = "plan",
          value_parser = RangedU64ValueParser::<usize>::new().range(2..))]
    counters_per_run: usize,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Lcpi {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut options = LcpiOptions::default();
        options.machine = self.machine.machine()?;
        let run = self.merged(context, &self.inputs)?;
        let Some(run) = run.as_ref().filter(|_| !self.plan) else {
            let plan = CounterPlan::new(run.as_ref(), self.counters_per_run);
            match self.format {
                Format::Json => context.print_json(&plan)?,
                _ => context.print(pop_report::counter_plan(&plan))?,
            }
            return Ok(());
        };
        options.baseline = self.merged(context, &self.baseline)?;
        options.focus = self.focus.focus();
        (options.threshold, options.most) = (self.threshold, self.top);
        let lcpi = pop_metrics::Lcpi::new(run, &options)?;
        for warning in lcpi.baseline.iter().flat_map(|old| &old.warnings) {
            context.warn(format_args!("the baseline: {warning}"));
        }
        context.warn_all(&lcpi.warnings);
        (self.format).print(context, &lcpi, pop_report::lcpi)?;
        Ok(())
    }

    fn merged(&self, context: &Context, paths: &[PathBuf]) -> anyhow::Result<Option<Measurement>> {
        self.trace.load(context, |mut loader| {
            // No replay is needed.
            loader.ideal = Some(Ideal::Waits);
            (!paths.is_empty()).then(|| loader.merge(paths)).transpose()
        })
    }
}
