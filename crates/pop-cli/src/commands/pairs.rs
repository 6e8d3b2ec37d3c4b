//! `pop-cli pairs`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::inspect::PairOrder;
use pop_report::rank_pairs;

use crate::Context;
use crate::options::{FocusOptions, Format, TraceOptions, choices, top};

#[derive(Args)]
pub(crate) struct Pairs {
    /// A trace, or an experiment directory with one
    trace: PathBuf,
    /// What to order them by
    #[arg(long, value_name = "KEY", default_value = "bytes", value_parser = choices::<PairOrder, 3>([
        (PairOrder::Bytes.name(), "the bytes of their point-to-point messages"),
        (PairOrder::Messages.name(), "the number of those messages"),
        (PairOrder::Waiting.name(), "how long the second waits for the first"),
    ]))]
    sort: PairOrder,
    /// The most pairs to list; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = top)]
    top: usize,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    options: TraceOptions,
}

impl Pairs {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let pairs = self.options.load(context, |loader| {
            loader.pairs(&self.trace, &self.focus.focus(), self.sort, self.top)
        })?;
        context.warn_all(&pairs.warnings);
        Ok((self.format).print(context, &pairs, rank_pairs)?)
    }
}
