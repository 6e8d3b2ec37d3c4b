//! One scan of a trace, kept for replays.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use compile_once::{Order, parallel, vec_of};
use cube_io::Progress;
use rustc_hash::FxHashMap;

use super::engine::Detail;
use super::{Prediction, Scenario, Script, changes, engine};
use crate::source::{Communicator, Ticks};
use crate::store::Store;
use crate::{Analysis, Error, Result};

/// What every thread of a trace computed and waited for, in order.
#[derive(Debug)]
pub struct Recording {
    pub(crate) path: PathBuf,
    pub(crate) analysis: Analysis,
    /// By location.
    pub(crate) scripts: Vec<Script>,
    /// The locations of each process's CPU threads.
    pub(crate) processes: Vec<Range<usize>>,
    /// The node of each process.
    pub(crate) nodes: Vec<u32>,
    pub(crate) comms: FxHashMap<u32, Arc<Communicator>>,
    /// The time of the first event.
    pub(crate) origin: Ticks,
    pub(crate) ticks_per_second: f64,
    pub(crate) store: Store,
    pub(crate) progress: Progress,
}

impl Recording {
    /// The analysis of the measured run, whose call nodes a [`Target`](super::Target) can name.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// The callback that it was recorded with, which also hears of its replays.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Replays the run under a scenario.
    ///
    /// # Errors
    ///
    /// If a parameter is impossible, a target is not in the trace or does not compute, or the
    /// replay cannot advance. The message then names the blocked ranks and calls.
    pub fn predict(&self, scenario: &Scenario) -> Result<Prediction> {
        let mut only = self.predict_alike(&[scenario], Detail::Threads);
        only.swap_remove(0)
    }

    /// The same for several scenarios, in parallel. Those that differ only in what the computation
    /// and the network cost share a replay.
    pub fn predict_all(&self, scenarios: &[Scenario]) -> Vec<Result<Prediction>> {
        self.predict_in_groups(scenarios, Detail::Threads)
    }

    /// Only the runtimes of those, in seconds. That spares the workers' part where a scenario cannot
    /// change their teams.
    pub fn runtimes(&self, scenarios: &[Scenario]) -> Vec<Result<f64>> {
        let predictions = self.predict_in_groups(scenarios, Detail::Runtime);
        vec_of(predictions.into_iter().map(|it| Ok(it?.runtime)))
    }

    fn predict_in_groups(&self, scenarios: &[Scenario], detail: Detail) -> Vec<Result<Prediction>> {
        let mut groups: Vec<(Vec<usize>, Vec<&Scenario>)> = Vec::new();
        for (index, scenario) in scenarios.iter().enumerate() {
            let fits = |others: &[&Scenario]| {
                others.len() < engine::SHARED_SCENARIOS && engine::are_alike(others[0], scenario)
            };
            let place = groups.iter().position(|group| fits(&group.1));
            let place = place.unwrap_or(groups.len());
            groups.resize_with(groups.len().max(place + 1), Default::default);
            groups[place].0.push(index);
            groups[place].1.push(scenario);
        }
        let groups = parallel::map(groups, |(indices, alike)| {
            indices.into_iter().zip(self.predict_alike(&alike, detail))
        });
        let mut predictions = vec_of(groups.into_iter().flatten());
        predictions.order_by_key(|prediction| prediction.0);
        vec_of(predictions.into_iter().map(|it| it.1))
    }

    fn predict_alike(&self, scenarios: &[&Scenario], detail: Detail) -> Vec<Result<Prediction>> {
        let apply = |scenario: &&Scenario| match scenario.fault() {
            Some(fault) => Err(self.refuse(fault)),
            // A short replay ends before the engine's first report.
            None => match self.progress.report("replaying", 0, 0) {
                Ok(()) => changes::apply(self, scenario),
                Err(cancelled) => Err(cancelled.into()),
            },
        };
        let applied = parallel::map(scenarios, apply);
        let mut cases = Vec::new();
        let admitted = vec_of(
            (applied.into_iter().zip(scenarios))
                .map(|(changes, &scenario)| changes.map(|changes| cases.push((scenario, changes)))),
        );
        let mut predictions = engine::replay(self, &cases, detail);
        for (index, admitted) in admitted.into_iter().enumerate() {
            if let Err(error) = admitted {
                predictions.insert(index, Err(error));
            }
        }
        // A page that could not be read has spoilt them all.
        if let Err(error) = self.store.check() {
            predictions.fill_with(|| Err(error.clone()));
        }
        predictions
    }

    pub(crate) fn refuse(&self, cause: impl ToString) -> Error {
        Error::invalid(&self.path, cause)
    }
}
