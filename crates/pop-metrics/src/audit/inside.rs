//! What lies inside the computation of whole runs: phases, folding, devices and tasks.

use serde::Serialize;

use super::load::Runs;
use super::part::{Part, no_trace};
use crate::computation::folding::{FoldOptions, Folding};
use crate::computation::phases::{Features, PhaseOptions, Phases, RunPhases};
use crate::computation::tasks::Tasks;
use crate::devices::Devices;
use crate::error::Result;
use crate::measurement::Loader;

/// A closer look at the computation. It covers whole runs, whatever the region of interest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inside {
    /// The clusters of each run that has a trace.
    pub phases: Part<Phases>,
    /// The largest run's first cluster, folded from its samples.
    pub folding: Part<Folding>,
    /// The accelerators of the largest run.
    pub devices: Part<Devices>,
    /// The OpenMP tasks of the largest run.
    pub tasks: Part<Tasks>,
}

impl Inside {
    pub(super) fn of(
        runs: &Runs,
        phases: Result<Vec<(usize, RunPhases)>>,
        loader: &Loader,
    ) -> Result<Self> {
        let options = PhaseOptions::default();
        let decision = runs.options.decision(&runs.measurements)?;
        let why = no_trace(runs.largest().reducer());
        let (phases, folding) = match runs.largest().input().traces.first() {
            None => (Part::unavailable(why), Part::unavailable(why)),
            Some(trace) => {
                let phases = Part::of(phases.map(|runs| Phases::of(runs, Some(&decision))))?;
                let last = phases.get().ok().and_then(|phases| phases.runs.last());
                let folding = match last.is_some_and(|run| run.features == Features::Counters) {
                    true => Part::of(loader.fold(trace, &FoldOptions::cluster(1, options)))?,
                    false => Part::unavailable(
                        "it needs samples of counters in the trace; measure with counters and sampling on",
                    ),
                };
                (phases, folding)
            }
        };
        Ok(Self {
            phases,
            folding: folding.unless(|it| it.missing.clone()),
            devices: Part::of(runs.largest().devices())?.unless(|it| it.missing.clone()),
            tasks: Part::of(loader.tasks(runs.largest()))?.unless(|it| it.missing.clone()),
        })
    }
}
