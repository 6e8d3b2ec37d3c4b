//! `pop-cli findings`.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::{FindingOptions, Series};

use crate::Context;
use crate::options::{
    Format, MachineOption, QueryOptions, SeriesArguments, TraceOptions, top, warn_of,
};

#[derive(Args)]
#[command(mut_arg("baseline", |argument| argument.hide(true)))]
pub(crate) struct Findings {
    /// An experiment directory, a profile or a trace; several make a series
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The most findings to list for a run; 0 lists all
    #[arg(long, value_name = "N", default_value_t = FindingOptions::default().most, value_parser = top)]
    top: usize,
    #[command(flatten)]
    machine: MachineOption,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    series: SeriesArguments,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Findings {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.series.baseline.is_none(),
            "findings are of one version; `metrics` and `audit` take --baseline"
        );
        let mut options = FindingOptions::default();
        options.most = self.top;
        let query = self.query.query().machine(&self.machine.machine()?);
        let relation = self.series.options(self.inputs.len());
        let (series, findings, prediction) = self.trace.load(context, |mut loader| {
            loader.ideal = self.query.ideal;
            loader.root_causes = true;
            let runs = loader.open_all(&self.inputs)?;
            let mut findings = pop_metrics::Findings::new(&runs, &query, &relation, &options)?;
            let prediction = findings.predict(&runs, &loader);
            let mut query = query.clone();
            query.focus.skip_init = true;
            Ok((Series::new(&runs, &query, &relation)?, findings, prediction))
        })?;
        warn_of(context, &series);
        if let Err(error) = prediction {
            context.warn(format_args!("no gains are predicted: {error}"));
        }
        (self.format).print(context, &findings, pop_report::findings)?;
        Ok(())
    }
}
