//! Derived metrics: a source that runs formulas on the rows of another.

mod cache;
mod evaluator;
mod operands;
mod program;
mod references;

use std::sync::{Arc, OnceLock};

use cache::Caches;
use evaluator::Evaluator;
pub(crate) use program::Masks;
use program::Program;

use crate::profile::{Cells, Source};
use crate::{CnodeId, MetricId, Profile, Result, Scope};

/// Nothing is parsed or run until a derived metric is read, so stored ones cost nothing more and
/// stay readable whatever the formulas hold.
pub(crate) struct Derived {
    base: Profile,
    masks: Masks,
    prepared: OnceLock<Result<(Program, Caches)>>,
}

impl Derived {
    pub fn new(base: Profile, masks: Masks) -> Self {
        Self {
            base,
            masks,
            prepared: OnceLock::new(),
        }
    }

    fn evaluator(&self) -> Result<Evaluator<'_>> {
        let prepare = || {
            let program = Program::new(&self.base, &self.masks)
                .map_err(|error| error.in_file(self.base.name()))?;
            let caches = Caches::new(program.definitions.metrics.len());
            Ok((program, caches))
        };
        let prepared = self.prepared.get_or_init(prepare);
        let (program, caches) = prepared.as_ref().map_err(crate::Error::clone)?;
        Ok(Evaluator {
            base: &self.base,
            program,
            caches,
        })
    }

    /// For each metric, whether it is switched off once initialisation has run.
    pub fn void_metrics(&self) -> Result<&[bool]> {
        Ok(&self.evaluator()?.program.void)
    }

    /// Asks the formulas about a derived metric, and the base about a stored one.
    fn ask<T>(
        &self,
        metric: MetricId,
        question: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<T> {
        if !self.base.definitions[metric].kind.is_derived() {
            return question(&*self.base.source);
        }
        question(&self.evaluator()?).map_err(|error| error.in_file(self.base.name()))
    }
}

/// A failure to prepare is reported when a row is asked for.
impl Source for Derived {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        self.ask(metric, |source| Ok(source.serves(metric, scope)))
            .unwrap_or(true)
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        self.ask(metric, |source| source.has_row(metric, cnode, scope))
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        self.ask(metric, |source| source.read(metric, cnode, scope, row))
    }

    fn is_additive(&self, metric: MetricId) -> bool {
        self.ask(metric, |source| Ok(source.is_additive(metric)))
            .unwrap_or(true)
    }

    fn aggregate(&self, metric: MetricId, cells: &Cells) -> Result<f64> {
        self.ask(metric, |source| source.aggregate(metric, cells))
    }
}

impl Profile {
    /// The same, with its derived metrics computed from the stored ones.
    pub(crate) fn with_formulas(self) -> Self {
        let metrics = &self.definitions.metrics;
        if !metrics.iter().any(|metric| metric.kind.is_derived()) {
            return self;
        }
        let source = Arc::new(Derived::new(self.clone(), Masks::new()));
        Self { source, ..self }
    }
}
