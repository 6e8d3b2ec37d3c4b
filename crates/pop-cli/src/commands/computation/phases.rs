//! `pop-cli phases`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::Scaling;

use super::Output;
use super::clustering::ClusterOptions;
use crate::Context;
use crate::load::{TraceOptions, with_loader};

#[derive(Args)]
pub(crate) struct Phases {
    /// A trace or an experiment directory with one; several make a series
    #[arg(required = true, value_name = "TRACE")]
    inputs: Vec<PathBuf>,
    /// Whether the work of a series grows with its threads [default: from its instructions or time]
    #[arg(long, value_name = "strong|weak")]
    scaling: Option<Scaling>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Phases {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut options = self.clustering.options();
        options.scaling = self.scaling;
        let phases = with_loader(context, |loader| {
            self.trace.apply(loader).phases(&self.inputs, &options)
        })?;
        for run in &phases.runs {
            (run.warnings.iter())
                .for_each(|warning| context.warn(format_args!("{}: {warning}", run.input)));
        }
        let names = ["clusters", "cluster-timeline", "phase-scaling", "phase-ipc"];
        (self.output).print(context, &phases, pop_report::phases, &names)
    }
}
