//! `pop-cli devices` and `pop-cli tasks`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::{Ideal, Loader, Measurement};

use super::Output;
use crate::Context;
use crate::load::{TraceOptions, with_loader};

#[derive(Args)]
pub(crate) struct Part {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Part {
    fn load<T>(
        &self,
        context: &Context,
        look: impl FnOnce(&Loader, &Measurement) -> pop_metrics::Result<T>,
    ) -> anyhow::Result<T> {
        with_loader(context, |loader| {
            let mut loader = self.trace.apply(loader);
            // Neither command needs a replay.
            loader.ideal = Some(Ideal::Waits);
            look(&loader, &loader.open(&self.input)?)
        })
    }

    pub fn devices(self, context: &Context) -> anyhow::Result<()> {
        let devices = self.load(context, |_, run| run.devices())?;
        devices
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        let names = ["device-time", "kernels"];
        (self.output).print(context, &devices, pop_report::devices, &names)
    }

    pub fn tasks(self, context: &Context) -> anyhow::Result<()> {
        let tasks = self.load(context, Loader::tasks)?;
        tasks
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        let names = ["task-lengths"];
        (self.output).print(context, &tasks, pop_report::tasks, &names)
    }
}
