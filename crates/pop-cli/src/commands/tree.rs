//! `pop-cli tree`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::inspect::{CallTree, FlatProfile};
use pop_metrics::{Measurement, units};
use pop_report::{call_tree, flat_profile};

use crate::Context;
use crate::options::{FocusOptions, Format, TraceOptions};

#[derive(Args)]
pub(crate) struct Tree {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// The metric to show, stored or derived such as mpi [default: time, else the first]
    #[arg(long, short, value_name = "NAME")]
    metric: Option<String>,
    /// The least share to list, such as 5% or 0.05: of the total, or on some thread of the largest thread's
    #[arg(long, short, value_name = "SHARE", default_value = "1%", value_parser = units::share)]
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
        let metrics = self.metric.as_slice();
        let input = self
            .trace
            .load(context, |it| it.profile(&self.input, metrics)?.summed())?;
        context.warn_all(&input.warnings);
        let (metric, focus, format) = (self.metric.as_deref(), self.focus.focus(), self.format);
        if self.flat {
            let run = Measurement::from_profile(input.profile)?;
            let flat = FlatProfile::new(&run, metric, &focus, self.threshold)?;
            return Ok(format.print(context, &flat, flat_profile)?);
        }
        let tree = CallTree::new(&input.profile, metric, &focus, self.threshold, self.depth)?;
        Ok(format.print(context, &tree, call_tree)?)
    }
}
