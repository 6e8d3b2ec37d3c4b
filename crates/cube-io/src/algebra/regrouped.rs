//! A profile with another call tree, whose rows are sums of the original's exclusive rows.

use std::sync::Arc;

use super::clusters::is_cluster_attribute;
use crate::model::push;
use crate::profile::Source;
use crate::{Cnode, CnodeId, Definitions, MetricId, Profile, Region, RegionId, Result, Scope};

/// For each group of locations, the number of equal shares of which it takes one; 0 takes nothing.
pub type Shares = Arc<[u32]>;

pub struct Part {
    pub cnode: CnodeId,
    /// `None` takes the row whole.
    pub shares: Option<Shares>,
    /// It is a callee that was folded into its caller.
    pub folded: bool,
}

impl Part {
    pub fn whole(cnode: CnodeId) -> Self {
        Self {
            cnode,
            shares: None,
            folded: false,
        }
    }
}

pub struct Regrouping<'a> {
    input: &'a Profile,
    definitions: Definitions,
    pub parts: Vec<Vec<Part>>,
}

impl<'a> Regrouping<'a> {
    /// Starts with no call paths.
    pub fn new(input: &'a Profile) -> Self {
        let mut definitions = Definitions {
            cnodes: Vec::new(),
            cnode_keys: Vec::new(),
            ..input.definitions().clone()
        };
        definitions
            .attributes
            .retain(|(key, _)| !is_cluster_attribute(key));
        Self {
            input,
            definitions,
            parts: Vec::new(),
        }
    }

    pub fn add_region(&mut self, region: Region) -> RegionId {
        push(&mut self.definitions.regions, region)
    }

    pub fn add(&mut self, cnode: Cnode) -> CnodeId {
        self.parts.push(Vec::new());
        push(&mut self.definitions.cnodes, cnode)
    }

    /// Adds a call path of the input, with its values, under a new parent.
    pub fn copy(&mut self, cnode: CnodeId, parent: Option<CnodeId>) -> CnodeId {
        let copy = self.add(self.input.definitions[cnode].under(parent));
        self.parts[copy.index()].push(Part::whole(cnode));
        copy
    }

    pub fn finish(mut self) -> Profile {
        for metric in &mut self.definitions.metrics {
            metric.data_type = metric.data_type.widened();
        }
        let input = self.input;
        let source = Regrouped {
            input: input.clone(),
            parts: self.parts,
        };
        let profile = Profile::new(input.name(), self.definitions, source, &input.limits);
        Profile {
            attachments: input.attachments.clone(),
            warnings: input.warnings.clone(),
            ..profile
        }
        .with_formulas()
    }
}

struct Regrouped {
    input: Profile,
    parts: Vec<Vec<Part>>,
}

impl Regrouped {
    /// The shortest and longest visit of a caller already cover its callees.
    fn parts(&self, metric: MetricId, cnode: CnodeId) -> impl Iterator<Item = &Part> {
        let is_extreme = self.input.definitions[metric].data_type.is_extreme();
        let parts = self.parts[cnode.index()].iter();
        parts.filter(move |part| !(part.folded && is_extreme))
    }
}

impl Source for Regrouped {
    fn serves(&self, _: MetricId, scope: Scope) -> bool {
        scope == Scope::Exclusive
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        for part in self.parts(metric, cnode) {
            if self.input.rows().has_row(metric, part.cnode, scope)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        let (definitions, rows) = (self.input.definitions(), self.input.rows());
        let data_type = definitions[metric].data_type;
        data_type.clear(row);
        let mut words = vec![0; row.len()];
        for part in self.parts(metric, cnode) {
            if !rows.read(metric, part.cnode, scope, &mut words)? {
                continue;
            }
            if let Some(shares) = &part.shares {
                let values = words.chunks_exact_mut(data_type.lanes());
                for (value, location) in values.zip(&definitions.locations) {
                    match shares[location.group.index()] {
                        0 => data_type.clear(value),
                        count => data_type.divide(value, count.into()),
                    }
                }
            }
            data_type.add(row, &words);
        }
        Ok(())
    }
}
