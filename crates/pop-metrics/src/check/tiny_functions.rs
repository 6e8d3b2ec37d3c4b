//! Functions so short that measuring them takes longer than running them.

use compile_once::{SortedMap, descending, vec_of};
use cube_io::{CnodeId, Definitions, Remedy, Scope, message};

use crate::error::Result;
use crate::query::Focus;
use crate::reduce::{Part, Reducer, Term};
use crate::warning::{Warning, WarningKind};
use crate::words::names::{bare_name, quote};
use crate::words::percent;

/// A function is tiny if its own time per visit is below this, in seconds.
pub(crate) const TINY: f64 = 2e-6;
/// Roughly what Score-P needs to record one visit, in seconds.
pub(crate) const COST_PER_VISIT: f64 = 1e-7;
/// Only functions with this share of all visits are looked at, so there are few of them.
const FREQUENT: f64 = 0.005;
const FEWEST_VISITS: f64 = 1e3;

/// A call path's or a function's visits, and its own time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Calls {
    pub visits: f64,
    pub time: f64,
}

impl Calls {
    /// The least that recording them takes. Where they take less in all, it was quicker than usual.
    pub fn least_cost(self) -> f64 {
        (self.visits * COST_PER_VISIT).min(self.time)
    }
}

/// The tiny functions that a filter can remove, each with its call paths among `paths`.
pub(crate) fn tiny_functions(
    definitions: &Definitions,
    paths: &[CnodeId],
    calls: &dyn Fn(CnodeId) -> Calls,
) -> Vec<(Calls, Vec<CnodeId>)> {
    let mut functions = SortedMap::<_, (Calls, Vec<CnodeId>)>::new();
    for &id in paths {
        if can_be_filtered(definitions.region_of(id)) {
            let (sum, paths) = functions.entry(definitions[id].region).or_default();
            sum.visits += calls(id).visits;
            sum.time += calls(id).time;
            paths.push(id);
        }
    }
    let is_tiny = |(sum, _): &(Calls, _)| sum.time < TINY * sum.visits;
    vec_of(functions.into_values().filter(is_tiny))
}

/// No filter removes an OpenMP construct or a region that the measurement made up or sampled.
fn can_be_filtered(region: &cube_io::Region) -> bool {
    !["openmp", "sampling"].contains(&region.paradigm.as_str()) && region.role != "artificial"
}

pub(super) fn check(reducer: &Reducer) -> Result<Option<Warning>> {
    let Some(metric) = reducer.metrics.visits else {
        return Ok(None);
    };
    let (definitions, team) = (reducer.definitions(), &reducer.team);
    let columns = vec_of(team.columns());
    let on_cpus = |row: &[i64]| match columns.len() == row.len() {
        true => row.iter().copied().fold(0, i64::wrapping_add),
        false => columns.iter().map(|&at| row[at]).fold(0, i64::wrapping_add),
    };
    let path_visits = reducer.per_path(metric, Scope::Exclusive, on_cpus)?;
    let mut regions = vec![(0.0, Vec::new()); definitions.regions.len()];
    let computes = |&id: &CnodeId| reducer.paths[id].part == Part::Computation;
    let paths = vec_of(definitions.cnode_ids().filter(computes));
    for &id in &paths {
        let (visits, terms) = &mut regions[definitions[id].region.index()];
        *visits += path_visits[id.index()] as f64;
        terms.push(Term::own(id));
    }
    let all_visits: f64 = path_visits.iter().map(|&visits| visits as f64).sum();
    let mut frequent = vec_of(definitions.regions.iter().zip(regions));
    frequent.retain(|(region, (visits, _))| {
        can_be_filtered(region) && *visits >= FEWEST_VISITS.max(FREQUENT * all_visits)
    });

    let (mut names, mut tiny_visits) = (Vec::new(), 0.0);
    for (region, (visits, terms)) in descending(frequent, |it| it.1.0) {
        if takes_less_than(reducer, &terms, TINY * visits)? {
            let name = quote(bare_name(&region.name));
            names.extend((!names.contains(&name)).then_some(name));
            tiny_visits += visits;
        }
    }
    if tiny_visits <= 0.5 * all_visits {
        return Ok(None);
    }
    let all = reducer.time_sums(&reducer.select(&Focus::default())?)?;
    let all_time = all.total(team, Part::ALL);
    let times = reducer.times_on_threads()?;
    let calls = |id: CnodeId| Calls {
        visits: path_visits[id.index()] as f64,
        time: times[id.index()],
    };
    let tiny = tiny_functions(definitions, &paths, &calls).into_iter();
    let least: f64 = (tiny.flat_map(|it| it.1).map(|id| calls(id).least_cost())).sum();
    let overhead = (least / all_time.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let share = match overhead < 0.001 {
        true => pop_feedback::numbers::percent(overhead, 2),
        false => percent(overhead),
    };
    let message = message!(
        "tiny functions make {} of all visits ({}{}); recording them takes about {} of the time or more, \
         which counts as useful",
        percent(tiny_visits / all_visits),
        names[..names.len().min(3)].join(", "),
        if names.len() > 3 { ", ..." } else { "" },
        share;
        share_of_visits = tiny_visits / all_visits, share = overhead
    ).remedy(Remedy::Score);
    Ok(Some(match overhead > 0.1 {
        true => WarningKind::TinyFunctions.serious(message),
        false => WarningKind::TinyFunctions.caution(message),
    }))
}

/// Stops reading as soon as the limit is passed, which for an ordinary function is at once.
fn takes_less_than(reducer: &Reducer, terms: &[Term], limit: f64) -> Result<bool> {
    let mut time = 0.0;
    for terms in terms.chunks(8) {
        time += reducer.time_sums(terms)?.total(&reducer.team, Part::ALL);
        if time >= limit {
            return Ok(false);
        }
    }
    Ok(true)
}
