//! The time and the counts of each function and loop.

use compile_once::{SortedMap, tree_of, vec_of};
use cube_io::{MetricId, RegionId};

use super::formulas::{self, CYCLES, Counts, INSTRUCTIONS};
use crate::error::Result;
use crate::model::Counter;
use crate::query::Focus;
use crate::reduce::{self, Part, Reducer, Term, is_counter};

/// The own values of a region on all its call paths, summed over threads.
#[derive(Clone, Debug, Default)]
pub(super) struct SectionCounts {
    pub region: Option<RegionId>,
    pub seconds: f64,
    /// What was counted, without the counters that are wrong here.
    pub counts: Counts,
    /// The same for the formulas: each in its ratio to the instructions of the same intervals.
    pub comparable: Counts,
    /// The same for the rates: each as if it had been read all the time.
    pub at_full_time: Counts,
    /// Why counters are left out.
    pub gaps: Vec<String>,
}

impl SectionCounts {
    fn count(&mut self, counters: &SortedMap<String, MetricId>, counts: &reduce::Counts) {
        let instructions = counters.get(INSTRUCTIONS);
        let instructions = instructions.and_then(|&id| Some((id, counts.measured(id).ok()?)));
        for (name, &id) in counters {
            let counted = counts.measured(id);
            let (count, whole) = match counted.and_then(|it| Ok((it, counts.at_full_time(id)?))) {
                Ok(counted) => counted,
                Err(reason) => {
                    self.gaps.push(reason);
                    continue;
                }
            };
            self.counts.insert(name.clone(), count);
            self.at_full_time.insert(name.clone(), whole);
            let comparable = match instructions {
                Some((of, all)) if all > 0.0 && count >= 0.0 => {
                    counts.ratio(id, of).map(|it| it * all)
                }
                _ => Ok(count),
            };
            match comparable {
                Ok(count) => _ = self.comparable.insert(name.clone(), count),
                Err(reason) => self.gaps.push(reason),
            }
        }
    }
}

/// The useful computation of a focus.
pub(super) struct RunCounts {
    pub total: SectionCounts,
    /// By name, which is also what tells a region in another run.
    pub regions: SortedMap<String, SectionCounts>,
}

/// The hardware counters of a profile, under the names that the formulas use.
fn counters(reducer: &Reducer) -> SortedMap<String, MetricId> {
    let definitions = reducer.definitions();
    let named = |id: MetricId| {
        let metric = &definitions[id];
        let is = |counter: Counter| reducer.counters.model[counter as usize] == Some(id);
        let event = metric.name.strip_suffix(":u").unwrap_or(&metric.name);
        let known = formulas::known_counters().find(|known| known.eq_ignore_ascii_case(event));
        let name = match known {
            _ if is(Counter::Instructions) => INSTRUCTIONS,
            _ if is(Counter::Cycles) => CYCLES,
            Some(known) if metric.data_type.is_summed_number() && !metric.is_void() => known,
            _ if is_counter(metric) => &metric.name,
            _ => return None,
        };
        Some((name.to_owned(), id))
    };
    definitions.metric_ids().filter_map(named).collect()
}

/// A count of zero for each counter of a profile.
pub(super) fn present(reducer: &Reducer) -> Counts {
    let zero = |(name, _)| (name, 0.0);
    tree_of(counters(reducer).into_iter().map(zero))
}

/// Adds up the time, and the counters that `is_wanted`.
pub(super) fn of_focus(
    reducer: &Reducer,
    focus: &Focus,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<RunCounts> {
    let team = reducer.team.restricted(&focus.ranks)?;
    let definitions = reducer.definitions();
    let mut terms = reducer.select(focus)?;
    let counters = counters(reducer).into_iter();
    let counters = SortedMap::from_iter(counters.filter(|(name, _)| is_wanted(name)));

    let mut seconds = reducer.team_sums(reducer.time()?, &team)?;
    let parts = [reducer.metrics.idle, reducer.metrics.management];
    for metric in parts.into_iter().flatten() {
        for (sum, part) in seconds.iter_mut().zip(reducer.team_sums(metric, &team)?) {
            *sum -= part;
        }
    }
    let counts = reducer.path_counts(&vec_of(counters.values().copied()), &team)?;

    terms.retain(|term| reducer.paths[term.counts_as].part == Part::Computation);
    let mut by_name = SortedMap::<&str, Vec<Term>>::new();
    for &term in &terms {
        let name = &definitions.region_of(term.counts_as).name;
        by_name.entry(name).or_default().push(term);
    }
    let measured = |terms: &[Term], region| {
        let mut measured = SectionCounts {
            region,
            seconds: terms.iter().map(|term| seconds[term.cnode.index()]).sum(),
            ..SectionCounts::default()
        };
        measured.count(&counters, &counts.of(terms));
        measured
    };
    let regions = by_name.into_iter().map(|(name, terms)| {
        let region = terms.iter().map(|it| definitions[it.counts_as].region);
        (name.to_owned(), measured(&terms, region.min()))
    });
    Ok(RunCounts {
        total: measured(&terms, None),
        regions: regions.collect(),
    })
}
