//! A loaded experiment.

mod combine;
pub(crate) mod labels;
mod load;
mod partners;
mod polling;
#[cfg(feature = "trace")]
pub(crate) mod trace;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use compile_once::{distinct, vec_of};
use cube_io::{Annotations, Profile, Progress};

pub use combine::Source;
pub use load::Loader;

use crate::check;
use crate::error::Result;
use crate::input::Input;
use crate::model::RunTimes;
use crate::query::Focus;
use crate::reduce::{Part, Reducer};
use crate::warning::Warning;

/// One experiment as one profile, with the files that it came from and the doubts about them.
///
/// Traces are analysed once, on loading. Each [`assess`](Self::assess) then only adds up the few
/// rows that its focus needs. A clone shares everything with the original.
#[derive(Clone, Debug)]
pub struct Measurement(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    name: String,
    input: Input,
    reducer: Reducer,
    annotations: Annotations,
    progress: Progress,
    sources: Vec<Source>,
    warnings: Vec<Warning>,
    /// Those of all its files, which only `check` tells.
    harmless_defects: Vec<Warning>,
    value_warnings: OnceLock<Vec<Warning>>,
    totals: OnceLock<Totals>,
    polling: OnceLock<Option<polling::Polling>>,
}

#[derive(Debug)]
struct Totals {
    runtime: Option<f64>,
    useful_time: f64,
}

impl Measurement {
    /// Loads a profile, a trace, or all that an experiment directory holds.
    ///
    /// # Errors
    ///
    /// As for [`Loader::open`], which also takes options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Loader::default().open(path)
    }

    /// Merges a trace, or its analysis, with the counter profiles of the same configuration.
    ///
    /// # Errors
    ///
    /// As for [`Loader::merge`], which also takes options.
    pub fn merge(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        Loader::default().merge(paths)
    }

    /// Takes a profile that is already open, or was made from bytes or by a builder.
    ///
    /// # Errors
    ///
    /// If the profile is condensed and its numbers of threads cannot be read.
    pub fn from_profile(profile: Profile) -> Result<Self> {
        let profile = profile.sum_tuples()?;
        let stored = profile.definitions().annotations().warnings;
        let warnings = [profile.warnings(), &stored].concat();
        let loaded = Loaded::new(Reducer::new(profile)?, warnings);
        Ok(Self(Arc::new(loaded)))
    }

    /// Takes timers of your own, for a [`Series`](crate::Series) or [`Findings`](crate::Findings).
    ///
    /// They have no regions, so a focus can only choose ranks, and findings name no places.
    ///
    /// # Errors
    ///
    /// As for [`RunTimes::metrics`].
    pub fn from_times(name: impl Into<String>, times: RunTimes) -> Result<Self> {
        let name = name.into();
        let reducer = Reducer::of_timers(times).map_err(|error| error.at(&name))?;
        Ok(Self(Arc::new(Loaded {
            name,
            ..Loaded::new(reducer, Vec::new())
        })))
    }

    /// The input as it was named.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The files that it was loaded from.
    pub fn input(&self) -> &Input {
        &self.0.input
    }

    /// All values in one profile. For a trace it has the flat form of `scout+profile.cubex`.
    pub fn profile(&self) -> &Profile {
        &self.0.reducer.profile
    }

    /// The runs that were merged, if there were several.
    pub fn sources(&self) -> &[Source] {
        &self.0.sources
    }

    /// What was noticed on loading. [`check`](Self::check) also looks at the values.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// The number of processes.
    pub fn processes(&self) -> usize {
        self.reducer().team.processes.len()
    }

    /// The number of CPU threads of all processes together.
    pub fn threads(&self) -> usize {
        self.reducer().team.threads()
    }

    /// The number of compute nodes that its processes ran on.
    pub(crate) fn nodes(&self) -> usize {
        let definitions = self.definitions();
        let node_of = |column: usize| definitions[definitions.locations[column].group].node;
        distinct(self.reducer().team.masters().map(node_of)).len()
    }

    /// Whether the run was killed, so that only a part of it is described.
    pub fn is_partial(&self) -> bool {
        self.0.annotations.partial
    }

    /// That of its loader.
    pub(crate) fn progress(&self) -> &Progress {
        &self.0.progress
    }

    pub(crate) fn layout(&self) -> String {
        self.reducer().team.layout()
    }

    pub(crate) fn harmless_defects(&self) -> &[Warning] {
        &self.0.harmless_defects
    }

    pub(crate) fn definitions(&self) -> &cube_io::Definitions {
        self.0.reducer.definitions()
    }

    /// The names of its hardware counters.
    pub(crate) fn counter_names(&self) -> Vec<String> {
        let metrics = self.definitions().metrics.iter();
        let counters = metrics.filter(|metric| crate::reduce::is_counter(metric));
        vec_of(counters.map(|metric| metric.name.clone()))
    }

    pub(crate) fn reducer(&self) -> &Reducer {
        &self.0.reducer
    }

    /// The stretch of a trace that was analysed, in words, unless that is all of it.
    pub(crate) fn window(&self) -> Option<&str> {
        self.0.annotations.window.as_deref()
    }

    /// What the counters of nodes, devices and heaps in its traces come to.
    pub(crate) fn sensors(&self) -> &[cube_io::SensorSum] {
        &self.0.annotations.sensors
    }

    /// The runtime of the whole run, even if only a window of it was analysed.
    pub(crate) fn whole_runtime(&self) -> Result<Option<f64>> {
        if self.window().is_some() {
            return Ok(self.0.annotations.whole_runtime);
        }
        Ok(self.totals()?.runtime)
    }

    /// The totals of all that the profile holds.
    fn totals(&self) -> Result<&Totals> {
        cached(&self.0.totals, || {
            let reducer = self.reducer();
            let sums = reducer.time_sums(&reducer.select(&Focus::default())?)?;
            let longest = sums.longest(&reducer.team, Part::ALL);
            Ok(Totals {
                runtime: Some(longest).filter(|&time| time > 0.0 && !reducer.team.is_condensed()),
                useful_time: sums.total(&reducer.team, Part::USEFUL),
            })
        })
    }

    /// The warnings that take a pass over the counters and visits.
    pub(crate) fn check_values(&self) -> Result<&[Warning]> {
        cached(&self.0.value_warnings, || check::of_values(self.reducer())).map(Vec::as_slice)
    }
}

impl Loaded {
    fn new(reducer: Reducer, warnings: Vec<Warning>) -> Self {
        Self {
            name: reducer.profile.name().into(),
            input: Input::default(),
            progress: Progress::default(),
            annotations: reducer.profile.definitions().annotations(),
            harmless_defects: reducer.profile.harmless_defects().to_vec(),
            reducer,
            sources: Vec::new(),
            warnings,
            value_warnings: OnceLock::new(),
            totals: OnceLock::new(),
            polling: OnceLock::new(),
        }
    }
}

/// Computes outside the lock: a rayon thread that waited for it could be the one holding it.
pub(crate) fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}
