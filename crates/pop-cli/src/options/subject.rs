//! The runs to be assessed, and how.

use std::path::{Path, PathBuf};

use clap::Args;
use pop_metrics::SeriesOptions;
use pop_metrics::audit::{Audit, AuditOptions, Topic};
use pop_metrics::input::Input;
use pop_report::{Notes, Report, topic_of_figure};

use super::{MachineOption, QueryOptions, SeriesArguments, TraceOptions, warn_of};
use crate::{Context, output};

#[derive(Args)]
pub(crate) struct Subject {
    /// An experiment directory, a profile or a trace; several make a series
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub machine: MachineOption,
    #[command(flatten)]
    pub query: QueryOptions,
    #[command(flatten)]
    pub series: SeriesArguments,
    /// Estimate the efficiencies on these larger numbers of threads in all, such as 1024,4096; needs four runs
    #[arg(
        long,
        value_name = "THREADS",
        help_heading = "Series",
        value_delimiter = ','
    )]
    project: Vec<usize>,
    #[command(flatten)]
    pub trace: TraceOptions,
}

impl Subject {
    /// All but the baseline, which has to be loaded.
    pub fn series_options(&self) -> SeriesOptions {
        let mut options = self.series.options(self.inputs.len());
        options.project.clone_from(&self.project);
        options
    }

    /// Refuses an output that cannot be written or is one of the measurement's files.
    pub fn check_output(&self, path: &Path) -> anyhow::Result<()> {
        let mut files = Vec::from_iter(self.machine.path.clone());
        for input in self.inputs.iter().chain(&self.series.baseline) {
            files.extend(Input::find(input)?.files().map(Path::to_owned));
        }
        output::check(path, &files)
    }

    /// Audits the runs, and prints the warnings about the regions of interest.
    pub fn audit(&self, context: &Context) -> anyhow::Result<Audit> {
        let audit = self.open(context, None)?;
        warn_of_regions(context, &audit);
        Ok(audit)
    }

    /// A report with the first of these figures, from only the work that it needs. If the inputs
    /// do not give that one, it has all that they give.
    pub fn report_with(&self, context: &Context, figures: &[&str]) -> anyhow::Result<Report> {
        let mut possible = figures
            .iter()
            .filter(|&&it| it != "speedup" || self.inputs.len() > 1);
        if let Some((name, topic)) = possible.find_map(|it| Some((it, topic_of_figure(it)?))) {
            let audit = self.open(context, Some(topic))?;
            let report = Report::new(&audit, &Notes::default());
            if report
                .figures()
                .any(|it| it.name().eq_ignore_ascii_case(name))
            {
                warn_of_regions(context, &audit);
                return Ok(report);
            }
        }
        Ok(Report::new(&self.audit(context)?, &Notes::default()))
    }

    fn open(&self, context: &Context, only: Option<Topic>) -> anyhow::Result<Audit> {
        self.trace.load(context, |mut loader| {
            loader.ideal = self.query.ideal;
            let mut options = AuditOptions::default();
            options.only = only;
            options.machine = self.machine.machine()?;
            options.series = self.series_options();
            let baseline = self.series.baseline.as_ref();
            options.series.baseline = baseline.map(|path| loader.open(path)).transpose()?;
            Audit::open(&self.inputs, &loader, &self.query.query(), &options)
        })
    }
}

fn warn_of_regions(context: &Context, audit: &Audit) {
    (audit.regions.iter()).for_each(|region| warn_of(context, &region.series));
}
