//! Minima, maxima, ratios and the like, which only the profile knows how to aggregate.

use compile_once::vec_of;
use cube_io::{
    DataType, GroupId, LocationId, Profile, Query, Row, Scope, SystemElement, SystemNodeId, Value,
};

use super::{Explorer, Scoped, SystemValues, TreeSelection};
use crate::error::Result;

/// Each process's value of a ratio takes a pass of its own. Beyond so many values in all, the
/// processes and nodes go without.
const MOST_VALUES: usize = 1 << 28;

impl Explorer {
    pub(super) fn unsummed_total(&self, metric: usize, locations: &[LocationId]) -> Result<f64> {
        let Some(profile) = self.on(metric, locations) else {
            return Ok(f64::NAN);
        };
        Ok(number(
            &profile.value(&Query::new(self.metrics[metric].id))?,
        ))
    }

    pub(super) fn unsummed_by_call_path(
        &self,
        metric: usize,
        locations: &[LocationId],
    ) -> Result<Vec<Scoped>> {
        let refusal = || self.does_not_add_up(metric, "for a part of a process");
        let profile = self.on(metric, locations).ok_or_else(refusal)?;
        let totals = |scope| profile.totals(self.metrics[metric].id, scope);
        let (inclusive, exclusive) = (totals(Scope::Inclusive)?, totals(Scope::Exclusive)?);
        let both = inclusive.iter().zip(&exclusive);
        Ok(vec_of(both.map(|it| Scoped(number(it.0), number(it.1)))))
    }

    pub(super) fn unsummed_by_system(&self, selection: &TreeSelection) -> Result<SystemValues> {
        let metric = selection.metrics[0].0;
        let (profile, id) = self.source(metric);
        let definitions = profile.definitions();
        let roots = vec_of(profile.roots().iter().map(|&it| (it, Scope::Inclusive)));
        let cells = match &selection.call_paths[..] {
            [] => &roots[..],
            cells => cells,
        };
        let row = |&(cnode, scope): &_| -> Result<Vec<f64>> {
            let mut row = Row::new();
            profile.read_row(id, cnode, scope, &mut row)?;
            Ok(vec_of(row.values().map(|it| number(&it))))
        };
        let extreme: Option<fn(f64, f64) -> f64> = match definitions[id].data_type {
            DataType::MinDouble => Some(f64::min),
            DataType::MaxDouble => Some(f64::max),
            _ => None,
        };
        if let Some(join) = extreme {
            let mut locations = vec![f64::NAN; definitions.locations.len()];
            for cell in cells {
                (locations.iter_mut().zip(row(cell)?)).for_each(|(a, b)| *a = join(*a, b));
            }
            return Ok(SystemValues::folded(definitions, locations, join));
        }
        let [cell] = cells else {
            return Err(self.does_not_add_up(metric, "for several call paths; select one"));
        };
        let (nodes, groups) = (definitions.system_nodes.len(), definitions.groups.len());
        let values = definitions.cnodes.len() * definitions.locations.len();
        let value = |element| match values.saturating_mul(nodes + groups) <= MOST_VALUES {
            true => {
                let query = Query::new(id).at(cell.0, cell.1);
                Ok(number(
                    &profile.value(&query.on(element, Scope::Inclusive))?,
                ))
            }
            false => Ok(f64::NAN),
        };
        let node = |id: usize| value(SystemElement::Node(SystemNodeId(id as u32)));
        let group = |id: usize| value(SystemElement::Group(GroupId(id as u32)));
        Ok(SystemValues {
            nodes: (0..nodes).map(node).collect::<Result<_>>()?,
            groups: (0..groups).map(group).collect::<Result<_>>()?,
            locations: row(cell)?,
        })
    }

    /// The metric's profile with values on these locations alone, if they are whole groups.
    fn on(&self, metric: usize, locations: &[LocationId]) -> Option<Profile> {
        let profile = self.source(metric).0;
        if locations.is_empty() {
            return Some(profile.clone());
        }
        let definitions = profile.definitions();
        let mut groups = vec![false; definitions.groups.len()];
        (locations.iter()).for_each(|&it| groups[definitions[it].group.index()] = true);
        let members = (definitions.locations.iter()).filter(|it| groups[it.group.index()]);
        let paths = vec![true; definitions.cnodes.len()];
        (members.count() == locations.len()).then(|| profile.select(&paths, &groups))
    }
}

/// The minimum or maximum of nothing is stored as the largest number.
fn number(value: &Value) -> f64 {
    let number = value.to_f64();
    if number.abs() < f64::MAX {
        number
    } else {
        f64::NAN
    }
}
