//! The sums of a set of call paths, for each location.

use cube_io::{CnodeId, MetricId};

use super::counts::CountSums;
use super::rows::Slots;
use super::{Part, Reducer, Team, Term};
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
        self.counts
            .iter_mut()
            .zip(&other.counts)
            .for_each(|(sum, other)| sum.add(1, other));
    }

    /// A location's time in `parts`, inside or outside parallel regions.
    pub fn time_where(&self, column: usize, parts: &[Part], in_parallel: bool) -> f64 {
        parts
            .iter()
            .map(|&part| self.time.get(slot(part, in_parallel), column))
            .sum()
    }

    pub fn time(&self, column: usize, parts: &[Part]) -> f64 {
        self.time_where(column, parts, false) + self.time_where(column, parts, true)
    }

    /// The time of all CPU threads in `parts`.
    pub fn total(&self, team: &Team, parts: &[Part]) -> f64 {
        team.columns().map(|column| self.time(column, parts)).sum()
    }

    /// The longest time of any CPU thread in `parts`.
    pub fn longest(&self, team: &Team, parts: &[Part]) -> f64 {
        team.columns()
            .map(|column| self.time(column, parts))
            .fold(0.0, f64::max)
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
        let mut time = self.add_up(self.time()?, terms, own_slot)?;
        if let Some(idle) = self.metrics.idle {
            time.add(-1, &self.add_up(idle, terms, own_slot)?);
        }
        if let Some(management) = self.metrics.management {
            // Only a trace knows this part of a parallel region's own time.
            let other_slot = |id: CnodeId| Some(slot(Part::Threading, self.paths[id].in_parallel));
            let is_useful = |id: &CnodeId| self.paths[*id].class.is_useful();
            let useful: Vec<Term> = terms
                .iter()
                .copied()
                .filter(|term| is_useful(&term.cnode))
                .collect();
            time.add(-1, &self.add_up(management, &useful, own_slot)?);
            time.add(1, &self.add_up(management, &useful, other_slot)?);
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
                sums.waits
                    .add(1, &self.add_up(metric, terms, |_| Some(slot))?);
            }
        }
        for &metric in self.metrics.waits(ideal) {
            sums.waits.add(
                1,
                &self.add_up(metric, terms, |id| Some(self.paths[id].in_parallel.into()))?,
            );
        }
        Ok(sums)
    }

    pub fn sums(&self, terms: &[Term], ideal: Ideal) -> Result<Sums> {
        let mut sums = self.wait_sums(terms, ideal)?;
        sums.counted = self.count_sums(terms)?;
        for (counts, metric) in sums.counts.iter_mut().zip(self.counters.model) {
            if let Some(metric) = metric {
                *counts = self.add_up(metric, terms, |id| {
                    self.paths[id].class.is_useful().then_some(0)
                })?;
            }
        }
        Ok(sums)
    }

    /// The count of each CPU thread over `terms`, useful or not.
    pub fn thread_counts(&self, metric: MetricId, terms: &[Term]) -> Result<Vec<i64>> {
        let sums = self.add_up(metric, terms, |_| Some(0))?;
        Ok(self
            .team
            .columns()
            .map(|column| sums.get(0, column))
            .collect())
    }
}
