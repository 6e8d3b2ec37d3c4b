//! `pop-cli score`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use cube_io::{Filter, Limits, ScoreOptions, ScoreOrder};

use crate::load::parse_seconds;
use crate::quantities::{parse_percentage, split_unit};
use crate::{Context, Outcome, output};

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
}

/// The options that `square -x` passes on.
#[derive(Args, Default)]
pub(super) struct Presentation {
    /// Show the linker's names of regions
    #[arg(long, short)]
    mangled: bool,
    /// The order: maxbuffer, totaltime, timepervisit, visits or name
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
    /// A profile, a trace or an experiment directory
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
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write a filter file for short and frequent user regions; by default initial_scorep.filter
    #[arg(long, short = 'g', value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "initial_scorep.filter")]
    propose: Option<PathBuf>,
    /// Propose regions whose visits are shorter than this, such as 500ns; a bare number is microseconds
    #[arg(long, value_name = "TIME", default_value = "1", value_parser = parse_microseconds, requires = "propose")]
    shorter_than: f64,
    /// Propose regions that take at least this percentage of the largest buffer
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = parse_percentage, requires = "propose")]
    buffer_share: f64,
}

/// Gives seconds.
fn parse_microseconds(text: &str) -> Result<f64, String> {
    match split_unit(text) {
        (number, "") => parse_seconds(&format!("{number} us")),
        _ => parse_seconds(text),
    }
}

impl Score {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        if let Some(path) = &self.propose {
            output::check(
                path,
                &Vec::from_iter(self.filter.iter().chain([&self.input])),
            )?;
        }
        let mut options = self.presentation.options(self.counters);
        options.filter = self
            .filter
            .as_ref()
            .map(|path| Filter::open(path, &Limits::default()))
            .transpose()?;
        let profile = super::open(context, &self.input)?;
        let mut score = profile.score(&options)?;
        if let Some(path) = &self.propose {
            let text = score.propose_filter(self.shorter_than, self.buffer_share);
            output::write(path, &text)?;
            options.filter = Some(Filter::parse(&text)?);
            let filtered = profile.score(&options)?;
            let regions = filtered
                .regions
                .iter()
                .filter(|row| row.filtered == Some(true))
                .count();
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
            Format::Table => context.print(&score)?,
            Format::Json => context.print_json(&score)?,
        }
        Ok(Outcome::Success)
    }
}
