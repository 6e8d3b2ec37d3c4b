//! `pop-cli dump`

mod events;
mod rows;
mod values;

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use cube_io::Scope;
use pop_metrics::{Input, Loader};

use crate::Context;
use crate::load::TraceOptions;
use rows::Format;

#[derive(Args)]
pub(crate) struct Dump {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// The metrics by unique name, or `all`; `info` lists them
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
    #[arg(long, conflicts_with_all = ["metric", "exclusive", "inclusive", "zeros"])]
    events: bool,
    /// How to print the rows
    #[arg(long, default_value = "csv")]
    format: Format,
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
        // Root causes cost a second pass, so they are found only if a name may need them.
        let is_cause = |name: &String| {
            ["critical", "impact", "delay", "waitstate"]
                .iter()
                .any(|w| name.to_ascii_lowercase().contains(w))
        };
        let has_trace = !Input::find(&self.input)?.traces.is_empty();
        let profile = super::profile_of(context, &self.input, |mut loader| {
            loader.root_causes = has_trace && (wants_all || self.metric.iter().any(is_cause));
            self.trace.apply(loader)
        })?;
        let metrics: Vec<_> = match wants_all {
            true => (0..profile.definitions().metrics.len() as u32)
                .map(cube_io::MetricId)
                .collect(),
            false => self
                .metric
                .iter()
                .map(|name| profile.metric(name))
                .collect::<Result<_, _>>()?,
        };
        let scope = if self.inclusive {
            Scope::Inclusive
        } else {
            Scope::Exclusive
        };
        context.stream(|out| values::print(out, self.format, &profile, &metrics, scope, self.zeros))
    }
}
