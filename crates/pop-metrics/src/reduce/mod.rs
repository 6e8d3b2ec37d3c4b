//! From a profile to per-thread times.

mod counter_faults;
mod counts;
mod loops;
mod paths;
pub(crate) mod pattern;
mod rows;
mod select;
mod sums;
mod team;
mod timers;
mod times;
mod waits;
mod wanted;

use compile_once::vec_of;
use cube_io::{CnodeId, Definitions, MetricId, Profile};

pub(crate) use counts::{CounterFacts, Counts};
pub(crate) use loops::{Body, Difference, Loops};
pub(crate) use paths::{Part, Path, Paths};
pub(crate) use rows::Term;
pub(crate) use sums::Sums;
#[cfg(feature = "trace")]
pub(crate) use team::layout;
pub(crate) use team::{Process, Team};
pub(crate) use times::CONDENSED;
pub(crate) use wanted::{Wanted, is_counter};

use crate::error::{ErrorKind, Result};
use crate::model::RunTimes;

/// A profile with what is worked out once, so that each focus only has to add up rows.
#[derive(Debug)]
pub(crate) struct Reducer {
    pub profile: Profile,
    pub metrics: Wanted,
    pub counters: CounterFacts,
    pub team: Team,
    pub paths: Paths,
    /// What the profile was made from, if that is the timers of the caller.
    pub timers: Option<RunTimes>,
}

impl Reducer {
    pub fn new(profile: Profile) -> Result<Self> {
        let mut reducer = Self::for_selecting(profile)?;
        (reducer.screen_counters()).map_err(|error| error.at(reducer.profile.name()))?;
        Ok(reducer)
    }

    /// One that only resolves a focus, and so need not read every counter to screen it.
    pub fn for_selecting(profile: Profile) -> Result<Self> {
        let metrics = Wanted::find(profile.definitions());
        let team = Team::of(&profile, &metrics).map_err(|error| error.at(profile.name()))?;
        let paths = Paths::of(&profile);
        Ok(Self {
            counters: CounterFacts::new(profile.definitions(), &metrics),
            profile,
            metrics,
            team,
            paths,
            timers: None,
        })
    }

    pub fn definitions(&self) -> &Definitions {
        self.profile.definitions()
    }

    /// For each call path, whether it is one of `paths`.
    pub fn flags(&self, paths: impl IntoIterator<Item = CnodeId>) -> Vec<bool> {
        let mut flags = vec![false; self.definitions().cnodes.len()];
        paths.into_iter().for_each(|id| flags[id.index()] = true);
        flags
    }

    /// The own values of the call paths that pass `test`.
    pub fn terms_where(&self, test: impl Fn(CnodeId) -> bool) -> Vec<Term> {
        let paths = self.definitions().cnode_ids();
        vec_of(paths.filter(|&id| test(id)).map(Term::own))
    }

    /// Finds the wrong counts, and keeps them from whoever reads a counter without [`Counts`].
    fn screen_counters(&mut self) -> Result<()> {
        if self.time().is_ok() {
            self.counters.screened = self.find_counter_faults()?;
            self.metrics.counters = self.plain_counters()?;
        }
        Ok(())
    }

    /// The metric `time`, if efficiencies can be computed from the profile at all.
    pub fn time(&self) -> Result<MetricId> {
        let cause = match self.metrics.time {
            _ if self.team.processes.is_empty() => "the profile has no CPU threads",
            None => "the profile has no metric `time`",
            Some(time) if !self.definitions()[time].data_type.is_summed_number() => {
                "its `time` holds statistics over threads, not times; measure with \
                 SCOREP_PROFILING_FORMAT=cube4"
            }
            Some(time) => return Ok(time),
        };
        Err(ErrorKind::Profile.because(cause).at(self.profile.name()))
    }
}
