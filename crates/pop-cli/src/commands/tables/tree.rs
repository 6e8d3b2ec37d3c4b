//! `pop-cli tree`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::Measurement;
use pop_metrics::inspect::{CallTree, FlatProfile};
use pop_report::{call_tree, flat_profile};

use crate::Context;
use crate::commands::assess::options::{FocusOptions, Format};
use crate::load::{TraceOptions, profile_with, summed};
use crate::quantities::parse_percentage;

#[derive(Args)]
pub(crate) struct Tree {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// The metric to show, stored or derived such as mpi; by default time, else the first
    #[arg(long, short, value_name = "NAME")]
    metric: Option<String>,
    /// Hide what has a smaller percentage both of the total and, on each thread, of the largest thread's
    #[arg(long, short, value_name = "PERCENT", default_value = "1", value_parser = parse_percentage)]
    threshold: f64,
    /// Hide call paths more than this many calls below a root
    #[arg(long, short, value_name = "N")]
    depth: Option<usize>,
    /// List regions by their own value, whoever calls them
    #[arg(long, conflicts_with = "depth")]
    flat: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Tree {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let profile = profile_with(context, &self.input, self.metric.as_slice(), &self.trace)?;
        let profile = summed(context, &profile)?;
        let (metric, focus, format) = (self.metric.as_deref(), self.focus.focus(), self.format);
        if self.flat {
            let run = Measurement::from_profile(profile)?;
            let flat = FlatProfile::new(&run, metric, &focus, self.threshold)?;
            return Ok(format.print(context, &flat, flat_profile)?);
        }
        let tree = CallTree::new(&profile, metric, &focus, self.threshold, self.depth)?;
        Ok(format.print(context, &tree, call_tree)?)
    }
}
