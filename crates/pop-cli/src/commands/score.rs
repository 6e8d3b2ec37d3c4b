//! `pop-cli score`.

use std::path::{Path, PathBuf};

use clap::Args;
use compile_once::vec_of;
use cube_io::{Filter, Limits, ScoreOptions, ScoreOrder};
use pop_metrics::units;

use super::cube::open_summed;
use crate::options::Format;
use crate::{Context, output};

/// The options that `square -x` passes on.
#[derive(Args, Default)]
pub(super) struct Presentation {
    /// Show the linker's names of regions
    #[arg(long, short)]
    mangled: bool,
    /// What to order the regions by: maxbuffer, totaltime, timepervisit, visits or name
    #[arg(long, short, value_name = "KEY", default_value = "maxbuffer")]
    sort: ScoreOrder,
    /// scorep-score's flag for the regions, which are listed anyway
    #[arg(short = 'r', hide = true)]
    _regions: bool,
}

impl Presentation {
    pub fn options(&self, counters: u32) -> ScoreOptions {
        let mut options = ScoreOptions::default();
        (options.mangled, options.order, options.counters) = (self.mangled, self.sort, counters);
        options
    }
}

#[derive(Args)]
pub(crate) struct Score {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// Show what this Score-P filter file would save
    #[arg(long, short, value_name = "FILE")]
    filter: Option<PathBuf>,
    /// The number of hardware counters that the trace would hold
    #[arg(long, short, value_name = "N", default_value_t = 0)]
    counters: u32,
    /// List only the types of regions, not each region
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    presentation: Presentation,
    /// How to print the result
    #[arg(long, default_value = "table", value_parser = Format::among(&[Format::Table, Format::Json]))]
    format: Format,
    /// Write a filter file for short and frequent user regions; without a name, initial_scorep.filter
    #[arg(long, short = 'g', value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "initial_scorep.filter")]
    propose: Option<PathBuf>,
    /// Propose regions whose visits are shorter than this, such as 500ns; a bare number is microseconds
    #[arg(long, value_name = "TIME", default_value = "1us", value_parser = parse_microseconds, requires = "propose")]
    shorter_than: f64,
    /// Propose regions that take at least this share of the largest buffer, such as 5% or 0.05
    #[arg(long, value_name = "SHARE", default_value = "1%", value_parser = units::share, requires = "propose")]
    buffer_share: f64,
}

/// Gives seconds. A bare number is microseconds, as for scorep-score.
fn parse_microseconds(text: &str) -> pop_metrics::Result<f64> {
    match text.trim().parse::<f64>() {
        Ok(_) => units::seconds(&format!("{text} us")),
        Err(_) => units::seconds(text),
    }
}

pub(super) fn open_filter(path: Option<&Path>) -> cube_io::Result<Option<Filter>> {
    (path.map(|path| Filter::open(path, &Limits::default()))).transpose()
}

impl Score {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if let Some(path) = &self.propose {
            let inputs = vec_of(self.filter.iter().chain([&self.input]));
            output::check(path, &inputs)?;
        }
        let mut options = self.presentation.options(self.counters);
        options.filter = open_filter(self.filter.as_deref())?;
        let profile = open_summed(context, &self.input)?;
        let mut score = profile.score(&options)?;
        if let Some(path) = &self.propose {
            let text = score.propose_filter(self.shorter_than, self.buffer_share);
            output::write(path, &text)?;
            options.filter = Some(Filter::parse(&text)?);
            let filtered = profile.score(&options)?;
            let regions = filtered.regions.iter();
            let regions = regions.filter(|row| row.filtered == Some(true)).count();
            let size = pop_report::bytes(filtered.trace_bytes);
            context.note(format_args!(
                "wrote {}; regions excluded: {regions}; the trace would take {size}",
                path.display()
            ));
        }
        if self.summary {
            score.regions.clear();
        }
        match self.format {
            Format::Json => context.print_json(&score)?,
            _ => context.print(&score)?,
        }
        Ok(())
    }
}
