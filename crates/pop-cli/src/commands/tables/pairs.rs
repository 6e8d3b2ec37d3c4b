//! `pop-cli pairs`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::inspect::PairOrder;
use pop_report::rank_pairs;

use crate::Context;
use crate::commands::assess::options::{FocusOptions, Format, choices};
use crate::commands::inspect::only_trace;
use crate::load::{TraceOptions, with_loader};

#[derive(Args)]
pub(crate) struct Pairs {
    /// A trace, or an experiment directory with one
    input: PathBuf,
    /// What the pairs are ranked by
    #[arg(long, value_name = "WHAT", default_value = "bytes", value_parser = choices::<PairOrder, 3>([
        (PairOrder::Bytes.name(), "the bytes of their point-to-point messages"),
        (PairOrder::Messages.name(), "the number of those messages"),
        (PairOrder::Waiting.name(), "how long the second waits for the first"),
    ]))]
    by: PairOrder,
    /// How many pairs to list; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Pairs {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let trace = only_trace(&self.input)?;
        let most = if self.top == 0 { usize::MAX } else { self.top };
        let pairs = with_loader(context, |loader| {
            (self.trace.apply(loader)).pairs(trace, &self.focus.focus(), self.by, most)
        })?;
        pairs.warnings.iter().for_each(|it| context.warn(it));
        Ok((self.format).print(context, &pairs, rank_pairs)?)
    }
}
