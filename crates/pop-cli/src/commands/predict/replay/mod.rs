//! `pop-cli replay`: runtime and efficiencies on another machine, or after a fix.

mod machine;
mod outcome;
mod sweep;
mod values;

use std::path::PathBuf;

use clap::Args;
use pop_metrics::predict::Replayer;
use pop_metrics::predict::network::{Change, Network, Scenario};
use pop_metrics::{Ideal, Model, Query, Warning, WarningKind};

use crate::commands::assess::options::{Format, models};
use crate::load::{TraceOptions, with_loader};
use crate::{Context, Outcome};
use machine::MachineOptions;
use outcome::{Predicted, Study};
use sweep::{Axis, Case};
use values::{Speedup, parse_factor, parse_speedup};

/// Predict runtime and efficiencies on a model machine, or after a fix
#[derive(Args)]
#[command(
    after_help = "A list of values makes a sweep over all combinations, from one scan:

  pop-cli replay TRACE --latency 1us,10us --bandwidth 1GB/s,10GB/s --format csv
  pop-cli replay TRACE --balance solve --speedup assemble=2,4"
)]
pub(crate) struct Replay {
    /// An OTF2 or Paraver trace, or an experiment directory with one
    trace: PathBuf,
    /// How parallel efficiency is split [default: offload with devices, else standard with one thread per process, else additive]
    #[arg(long, value_parser = models())]
    model: Option<Model>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Divide the computation of a region and all that it calls by a factor; inf removes it; repeatable
    #[arg(long, value_name = "REGION=FACTOR,...", value_parser = parse_speedup, help_heading = "What if")]
    speedup: Vec<Speedup>,
    /// Spread the computation of a region evenly over the ranks and threads; repeatable
    #[arg(long, value_name = "REGION", help_heading = "What if")]
    balance: Vec<String>,
    /// Divide all computation by this factor
    #[arg(long, value_name = "FACTOR,...", value_delimiter = ',', value_parser = parse_factor, help_heading = "What if")]
    cpu_speed: Vec<f64>,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    options: TraceOptions,
}

/// The rules by which the measured run's ideal runtime compares with the predicted ones.
fn ideal_for(network: &Network) -> Ideal {
    match network {
        Network::Model(_) => Ideal::Dimemas,
        _ => Ideal::Replay,
    }
}

/// A warning about the measurement, as far as it concerns a replay.
fn retell(warning: &Warning) -> Option<String> {
    match warning.kind {
        WarningKind::Counters => None,
        WarningKind::Startup => {
            let fact = warning.message.split(';').next()?;
            Some(format!("{fact}; leave them out with --window"))
        }
        _ => Some(warning.message.clone()),
    }
}

impl Replay {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let mut base = Scenario::on(self.machine.network(self.changes_the_program())?);
        base.changes = (self.balance.iter().map(|it| Change::balance(it.as_str()))).collect();
        let cases = sweep::combine(&base, self.axes())?;
        let (study, warnings) = with_loader(context, |mut loader| {
            loader.ideal = Some(ideal_for(&base.network));
            let replayer = self.options.apply(loader).replayer(&self.trace)?;
            self.study(&replayer, &base.network, cases)
        })?;
        warnings.iter().for_each(|warning| context.warn(warning));
        (self.format).print(context, &study, |it| it.document().with_data(it.data()))?;
        Ok(Outcome::Success)
    }

    fn changes_the_program(&self) -> bool {
        !(self.speedup.is_empty() && self.balance.is_empty() && self.cpu_speed.is_empty())
    }

    fn axes(&self) -> Vec<Axis> {
        let mut axes = self.machine.axes();
        let set_speed = |scenario: &mut Scenario, speed| scenario.cpu_speed = speed;
        let (speeds, show) = (&self.cpu_speed, values::show_factor);
        axes.push(Axis::new("cpu_speed", "CPU speed", speeds, show, set_speed));
        for Speedup { region, factors } in &self.speedup {
            let (key, title) = (format!("speedup:{region}"), format!("Speed of {region}"));
            let region = region.clone();
            let add = move |scenario: &mut Scenario, factor| {
                (scenario.changes).push(Change::speedup(region.as_str(), factor));
            };
            axes.push(Axis::new(&key, &title, factors, show, add));
        }
        axes
    }

    /// Also returns the warnings.
    fn study(
        &self,
        replayer: &Replayer,
        network: &Network,
        cases: Vec<Case>,
    ) -> pop_metrics::Result<(Study, Vec<String>)> {
        let mut query = Query::default();
        (query.model, query.ideal) = (self.model, Some(ideal_for(network)));
        let measured = replayer.measurement().assess(&query)?;
        let scenarios: Vec<_> = cases.iter().map(|case| case.scenario.clone()).collect();
        let forecasts = replayer.sweep(&scenarios).into_iter();
        let forecasts = forecasts.collect::<pop_metrics::Result<Vec<_>>>()?;

        // The network's axes change slowest, so equal networks follow each other.
        let mut unchanged: Vec<_> = (scenarios.iter().filter(|_| self.changes_the_program()))
            .map(|scenario| Scenario::on(scenario.network.clone()))
            .collect();
        unchanged.dedup();
        let runtimes = replayer.runtimes(&unchanged).into_iter();
        let runtimes = runtimes.collect::<pop_metrics::Result<Vec<_>>>()?;

        let mut warnings: Vec<_> = measured.warnings.iter().filter_map(retell).collect();
        let mut predicted = Vec::new();
        for (case, forecast) in cases.into_iter().zip(forecasts) {
            let same = (unchanged.iter()).position(|it| it.network == case.scenario.network);
            let metrics = forecast.times.metrics(measured.model)?;
            let unchanged = same.map(|index| runtimes[index]);
            predicted.push(Predicted::new(case.settings, &metrics, unchanged));
            for note in forecast.notes {
                if !warnings.contains(&note) {
                    warnings.push(note);
                }
            }
        }
        let (balanced, notes) = (self.balance.clone(), warnings.clone());
        let description = self.machine.describe(network);
        let study = Study::new(measured, network, description, balanced, predicted, notes);
        Ok((study, warnings))
    }
}
