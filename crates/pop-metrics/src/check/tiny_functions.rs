//! Functions so short that measuring them takes longer than running them.

use cube_io::{Remedy, Scope, message};

use crate::error::Result;
use crate::order::descending;
use crate::query::Focus;
use crate::reduce::{Part, Reducer, Term};
use crate::warning::{Warning, WarningKind};
use crate::words::names::{bare_name, quote};

/// A function is tiny if its own time per visit is below this, in seconds.
pub(crate) const TINY: f64 = 2e-6;
/// Roughly what Score-P needs to record one visit, in seconds.
pub(crate) const COST_PER_VISIT: f64 = 1e-7;
/// Only functions with this share of all visits are looked at, so there are few of them.
const FREQUENT: f64 = 0.005;
const FEWEST_VISITS: f64 = 1e3;

pub(super) fn check(reducer: &Reducer) -> Result<Option<Warning>> {
    let Some(metric) = reducer.metrics.visits else {
        return Ok(None);
    };
    let (definitions, team) = (reducer.definitions(), &reducer.team);
    let columns: Vec<usize> = team.columns().collect();
    let on_cpus = |row: &[i64]| match columns.len() == row.len() {
        true => row.iter().copied().fold(0, i64::wrapping_add),
        false => columns.iter().map(|&at| row[at]).fold(0, i64::wrapping_add),
    };
    let path_visits = reducer.per_path(metric, Scope::Exclusive, on_cpus)?;
    let mut regions = vec![(0.0, Vec::new()); definitions.regions.len()];
    for Term { cnode: id, .. } in
        reducer.terms_where(|id| reducer.paths[id].part == Part::Computation)
    {
        let (visits, terms) = &mut regions[definitions[id].region.index()];
        *visits += path_visits[id.index()] as f64;
        terms.push(Term::own(id));
    }
    let all_visits: f64 = path_visits.iter().map(|&visits| visits as f64).sum();
    // No filter removes an OpenMP construct or a region that the measurement made up or sampled.
    let can_be_filtered = |region: &cube_io::Region| {
        !["openmp", "sampling"].contains(&region.paradigm.as_str()) && region.role != "artificial"
    };
    let mut frequent: Vec<_> = definitions.regions.iter().zip(regions).collect();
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
    let overhead = (tiny_visits * COST_PER_VISIT / all_time).min(1.0);
    let message = message!(
        "tiny functions make {:.0}% of all visits ({}{}); recording them takes about {:.2}% of the time or more, \
         which counts as useful",
        100.0 * tiny_visits / all_visits,
        names[..names.len().min(3)].join(", "),
        if names.len() > 3 { ", ..." } else { "" },
        overhead * 100.0;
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
