//! `pop-cli fold`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::FoldOptions;

use crate::Context;
use crate::options::{ClusterOptions, FormatAndFigures, TraceOptions};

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
    output: FormatAndFigures,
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
        let folding = self
            .trace
            .load(context, |loader| loader.fold(&self.input, &options))?;
        context.warn_all(&folding.warnings);
        let names = ["folded-", "rate-"];
        (self.output).print(context, &folding, pop_report::folding, &names)
    }
}
