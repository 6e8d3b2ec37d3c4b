use std::sync::Arc;

use crate::profile::Source;
use crate::{CnodeId, Definitions, MetricId, Profile, Result, Scope};

/// The rows of another profile, under other metric ids.
struct Renumbered {
    input: Profile,
    /// For each metric, the input's; `None` for one without values.
    origins: Vec<Option<MetricId>>,
    /// Of a metric such as a ratio, gives only the inclusive rows, as a file that stores them would.
    inclusive_only: bool,
}

impl Profile {
    /// The same rows under the metrics of `definitions`. See [`Renumbered`] for the arguments.
    pub(crate) fn renumbered(
        &self,
        definitions: Definitions,
        origins: Vec<Option<MetricId>>,
        inclusive_only: bool,
    ) -> Self {
        let source = Renumbered {
            input: self.clone(),
            origins,
            inclusive_only,
        };
        Self {
            definitions: Arc::new(definitions),
            source: Arc::new(source),
            ..self.clone()
        }
    }
}

impl Source for Renumbered {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        match self.origins[metric.index()] {
            Some(origin) if self.inclusive_only && !self.input.source.is_additive(origin) => {
                scope == Scope::Inclusive
            }
            Some(origin) => self.input.source.serves(origin, scope),
            None => true,
        }
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        self.origins[metric.index()].map_or(Ok(false), |origin| {
            self.input.source.has_row(origin, cnode, scope)
        })
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        self.origins[metric.index()].map_or(Ok(()), |origin| {
            self.input.source.read(origin, cnode, scope, row)
        })
    }
}
