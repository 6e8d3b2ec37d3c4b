//! The measured run beside the predicted ones.

use std::path::Path;

use compile_once::vec_of;
use pop_trace::network::Scenario;
use serde::{Serialize, Serializer};

use super::options::{NetworkKind, ReplayOptions, Settings};
use super::parameter::{Amount, Parameter};
use super::{Forecast, Replayer};
use crate::SCHEMA;
use crate::error::Result;
use crate::measurement::Loader;
use crate::model::{Key, Metrics, Model, Unit};
use crate::query::Query;
use crate::warning::{Warning, WarningKind};

/// Runtime and efficiencies on other machines, or after a fix. It serialises as the JSON of `pop-cli replay`.
///
/// ```no_run
/// use pop_metrics::predict::{Parameter, ReplayOptions};
///
/// let mut options = ReplayOptions::default();
/// options.vary(Parameter::Latency, "1us,10us")?;
/// options.vary(Parameter::Speedup("solve".into()), "2")?;
/// let replay = pop_metrics::Loader::default().replay("scorep_app_64_trace", &options)?;
/// for scenario in &replay.scenarios {
///     println!("{:?} saves {:?}", scenario.parameters, scenario.gain());
/// }
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The version of the serialised form.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// The number of processes.
    pub processes: usize,
    /// The number of CPU threads of all processes together.
    pub threads: usize,
    /// The model of the metrics.
    pub model: Model,
    /// What MPI calls cost.
    pub network: NetworkKind,
    /// The network in words, without the parameters of the scenarios.
    pub machine: String,
    /// The regions that were balanced.
    pub balanced: Vec<String>,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// Whether the run was killed, so that only a part of it is replayed.
    pub partial: bool,
    /// The measured times and efficiencies.
    pub measured: Metrics,
    /// One for each combination of values.
    pub scenarios: Vec<Predicted>,
    /// Doubts about the trace, and about how a change was applied. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
}

/// One scenario of a [`Replay`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Predicted {
    /// The value of each parameter that was given. They serialise as a map by key.
    #[serde(serialize_with = "by_key")]
    pub parameters: Vec<(Parameter, Amount)>,
    /// The runtime on the same network without the changes to the program, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchanged_runtime: Option<f64>,
    /// The predicted times and efficiencies.
    #[serde(flatten)]
    pub metrics: Metrics,
}

fn by_key<S: Serializer>(settings: &Settings, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(settings.iter().map(|it| (it.0.key(), it.1)))
}

impl Predicted {
    /// The share of the runtime that the changes to the program save.
    pub fn gain(&self) -> Option<f64> {
        let unchanged = self.unchanged_runtime.filter(|&runtime| runtime > 0.0)?;
        Some(1.0 - self.metrics.get(Key::Runtime)? / unchanged)
    }
}

impl Loader {
    /// Reads a trace once, and predicts every scenario of `options`.
    ///
    /// # Errors
    ///
    /// If the options contradict each other, and as for [`replayer`](Self::replayer) and
    /// [`Replayer::predict`].
    pub fn replay(&self, path: impl AsRef<Path>, options: &ReplayOptions) -> Result<Replay> {
        // Too long a sweep is refused before the trace is read.
        options.scenarios()?;
        let mut loader = self.clone();
        loader.ideal = Some(options.network_kind()?.ideal());
        Replay::new(&loader.replayer(path)?, options)
    }
}

impl Replay {
    /// The same as [`Loader::replay`], for a trace that has been read.
    ///
    /// The measured ideal runtime is known only if the loader's [`ideal`](Loader::ideal) fitted the
    /// network: `Dimemas` for the model, else `Replay`.
    pub fn new(replayer: &Replayer, options: &ReplayOptions) -> Result<Self> {
        let network = options.network_kind()?;
        let mut query = Query::default();
        (query.model, query.ideal) = (options.model, Some(network.ideal()));
        let measured = replayer.measurement().assess(&query)?;
        let (scenarios, settings): (Vec<_>, Vec<_>) = options.scenarios()?.into_iter().unzip();
        let forecasts: Vec<Forecast> = Result::from_iter(replayer.sweep(&scenarios))?;

        // The network's parameters change slowest, so equal networks follow each other.
        let changed = scenarios.iter().filter(|_| options.changes_the_program());
        let mut unchanged = vec_of(changed.map(|it| Scenario::on(it.network.clone())));
        unchanged.dedup();
        let runtimes: Vec<f64> = Result::from_iter(replayer.runtimes(&unchanged))?;

        let mut warnings = vec_of(measured.warnings.into_iter().filter_map(for_replay));
        let mut predicted = Vec::new();
        for ((scenario, parameters), forecast) in scenarios.iter().zip(settings).zip(forecasts) {
            let same = (unchanged.iter()).position(|it| it.network == scenario.network);
            predicted.push(Predicted {
                parameters,
                unchanged_runtime: same.map(|index| runtimes[index]),
                metrics: predictable(&forecast.times.metrics(measured.model)?),
            });
            for note in forecast.notes {
                let warning = WarningKind::Focus.caution(note);
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        Ok(Self {
            schema: SCHEMA,
            input: measured.input,
            processes: measured.processes,
            threads: measured.threads,
            model: measured.model,
            network,
            machine: options.describe(network),
            balanced: options.balanced.clone(),
            focus: measured.focus,
            partial: measured.partial,
            measured: predictable(&measured.metrics),
            scenarios: predicted,
            warnings,
        })
    }
}

/// Those that a replay predicts too.
fn predictable(all: &Metrics) -> Metrics {
    let mut metrics = Metrics::default();
    for (key, value) in all.iter() {
        if matches!(key.unit(), Unit::Seconds | Unit::Efficiency) && !key.stands_beside_the_tree() {
            metrics.insert(key, value.clone());
        }
    }
    metrics
}

/// A warning about the measurement, as far as it concerns a replay.
fn for_replay(mut warning: Warning) -> Option<Warning> {
    match warning.kind {
        WarningKind::Counters => None,
        WarningKind::Startup => {
            warning.message.remedy = Some(cube_io::Remedy::WindowWithoutStartup);
            Some(warning)
        }
        _ => Some(warning),
    }
}
