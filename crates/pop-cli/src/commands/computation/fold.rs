//! `pop-cli fold`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::FoldOptions;

use super::Output;
use super::clustering::ClusterOptions;
use crate::Context;
use crate::load::{TraceOptions, with_loader};

#[derive(Args)]
pub(crate) struct Fold {
    /// A trace with counter samples, or an experiment directory with one
    #[arg(value_name = "TRACE")]
    input: PathBuf,
    /// Fold the visits of this region: a name, a glob or a call path
    #[arg(long, value_name = "NAME|PATH", required_unless_present = "cluster", conflicts_with_all = ["cluster", "ClusterOptions"])]
    region: Option<String>,
    /// Fold the bursts of this cluster, as `phases` numbers them with the same options
    #[arg(long, value_name = "N")]
    cluster: Option<usize>,
    /// The most segments to split it into
    #[arg(long, value_name = "N", default_value_t = FoldOptions::region("").max_segments)]
    max_segments: usize,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Fold {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut options = match self.cluster {
            Some(id) => FoldOptions::cluster(id, self.clustering.options()),
            None => FoldOptions::region(self.region.unwrap_or_default()),
        };
        options.max_segments = self.max_segments;
        let folding = with_loader(context, |loader| {
            self.trace.apply(loader).fold(&self.input, &options)
        })?;
        folding
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        let names = ["folded-", "rate-"];
        (self.output).print(context, &folding, pop_report::folding, &names)
    }
}
