//! What lies inside the computation of whole runs: phases, folding, devices and tasks.

use compile_once::vec_of;
use serde::Serialize;

use super::load::Runs;
use super::part::{Part, no_trace};
use super::{AuditOptions, NOT_ASKED, Topic};
use crate::computation::folding::{Folding, MOST_SEGMENTS};
use crate::computation::phases::{Clustering, Features, Phases, RunPhases};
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

const NO_SAMPLES: &str =
    "it needs samples of counters in the trace; measure with counters and sampling on";

/// What is left of a run's bursts.
pub(super) struct Phased {
    run: RunPhases,
    folding: Part<Folding>,
}

impl Phased {
    pub fn of(clustering: Clustering, loader: &Loader) -> Result<Self> {
        let folding = match clustering.run.features {
            Features::Counters => {
                let folding = loader.fold_cluster(&clustering, 1, MOST_SEGMENTS);
                Part::of(folding.map_err(|error| error.at(&clustering.run.input)))?
            }
            Features::Duration => Part::unavailable(NO_SAMPLES),
        };
        Ok(Self {
            run: clustering.run,
            folding,
        })
    }
}

impl Inside {
    pub(super) fn of(
        runs: &Runs,
        phased: Result<Vec<(usize, Phased)>>,
        loader: &Loader,
        options: &AuditOptions,
    ) -> Result<Self> {
        let decision = runs.options.decision(&runs.measurements)?;
        let why = match runs.largest().input().traces.first() {
            None => Some(no_trace(runs.largest().reducer())),
            Some(_) => (!options.covers(Topic::Phases)).then_some(NOT_ASKED),
        };
        let (phases, folding) = match why {
            Some(why) => (Part::unavailable(why), Part::unavailable(why)),
            None => {
                let last = phased.as_ref().ok().and_then(|runs| runs.last());
                let folding = last.map_or(Part::unavailable(NO_SAMPLES), |it| it.1.folding.clone());
                let runs = phased.map(|all| vec_of(all.into_iter().map(|(at, it)| (at, it.run))));
                (
                    Part::of(runs.map(|runs| Phases::of(runs, Some(&decision))))?,
                    folding,
                )
            }
        };
        let tasks = match options.covers(Topic::Tasks) {
            true => Part::of(loader.tasks(runs.largest()))?,
            false => Part::unavailable(NOT_ASKED),
        };
        Ok(Self {
            phases,
            folding: folding.unless(|it| it.missing.clone()),
            devices: Part::of(runs.largest().devices())?.unless(|it| it.missing.clone()),
            tasks: tasks.unless(|it| it.missing.clone()),
        })
    }
}
