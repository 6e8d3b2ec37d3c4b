//! Aggregates along the metric, call and system trees.

use compile_once::vec_of;
use serde::{Deserialize, Serialize};

use super::{Profile, Rows};
use crate::{
    CnodeId, DataType, Definitions, Error, LocationId, MetricId, RegionId, Result, Row, Scope,
    SystemElement, Value,
};

/// A place in each of the three trees, for [`Profile::value`].
///
/// At first it covers the metric with its child metrics, all call paths and all locations.
#[derive(Clone, Debug)]
pub struct Query {
    metric: MetricId,
    metric_scope: Scope,
    call_path: Option<(CnodeId, Scope)>,
    system: Option<(SystemElement, Scope)>,
}

impl Query {
    /// The grand total of a metric.
    pub fn new(metric: MetricId) -> Self {
        Self {
            metric,
            metric_scope: Scope::Inclusive,
            call_path: None,
            system: None,
        }
    }

    /// Leaves out what the child metrics explain.
    pub fn without_child_metrics(self) -> Self {
        Self {
            metric_scope: Scope::Exclusive,
            ..self
        }
    }

    /// Covers one call path, alone or with its callees.
    pub fn at(self, cnode: CnodeId, scope: Scope) -> Self {
        Self {
            call_path: Some((cnode, scope)),
            ..self
        }
    }

    /// Covers one element of the system. Only locations have exclusive values.
    pub fn on(self, element: SystemElement, scope: Scope) -> Self {
        Self {
            system: Some((element, scope)),
            ..self
        }
    }
}

/// What a region adds up to, over all its call paths and all locations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RegionTotal {
    /// The region.
    pub region: RegionId,
    /// In the region itself.
    pub exclusive: Value,
    /// With its callees. A recursive call is counted once, as part of the outermost.
    pub inclusive: Value,
}

/// Some call paths on some locations.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub cnodes: &'a [CnodeId],
    pub scope: Scope,
    /// `None` for the whole system.
    pub system: Option<(SystemElement, Scope)>,
}

impl<'a> Cells<'a> {
    /// Some call paths over the whole system.
    pub fn everywhere(cnodes: &'a [CnodeId], scope: Scope) -> Self {
        Self {
            cnodes,
            scope,
            system: None,
        }
    }
    /// Aggregates each call path by itself, over the whole system.
    pub fn each_cnode<T>(
        definitions: &Definitions,
        scope: Scope,
        aggregate: impl Fn(&Cells) -> Result<T>,
    ) -> Result<Vec<T>> {
        let total = |cnode| aggregate(&Cells::everywhere(&[cnode], scope));
        definitions.cnode_ids().map(total).collect()
    }
}

impl Rows<'_> {
    /// The lanes of the aggregate of some cells.
    pub fn sum(&self, metric: MetricId, cells: &Cells) -> Result<Vec<u64>> {
        let data_type = self.definitions[metric].data_type;
        let lanes = data_type.lanes();
        let columns = self.columns(cells);
        let mut sum = neutral(data_type, 1);
        let mut row = vec![0; lanes * self.definitions.locations.len()];
        for &cnode in cells.cnodes {
            if self.read(metric, cnode, cells.scope, &mut row)? {
                columns.iter().for_each(|column| {
                    data_type.add(&mut sum, &row[column.index() * lanes..][..lanes])
                });
            }
        }
        Ok(sum)
    }

    pub fn columns(&self, cells: &Cells) -> Vec<LocationId> {
        match cells.system {
            Some((element, scope)) => self.definitions.locations_in(element, scope),
            None => vec_of(self.definitions.location_ids()),
        }
    }

    /// For each call path, the lanes of its aggregate over all locations.
    pub fn sums(&self, metric: MetricId, scope: Scope) -> Result<Vec<u64>> {
        let data_type = self.definitions[metric].data_type;
        let lanes = data_type.lanes();
        let mut sums = neutral(data_type, self.definitions.cnodes.len());
        self.for_each(metric, scope, &mut |cnode, row| {
            data_type.fold(&mut sums[cnode.index() * lanes..][..lanes], &row.words);
            Ok::<_, Error>(())
        })?;
        Ok(sums)
    }
}

fn neutral(data_type: DataType, values: usize) -> Vec<u64> {
    let mut words = vec![0; values * data_type.lanes()];
    data_type.clear(&mut words);
    words
}

impl Profile {
    /// One value, aggregated as its type and kind demand.
    ///
    /// ```
    /// # use cube_io::*;
    /// # let mut builder = ProfileBuilder::new();
    /// # let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
    /// # let region = builder.add_region(Region::new("main", "user", "function"));
    /// # let main = builder.add_cnode(Cnode::new(region, None));
    /// # builder.add_process(0, 2);
    /// # builder.add_process(1, 2);
    /// builder.set_row(time, main, vec![1.0, 2.0, 4.0, 8.0]);
    /// let second_process = Query::new(time).on(SystemElement::Group(GroupId(1)), Scope::Inclusive);
    /// assert_eq!(builder.build()?.value(&second_process)?, Value::Float(12.0));
    /// # Ok::<(), cube_io::Error>(())
    /// ```
    pub fn value(&self, query: &Query) -> Result<Value> {
        let data_type = self.checked_type(query.metric)?;
        let (cnodes, scope) = match &query.call_path {
            Some((cnode, scope)) => (std::slice::from_ref(self.checked_cnode(cnode)?), *scope),
            None => (self.roots(), Scope::Inclusive),
        };
        if let Some((element, _)) = query.system {
            self.definitions
                .check_element(element)
                .map_err(|error| error.in_file(&self.name))?;
        }
        let cells = Cells {
            cnodes,
            scope,
            system: query.system,
        };
        let whole = self.aggregate(query.metric, &cells)?;
        let tree = self.definitions.metric_tree();
        let children = tree.children(query.metric);
        if query.metric_scope == Scope::Inclusive
            || children.is_empty()
            || !data_type.can_subtract()
        {
            return Ok(whole);
        }
        let is_alike = |&metric: &MetricId| {
            let own = self.definitions[metric].data_type;
            self.source.is_additive(metric)
                && (own == data_type || (own.is_integer() && data_type.is_integer()))
        };
        if is_alike(&query.metric) && children.iter().all(is_alike) {
            let mut rest = self.rows().sum(query.metric, &cells)?;
            let mut parts = neutral(data_type, 1);
            for &child in children {
                data_type.add(&mut parts, &self.rows().sum(child, &cells)?);
            }
            data_type.subtract(&mut rest, &parts);
            return Ok(Value::from_lanes(data_type, &rest));
        }
        let part = |&child: &MetricId| Ok(self.aggregate(child, &cells)?.to_f64());
        let parts: Result<f64> = children.iter().map(part).sum();
        Ok(Value::Float(whole.to_f64() - parts?))
    }

    fn aggregate(&self, metric: MetricId, cells: &Cells) -> Result<Value> {
        if self.source.is_additive(metric) {
            let sum = self.rows().sum(metric, cells)?;
            return Ok(Value::from_lanes(self.definitions[metric].data_type, &sum));
        }
        self.source.aggregate(metric, cells).map(Value::Float)
    }

    /// The value of each call path over all locations, indexed by [`CnodeId`].
    pub fn totals(&self, metric: MetricId, scope: Scope) -> Result<Vec<Value>> {
        let data_type = self.checked_type(metric)?;
        if !self.source.is_additive(metric) {
            return Cells::each_cnode(&self.definitions, scope, |cells| {
                self.aggregate(metric, cells)
            });
        }
        let words = self.rows().sums(metric, scope)?;
        Ok(vec_of(Row { data_type, words }.values()))
    }

    /// The flat profile: the totals of each region that is called, in the order of their ids.
    pub fn region_totals(&self, metric: MetricId) -> Result<Vec<RegionTotal>> {
        let data_type = self.checked_type(metric)?;
        let lanes = data_type.lanes();
        let (all, outermost) = self.calls_by_region();
        let column = |scope, calls: &[Vec<CnodeId>]| -> Result<Vec<Value>> {
            let calls = calls.iter().filter(|cnodes| !cnodes.is_empty());
            if !self.source.is_additive(metric) {
                let total = |it: &Vec<_>| self.aggregate(metric, &Cells::everywhere(it, scope));
                return calls.map(total).collect();
            }
            let sums = self.rows().sums(metric, scope)?;
            let total = |cnodes: &Vec<CnodeId>| {
                let mut total = neutral(data_type, 1);
                for cnode in cnodes {
                    data_type.add(&mut total, &sums[cnode.index() * lanes..][..lanes]);
                }
                Value::from_lanes(data_type, &total)
            };
            Ok(vec_of(calls.map(total)))
        };
        let regions = all.iter().filter_map(|calls| calls.first());
        let exclusive = column(Scope::Exclusive, &all)?.into_iter();
        let values = exclusive.zip(column(Scope::Inclusive, &outermost)?);
        let total = |(&call, (exclusive, inclusive)): (&CnodeId, _)| RegionTotal {
            region: self.definitions[call].region,
            exclusive,
            inclusive,
        };
        Ok(vec_of(regions.zip(values).map(total)))
    }

    /// For each region, its call paths, and those that are not inside another call of it.
    fn calls_by_region(&self) -> (Vec<Vec<CnodeId>>, Vec<Vec<CnodeId>>) {
        let mut all = vec![Vec::new(); self.definitions.regions.len()];
        let mut outermost = all.clone();
        let (mut path, mut active) = (Vec::new(), vec![0u32; all.len()]);
        for (cnode, depth) in self.preorder() {
            path.drain(depth..)
                .for_each(|left: usize| active[left] -= 1);
            let region = self.definitions[cnode].region.index();
            all[region].push(cnode);
            if active[region] == 0 {
                outermost[region].push(cnode);
            }
            active[region] += 1;
            path.push(region);
        }
        (all, outermost)
    }
}
