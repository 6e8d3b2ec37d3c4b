//! `pop-cli square`, with the flags of Scalasca's `square`.

use std::path::PathBuf;

use anyhow::bail;
use clap::{Args, Parser, ValueEnum};
use cube_io::Profile;
use pop_metrics::square::{Combine, SanityCheck};

use super::cube::open_summed;
use super::metrics::print_metrics;
use super::score::{Presentation, open_filter};
use crate::options::ClockOptions;
use crate::{Context, interrupt};

#[derive(Clone, Copy, ValueEnum)]
enum Aggregation {
    Merge,
    Mean,
}

impl From<Aggregation> for Combine {
    fn from(aggregation: Aggregation) -> Self {
        match aggregation {
            Aggregation::Merge => Self::Merge,
            Aggregation::Mean => Self::Mean,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Check {
    None,
    Quick,
    Full,
}

#[derive(Parser)]
#[command(name = "pop-cli square -x", no_binary_name = true)]
struct ScoreFlags {
    #[command(flatten)]
    presentation: Presentation,
}

#[derive(Args)]
pub(crate) struct Square {
    /// An experiment directory; a Cube file is only shown
    #[arg(value_name = "DIR")]
    experiment: PathBuf,
    /// Also write the estimate of the trace's size to scorep.score
    #[arg(long, short)]
    score: bool,
    /// Redo the steps whose results are up to date
    #[arg(long, short = 'F')]
    force: bool,
    /// Combine runs even if their call trees or visits differ
    #[arg(long, short = 'I')]
    ignore_differences: bool,
    /// Also post-process each run of a multi-run experiment
    #[arg(long, short = 'A')]
    each_run: bool,
    /// How to combine the profiles of several configurations
    #[arg(long, short = 'S', value_name = "HOW", default_value = "merge")]
    profiles: Aggregation,
    /// How to combine the trace analyses of several configurations
    #[arg(long, short = 'T', value_name = "HOW", default_value = "merge")]
    traces: Aggregation,
    /// Leave out idle OpenMP threads and imbalance
    #[arg(long, short)]
    no_idle_threads: bool,
    /// Search each report for implausible values, and list them in REPORT.check
    #[arg(long, short = 'C', value_name = "LEVEL", default_value = "none")]
    check: Check,
    /// Score with this Score-P filter file; implies -s
    #[arg(long, short, value_name = "FILE")]
    filter: Option<PathBuf>,
    /// Score with this many hardware counters; implies -s
    #[arg(long, short, value_name = "N")]
    counters: Option<u32>,
    /// Score with -m, or with -s KEY, as `pop-cli score` takes them; implies -s
    #[arg(short = 'x', value_name = "OPTION", allow_hyphen_values = true)]
    score_flags: Vec<String>,
    /// Also name the files that were up to date
    #[arg(long, short, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(flatten)]
    clocks: ClockOptions,
}

impl Square {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut square = self.settings()?;
        if !self.experiment.is_dir() {
            let profile = open_summed(context, &self.experiment)?;
            if square.score {
                square.scoring.filter = open_filter(self.filter.as_deref())?;
                context.print(profile.score(&square.scoring)?)?;
            } else {
                print_metrics(context, &self.experiment.display().to_string(), profile)?;
            }
            return Ok(());
        }
        let done = interrupt::deferred(|| {
            context.load(|loader| {
                square.loader = self.clocks.apply(loader);
                square.run(&self.experiment)
            })
        })?;
        context.warn_all(&done.warnings);
        for path in done.kept.iter().filter(|_| self.verbose > 0) {
            context.note(format_args!("{} is up to date", path.display()));
        }
        for path in &done.written {
            context.note(format_args!("wrote {}", path.display()));
        }
        let report = Profile::open(&done.report)?;
        // The files are the result; a job script must not fail because they give no efficiencies.
        if let Err(error) = print_metrics(context, &done.report.display().to_string(), report) {
            context.warn(format_args!("no efficiencies: {error}"));
        }
        Ok(())
    }

    fn settings(&self) -> anyhow::Result<pop_metrics::square::Square> {
        let words = self.score_flags.iter().flat_map(|it| it.split_whitespace());
        let Ok(flags) = ScoreFlags::try_parse_from(words) else {
            bail!("-x takes -m, and -s with maxbuffer, totaltime, timepervisit, visits or name");
        };
        let mut square = pop_metrics::square::Square::default();
        square.force = self.force;
        square.ignore_differences = self.ignore_differences;
        square.each_run = self.each_run;
        square.no_idle_threads = self.no_idle_threads;
        (square.profiles, square.traces) = (self.profiles.into(), self.traces.into());
        square.check = match self.check {
            Check::None => SanityCheck::None,
            Check::Quick => SanityCheck::Quick,
            Check::Full => SanityCheck::Full,
        };
        square.score = self.score
            || self.filter.is_some()
            || self.counters.is_some()
            || !self.score_flags.is_empty();
        square.filter.clone_from(&self.filter);
        square.scoring = flags.presentation.options(self.counters.unwrap_or(0));
        Ok(square)
    }
}
