//! `pop-cli dump`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use cube_io::Scope;
use pop_metrics::{Loader, inspect};
use pop_report::{RowFormat, RowWriter};

use crate::Context;
use crate::options::{FocusOptions, Format, TraceOptions};

#[derive(Args)]
pub(crate) struct Dump {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// The metrics by unique name, stored or derived such as mpi, or `all` that are stored; `info` lists those
    #[arg(
        long,
        short,
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "time"
    )]
    metric: Vec<String>,
    /// Each call path without those that it calls [default]
    #[arg(long, conflicts_with = "inclusive")]
    exclusive: bool,
    /// Each call path with those that it calls
    #[arg(long)]
    inclusive: bool,
    /// Also print the values that are 0
    #[arg(long)]
    zeros: bool,
    /// Print a trace's events instead
    #[arg(long, conflicts_with_all = ["metric", "exclusive", "inclusive", "zeros", "region", "exclude", "skip_init", "ranks"])]
    events: bool,
    /// How to print the rows
    #[arg(long, default_value = "csv", value_parser = Format::among(&[Format::Csv, Format::Json]))]
    format: Format,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Dump {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let format = match self.format {
            Format::Json => RowFormat::Json,
            _ if io::stdout().is_terminal() => RowFormat::TerminalCsv,
            _ => RowFormat::Csv,
        };
        if self.events {
            let loader = self.trace.apply(Loader::default());
            if loader.measurement_on_only || self.trace.clocks.is_demanded() {
                bail!("--events shows a trace as it is, without --markers or --time-correct");
            }
            return context.stream(|out| {
                let mut rows = RowWriter::of_events(out, format);
                context.warn_all(loader.events(&self.input, |row| anyhow::Ok(rows.event(&row)?))?);
                Ok(rows.finish()?)
            });
        }
        let input = self
            .trace
            .load(context, |it| it.profile(&self.input, &self.metric))?;
        context.warn_all(&input.warnings);
        let mut dump = inspect::Dump::new(&input.profile, &self.metric, &self.focus.focus())?;
        dump.zeros = self.zeros;
        if self.inclusive {
            dump.scope = Scope::Inclusive;
        }
        context.stream(|out| {
            let mut rows = RowWriter::of_values(out, format);
            dump.for_each(|row| anyhow::Ok(rows.value(&row)?))?;
            Ok(rows.finish()?)
        })
    }
}
