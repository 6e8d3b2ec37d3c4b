//! `pop-cli phases`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::Scaling;

use crate::Context;
use crate::options::{ClusterOptions, FormatAndFigures, TraceOptions, scalings};

#[derive(Args)]
pub(crate) struct Phases {
    /// A trace or an experiment directory with one; several make a series
    #[arg(required = true, value_name = "TRACE")]
    inputs: Vec<PathBuf>,
    /// How the work changes along the series [default: found from instructions, else time]
    #[arg(long, value_parser = scalings())]
    scaling: Option<Scaling>,
    #[command(flatten)]
    output: FormatAndFigures,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Phases {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut options = self.clustering.options();
        options.scaling = self.scaling;
        let phases = self
            .trace
            .load(context, |loader| loader.phases(&self.inputs, &options))?;
        for run in &phases.runs {
            (run.warnings.iter())
                .for_each(|warning| context.warn(format_args!("{}: {warning}", run.input)));
        }
        let names = ["clusters", "cluster-timeline", "phase-scaling", "phase-ipc"];
        (self.output).print(context, &phases, pop_report::phases, &names)
    }
}
