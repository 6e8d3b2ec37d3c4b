use super::{Definitions, Id, MetricKind, SystemElement};
use crate::{Error, Limits, Result};

impl Definitions {
    /// Checks what the rest of the crate relies on, so that it can index without further checks.
    pub(crate) fn validate(&self, limits: &Limits) -> Result<()> {
        parents_first("metric", self.metrics.iter().map(|item| item.parent))?;
        parents_first("cnode", self.cnodes.iter().map(|item| item.parent))?;
        parents_first("system node", self.system_nodes.iter().map(|it| it.parent))?;
        for cnode in &self.cnodes {
            defined("region", cnode.region, &self.regions)?;
        }
        for group in &self.groups {
            defined("system node", group.node, &self.system_nodes)?;
        }
        for location in &self.locations {
            defined("group", location.group, &self.groups)?;
        }
        if !self.cnode_keys.is_empty() && self.cnode_keys.len() != self.cnodes.len() {
            return Err(Error::malformed("the cnode keys do not fit the cnodes"));
        }
        self.validate_metrics(limits)?;
        self.validate_topologies()
    }

    fn validate_metrics(&self, limits: &Limits) -> Result<()> {
        for metric in &self.metrics {
            let (name, data_type) = (&metric.name, metric.data_type);
            // Queries hold a value for each call path, as a row holds one for each location.
            let values = self.locations.len().max(self.cnodes.len()).max(1);
            let row_bytes = (data_type.lanes() as u64 * 8).saturating_mul(values as u64);
            if row_bytes > limits.row_bytes {
                let what = format!("metric {name}: a row of {row_bytes} bytes");
                return Err(Error::limit(what, "row_bytes", limits.row_bytes));
            }
            let fault = if data_type.lanes() == 0 {
                format!("{data_type} holds nothing")
            } else if metric.kind == MetricKind::Inclusive && !data_type.can_subtract() {
                format!("{data_type} values cannot be inclusive")
            } else if metric.kind.is_derived() && !data_type.is_summed_number() {
                format!("a formula cannot give {data_type} values")
            } else {
                continue;
            };
            return Err(Error::malformed(format!("metric {name}: {fault}")));
        }
        Ok(())
    }

    pub(crate) fn check_element(&self, element: SystemElement) -> Result<()> {
        match element {
            SystemElement::Node(id) => defined("system node", id, &self.system_nodes),
            SystemElement::Group(id) => defined("group", id, &self.groups),
            SystemElement::Location(id) => defined("location", id, &self.locations),
        }
    }

    fn validate_topologies(&self) -> Result<()> {
        for topology in &self.topologies {
            for (element, position) in &topology.coordinates {
                self.check_element(*element)?;
                let (name, axes) = (&topology.name, topology.dimensions.len());
                if position.len() != axes {
                    return Err(Error::malformed(format_args!(
                        "topology {name:?} has {axes} dimensions but a position with {}",
                        position.len()
                    )));
                }
            }
        }
        Ok(())
    }
}

fn parents_first<I: Id>(what: &str, parents: impl Iterator<Item = Option<I>>) -> Result<()> {
    for (index, parent) in parents.enumerate() {
        if parent.is_some_and(|parent| parent.position() >= index) {
            let cause = format!("{what} {index} comes before its parent");
            return Err(Error::malformed(cause));
        }
    }
    Ok(())
}

fn defined<T>(what: &str, id: impl Id, table: &[T]) -> Result<()> {
    if id.position() < table.len() {
        return Ok(());
    }
    let cause = format!("{what} {} is used but not defined", id.position());
    Err(Error::malformed(cause))
}
