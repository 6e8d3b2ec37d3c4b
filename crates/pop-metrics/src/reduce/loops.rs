//! The main loops of a run, and how often they repeat.

use compile_once::{SortedMap, vec_of};
use cube_io::{MpiKind, RegionClass, Scope};

use super::{Reducer, Term};
use crate::error::Result;
use crate::query::Focus;

/// The outermost regions that every process enters equally often, and more than once.
///
/// These are the bodies of the main loops. What lies below them may depend on the size of a
/// process's share of the problem, and point-to-point calls on its number of neighbours.
pub(crate) struct Loops(pub SortedMap<String, Body>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Body {
    pub visits: i64,
    pub time: f64,
    pub computes: bool,
}

pub(crate) struct Difference {
    pub region: String,
    pub own: i64,
    pub other: i64,
}

impl Loops {
    pub fn of(reducer: &Reducer, focus: &Focus) -> Result<Self> {
        let mut bodies = SortedMap::<String, Body>::new();
        let (Some(metric), false) = (reducer.metrics.visits, reducer.team.is_condensed()) else {
            return Ok(Self(bodies));
        };
        let (definitions, team) = (reducer.definitions(), &reducer.team);
        let visits = reducer.per_path(metric, Scope::Exclusive, |row: &[i64]| {
            let mut counts = team.masters().map(|column| row[column]);
            let first = counts.next()?;
            (first > 1 && counts.all(|count| count == first)).then_some(first)
        })?;
        let times = reducer.inclusive(reducer.master_times(team)?);
        let mut in_a_body = vec![false; times.len()];
        for Term { cnode: id, .. } in reducer.select(focus)? {
            let (parent, region) = (definitions[id].parent, definitions.region_of(id));
            in_a_body[id.index()] = parent.is_some_and(|parent| in_a_body[parent.index()]);
            let is_code = region.role != "artificial" && region.paradigm != "sampling";
            let can_be_a_body = match reducer.paths[id].class {
                RegionClass::Mpi(kind) => matches!(kind, MpiKind::Collective | MpiKind::Barrier),
                class => class.is_useful() && is_code,
            };
            if let Some(visits) =
                visits[id.index()].filter(|_| can_be_a_body && !in_a_body[id.index()])
            {
                in_a_body[id.index()] = true;
                let body = bodies.entry(region.name.clone()).or_default();
                body.visits = body.visits.saturating_add(visits);
                body.time += times[id.index()];
                body.computes = reducer.paths[id].class.is_useful();
            }
        }
        Ok(Self(bodies))
    }

    /// The visits of the longest body.
    pub fn iterations(&self) -> Option<u64> {
        let longest = self.0.values().max_by(|a, b| a.time.total_cmp(&b.time))?;
        Some(longest.visits as u64)
    }

    /// The longest loop body that `other` enters another number of times, if such bodies take most
    /// of the time of those that both have.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let bodies = self.0.iter();
        let shared = vec_of(bodies.filter_map(|(name, own)| Some((name, own, other.0.get(name)?))));
        let shared = shared.iter().copied();
        let differing = shared.clone().filter(|it| it.1.visits != it.2.visits);
        let time = |(_, own, _): (_, &Body, _)| own.time;
        let matters =
            differing.clone().map(time).sum::<f64>() > 0.5 * shared.map(time).sum::<f64>();
        let (name, own, other) = differing
            .filter(|_| matters)
            .max_by(|a, b| a.1.time.total_cmp(&b.1.time))?;
        Some(Difference {
            region: name.clone(),
            own: own.visits,
            other: other.visits,
        })
    }
}
