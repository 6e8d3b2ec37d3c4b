//! `pop-cli convert`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use compile_once::vec_of;
use cube_io::Format;
use pop_metrics::input::Input;
use pop_metrics::{Loader, units};
use pop_trace::{ConvertOptions, Trace, TraceFormat};

use crate::options::{ClusterOptions, TraceOptions};
use crate::{Context, interrupt, output};

#[derive(Args)]
pub(crate) struct Convert {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// Its extension gives the format: .cubex, .cube, .cube.gz, .otf2, .prv, .prv.gz, or .json for Perfetto
    output: PathBuf,
    /// Compress the values of a .cubex; only a Cube built with zlib reads them
    #[arg(long)]
    compress: bool,
    /// Keep only these ranks of a trace, such as 0-3,8
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = units::ranks, help_heading = "Traces")]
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
        output::check(&self.output, &vec_of(input.files()))?;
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
        let input = self
            .trace
            .load(context, |it| it.profile(&self.input, &[]))?;
        context.warn_all(&input.warnings);
        output::write_profile(context, &input.profile, &self.output, self.compress)
    }

    fn write_trace(&self, context: &Context, format: TraceFormat) -> anyhow::Result<()> {
        let given = self.trace.apply(Loader::default());
        if given.measurement_on_only || self.trace.clocks.is_demanded() || self.compress {
            bail!("--markers, --time-correct and --compress need a Cube file as the output");
        }
        let path = Input::only_trace(&self.input)?;
        let mut options = ConvertOptions::default();
        if self.clusters {
            let cluster = |loader: Loader| loader.cluster(&path, &self.clustering.options());
            options.marks = self.trace.load(context, cluster)?.marks();
        }
        (options.window, options.partial) = (given.window, given.partial);
        (options.ranks, options.memory) = (self.ranks.clone(), context.memory);
        options.progress = context.progress().callback();
        let trace = Trace::open_with(path, &options.progress)?;
        (context.memory).map_or(Ok(()), |memory| trace.check_memory(memory))?;
        let conversion = interrupt::deferred(|| {
            let converted = pop_trace::convert(&trace, &self.output, format, &options);
            context.progress().hidden(|| converted)
        })?;
        context.warn_all(&conversion.warnings);
        context.note(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
