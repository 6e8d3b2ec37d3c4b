//! `pop-cli dump`

mod events;
mod rows;
mod values;

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use cube_io::Scope;
use pop_metrics::Loader;
use pop_metrics::inspect::Excerpt;

use crate::Context;
use crate::commands::assess::options::FocusOptions;
use crate::load::{TraceOptions, profile_with};
use rows::Format;

#[derive(Args)]
pub(crate) struct Dump {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// The metrics by unique name, stored or derived such as mpi, or `all` that are stored; `info` lists those
    #[arg(
        long,
        short,
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "time"
    )]
    metric: Vec<String>,
    /// Each call path without those that it calls [default]
    #[arg(long, conflicts_with = "inclusive")]
    exclusive: bool,
    /// Each call path with those that it calls
    #[arg(long)]
    inclusive: bool,
    /// Also print the values that are 0
    #[arg(long)]
    zeros: bool,
    /// Print a trace's events instead
    #[arg(long, conflicts_with_all = ["metric", "exclusive", "inclusive", "zeros", "region", "exclude", "skip_init", "ranks"])]
    events: bool,
    /// How to print the rows
    #[arg(long, default_value = "csv")]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Dump {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if self.events {
            let options = self.trace.apply(Loader::default());
            if options.measurement_on_only || self.trace.clocks.is_demanded() {
                bail!("--events shows a trace as it is, without --markers or --time-correct");
            }
            return events::print(
                context,
                &super::only_trace(&self.input)?,
                self.format,
                &options,
            );
        }
        let wants_all = matches!(&self.metric[..], [name] if name.eq_ignore_ascii_case("all"));
        let profile = profile_with(context, &self.input, &self.metric, &self.trace)?;
        let stored = profile.definitions().metrics.iter().map(|it| &it.name);
        let names = match wants_all {
            true => Vec::from_iter(stored),
            false => Vec::from_iter(&self.metric),
        };
        let focus = self.focus.focus();
        let excerpts = Excerpt::of_each(&profile, &names, &focus)?;
        let scope = if self.inclusive {
            Scope::Inclusive
        } else {
            Scope::Exclusive
        };
        context.stream(|out| values::print(out, self.format, &excerpts, scope, self.zeros))
    }
}
