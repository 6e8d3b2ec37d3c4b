//! Any metric as an operand. What many evaluations need is computed once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use compile_once::vec_of;

use super::evaluator::Evaluator;
use super::operands::Mode;
use crate::cubepl::{Datum, Position, Stop};
use crate::profile::{Cells, Source};
use crate::{CnodeId, Error, MetricId, MetricKind, Result, Row, Scope};

/// A lazily computed value for each metric and scope.
struct Cache<T>(Vec<[OnceLock<Result<T>>; 2]>);

impl<T> Cache<T> {
    fn new(metrics: usize) -> Self {
        Self(vec_of((0..metrics).map(|_| Default::default())))
    }

    fn get(&self, id: MetricId, scope: Scope, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
        let known = self.0[id.index()][scope as usize].get_or_init(compute);
        known.as_ref().map_err(Error::clone)
    }
}

pub struct Caches {
    present: Cache<Vec<bool>>,
    totals: Cache<Vec<f64>>,
    /// All rows of a metric in a scope that is expensive to read; `None` if they do not fit.
    matrices: Cache<Option<Vec<Vec<f64>>>>,
    matrix_bytes: AtomicU64,
}

impl Caches {
    pub fn new(metrics: usize) -> Self {
        Self {
            present: Cache::new(metrics),
            totals: Cache::new(metrics),
            matrices: Cache::new(metrics),
            matrix_bytes: AtomicU64::new(0),
        }
    }
}

impl Evaluator<'_> {
    /// For each call path, whether the metric may be other than zero there.
    pub fn present(&self, metric: MetricId, scope: Scope) -> Result<&Vec<bool>> {
        self.caches.present.get(metric, scope, || {
            let cnodes = self.program.definitions.cnode_ids();
            let compiled = match self.compiled(metric)? {
                Some(compiled) if self.serves(metric, scope) => compiled,
                _ => return self.rows().present(metric, scope),
            };
            let has_operators =
                self.kind(metric) != MetricKind::Postderived && !self.is_additive(metric);
            let may_have_value = |cnode| {
                let position = Position::new(metric, cnode, scope);
                match self.run(&compiled.value, position, Mode::Presence) {
                    Ok(datum) => Ok(has_operators || !datum.is_zero()),
                    Err(Stop::NeedsLocation) => Ok(true),
                    Err(stop) => Err(self.failure(metric, stop)),
                }
            };
            cnodes.map(may_have_value).collect()
        })
    }

    /// A row of any metric as an operand.
    pub fn operand_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<Datum> {
        if !self.present(metric, scope)?[cnode.index()] {
            return Ok(Datum::ZERO);
        }
        let is_expensive = !self.serves(metric, scope)
            && (scope == Scope::Inclusive || self.kind(metric).is_derived());
        if is_expensive && let Some(matrix) = self.matrix(metric, scope)? {
            return Ok(Datum::Row(matrix[cnode.index()].clone()));
        }
        let mut row = Row::new();
        let words = row.shape(self.program.definitions[metric].data_type, self.locations());
        self.rows().read_or_clear(metric, cnode, scope, words)?;
        Ok(Datum::Row(row.into_f64()))
    }

    fn matrix(&self, metric: MetricId, scope: Scope) -> Result<&Option<Vec<Vec<f64>>>> {
        self.caches.matrices.get(metric, scope, || {
            let present = self.present(metric, scope)?;
            let rows = present.iter().filter(|&&present| present).count();
            let bytes = (rows * self.locations() * size_of::<f64>()) as u64;
            let (used, limit) = (&self.caches.matrix_bytes, self.base.limits.formula_bytes);
            let reserve = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= limit);
            if used.fetch_update(Relaxed, Relaxed, reserve).is_err() {
                return Ok(None);
            }
            let mut matrix = vec![Vec::new(); present.len()];
            self.rows().for_each(metric, scope, &mut |cnode, row| {
                matrix[cnode.index()] = row.clone().into_f64();
                Ok::<_, Error>(())
            })?;
            Ok(Some(matrix))
        })
    }

    /// The aggregate of any metric as an operand.
    pub fn operand_value(&self, metric: MetricId, cells: &Cells) -> Result<f64> {
        let data_type = self.program.definitions[metric].data_type;
        let is_summed = self.is_additive(metric) && data_type.is_summed_number();
        if cells.system.is_none() && (is_summed || cells.cnodes.len() == 1) {
            let compute = || self.totals(metric, cells.scope);
            let totals = self.caches.totals.get(metric, cells.scope, compute)?;
            return Ok((cells.cnodes.iter()).fold(0.0, |sum, cnode| sum + totals[cnode.index()]));
        }
        if self.is_additive(metric) {
            Ok(data_type.scalar(&self.rows().sum(metric, cells)?))
        } else {
            self.aggregate(metric, cells)
        }
    }

    fn totals(&self, metric: MetricId, scope: Scope) -> Result<Vec<f64>> {
        let definitions = &self.program.definitions;
        if !self.is_additive(metric) {
            return Cells::each_cnode(definitions, scope, |cells| self.aggregate(metric, cells));
        }
        let (data_type, words) = (
            definitions[metric].data_type,
            self.rows().sums(metric, scope)?,
        );
        Ok(Row { data_type, words }.into_f64())
    }
}
