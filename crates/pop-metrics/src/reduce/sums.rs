//! The sums of a set of call paths, for each location.

use compile_once::vec_of;
use cube_io::{CnodeId, MetricId};

use super::counts::CountSums;
use super::rows::Slots;
use super::{Part, Process, Reducer, Team, Term};
use crate::error::Result;
use crate::query::Ideal;

/// The sums of two sets of call paths add up to those of their union.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sums {
    /// By `slot`.
    time: Slots<f64>,
    /// Outside and inside parallel regions, then the two slots below.
    waits: Slots<f64>,
    /// The useful counts, in the order of `Counter::ALL`.
    counts: [Slots<i64>; 3],
    pub(super) counted: CountSums,
}

const BETWEEN_TEAMS: usize = 2;
const UNRECORDED: usize = 3;

fn slot(part: Part, in_parallel: bool) -> usize {
    part as usize * 2 + usize::from(in_parallel)
}

impl Sums {
    pub fn add(&mut self, other: &Self) {
        self.time.add(1, &other.time);
        self.waits.add(1, &other.waits);
        self.counted.add(&other.counted);
        for (sum, other) in self.counts.iter_mut().zip(&other.counts) {
            sum.add(1, other);
        }
    }

    /// A location's time in `parts`, inside or outside parallel regions.
    pub fn time_where(&self, column: usize, parts: &[Part], in_parallel: bool) -> f64 {
        let slots = parts.iter().map(|&part| slot(part, in_parallel));
        slots.map(|slot| self.time.get(slot, column)).sum()
    }

    pub fn time(&self, column: usize, parts: &[Part]) -> f64 {
        self.time_where(column, parts, false) + self.time_where(column, parts, true)
    }

    /// The time of a process's threads in `parts`, inside or outside parallel regions.
    pub fn of_process(&self, process: &Process, parts: &[Part], in_parallel: bool) -> f64 {
        let time = |&at: &usize| self.time_where(at, parts, in_parallel);
        process.columns.iter().map(time).sum()
    }

    /// The time of all CPU threads in `parts`.
    pub fn total(&self, team: &Team, parts: &[Part]) -> f64 {
        team.columns().map(|column| self.time(column, parts)).sum()
    }

    /// The longest time of any CPU thread in `parts`.
    pub fn longest(&self, team: &Team, parts: &[Part]) -> f64 {
        let times = team.columns().map(|column| self.time(column, parts));
        times.fold(0.0, f64::max)
    }

    pub fn waits(&self, column: usize, in_parallel: bool) -> f64 {
        self.waits.get(in_parallel.into(), column)
    }

    pub fn waits_between_teams(&self, column: usize) -> f64 {
        self.waits.get(BETWEEN_TEAMS, column)
    }

    pub fn unrecorded(&self, column: usize) -> f64 {
        self.waits.get(UNRECORDED, column)
    }

    pub fn count(&self, counter: usize, column: usize) -> i64 {
        self.counts[counter].get(0, column)
    }
}

impl Reducer {
    /// Only the times, without waits and counts.
    pub fn time_sums(&self, terms: &[Term]) -> Result<Sums> {
        let own_slot = |id: CnodeId| Some(slot(self.paths[id].part, self.paths[id].in_parallel));
        let mut time = self.add_up(self.time()?, terms, &own_slot)?;
        if let Some(idle) = self.metrics.idle {
            time.add(-1, &self.add_up(idle, terms, &own_slot)?);
        }
        if let Some(management) = self.metrics.management {
            // Only a trace knows this part of a parallel region's own time.
            let other_slot = |id: CnodeId| Some(slot(Part::Threading, self.paths[id].in_parallel));
            let mut useful = terms.to_vec();
            useful.retain(|term| self.paths[term.cnode].class.is_useful());
            time.add(-1, &self.add_up(management, &useful, &own_slot)?);
            time.add(1, &self.add_up(management, &useful, &other_slot)?);
        }
        Ok(Sums {
            time,
            ..Sums::default()
        })
    }

    /// The times and waits, without counts.
    pub fn wait_sums(&self, terms: &[Term], ideal: Ideal) -> Result<Sums> {
        let mut sums = self.time_sums(terms)?;
        let others = [
            (self.metrics.waits_between_teams, BETWEEN_TEAMS),
            (self.metrics.unrecorded, UNRECORDED),
        ];
        for (metric, slot) in others {
            if let Some(metric) = metric {
                let waits = self.add_up(metric, terms, &|_| Some(slot))?;
                sums.waits.add(1, &waits);
            }
        }
        let side = |id: CnodeId| Some(usize::from(self.paths[id].in_parallel));
        for &metric in self.metrics.waits(ideal) {
            sums.waits.add(1, &self.add_up(metric, terms, &side)?);
        }
        Ok(sums)
    }

    pub fn sums(&self, terms: &[Term], ideal: Ideal) -> Result<Sums> {
        let mut sums = self.wait_sums(terms, ideal)?;
        sums.counted = self.count_sums(terms)?;
        let useful = |id: CnodeId| self.paths[id].class.is_useful().then_some(0);
        for (counts, metric) in sums.counts.iter_mut().zip(self.counters.model) {
            if let Some(metric) = metric {
                *counts = self.add_up(metric, terms, &useful)?;
            }
        }
        Ok(sums)
    }

    /// The count of each CPU thread over `terms`, useful or not.
    pub fn thread_counts(&self, metric: MetricId, terms: &[Term]) -> Result<Vec<i64>> {
        let sums: Vec<i64> = self.by_column(metric, terms)?;
        Ok(vec_of(self.team.columns().map(|column| sums[column])))
    }
}
