use rustc_hash::FxHashMap;

use super::Source;
use crate::{CnodeId, DataType, Metric, MetricId, Result, Scope};

/// Rows held in memory. A row may stop short of the last location.
#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryRows {
    pub metrics: Vec<Matrix>,
}

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub data_type: DataType,
    pub scope: Scope,
    pub rows: FxHashMap<CnodeId, Vec<u64>>,
}

impl MemoryRows {
    /// No rows yet for any metric.
    pub fn new(metrics: &[Metric]) -> Self {
        let mut rows = Self::default();
        metrics.iter().for_each(|metric| rows.add_metric(metric));
        rows
    }

    pub fn add_metric(&mut self, metric: &Metric) {
        self.metrics.push(Matrix {
            data_type: metric.data_type,
            scope: metric.kind.scope(),
            rows: FxHashMap::default(),
        });
    }
}

impl Source for MemoryRows {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        self.metrics[metric.index()].scope == scope
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, _: Scope) -> Result<bool> {
        Ok(self.metrics[metric.index()].rows.contains_key(&cnode))
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, _: Scope, row: &mut [u64]) -> Result<()> {
        let matrix = &self.metrics[metric.index()];
        let stored = matrix.rows.get(&cnode).map_or(&[][..], Vec::as_slice);
        let (head, tail) = row.split_at_mut(stored.len());
        head.copy_from_slice(stored);
        matrix.data_type.clear(tail);
        Ok(())
    }
}
