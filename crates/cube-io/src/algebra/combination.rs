//! The rows of a merge, a mean or a difference.

use std::sync::Arc;

use crate::profile::Source;
use crate::value::nearest_quotient;
use crate::{CnodeId, DataType, LocationId, MetricId, Profile, Result, Scope};

/// An input, seen through the definitions of the union.
#[derive(Debug)]
pub struct Aligned {
    pub profile: Profile,
    /// For each cnode of the union, the input's own.
    pub cnodes: Vec<Option<CnodeId>>,
    /// For each of the input's locations, that of the union; `None` if the rows line up as they are.
    pub columns: Option<Vec<LocationId>>,
}

impl Aligned {
    /// The union's column for one of the input's own.
    pub fn column(&self, own: usize) -> usize {
        self.columns.as_ref().map_or(own, |all| all[own].index())
    }

    /// Whether it has every call path and location of the union.
    pub fn is_complete(&self, locations: usize) -> bool {
        let own = self.profile.definitions();
        own.cnodes.len() == self.cnodes.len() && own.locations.len() == locations
    }

    pub fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        self.cnodes[cnode.index()].map_or(Ok(false), |own| {
            self.profile.rows().has_row(metric, own, scope)
        })
    }

    /// Overwrites the values of the input's own locations, if it has the call path.
    fn overlay(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        target: DataType,
        row: &mut [u64],
    ) -> Result<()> {
        let Some(own) = self.cnodes[cnode.index()] else {
            return Ok(());
        };
        let (definitions, rows) = (self.profile.definitions(), self.profile.rows());
        let stored = definitions[metric].data_type;
        let same_words = stored == target || (stored.is_integer() && target.is_integer());
        if self.columns.is_none() && same_words {
            return rows.read_or_clear(metric, own, scope, row).map(drop);
        }
        let mut words = vec![0; definitions.locations.len() * stored.lanes()];
        rows.read_or_clear(metric, own, scope, &mut words)?;
        for (index, value) in words.chunks_exact(stored.lanes()).enumerate() {
            match &mut row[self.column(index) * target.lanes()..][..target.lanes()] {
                lanes if same_words => lanes.copy_from_slice(value),
                lanes => lanes[0] = stored.scalar(value).to_bits(),
            }
        }
        Ok(())
    }

    /// Overwrites the whole row; what the input lacks is neutral.
    pub fn read(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        target: DataType,
        row: &mut [u64],
    ) -> Result<()> {
        if self.columns.is_some() || self.cnodes[cnode.index()].is_none() {
            target.clear(row);
        }
        self.overlay(metric, cnode, scope, target, row)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Each input replaces the values of the call paths and locations that it has.
    Overlay,
    /// The aggregate of the terms, divided by this count.
    Mean(u64),
    /// The term of input 0 less that of input 1.
    Difference,
}

/// How one metric of the result is computed.
pub struct MetricPlan {
    pub operation: Operation,
    pub data_type: DataType,
    /// Each input that contributes, with its own id of the metric.
    pub terms: Vec<(usize, MetricId)>,
}

pub struct Combination {
    pub inputs: Arc<[Aligned]>,
    pub plans: Vec<MetricPlan>,
}

impl Combination {
    fn mean(
        &self,
        plan: &MetricPlan,
        count: u64,
        cnode: CnodeId,
        scope: Scope,
        row: &mut [u64],
    ) -> Result<()> {
        let data_type = plan.data_type;
        let read = |&(input, metric): &(usize, MetricId), row: &mut [u64]| {
            self.inputs[input].read(metric, cnode, scope, data_type, row)
        };
        if data_type.is_integer() && count > 1 {
            // The sum of large counts does not fit in a word.
            let mut sums = vec![0; row.len()];
            for term in &plan.terms {
                read(term, row)?;
                sums.iter_mut()
                    .zip(&*row)
                    .for_each(|(sum, &word)| *sum += data_type.integer(word));
            }
            row.iter_mut()
                .zip(sums)
                .for_each(|(word, sum)| *word = nearest_quotient(sum, count));
            return Ok(());
        }
        read(&plan.terms[0], row)?;
        if count > 1 {
            let mut other = vec![0; row.len()];
            for term in &plan.terms[1..] {
                read(term, &mut other)?;
                data_type.add(row, &other);
            }
            data_type.divide(row, count);
        }
        Ok(())
    }

    fn difference(
        &self,
        plan: &MetricPlan,
        cnode: CnodeId,
        scope: Scope,
        row: &mut [u64],
    ) -> Result<()> {
        // Extremes cannot be subtracted as such, only as the numbers that they show.
        let data_type = match plan.data_type {
            subtractable if subtractable.can_subtract() => subtractable,
            _ => DataType::Double,
        };
        data_type.clear(row);
        let mut other = row.to_vec();
        for &(input, metric) in &plan.terms {
            let words = if input == 0 { &mut *row } else { &mut other };
            self.inputs[input].read(metric, cnode, scope, data_type, words)?;
        }
        data_type.subtract(row, &other);
        Ok(())
    }
}

impl Source for Combination {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        let plan = &self.plans[metric.index()];
        let all_serve = |scope| {
            let mut terms = plan.terms.iter();
            terms.all(|&(input, metric)| self.inputs[input].profile.source.serves(metric, scope))
        };
        // An input that lacks a call path lacks all below it, so inclusive rows combine as well,
        // unless different inputs give the parent and the child.
        let inclusive = plan.operation != Operation::Overlay
            && plan.data_type.can_subtract()
            && all_serve(Scope::Inclusive);
        match scope {
            Scope::Inclusive => inclusive,
            Scope::Exclusive => !inclusive || all_serve(Scope::Exclusive),
        }
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        for &(input, metric) in &self.plans[metric.index()].terms {
            if self.inputs[input].has_row(metric, cnode, scope)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        let plan = &self.plans[metric.index()];
        match plan.operation {
            Operation::Mean(count) => self.mean(plan, count, cnode, scope, row),
            Operation::Difference => self.difference(plan, cnode, scope, row),
            Operation::Overlay => {
                plan.data_type.clear(row);
                (plan.terms.iter()).try_for_each(|&(input, own)| {
                    self.inputs[input].overlay(own, cnode, scope, plan.data_type, row)
                })
            }
        }
    }
}
