//! The commands, in groups by what they are for. Each is a few library calls.

mod advise;
mod assess;
mod computation;
mod inspect;
mod predict;
mod profile;
mod report;
mod setup;
mod tables;

use clap::Subcommand;

use crate::{Context, Outcome};

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one value in a process")]
pub(crate) enum Command {
    #[command(flatten)]
    Assess(assess::Command),
    #[command(flatten)]
    Advise(advise::Command),
    #[command(flatten)]
    Report(report::Command),
    #[command(flatten)]
    Tables(tables::Command),
    #[command(flatten)]
    Computation(computation::Command),
    #[command(flatten)]
    Predict(predict::Command),
    #[command(flatten)]
    Profile(profile::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Assess(command) => command.run(context),
            Self::Advise(command) => command.run(context),
            Self::Report(command) => command.run(context),
            Self::Tables(command) => command.run(context),
            Self::Computation(command) => command.run(context),
            Self::Predict(command) => command.run(context),
            Self::Profile(command) => command.run(context),
            Self::Inspect(command) => command.run(context),
            Self::Setup(command) => command.run(context),
        }
    }
}
