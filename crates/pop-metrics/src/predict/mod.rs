//! Predicted runtimes and efficiencies, from replays of one trace.

mod machine;
mod options;
mod parameter;
mod replay;
mod times;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use compile_once::{Order, parallel, vec_of};
use cube_io::{CnodeId, message};
use pop_trace::network::{Prediction, Recording, Scenario, Target};

pub use machine::{parse_collective, parse_placement};
pub use options::{NetworkKind, ReplayOptions};
pub use parameter::{Amount, Parameter};
/// Scenarios for a [`Replayer`].
pub use pop_trace::network;
pub use replay::{Predicted, Replay};

use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::measurement::{Loader, Measurement};
use crate::model::RunTimes;
use crate::warning::{Warning, WarningKind};

/// A trace that has been read once, and can be replayed under any number of scenarios.
///
/// A [`Target::Region`] may be anything that a [`Focus`](crate::Focus) takes: a name, a glob or a
/// call path.
///
/// ```no_run
/// use pop_metrics::predict::network::{Change, Scenario};
///
/// let replayer = pop_metrics::Loader::default().replayer("scorep_app_64_trace")?;
/// let balanced = replayer.predict(&Scenario::default().with(Change::balance("solve")))?;
/// println!("{} s if solve were balanced", balanced.runtime);
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Debug)]
pub struct Replayer {
    recording: Recording,
    measurement: Measurement,
}

/// A predicted run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// In seconds.
    pub runtime: f64,
    /// The times of its threads, whose [`metrics`](RunTimes::metrics) are its efficiencies.
    pub times: RunTimes,
    /// What the reader should know about how a change was applied.
    pub notes: Vec<String>,
}

impl Loader {
    /// Reads a trace, or the trace of an experiment directory, for replays.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if there is no trace or it lacks the MPI calls.
    pub fn replayer(&self, path: impl AsRef<Path>) -> Result<Replayer> {
        let (path, input) = (path.as_ref(), Input::find(&path)?);
        let Some(trace) = input.traces.first() else {
            let cause = format!(
                "a profile has no order of events; a replay needs {}",
                input.missing_trace()
            );
            return Err(ErrorKind::BadQuery.because(cause).at(path));
        };
        let recording = self.read_trace(trace, Recording::new)?;
        let choice = (input.traces.len() > 1).then(|| {
            let (count, trace) = (input.traces.len(), trace.display());
            WarningKind::Files
                .caution(message!("of {count} traces, only {trace} is replayed"; count))
        });
        Replayer::new(recording, path, choice)
    }
}

impl Replayer {
    pub(crate) fn new(recording: Recording, path: &Path, more: Option<Warning>) -> Result<Self> {
        let analysis = recording.analysis();
        let warnings = vec_of(
            analysis
                .diagnostics
                .iter()
                .map(pop_trace::Diagnostic::warning)
                .chain(more),
        );
        let profile = analysis
            .profile
            .clone()
            .annotated(|it| it.warnings = warnings);
        Ok(Self {
            measurement: Measurement::from_profile(profile.with_name(&path.display().to_string()))?,
            recording,
        })
    }

    /// The run as it was measured.
    pub fn measurement(&self) -> &Measurement {
        &self.measurement
    }

    /// The runtime and efficiencies of one scenario.
    ///
    /// # Errors
    ///
    /// If a parameter is impossible, a target is not found or does not compute, or the replay cannot
    /// advance. The message then names the nearest regions, or the blocked ranks and calls.
    pub fn predict(&self, scenario: &Scenario) -> Result<Forecast> {
        let ideal = self.replay(&scenario.idealised())?;
        self.forecast(scenario, &ideal)
    }

    /// The same for several scenarios, side by side.
    pub fn sweep(&self, scenarios: &[Scenario]) -> Vec<Result<Forecast>> {
        // Those that differ only in the network's costs share their ideal replay.
        let mut groups: Vec<(Scenario, Vec<usize>)> = Vec::new();
        for (index, ideal) in scenarios.iter().map(Scenario::idealised).enumerate() {
            match groups.iter_mut().find(|group| group.0 == ideal) {
                Some(group) => group.1.push(index),
                None => groups.push((ideal, vec![index])),
            }
        }
        let (done, total) = (AtomicU64::new(0), scenarios.len() as u64);
        let forecast = &|index: usize, ideal: &Prediction| {
            (self.recording.progress()).report("replaying", done.fetch_add(1, Relaxed), total)?;
            self.forecast(&scenarios[index], ideal)
        };
        let predict_group = |(ideal, members): (Scenario, Vec<usize>)| {
            let ideal = self.replay(&ideal);
            parallel::map(members, |index| match &ideal {
                Ok(ideal) => (index, forecast(index, ideal)),
                Err(error) => (index, Err(error.clone())),
            })
        };
        let mut forecasts = vec_of(parallel::map(groups, predict_group).into_iter().flatten());
        forecasts.order_by_key(|forecast| forecast.0);
        vec_of(forecasts.into_iter().map(|forecast| forecast.1))
    }

    /// Only the runtimes in seconds, which is several times as fast.
    pub fn runtimes(&self, scenarios: &[Scenario]) -> Vec<Result<f64>> {
        let mut resolved = Vec::new();
        let found = vec_of(
            (scenarios.iter()).map(|scenario| self.resolve(scenario).map(|it| resolved.push(it))),
        );
        let runtimes = self.recording.runtimes(&resolved).into_iter();
        let mut runtimes = vec_of(runtimes.map(|it| Ok(it?)));
        for (index, found) in found.into_iter().enumerate() {
            if let Err(error) = found {
                runtimes.insert(index, Err(error));
            }
        }
        runtimes
    }

    fn forecast(&self, scenario: &Scenario, ideal: &Prediction) -> Result<Forecast> {
        let prediction = match *scenario == scenario.idealised() {
            true => ideal.clone(),
            false => self.replay(scenario)?,
        };
        let mut times = times::run_times(&prediction, ideal);
        if self.measurement.has_devices() {
            times = times.with_offload_of(self.measurement.times(&crate::query::Query::default())?);
        }
        let mut doubts = self.recording.analysis().diagnostics.iter();
        if let Some(doubt) = doubts.find(|it| it.kind == pop_trace::DiagnosticKind::UnrecordedCalls)
        {
            times.forget_waits(doubt.message.clone());
        }
        Ok(Forecast {
            runtime: prediction.runtime,
            times,
            notes: prediction.notes,
        })
    }

    pub(crate) fn replay(&self, scenario: &Scenario) -> Result<Prediction> {
        Ok(self.recording.predict(&self.resolve(scenario)?)?)
    }

    /// The scenario with call paths in the place of patterns.
    fn resolve(&self, scenario: &Scenario) -> Result<Scenario> {
        let mut scenario = scenario.clone();
        for change in &mut scenario.changes {
            if let Target::Region(pattern) = &change.target {
                let marks = (self.measurement.reducer())
                    .mark(std::slice::from_ref(pattern))
                    .map_err(|error| error.at(self.measurement.name()))?;
                let marked = (0..).zip(marks).filter(|(_, is_marked)| *is_marked);
                change.target = Target::CallPaths(vec_of(marked.map(|(id, _)| CnodeId(id))));
            }
        }
        Ok(scenario)
    }
}
