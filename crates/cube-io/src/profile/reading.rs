//! Reading rows.

use super::{Profile, Rows};
use crate::{CnodeId, DataType, Error, MetricId, Result, Row, Scope};

impl Profile {
    /// Reads the values of one metric and call path into `row`. Returns false if nothing is stored
    /// there; the row then holds zeros.
    ///
    /// The inclusive row of a metric that is stored exclusive costs a read of the whole subtree.
    /// To go through all call paths, use [`for_each_row`](Self::for_each_row).
    pub fn read_row(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        row: &mut Row,
    ) -> Result<bool> {
        let data_type = self.checked_type(metric)?;
        self.checked_cnode(&cnode)?;
        let words = row.shape(data_type, self.definitions.locations.len());
        self.rows().read_or_clear(metric, cnode, scope, words)
    }

    /// The scope in which [`read_row`](Self::read_row) reads no other row of the metric. The
    /// exclusive one is never expensive: at worst it reads the children.
    pub fn cheapest_scope(&self, metric: MetricId) -> Scope {
        match self.checked_type(metric) {
            Ok(_) if !self.source.serves(metric, Scope::Exclusive) => Scope::Inclusive,
            _ => Scope::Exclusive,
        }
    }

    /// Calls `visit` with the row of each call path, skipping those known to hold only zeros.
    ///
    /// Each stored row is read once and few are held at a time. The order of the call paths is
    /// unspecified, but the same on every run.
    pub fn for_each_row<E: From<Error>>(
        &self,
        metric: MetricId,
        scope: Scope,
        mut visit: impl FnMut(CnodeId, &Row) -> Result<(), E>,
    ) -> Result<(), E> {
        self.checked_type(metric)?;
        self.rows().for_each(metric, scope, &mut visit)
    }

    /// Like [`for_each_row`](Self::for_each_row) with exclusive rows as real numbers.
    pub fn for_each_exclusive_f64(
        &self,
        metric: MetricId,
        mut visit: impl FnMut(CnodeId, &[f64]),
    ) -> Result<()> {
        let mut buffer = Vec::new();
        self.for_each_row(metric, Scope::Exclusive, |cnode, row| {
            visit(cnode, row.to_f64(&mut buffer));
            Ok(())
        })
    }

    /// Like [`for_each_row`](Self::for_each_row) with exclusive rows as integers, which can be
    /// negative in real counters. Values of other types go to the nearest integer.
    pub fn for_each_exclusive_i64(
        &self,
        metric: MetricId,
        mut visit: impl FnMut(CnodeId, &[i64]),
    ) -> Result<()> {
        let (mut reals, mut rounded) = (Vec::new(), Vec::new());
        self.for_each_row(metric, Scope::Exclusive, |cnode, row| {
            let counts = row.as_i64().unwrap_or_else(|| {
                rounded.clear();
                rounded.extend(row.to_f64(&mut reals).iter().map(|it| it.round() as i64));
                &rounded
            });
            visit(cnode, counts);
            Ok(())
        })
    }

    pub(crate) fn checked_cnode<'a>(&self, cnode: &'a CnodeId) -> Result<&'a CnodeId> {
        let found = (cnode.index() < self.definitions.cnodes.len()).then_some(cnode);
        found
            .ok_or_else(|| Error::invalid(format_args!("no cnode {}", cnode.0)).in_file(&self.name))
    }

    pub(crate) fn checked_type(&self, metric: MetricId) -> Result<DataType> {
        let missing = || Error::invalid(format_args!("no metric {}", metric.0)).in_file(&self.name);
        let found = self.definitions.metrics.get(metric.index());
        Ok(found.ok_or_else(missing)?.data_type)
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows {
            definitions: &self.definitions,
            tree: &self.tree,
            source: &*self.source,
        }
    }
}
