//! `pop-cli devices` and `pop-cli tasks`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::{Ideal, Loader, Measurement};

use crate::Context;
use crate::options::{FormatAndFigures, TraceOptions};

#[derive(Args)]
struct Part {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    #[command(flatten)]
    output: FormatAndFigures,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Part {
    fn load<T>(
        &self,
        context: &Context,
        look: impl FnOnce(&Loader, &Measurement) -> pop_metrics::Result<T>,
    ) -> anyhow::Result<T> {
        self.trace.load(context, |mut loader| {
            // Neither command needs a replay.
            loader.ideal = Some(Ideal::Waits);
            look(&loader, &loader.open(&self.input)?)
        })
    }
}

#[derive(Args)]
pub(crate) struct Devices {
    #[command(flatten)]
    part: Part,
}

impl Devices {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let devices = self.part.load(context, |_, run| run.devices())?;
        context.warn_all(&devices.warnings);
        let names = ["device-time", "kernels"];
        (self.part.output).print(context, &devices, pop_report::devices, &names)
    }
}

#[derive(Args)]
pub(crate) struct Tasks {
    #[command(flatten)]
    part: Part,
}

impl Tasks {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let tasks = self.part.load(context, Loader::tasks)?;
        context.warn_all(&tasks.warnings);
        let names = ["task-lengths"];
        (self.part.output).print(context, &tasks, pop_report::tasks, &names)
    }
}
