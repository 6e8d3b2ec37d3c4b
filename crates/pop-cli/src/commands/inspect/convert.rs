//! `pop-cli convert`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use cube_io::Format;
use pop_metrics::Loader;
use pop_metrics::input::Input;
use pop_trace::{ConvertOptions, Trace, TraceFormat};

use crate::arguments::parse_ranks;
use crate::commands::computation::ClusterOptions;
use crate::load::{TraceOptions, with_loader};
use crate::{Context, interrupt, output};

#[derive(Args)]
pub(crate) struct Convert {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// Its extension gives the format: .cubex, .cube, .cube.gz, .otf2, .prv, .prv.gz, or .json for Perfetto
    output: PathBuf,
    /// Compress the values inside a .cubex
    #[arg(long)]
    compress: bool,
    /// Keep only these ranks of a trace, such as 0-3,8
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_ranks::<u32>, help_heading = "Traces")]
    ranks: Vec<RangeInclusive<u32>>,
    /// Write the clusters that `phases` finds into the trace, as regions named "Cluster N"
    #[arg(long, help_heading = "Clustering")]
    clusters: bool,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Convert {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if !self.clusters && self.clustering.options() != Default::default() {
            bail!("the options for clustering need --clusters");
        }
        let input = Input::find(&self.input)?;
        output::check(&self.output, &input.files().collect::<Vec<_>>())?;
        match (
            Format::from_extension(&self.output),
            TraceFormat::from_extension(&self.output),
        ) {
            (Some(_), _) => self.write_profile(context),
            (_, Some(format)) => self.write_trace(context, format),
            _ => bail!(
                "cannot write {}: its name must end in .cubex, .cube, .cube.gz, .otf2, .prv, .prv.gz or .json",
                self.output.display()
            ),
        }
    }

    fn write_profile(&self, context: &Context) -> anyhow::Result<()> {
        if self.clusters {
            bail!("--clusters needs a trace as the output; write an .otf2 first, and convert that");
        } else if !self.ranks.is_empty() {
            bail!("--ranks needs a trace as the output; cut to an .otf2 first, and convert that");
        }
        let profile =
            crate::load::profile_of(context, &self.input, |loader| self.trace.apply(loader))?;
        output::write_profile(context, &profile, &self.output, self.compress)
    }

    fn write_trace(&self, context: &Context, format: TraceFormat) -> anyhow::Result<()> {
        let given = self.trace.apply(Loader::default());
        if given.measurement_on_only || self.trace.clocks.is_demanded() || self.compress {
            bail!("--markers, --time-correct and --compress need a Cube file as the output");
        }
        let path = super::only_trace(&self.input)?;
        let mut options = ConvertOptions::default();
        if self.clusters {
            let cluster = |loader| {
                self.trace
                    .apply(loader)
                    .cluster(&path, &self.clustering.options())
            };
            options.marks = with_loader(context, cluster)?.marks();
        }
        (options.window, options.partial) = (given.window, given.partial);
        (options.ranks, options.memory) = (self.ranks.clone(), context.memory);
        let trace = Trace::open(path)?;
        let conversion = interrupt::deferred(|| {
            let progress = context.progress();
            options.progress = progress.callback();
            pop_trace::convert(&trace, &self.output, format, &options)
        })?;
        conversion
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        context.note(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
